"""Traces, and feedback on the answers that they record."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from wellread.agent.feedback import Rated, Rating
from wellread.agent.traces import Trace
from wellread.api.callers import Caller
from wellread.api.http.access import Calling
from wellread.api.http.responses import respond
from wellread.core.errors import NotFoundError

router = APIRouter(tags=["traces"])
Limit = Annotated[int, Query(ge=1, le=100)]


class FeedbackRequest(BaseModel):
    rating: Rating
    comment: str = ""
    answer: str = Field("", description="Words that the right answer holds.")
    sources: list[str] = Field([], description="The documents that hold it, as cited.")


@dataclass(frozen=True)
class Traces:
    traces: list[Trace]


@dataclass(frozen=True)
class Cases:
    cases: list[dict[str, Any]]


def whose(caller: Caller) -> str | None:
    """The user whose rows a listing holds. Only the owner lists everybody's."""
    return caller.user if caller.role == "owner" else caller.required_user()


def as_its_user(caller: Caller, user: str | None, what: str) -> Caller:
    """The caller acting for the user that something belongs to. Another's does not exist."""
    if not caller.sees(user):
        raise NotFoundError(f"there is no such {what}")
    return caller.acting_for(user)


@router.get("/traces", response_model=Traces)
def list_traces(caller: Calling, limit: Limit = 20) -> Response:
    """The latest traces, newest first."""
    return respond(
        Traces(caller.assistant.agent.traces.latest(whose(caller), limit=limit, usable=caller.usable))
    )


@router.get("/traces/{trace}", response_model=Trace)
def show_trace(trace: str, caller: Calling) -> Response:
    """How an answer was made: exact prompts, and each step's input, output, time, tokens and cost."""
    traces = caller.assistant.agent.traces
    caller = as_its_user(caller, traces.get(trace).user, "trace")
    return respond(traces.get(trace, usable=caller.usable))


@router.post("/traces/{trace}/feedback", response_model=Rated)
def give_feedback(trace: str, body: FeedbackRequest, caller: Calling) -> Response:
    """Rate an answer. A second rating replaces the first."""
    agent = caller.assistant.agent
    as_its_user(caller, agent.traces.get(trace).user, "trace")
    return respond(
        agent.feedback.give(
            trace, body.rating, comment=body.comment, answer=body.answer, sources=body.sources
        )
    )


@router.get("/feedback", response_model=Cases)
def export_feedback(caller: Calling) -> Response:
    """The rated questions, as cases for `wellread eval`. For the owner."""
    caller.require_owner("export feedback")
    return respond(Cases(list(caller.assistant.agent.feedback.cases(caller.user))))
