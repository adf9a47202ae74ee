"""Giving both sides of a search benchmark the same passages, vectors and questions."""

import json
from pathlib import Path

from sqlalchemy import select

from wellread import Assistant
from wellread.core.schema.library import passages, vectors
from wellread.core.vectors import unpack


def copy_to_stock(assistant: Assistant, folder: Path) -> None:
    import stock
    from llama_index.core.schema import TextNode

    store = stock.vector_store(str(folder))
    stored = select(passages.c.text, vectors.c.vector).join(vectors, vectors.c.hash == passages.c.hash)
    with assistant.catalog.read() as connection:
        for rows in connection.execute(stored).partitions(2000):
            store.add([TextNode(text=text, embedding=unpack([blob])[0].tolist()) for text, blob in rows])


def questions(folder: Path) -> list[str]:
    lines = (folder / "questions.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line)["question"] for line in lines]
