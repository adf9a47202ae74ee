"""Deleted documents leave the traces that quoted them."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, select, update

from wellread.core.schema.agent import trace_contents
from wellread.core.schema.memory import traces

DOCUMENT_GONE = "a document that it quoted has been changed, removed or put out of reach"


def withhold_traces(connection: Connection, content_ids: Sequence[int]) -> None:
    quoting = trace_contents.c.content_id.in_(content_ids)
    held = traces.c.id.in_(select(trace_contents.c.trace_id).where(quoting))
    connection.execute(update(traces).where(held).values(data={"withheld": DOCUMENT_GONE}))
    connection.execute(delete(trace_contents).where(quoting))
