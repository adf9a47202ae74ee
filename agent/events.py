"""What happens during a turn. Every interface renders these same events."""

from dataclasses import dataclass

from wellread.agent.replies import Reply


@dataclass(frozen=True, slots=True)
class Text:
    """More of the answer. The pieces add up to the reply's `answer`."""

    text: str


@dataclass(frozen=True, slots=True)
class Done:
    """The last event of a turn."""

    reply: Reply


Event = Text | Done
