"""Whether two questions ask the same thing. `scripts/train_rewordings.py` fits the decisions.

Embedders tell the topic, and hardly tell a rewording from a neighbouring question. A tuned entailment model
does, and is slow, so it reads only the pairs that pass a screen.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wellread.agent.weights import weights
from wellread.core.errors import ModelUnavailableError
from wellread.core.models.local import LocalModels
from wellread.core.models.runtime import Floats
from wellread.core.text.language import is_english
from wellread.core.text.sentences import sentence_spans
from wellread.core.text.terms import content_terms, simplified
from wellread.memory.spaces import Space, Vectors

log = logging.getLogger("wellread")

# A longer message brings material, and is more than a question.
LONGEST_QUESTION = 500
SPACE: Space = "multilingual"
# Among a hundred approved questions, the 8 closest hold the right one for 0.96 of the examples.
_CLOSEST = 8
_MOST_READ = 2
# Two questions and this much of an answer fit the tuned model's window.
_ANSWER_BYTES = 200


def plain_question(question: str) -> str:
    """Two questions with the same plain form are the very same."""
    return " ".join(simplified(question).casefold().split()).rstrip("?？.。!！ ")


@dataclass(frozen=True)
class Known:
    """A question that was asked before, with its answer if it has one."""

    question: str
    answer: str = ""

    @cached_property
    def opening(self) -> str:
        """The answer's first sentences, whole unless the first is too long."""
        most = len(self.answer.encode()[:_ANSWER_BYTES].decode(errors="ignore"))
        return self.answer[
            : max((end for _, end in sentence_spans(self.answer) if end <= most), default=most)
        ]

    @property
    def whole(self) -> str:
        return f"{self.question} {self.opening}".strip()

    @property
    def decision(self) -> str:
        return "answers" if self.answer else "questions"


@dataclass(frozen=True)
class Rewordings:
    models: LocalModels
    vectors: Vectors

    def vector(self, known: Known) -> Floats:
        """What `closest` compares. An approved answer's is stored."""
        both = self.vectors.one(known.question, SPACE) + self.vectors.one(known.whole, SPACE)
        return both / np.float32(np.linalg.norm(both))

    def closest(self, question: str, others: Floats) -> list[int]:
        """The rows of the few vectors that are worth comparing with the question."""
        cosines = others @ self.vectors.one(question, SPACE)
        return [int(at) for at in np.argsort(-cosines, kind="stable")[:_CLOSEST]]

    def same(self, question: str, others: Sequence[Known]) -> int | None:
        """Which of the others the question asks again, if any."""
        plains = [plain_question(other.question) for other in others]
        if plain_question(question) in plains:
            return plains.index(plain_question(question))
        try:
            scores = self._scores(question, others) if len(question) <= LONGEST_QUESTION else {}
        except ModelUnavailableError as error:
            log.warning("Only the very same question is matched, since %s", error)
            return None
        return max((at for at in scores if scores[at] > 0), key=scores.__getitem__, default=None)

    def quick_signals(self, question: str, known: Known) -> list[float]:
        other, in_english = known.question, [is_english(question), is_english(known.question)]
        english, crossed = all(in_english), in_english[0] != in_english[1]
        ours, theirs = set(content_terms(question)), set(content_terms(other))
        shared = 0 if crossed else len(ours & theirs)
        covered = 0 if crossed else len(ours.intersection(content_terms(known.whole)))
        return [
            english,
            crossed,
            self._cosine(question, other),
            self._cosine(question, known.whole),
            self._cosine(question, other, "english") if english else 0,
            shared / max(len(ours), 1),
            shared / max(len(theirs), 1),
            covered / max(len(ours), 1),
            not (crossed or covered),
            all(any(term[0].isdigit() for term in own) for own in (ours - theirs, theirs - ours)),
        ]

    def judged(self, pairs: Sequence[tuple[str, Known]]) -> Floats:
        """For each question, the tuned model's log odds that it asks the known one again."""
        same, *others = self.models.rewording().judge([(known.whole, asked) for asked, known in pairs]).T
        odds: Floats = same - np.logaddexp(*others)
        return odds

    def _scores(self, question: str, others: Sequence[Known]) -> dict[int, float]:
        quick = [self.quick_signals(question, other) for other in others]
        hopes = [_score(f"{other.decision}_screen", own) for other, own in zip(others, quick, strict=True)]
        read = [at for at in sorted(range(len(others)), key=lambda at: -hopes[at]) if hopes[at] > 0]
        if not (read := read[:_MOST_READ]):
            return {}
        odds = self.judged([(question, others[at]) for at in read])
        return {
            at: _score(others[at].decision, [*quick[at], own]) for at, own in zip(read, odds, strict=True)
        }

    def _cosine(self, first: str, second: str, space: Space = SPACE) -> float:
        return float(self.vectors.one(first, space) @ self.vectors.one(second, space))


def _score(name: str, signals: Sequence[float]) -> float:
    """Above 0 is a yes. Each row of weights gives the log odds against one kind of other question."""
    return odds_against_all(weights("rewordings", SPACE).arrays[name] @ np.append(signals, 1))


def odds_against_all(odds: Floats) -> float:
    return -float(np.logaddexp.reduce(-odds))
