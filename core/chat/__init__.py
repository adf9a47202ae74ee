"""The chat model, behind the openai SDK."""
