"""Searching and asking."""

from dataclasses import dataclass

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from wellread.agent.replies import Reply
from wellread.api.http.access import Authorized
from wellread.api.http.responses import respond
from wellread.search.hits import Filter, Hit
from wellread.search.searcher import LONGEST_QUERY, MOST_HITS

router = APIRouter(tags=["answers"])


class Filtered(BaseModel):
    collections: list[str] | None = Field(None, description="Only these collections. Default: all.")
    paths: list[str] = Field(
        [], max_length=100, description="Only these folders, sources or wildcard patterns."
    )
    types: list[str] = Field([], max_length=100, description="Only files with these extensions.")
    after: str = Field("", description="Only documents dated this or later: 2021, 2021-03 or 2021-03-02.")
    before: str = Field("", description="Only documents dated this or earlier.")

    @property
    def where(self) -> Filter:
        return Filter(self.collections, self.paths, self.types, self.after, self.before)


class SearchRequest(Filtered):
    query: str = Field(min_length=1, max_length=LONGEST_QUERY)
    k: int = Field(5, ge=1, le=MOST_HITS)


class AskRequest(Filtered):
    question: str = Field(min_length=1, max_length=LONGEST_QUERY)
    user: str | None = Field(
        None, description="Whose memory to use and add to. Without one, nothing is remembered."
    )
    session: str | None = Field(None, description="The session to continue. Default: a new one.")


@dataclass(frozen=True)
class Hits:
    hits: list[Hit]


@router.post("/search", response_model=Hits)
def search(body: SearchRequest, assistant: Authorized) -> Response:
    """Find the passages that best match a query."""
    return respond(Hits(assistant.search(body.query, body.k, where=body.where)))


@router.post("/ask", response_model=Reply)
def ask(body: AskRequest, assistant: Authorized) -> Response:
    """Answer a question, with citations."""
    return respond(assistant.ask(body.question, user=body.user, session=body.session, where=body.where))
