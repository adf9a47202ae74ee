"""Wellread inside other programs: MCP hosts, LlamaIndex and chat front ends."""
