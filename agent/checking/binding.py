"""Tying a claimed figure to the statement that gives it. Being somewhere in the evidence is not enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wellread.agent.checking.evidence import Evidence, Statement
from wellread.agent.checking.figures import Figure, agrees, comparable
from wellread.agent.checking.wording import Wording, mass, weight

# Tuned on the followups set. Fit is roughly the number of shared words that stand next to both figures.
_RIVAL_MARGIN = 0.35
_RIVAL_RATIO = 1.15
_LOOSE_RIVAL_MARGIN = 1.6
_SENTENCE_SHARE = 0.1
_LEAST_FIT = 0.05


@dataclass(frozen=True, slots=True)
class Place:
    """Where the evidence has a figure, and how well its surroundings fit the claimed one's."""

    evidence: Evidence
    statement: Statement
    figure: Figure
    fit: float
    agrees: bool


def places(claim: Wording, figure: Figure, evidence: Sequence[Evidence]) -> list[Place]:
    """Every figure that bears this one out or could stand in its place, the best fitting first."""
    near = claim.around(figure)
    own = set(figure.terms)
    found = []
    for source in evidence:
        for statement in source.statements:
            for other in statement.wording.figures:
                same = agrees(figure, other, source.years)
                if same or (comparable(figure, other) and not other.loose):
                    shared = (claim.terms & statement.terms) - own - set(other.terms)
                    fit = _fit(near, statement.around(other), shared) + _SENTENCE_SHARE * mass(shared)
                    found.append(Place(source, statement, other, fit, same))
    return sorted(found, key=lambda place: -place.fit)


def _fit(ours: Mapping[str, float], theirs: Mapping[str, float], shared: frozenset[str]) -> float:
    return sum(weight(term) * (ours.get(term, 0) * theirs.get(term, 0)) ** 0.5 for term in shared)


def bind(claim: Wording, figure: Figure, found: Sequence[Place], markers: frozenset[int]) -> Place | None:
    """The place that gives the figure, unless the claim's words belong to a different figure."""
    agreeing = [place for place in found if place.agrees and _is_related(figure, place)]
    standing = [place for place in agreeing if not any(_beats(claim, rival, place) for rival in found)]
    if not standing:
        return None
    cited = [p for p in standing if p.evidence.n in markers and p.fit >= standing[0].fit / 2]
    return (cited or standing)[0]


def contradicted(found: Sequence[Place]) -> bool:
    """Whether the words around a figure are plainly those of another."""
    own = max((place.fit for place in found if place.agrees), default=0)
    return any(place.fit > own + _LOOSE_RIVAL_MARGIN for place in found)


def _is_related(figure: Figure, place: Place) -> bool:
    """Small bare numbers turn up everywhere, so they need some word in common."""
    distinctive = figure.kind != "number" or figure.value > 20 or (figure.unit and place.figure.unit)
    return bool(distinctive) or place.evidence.kind == "tool" or place.fit >= _LEAST_FIT


def _beats(claim: Wording, rival: Place, place: Place) -> bool:
    if rival.agrees or rival.fit <= place.fit:
        return False
    # A tool's result is worked out from the documents' figures, so it is described in their words.
    if place.evidence.kind == "tool" and rival.evidence is not place.evidence:
        return False
    if place.statement.cells and rival.evidence is place.evidence:
        return rival.fit > place.fit + _RIVAL_MARGIN / 3
    return rival.fit > max(place.fit + _RIVAL_MARGIN, place.fit * _RIVAL_RATIO)
