"""What memory takes and gives. Times are ISO 8601 text in UTC."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from wellread.core.text.phrases import joined, quoting

# Whether text drawn from these documents may still be shown: all exist and the user may read them.
Usable = Callable[[Sequence[str]], bool]

EXPORT_FORMAT = 1
# The least score of what is recalled, unless the caller gives one. Set on the locomo and preferences sets.
THRESHOLD = 0.12


def always(_: Sequence[str]) -> bool:
    return True


def is_usable(documents: Sequence[str], usable: Usable) -> bool:
    return not documents or usable(documents)


@dataclass(frozen=True, slots=True)
class Fact:
    """Something lasting that a user said. It is current while `until` is None, and until it `expires`.

    `outranked_by` is a later fact that seems to contradict it, though not surely enough to replace it.
    """

    id: str
    text: str
    kind: str
    message_id: str | None
    since: str
    until: str | None = None
    replaced_by: str | None = None
    session: str | None = None
    speaker: str | None = None
    outranked_by: str | None = None
    expires: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, slots=True)
class RecalledFact(Fact):
    """`score` is from 0 to 1."""

    score: float = 0


def texts_of(facts: Iterable[Fact]) -> list[str]:
    return [fact.text for fact in facts]


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    session: str
    role: str
    name: str | None
    content: str
    at: str
    documents: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, slots=True)
class RecalledMessage(Message):
    """`score` is from 0 to 1."""

    score: float = 0


@dataclass(frozen=True, slots=True)
class NewMessage:
    """A message of a conversation held elsewhere."""

    role: str
    content: str
    id: str | None = None
    name: str | None = None
    at: str | None = None


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    title: str
    messages: int
    created_at: str
    updated_at: str


@dataclass(frozen=True, slots=True)
class Summary:
    session: str
    text: str


@dataclass(frozen=True, slots=True)
class Recall:
    facts: tuple[RecalledFact, ...] = ()
    messages: tuple[RecalledMessage, ...] = ()
    summaries: tuple[Summary, ...] = ()


@dataclass(frozen=True, slots=True)
class Context:
    summary: str = ""
    messages: tuple[Message, ...] = ()


@dataclass(frozen=True, slots=True)
class Heard:
    """What a message changed. `rest` is the message without the facts that it stated, if it stated any."""

    message_id: str
    remembered: tuple[Fact, ...] = ()
    replaced: tuple[Fact, ...] = ()
    notice: str = ""
    rest: str = ""

    def announced(self, like: str) -> "Heard":
        """With the notice opening on what was remembered and replaced."""
        lines = [quoting(name, like, texts_of(getattr(self, name))) for name in ("remembered", "replaced")]
        return replace(self, notice=joined(like, [*lines, self.notice]))


@dataclass(frozen=True, slots=True)
class Remembered:
    """An answer from memory alone. If it repeats an earlier answer, it rests on that one's `documents`.

    `chance` is how likely it is to answer the question. An `aside` may only be on the question's subject.
    """

    text: str
    facts: tuple[Fact, ...] = ()
    documents: tuple[str, ...] = ()
    chance: float = 1
    aside: bool = False


@dataclass(frozen=True, slots=True)
class Imported:
    """`skipped` messages were already stored, empty, or from a system or a tool."""

    stored: int
    skipped: int
    remembered: tuple[Fact, ...] = ()
    replaced: tuple[Fact, ...] = ()


@dataclass(frozen=True, slots=True)
class FactPage:
    facts: tuple[Fact, ...]
    next: str | None = None


@dataclass(frozen=True, slots=True)
class UserInfo:
    """`memory` is False while the user has turned it off."""

    id: str
    created_at: str
    memory: bool


@dataclass(frozen=True, slots=True)
class UserPage:
    users: tuple[UserInfo, ...]
    next: str | None = None


@dataclass(frozen=True, slots=True)
class SessionPage:
    sessions: tuple[Session, ...]
    next: str | None = None


@dataclass(frozen=True, slots=True)
class MessagePage:
    messages: tuple[Message, ...]
    next: str | None = None


@dataclass(frozen=True, slots=True)
class Export:
    """All of a user's memory, oldest first. Summaries and vectors are made again from it."""

    facts: tuple[Fact, ...]
    messages: tuple[Message, ...]
    format: int = EXPORT_FORMAT
