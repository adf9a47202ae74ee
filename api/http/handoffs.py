"""The queue of questions that wait for a person."""

from dataclasses import dataclass

from fastapi import APIRouter, Response
from pydantic import BaseModel

from wellread.agent.handoffs import Handoff
from wellread.api.http.access import Authorized, Calling
from wellread.api.http.responses import Limit, respond

router = APIRouter(tags=["longer jobs"])


class AnswerRequest(BaseModel):
    text: str


@dataclass(frozen=True)
class Handoffs:
    handoffs: list[Handoff]


@router.get("/handoffs", response_model=Handoffs)
def list_handoffs(caller: Calling, answered: bool = False, limit: Limit = 100) -> Response:
    """Those that wait, oldest first, or else the answered ones, newest first."""
    handoffs = caller.assistant.agent.handoffs
    return respond(
        Handoffs(handoffs.queue(caller.listed_user(), answered=answered, limit=limit, usable=caller.usable))
    )


@router.get("/handoffs/{handoff}", response_model=Handoff)
def show_handoff(handoff: str, caller: Calling) -> Response:
    found = caller.assistant.agent.handoffs.get(handoff, usable=caller.usable)
    caller.as_user_of("handoff", found.user)
    return respond(found)


@router.post("/handoffs/{handoff}/answer", response_model=Handoff)
def answer_handoff(handoff: str, body: AnswerRequest, assistant: Authorized) -> Response:
    """For the owner. The answer appears in the user's session."""
    return respond(assistant.agent.handoffs.answer(handoff, body.text))
