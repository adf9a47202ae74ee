"""The sentences and rows of a hit, and how each reads as an answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from wellread.core.passages import CELL_SEPARATOR
from wellread.core.sentences import sentence_spans
from wellread.search.hits import Hit

_LINE = re.compile(r"\S.*")
_LEANS_BACK = re.compile(
    r"(?:It|Its|They|Their|This|These|Those|That|He|She|His|Her|Such|Both|Otherwise)\b|[它他她其该这]"
)
_LIST_ITEM = re.compile(r"[-*+•·▪●]\s|\(?\w{1,2}[.)、）]|（")
_OPENS = (":", "：", "?", "？")
_LONGEST_LEAD = 160
_LONGEST_QUOTE = 380


@dataclass(frozen=True, slots=True)
class Unit:
    """A stretch of a hit's text. `lead` is what introduces it from elsewhere in the passage."""

    hit: Hit
    start: int
    end: int
    lead: str = ""

    @property
    def quote(self) -> str:
        return self.hit.text[self.start : self.end]

    @property
    def wording(self) -> str:
        """As shown: on one line, and a row's cells each beside their column's name."""
        if self.hit.kind == "lines":
            return self.quote
        if self.hit.kind == "prose":
            return " ".join(f"{self.lead} {self.quote}".split())
        *above, header = self.lead.split("\n")
        names, cells = header.split(CELL_SEPARATOR), self.quote.split(CELL_SEPARATOR)
        if not 1 < len(cells) <= len(names):
            return "\n".join(filter(None, [*above[-1:], header, self.quote]))
        pairs = (
            f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell
        )
        return "\n".join([*above[-1:], "; ".join(pairs)])

    @property
    def reading(self) -> str:
        """As judged: with the heading that says what it is about."""
        heading = self.hit.heading.rpartition(" > ")[2] or self.hit.title
        return f"{heading[:80]}: {self.wording}" if heading and heading not in self.lead else self.wording

    def overlaps(self, other: "Unit") -> bool:
        return self.hit is other.hit and self.start < other.end and other.start < self.end


def units_of(hit: Hit) -> list[Unit]:
    if hit.kind == "prose":
        return list(_sentences(hit))
    lines = [Unit(hit, *match.span()) for match in _LINE.finditer(hit.text, hit.body_start)]
    if hit.kind == "table":
        return [replace(line, lead=hit.text[: hit.body_start].strip()) for line in lines]
    return lines


def completed(unit: Unit) -> Unit:
    """With the sentence that its "it" or "they" refers to, where there is room."""
    if unit.hit.kind != "prose" or not _LEANS_BACK.match(unit.quote):
        return unit
    before = [other for other in units_of(unit.hit) if other.end <= unit.start][-1:]
    if (
        before
        and unit.end - before[0].start <= _LONGEST_QUOTE
        and "\n\n" not in unit.hit.text[before[0].end : unit.start]
    ):
        return replace(unit, start=before[0].start)
    return unit


def shortened(unit: Unit, around: int) -> Unit:
    """A very long sentence cut to the clauses nearest an offset in the hit's text."""
    if (
        unit.end - unit.start <= _LONGEST_QUOTE
        or unit.hit.kind != "prose"
        or not unit.start <= around < unit.end
    ):
        return unit
    breaks = [
        match.end()
        for match in re.compile(r"[,;:] |[，；]|\n\n").finditer(unit.hit.text, unit.start, unit.end)
    ]
    starts = [at for at in (unit.start, *breaks) if around - _LONGEST_QUOTE * 0.7 <= at <= around]
    ends = [at for at in (*breaks, unit.end) if starts and around < at <= starts[0] + _LONGEST_QUOTE]
    if not ends:
        return unit
    return replace(
        unit,
        start=starts[0],
        end=starts[0] + len(unit.hit.text[starts[0] : ends[-1]].rstrip(",;:，； \n")),
        lead="",
    )


def _sentences(hit: Hit) -> Iterator[Unit]:
    """A sentence that announces a list, or asks, takes what follows it. A list item keeps its lead-in."""
    body = hit.text[hit.body_start :]
    spans = [(start + hit.body_start, end + hit.body_start) for start, end in sentence_spans(body)]
    lead = ""
    for at, (start, end) in enumerate(spans):
        text = hit.text[start:end]
        opens = text.rstrip("*_").endswith(_OPENS)
        if opens:
            for count, (later, last) in enumerate(spans[at + 1 :]):
                following = hit.text[later:last]
                goes_on = text.endswith(_OPENS[:2]) and (_LIST_ITEM.match(following) or len(following) < 60)
                if count and (last - start > _LONGEST_QUOTE or not goes_on):
                    break
                end = last
        if not (opens and end - start == len(text) and len(spans) > 1):
            yield Unit(hit, start, end, lead if _LIST_ITEM.match(text) else "")
        if text.endswith(_OPENS[:2]):
            lead = text if len(text) <= _LONGEST_LEAD else ""
        elif not _LIST_ITEM.match(text):
            lead = ""
