"""`wellread eval`: figures for a folder of documents and questions, or of conversations."""
