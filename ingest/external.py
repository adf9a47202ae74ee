"""Documents that a LlamaIndex reader has loaded, as items."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from wellread.core.errors import InvalidInputError
from wellread.ingest.blocks import Block, Parsed
from wellread.ingest.content import Content
from wellread.ingest.items import EXTERNAL, Item, relative_source
from wellread.ingest.readers.markdown import blocks_of

if TYPE_CHECKING:
    from llama_index.core.schema import Document

_ORIGINS = ("file_path", "url", "URL", "file_name", "source")


def items_of(documents: Iterable["Document"]) -> list[Item]:
    """Readers return one document for each page or part of a file. Those of one file become one again."""
    from llama_index.core.schema import Document

    parts: dict[str, list[Document]] = defaultdict(list)
    for document in documents:
        if not isinstance(document, Document):
            raise InvalidInputError(f"expected a LlamaIndex Document, not {type(document).__name__}")
        origin = next((document.metadata[key] for key in _ORIGINS if document.metadata.get(key)), None)
        parts[str(origin or _stable_id(document))].append(document)
    return [
        _item(origin, group) for origin, group in parts.items() if any(part.text.strip() for part in group)
    ]


def _stable_id(document: "Document") -> str:
    """LlamaIndex makes up a random id where the reader gives none, which would duplicate on each run."""
    try:
        made_up = uuid.UUID(document.id_).version == 4
    except ValueError:
        made_up = False
    return document.hash[:16] if made_up else document.id_


def _item(origin: str, group: list["Document"]) -> Item:
    blocks: list[Block] = []
    for number, part in enumerate(group, start=1):
        label = part.metadata.get("page_label")
        page = None if label is None else int(label) if str(label).isdecimal() else number
        blocks += [replace(block, page=page) for block in blocks_of(part.text)]
    facts = group[0].metadata
    authors = (str(facts["author"]),) if facts.get("author") else ()
    content = Content.of(Parsed(tuple(blocks), str(facts.get("title") or ""), authors))
    name = origin.partition("://")[2] or PureWindowsPath(origin).name
    return Item(EXTERNAL + origin, EXTERNAL, relative_source(name), "", content.characters, content)
