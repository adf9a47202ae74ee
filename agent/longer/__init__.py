"""Jobs that are more than one question. A plain question imports only `routing`."""
