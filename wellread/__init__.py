"""Answers from a folder of documents, with citations, and remembers each user."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wellread.agent.replies import Citation, Reply
    from wellread.agent.tools import Tool, ToolContext, ToolResult, tool
    from wellread.api.assistant import Assistant
    from wellread.api.clients.llama_index import WellreadRetriever, llama_index_tools
    from wellread.core.errors import WellreadError
    from wellread.core.settings import Settings
    from wellread.search.hits import Filter, Hit

__all__ = [
    "Assistant",
    "Citation",
    "Filter",
    "Hit",
    "Reply",
    "Settings",
    "Tool",
    "ToolContext",
    "ToolResult",
    "WellreadError",
    "WellreadRetriever",
    "llama_index_tools",
    "tool",
]

# Names load on first use, so that `wellread --help` and parser processes start at once.
_MODULES = {
    "Assistant": "api.assistant",
    "Citation": "agent.replies",
    "Filter": "search.hits",
    "Hit": "search.hits",
    "Reply": "agent.replies",
    "Settings": "core.settings",
    "Tool": "agent.tools",
    "ToolContext": "agent.tools",
    "ToolResult": "agent.tools",
    "WellreadError": "core.errors",
    "WellreadRetriever": "api.clients.llama_index",
    "llama_index_tools": "api.clients.llama_index",
    "tool": "agent.tools",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'wellread' has no attribute {name!r}")
        return getattr(import_module(f"wellread.{_MODULES[name]}"), name)
