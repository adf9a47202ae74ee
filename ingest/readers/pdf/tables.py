"""Finds tables among a page's lines. A row stays one cell: telling cells apart costs a call a word."""

import re
from dataclasses import dataclass

from wellread.ingest.readers.pdf.lines import Line

_NUMBER = r"(?:[$€£¥] ?)?[-−+(]?[$€£¥]?\.?\d(?:[\d,.]*\d)? ?[%x]?\)?%?|[—–]|N/?[AM]"
_TWO_NUMBERS = re.compile(rf"(?:^| )(?:{_NUMBER}) (?:\$ )?(?:{_NUMBER})$")
_LAST_NUMBER = re.compile(rf"(?:^| )(?!(?:19|20)\d\d$|\(\d\)$)(?:{_NUMBER})$")
_LONE_NUMBER = re.compile(_NUMBER)
_AMOUNT = re.compile(r"\d[,.]\d|[$€£¥] ?\d\d|\d \d\d?\d? |[—–] [—–]")
_LONG_FIGURE = re.compile(r"\d[.,]\d{3}\b|\d\.\d{4}")
_YEARS = re.compile(r"\b(?:19|20)\d\d\b.*\b(?:19|20)\d\d\b")
_MARKED = re.compile(r"(?:[•●▪◦·*]|\(\w{1,3}\)) ")
_ROW_ENDS = frozenset("0123456789)%—–AMx")
TABLE_TITLE = re.compile(r"(?:Table|TABLE|表) ?[\dA-Z]")
# In line heights. Bold capitals and typewriter faces average just under this.
_WIDEST_LETTER = 0.68
_WIDE_CHARACTER_EXTRA = 0.44
_SENTENCE_ENDS = (".", "。")
# Lines with no figures that may stand between two rows: section labels and wrapped labels or cells.
_MOST_LABELS = 4
_MOST_HEADER_LINES = 40
_MOST_HEADER_ROWS = 6


@dataclass(frozen=True, slots=True)
class Found:
    """Positions in the page's lines: the header is [start, body), and the rows are [body, end)."""

    start: int
    body: int
    end: int


def is_row(line: Line) -> bool:
    """Whether the line is too wide for its letters, so has gaps in it, or ends in figures."""
    text = line.text
    room = (line.right - line.left) / line.height - 2
    if room > _WIDEST_LETTER * len(text) and not _MARKED.match(text):
        wide_characters = (len(text.encode()) - len(text)) / 2
        if room > _WIDEST_LETTER * len(text) + _WIDE_CHARACTER_EXTRA * wide_characters:
            return True
    return text[-1] in _ROW_ENDS and _TWO_NUMBERS.search(text, max(0, len(text) - 36)) is not None


def find_tables(lines: list[Line], body_size: float) -> list[Found]:
    runs: list[list[int]] = []
    for at in _rows(lines):
        if runs and _continues(lines, runs[-1], at, body_size):
            runs[-1].append(at)
        else:
            runs.append([at])
    tables: list[Found] = []
    for run in runs:
        if table := _table(lines, run, tables[-1].end if tables else 0):
            tables.append(table)
    return tables


def _rows(lines: list[Line]) -> list[int]:
    """The positions of the plain rows, and of their neighbours that are too full to show gaps."""
    rows = {at for at, line in enumerate(lines) if is_row(line) and not _is_page_title(lines, at)}
    for step in (1, -1):
        for at in sorted(rows):
            at += step
            while at not in rows and 0 <= at < len(lines) and _is_full_row(lines[at], lines[at - step]):
                rows.add(at)
                at += step
    # After a cell that wraps, the rest of its row comes as a line of its own.
    last = None
    for at in range(min(rows, default=len(lines)), len(lines)):
        if at in rows:
            last = at
        elif last is not None and at - last <= 3 and _LONE_NUMBER.fullmatch(lines[at].text):
            rows.add(last := at)
    return sorted(rows)


def _is_page_title(lines: list[Line], at: int) -> bool:
    """A title at the left of a page's first line and a name at its right make it look like a row."""
    if at > 1 or at + 1 == len(lines):
        return False
    line, following = lines[at : at + 2]
    if line.bottom - following.top < 0.6 * line.height or _has_figures(line.text) or _YEARS.search(line.text):
        return False
    # Column names are followed by a row, which starts at the left and is set no smaller.
    return following.left > line.left + 12 * line.height or line.height > 1.15 * following.height


def _is_full_row(line: Line, row: Line) -> bool:
    near = 2 * row.height
    edge = abs(line.left - row.left) < near or abs(line.right - row.right) < near
    aligned = edge and abs(line.top - row.top) < 3 * row.height
    return aligned and line.text[-1] != "." and len(_AMOUNT.findall(line.text)) > 1 and _is_phrase(line.text)


def _has_figures(text: str) -> bool:
    return bool(_AMOUNT.search(text) or _LAST_NUMBER.search(text, max(0, len(text) - 20)))


def _continues(lines: list[Line], run: list[int], at: int, body_size: float) -> bool:
    last, row = lines[run[-1]], lines[at]
    if at - run[-1] > 1:
        between = lines[run[-1] + 1 : at]
        # Wrapped cells stand to the right of the table's first column, and may be many.
        labels = [line for line in between if line.left < min(last.left, row.left) + 4 * row.height]
        if len(labels) > _MOST_LABELS or len(between) > _MOST_HEADER_LINES:
            return False
        if any(it.text.endswith(_SENTENCE_ENDS) and len(it.text) > 40 for it in labels):
            return False
        if any(it.style and it.style.size > 1.15 * body_size for it in labels):
            return False
    if lines[at - 1].bottom - row.top > 4 * row.height or row.bottom > last.top + 4 * row.height:
        return False
    # Column names after figures start the next table.
    names_columns = at - run[-1] > 1 or last.bottom - row.top > row.height
    if names_columns and not _has_figures(row.text) and _has_figures(last.text):
        return not (
            _YEARS.search(row.text)
            or (row.style and row.style.bold)
            or last.bottom - row.top > 2 * row.height
        )
    return True


def _table(lines: list[Line], run: list[int], floor: int) -> Found | None:
    first = next((at for at in run[: _MOST_HEADER_ROWS + 1] if _has_figures(lines[at].text)), None)
    if first is None:
        return Found(run[0], run[0] + 1, run[-1] + 1) if len(run) > 2 else None
    left, right = min([lines[at].left for at in run]), max([lines[at].right for at in run])

    def names_columns(at: int) -> bool:
        line, height = lines[at], lines[first].height
        if at in run:
            return True
        if _LONG_FIGURE.search(line.text):
            return False
        above = lines[first].bottom < line.top < lines[first].top + 14 * height and line.left < right
        if (
            not above
            or TABLE_TITLE.match(line.text)
            or (line.left < left + height and _is_page_title(lines, at))
        ):
            return False
        if is_row(line) or (line.centre > left + 0.56 * (right - left) and line.left > left + 4 * height):
            return True
        # Names packed too tightly to leave gaps: as wide as the table, and no part of a sentence.
        packed = line.left < left + 4 * height and abs(line.right - right) < 0.15 * (right - left)
        return packed and _is_phrase(line.text) and lines[at + 1].top > line.bottom - 1.5 * height

    # Up from the first figures: past any section labels, then through the column names.
    body = first
    while (
        body > floor
        and first - body < _MOST_LABELS
        and not names_columns(body - 1)
        and _is_label(lines[body - 1])
    ):
        body -= 1
    start = body
    while start > floor and body - start < _MOST_HEADER_LINES:
        # The names of a column on several lines come one after another, before the next column's.
        level = start < body and lines[start - 1].bottom < max([line.top for line in lines[start:body]]) - 2
        if (
            names_columns(start - 1)
            or start > run[0]
            or (level and lines[start - 1].bottom > lines[first].top)
        ):
            start -= 1
        elif start - 1 > floor and _is_label(lines[start - 1]) and start < body and names_columns(start - 2):
            # The name of the first column, among the names of the others.
            start -= 2
        else:
            break
    if start == body:
        return Found(first, first, run[-1] + 1) if len(run) > 1 else None
    # A line of units under the column names belongs with them.
    return Found(start, body + (body < first and lines[body].text[0] in "(（"), run[-1] + 1)


def _is_phrase(text: str) -> bool:
    """Whether it reads as names, not as running text: many capitals, and no closing punctuation."""
    words = text.split()
    return text[-1] not in ".:;。：" and sum(not word.islower() for word in words) >= max(
        2, 0.45 * len(words)
    )


def _is_label(line: Line) -> bool:
    return len(line.text) < 100 and not line.text.endswith(_SENTENCE_ENDS)
