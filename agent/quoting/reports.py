"""Looking up a report's figure or particular, which ranking buries among passages that mention it."""

from collections.abc import Sequence
from dataclasses import replace

from wellread.agent.quoting import figures, particulars
from wellread.agent.quoting.inquiry import Inquiry
from wellread.agent.quoting.units import Unit
from wellread.search.hits import Filter, Hit
from wellread.search.searcher import MOST_HITS, Searcher

_SIGNAL = "states"


def with_statement(searcher: Searcher, where: Filter, inquiry: Inquiry, hits: list[Hit]) -> list[Hit]:
    """The hits, led by the passage that states the answer in set form if a wider search finds one."""
    particular = particulars.asked_in(inquiry)
    phrases = particular.phrases if particular else figures.phrases(inquiry)
    if not phrases:
        return hits
    wanted = " ".join(f'"{phrase}"' for phrase in phrases)
    # A year that has no report of its own is a column in a later one.
    for year in dict.fromkeys((inquiry.year, "")):
        found = searcher.search(f"In {inquiry.firm} {year}: {wanted}", MOST_HITS, where)
        if unit := _stated(inquiry, list(filter(inquiry.is_put_to, found))):
            hit = next(hit for hit in found if _is_same(hit, unit.hit))
            lift = max(hits[0].score - hit.score, 0.0)
            first = replace(hit, score=hit.score + lift, signals={**hit.signals, _SIGNAL: lift})
            return [first, *(other for other in hits if not _is_same(other, hit))][: len(hits)]
        if any(inquiry.is_put_to(hit) and year not in hit.named for hit in found):
            break  # All of the firm's reports were searched already.
    return hits


def statement(inquiry: Inquiry, hits: Sequence[Hit]) -> Unit | None:
    """The row or sentence for which `with_statement` put a hit first."""
    return _stated(inquiry, hits[:1]) if _SIGNAL in hits[0].signals else None


def is_near_miss(question: str, inquiry: Inquiry | None, unit: Unit) -> bool:
    """Whether a unit cannot be what is asked for, however much it is about the same thing."""
    if inquiry and inquiry.names_a_firm and unit.hit.page and (particular := particulars.asked_in(inquiry)):
        return not (particular.could_be(unit) and inquiry.is_of_its_year(unit))
    return figures.is_near_miss(question, inquiry, unit)


def _stated(inquiry: Inquiry, hits: Sequence[Hit]) -> Unit | None:
    particular = particulars.asked_in(inquiry)
    return particular.stated(inquiry, hits) if particular else figures.stated(inquiry, hits)


def _is_same(one: Hit, other: Hit) -> bool:
    return (one.document_id, one.ordinal) == (other.document_id, other.ordinal)
