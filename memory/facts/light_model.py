"""What memory asks of a chat model, and the checks on what comes back."""

import json
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from wellread.core.chat.client import ChatModel
from wellread.core.chat.messages import ChatMessage, Usage, estimate_tokens
from wellread.core.models.local import LocalModels
from wellread.core.settings import Settings
from wellread.core.text.secrets import MASK, mask_secrets
from wellread.core.text.sentences import questions, sentences
from wellread.core.text.terms import plain
from wellread.memory.facts.grounding import is_grounded
from wellread.memory.facts.reading.quotations import without_quotations
from wellread.memory.facts.reading.said import KINDS
from wellread.memory.limits import FACT_CHARACTERS, storable
from wellread.memory.sessions.window import SUMMARY_TOKENS, clip
from wellread.memory.words import key_words

MESSAGE_TOKENS = 1500
_TURN_BEFORE_TOKENS = 150
_MOST_FACTS = 40
_REPLY_CHARACTERS = 20_000


class UnusableReplyError(Exception):
    """The model answered, but not in the form asked for."""


@dataclass(frozen=True, slots=True)
class Exchange:
    """A message and the turn before it. One that `drew_on_documents` lends a fact only its questions."""

    message: str
    before: str = ""
    drew_on_documents: bool = False


@dataclass(frozen=True, slots=True)
class Proposal:
    """`message` is a position among the messages, and `replaces` and `same_as` among the known facts.

    Unless it is `worded` by the model, `text` is only the quote.
    """

    message: int
    text: str
    quote: str
    kind: str
    replaces: tuple[int, ...]
    same_as: int | None
    worded: bool


class LightModel:
    def __init__(self, settings: Settings, models: LocalModels) -> None:
        self._models = models
        self._model = ChatModel(settings, settings.light_model or settings.model)
        self.usage = Usage()
        self._counting = threading.Lock()

    def extract(self, exchanges: Sequence[Exchange], known: Sequence[str]) -> list[Proposal]:
        """The facts that the model finds, less any that the user's own words do not bear out."""
        listed = "\n".join(f"{number}. {text}" for number, text in enumerate(known, 1)) or "(none)"
        parts = [f"Known facts:\n{listed}"]
        for number, one in enumerate(exchanges, 1):
            if one.before and (number == 1 or one.before != exchanges[number - 2].message):
                parts += [f"The turn before message {number}:\n{_shortened(one.before)}"]
            parts += [f"Message {number}:\n{clip(one.message, MESSAGE_TOKENS)}"]
        reply = self._ask("extract", "\n\n".join(parts))
        try:
            items = json.JSONDecoder().raw_decode(reply, reply.index("{"))[0]["facts"][:_MOST_FACTS]
            proposals = [_proposal(item, exchanges, known, self._models) for item in items]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise UnusableReplyError from error
        return [proposal for proposal in proposals if proposal]

    def summarise(self, earlier: str, lines: Sequence[str]) -> str:
        new = "\n".join(lines)
        if reply := self._ask("summarise", f"Summary so far:\n{earlier or '(none)'}\n\nNew messages:\n{new}"):
            return clip(reply, SUMMARY_TOKENS)
        raise UnusableReplyError

    def _ask(self, prompt: str, material: str) -> str:
        completion = self._model.complete(
            [ChatMessage("system", _prompt(prompt)), ChatMessage("user", material)]
        )
        with self._counting:
            self.usage += completion.usage
        return storable("reply", completion.message.content.strip()[:_REPLY_CHARACTERS])


@cache
def _prompt(name: str) -> str:
    return (Path(__file__).parent / "prompts" / f"{name}.md").read_text(encoding="utf-8")


def _shortened(turn: str) -> str:
    """A reply is to a turn's questions, or else to its end."""
    if estimate_tokens(turn) <= _TURN_BEFORE_TOKENS:
        return turn
    parts, asked, room, kept = sentences(turn), questions(turn), _TURN_BEFORE_TOKENS, dict[int, str]()
    for at in sorted(range(len(parts)), key=lambda at: (parts[at] in asked, at), reverse=True):
        if room > 0:
            kept[at] = clip(parts[at][::-1], room)[::-1]
            room -= estimate_tokens(parts[at])
    return " ".join(kept[at] for at in sorted(kept))


def _proposal(
    item: dict[str, object], exchanges: Sequence[Exchange], known: Sequence[str], models: LocalModels
) -> Proposal | None:
    quote, text = str(item["quote"]).strip(), str(item.get("text") or "").strip()
    places = {n: at for n, one in enumerate(exchanges) if (at := _place_of(quote, one.message)) >= 0}
    if not (places and quote) or len(quote) > FACT_CHARACTERS or MASK in quote:
        return None
    # The quote settles which message is meant, unless several hold it.
    number = next((n for n in places if n + 1 == item.get("message")), max(places))
    message, before = exchanges[number].message, exchanges[number].before
    quote = message[places[number] : places[number] + len(quote)]
    replaces, same_as = (_positions(item.get(name), len(known)) for name in ("replaces", "same_as"))
    # "Yes, peanuts" and "we split up" take their other words from the question, or the old fact.
    asked = " ".join(questions(before)) if exchanges[number].drew_on_documents else before
    context = " ".join([*(known[at] for at in replaces), asked])
    fits = len(text) <= FACT_CHARACTERS and mask_secrets(text) == text
    worded = fits and is_grounded(text, without_quotations(message), context, known, models)
    text = storable("fact", text if worded else quote)
    kind = str(item.get("kind")) if item.get("kind") in KINDS else "other"
    proposal = Proposal(number, text, quote, kind, replaces, next(iter(same_as), None), worded)
    return proposal if key_words(text) else None


def _place_of(quote: str, message: str) -> int:
    found = re.search(re.escape(plain(quote)), without_quotations(message), re.IGNORECASE)
    return found.start() if found else -1


def _positions(given: object, count: int) -> tuple[int, ...]:
    numbers = [str(n) for n in (given if isinstance(given, list) else [given])]
    return tuple(at for at in range(count) if str(at + 1) in numbers)
