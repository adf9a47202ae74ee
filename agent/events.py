"""What happens during a turn or a workflow. Every interface renders these same events."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from wellread.agent.replies import Approval, PlanStep, Reply

MODEL_STEPS = ("model", "repair", "review", "plan", "translate")
# A turn can be stopped only at an event, so one that waits sends an empty `Text` this often.
PULSE_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class Step:
    """Work begins: `search`, `read`, one of `MODEL_STEPS`, or a workflow's step by name.

    `agent` names the specialist at work, and is empty for the main agent.
    """

    name: str
    detail: str = ""
    agent: str = ""
    type: Literal["step"] = field(default="step", init=False)


@dataclass(frozen=True, slots=True)
class ToolCalled:
    id: str
    name: str
    arguments: Mapping[str, Any]
    agent: str = ""
    type: Literal["tool_called"] = field(default="tool_called", init=False)


@dataclass(frozen=True, slots=True)
class ToolFinished:
    """`text` is what the model is shown. It is untrusted."""

    id: str
    name: str
    status: str
    text: str
    seconds: float
    agent: str = ""
    type: Literal["tool_finished"] = field(default="tool_finished", init=False)


@dataclass(frozen=True, slots=True)
class Plan:
    """The whole plan, sent again whenever a step's status changes."""

    steps: tuple[PlanStep, ...]
    type: Literal["plan"] = field(default="plan", init=False)


@dataclass(frozen=True, slots=True)
class Text:
    """More of the answer, already checked. The pieces add up to the reply's `answer`. Some are empty."""

    text: str
    type: Literal["text"] = field(default="text", init=False)


@dataclass(frozen=True, slots=True)
class ApprovalNeeded:
    """The turn pauses: `Done` follows, with the status `needs_approval`."""

    approval: Approval
    type: Literal["approval_needed"] = field(default="approval_needed", init=False)


@dataclass(frozen=True, slots=True)
class Done:
    """The last event of a turn."""

    reply: Reply
    type: Literal["done"] = field(default="done", init=False)


Event = Step | ToolCalled | ToolFinished | Plan | Text | ApprovalNeeded | Done


def reply_of(events: Iterable[Event]) -> Reply:
    *_, last = events
    assert isinstance(last, Done)
    return last.reply
