"""Which sentence or row answers a question, and how sure that is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from wellread.agent.quoting.conversation import Asked
from wellread.agent.quoting.units import Unit, shortened, units_of
from wellread.core.language import is_chinese, is_english
from wellread.core.models.local import LocalModels
from wellread.core.models.reranker import Reranker
from wellread.core.passages import in_context
from wellread.core.terms import terms
from wellread.search.hits import Hit

_PASSAGES_READ = 3
_PASSAGES_SPANNED = 2
_MOST_UNITS = 30

# Scores are in the reranker's logits. Tuned together on wiki-en, wiki-zh and followups.
_PASSAGE_BEHIND = 5.0
_PASSAGE = 0.4
_SEARCH = 8.0
_UNIT_COVERAGE = 6.0
_COVERAGE = 10.0
_COVERAGE_ACROSS_LANGUAGES = 0.6
_SPAN_LEAST, _SPAN_MOST = -8.0, 12.0
_FOLLOW_UP = 8.0
_QUOTED_BEFORE = -6.0
_SURE_OF_A_FACT = 8.0
_SURE_MULTILINGUAL = 4.0
_SURE_OTHERWISE = 0.0
_CLEAR_LEAD = 6.0

_WH = re.compile(r"(?i)\b(?:what|who|whom|whose|when|where|which|why|how)\b")
_PERSONAL = re.compile(r"(?i)\b(?:i|my|me|we|our|you|your)\b")


@dataclass(frozen=True, slots=True)
class Judged:
    """`fit` is the reranker's view of the unit alone. `score` adds all the other evidence."""

    unit: Unit
    fit: float
    score: float


@dataclass(frozen=True, slots=True)
class Verdict:
    """`ranked` is best first. The documents answer the question if `margin` is above 0."""

    ranked: Sequence[Judged]
    margin: float


@dataclass(frozen=True)
class Judge:
    """`rarities` holds the question's own terms, each with how much it tells."""

    models: LocalModels
    asked: Asked
    rarities: Mapping[str, float]
    english: bool

    @property
    def reranker(self) -> Reranker:
        return self.models.reranker(english=self.english)

    def weigh(self, hits: Sequence[Hit]) -> Verdict:
        fits = self.reranker.score(self.asked.whole, [in_context(hit.context, hit.text) for hit in hits])
        by_promise = sorted(zip(hits, fits, strict=True), key=lambda pair: -pair[1] - _SEARCH * pair[0].score)
        read = [
            (hit, fit)
            for at, (hit, fit) in enumerate(by_promise[:_PASSAGES_READ])
            if not at or fit > max(fits) - _PASSAGE_BEHIND
        ]
        priors = [(unit, _PASSAGE * fit + _SEARCH * hit.score) for hit, fit in read for unit in units_of(hit)]
        if not (ranked := self.rank(priors)):
            return Verdict([], -1.0)
        best = ranked[0].unit
        evidence = max(one.fit for one in ranked) + _PASSAGE * max(fits) + _COVERAGE * self._coverage_by(best)
        if not self.english:
            return Verdict(ranked, evidence - _SURE_MULTILINGUAL)
        if not self._asks_for_a_fact() or best.hit.kind != "prose":
            return Verdict(ranked, evidence - _SURE_OTHERWISE)
        margin = evidence - _SURE_OF_A_FACT
        leads = len(ranked) == 1 or ranked[0].score - ranked[1].score > _CLEAR_LEAD
        if margin + _SPAN_MOST < 0 or (margin + _SPAN_LEAST > 0 and leads):
            return Verdict(ranked, margin)  # The span model could not change the outcome.
        return self._with_spans(ranked, [hit for hit, _ in read[:_PASSAGES_SPANNED]], margin)

    def rank(self, priors: Sequence[tuple[Unit, float]]) -> list[Judged]:
        """Units best first, given what is known of each from its passage."""
        asked = self.asked
        covered = [(unit, prior, self.coverage(unit.reading)) for unit, prior in priors]
        covered = sorted(covered, key=lambda entry: -entry[1] - _COVERAGE * entry[2])[:_MOST_UNITS]
        fits = self.reranker.score(asked.whole, [unit.reading for unit, _, _ in covered])
        # The earlier question's words pull towards its own answer, so a follow-up's words count for more.
        weight = _UNIT_COVERAGE + (_FOLLOW_UP if asked.subject else 0)
        judged = [
            Judged(
                unit,
                fit,
                fit
                + prior
                + weight * share
                + (_QUOTED_BEFORE if asked.subject and unit.wording in asked.last_answer else 0),
            )
            for (unit, prior, share), fit in zip(covered, fits, strict=True)
        ]
        return sorted(judged, key=lambda one: -one.score)

    def coverage(self, text: str) -> float:
        """The share of what the question says that the text says too."""
        held = set(terms(text))
        total = sum(self.rarities.values())
        return sum(worth for term, worth in self.rarities.items() if term in held) / total if total else 1.0

    def _coverage_by(self, unit: Unit) -> float:
        question, text = self.asked.question, unit.hit.text
        if is_chinese(question) != is_chinese(text) or is_english(question) != is_english(text):
            return _COVERAGE_ACROSS_LANGUAGES
        return self.coverage(unit.reading if self.english else in_context(unit.hit.context, text))

    def _asks_for_a_fact(self) -> bool:
        """The span model knows self-contained questions about things, not advice, yes or no, or keywords."""
        question = self.asked.question
        return not self.asked.subject and bool(_WH.search(question)) and not _PERSONAL.search(question)

    def _with_spans(self, ranked: Sequence[Judged], hits: Sequence[Hit], margin: float) -> Verdict:
        spans = self.models.span_finder().find(self.asked.question, [hit.text for hit in hits])
        gains = [min(max(span.margin, _SPAN_LEAST), _SPAN_MOST) for span in spans]
        rescored = []
        for one in ranked:
            for hit, span, gain in zip(hits, spans, gains, strict=True):
                if one.unit.hit is hit and one.unit.start <= span.start + 1 <= one.unit.end:
                    one = replace(
                        one, unit=shortened(one.unit, span.start), score=one.score + gain - _SPAN_LEAST
                    )
            rescored.append(one)
        return Verdict(sorted(rescored, key=lambda one: -one.score), margin + max(gains))
