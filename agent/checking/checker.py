"""The verdict on one sentence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from wellread.agent.checking.binding import bind, places
from wellread.agent.checking.claims import Claim
from wellread.agent.checking.evidence import Evidence, Statement
from wellread.agent.checking.wording import mass

Verdict = Literal["supported", "unverified", "unsupported"]
Ranker = Callable[[str, Sequence[str]], Sequence[float]]


@dataclass(frozen=True, slots=True)
class Checked:
    """`text` has no markers. Each quote in `supports` is its evidence's own text.

    `missing` holds the numbers, dates, names and quotations that make a sentence `unsupported`.
    """

    verdict: Verdict
    text: str
    supports: tuple[tuple[Evidence, str], ...] = ()
    missing: tuple[str, ...] = ()


def check_sentence(sentence: str, evidence: Sequence[Evidence], question: str = "") -> Checked:
    claim = Claim.of(sentence)
    chosen: dict[Statement, Evidence] = {}
    missing = []
    for figure in claim.wording.figures:
        if figure.loose:
            continue
        if place := bind(claim.wording, figure, places(claim.wording, figure, evidence), claim.markers):
            chosen[place.statement] = place.evidence
        else:
            missing.append(figure.text)
    if missing:
        return Checked("unsupported", claim.text, missing=tuple(missing))
    wanted = claim.wording.terms
    pairs = [(statement, source) for source in evidence for statement in source.statements]
    if not chosen and pairs:
        statement, source = max(pairs, key=lambda pair: mass(wanted & pair[0].terms))
        if mass(wanted & statement.terms) > mass(wanted) / 2:
            chosen[statement] = source
    supports = tuple((source, statement.text) for statement, source in chosen.items())
    return Checked("supported" if supports else "unverified", claim.text, supports)
