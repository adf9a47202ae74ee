"""Questions that ask for a figure, and the table rows that are labelled with it."""

import re

from wellread.agent.quoting.units import Unit
from wellread.core.terms import content_terms, terms
from wellread.search.dates import without_years, years_in

_HOW_MUCH = re.compile(r"(?i)\bhow (?:much|many)\b|多少")
_WHAT_IN_A_YEAR = re.compile(
    r"(?i)^what (?:was|were|is|are)\b.*\b(?:in|for|of|during) (?:fiscal |fy ?)?\d{4}\W*$"
)
_DATE = re.compile(r"(?i)\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d\d?\b")
# They say when or how a figure is wanted, not which.
_FRAME = frozenset(terms("fiscal year end total amount value spend spent pay paid report reported net"))


def lacks_the_figure(question: str, unit: Unit) -> bool:
    """Whether a year's figure is asked for, and the unit has no number but dates."""
    if not (_WHAT_IN_A_YEAR.search(question[:300]) or (_HOW_MUCH.search(question) and years_in(question))):
        return False
    return not any(map(str.isdigit, _DATE.sub("", without_years(unit.quote, years_in(unit.quote)))))


def is_labelled(question: str, unit: Unit) -> bool:
    """Whether a row's label is the very thing asked for, as "Net sales" is for "What were net sales?"."""
    if unit.hit.kind != "table" or not any(map(str.isdigit, unit.quote)):
        return False
    if not set(years_in(question)) <= set(years_in(f"{unit.lead} {unit.quote}")):
        return False
    asked = _words(question) - set(terms(unit.hit.named))
    label = _words(re.sub(r"\([^)]*\)", "", unit.quote))
    return (
        bool(label - _FRAME) and asked - _FRAME == label - _FRAME and ("net" in label or "net" not in asked)
    )


def _words(text: str) -> set[str]:
    return {term for term in content_terms(text) if not term[0].isdigit()}
