"""A PDF's title, authors and date. Its first page is often a better witness than its properties."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from wellread.ingest.blocks import Block, Parsed
from wellread.ingest.readers.metadata import clean_authors, clean_date, clean_title
from wellread.ingest.readers.pdf.lines import Line, Style
from wellread.ingest.readers.pdf.words import unwrapped

_ABSTRACT = re.compile(r"abstract\b|摘 ?要|(?:1\.? )?introduction$", re.IGNORECASE)
_AFFILIATION = re.compile(
    r"@|\b(?:universi|institut|department|college|school|laborator|labs?\b|research|cent(?:er|re)\b|inc\b|ltd\b"
    r"|corporation|hospital|faculty|academy|AI\b)|大学|学院|研究|公司",
    re.IGNORECASE,
)
_NAME = re.compile(
    r"(?:(?:[^\W\da-z_][\w'’.-]*|van|von|de[nlr]?|d[ai]) ){1,3}[^\W\da-z_][\w'’-]+|[一-鿿]{2,4}"
)
_BYLINE = re.compile(r"(?:(?:[Ww]ritten |[Pp]repared )?[Bb]y:? |Authors?: |作者[:：] ?)(.{2,100})")
_MARKS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|[\d*∗†‡§¶⋆˘¸]+|\band\b|[&·，、;]")
_WORDS = re.compile(r"[^\W_]+")
_ARXIV = "arXiv:"
_SECTION = re.compile(r"\d\d?(?:\.\d+)*\.? ")
_LARGER = 1.15
_LONGEST_DATE_LINE = 80
_MOST_AUTHOR_LINES = 16


def described(
    blocks: Sequence[Block], lines: list[Line], body: Style, properties: Mapping[str, str], running_title: str
) -> Parsed:
    """`lines` are the first page's."""
    start, end = _largest(lines, body)
    printed = clean_title(unwrapped([line.text for line in lines[start:end]])) if end else ""
    stated = clean_title(properties.get("Title", ""))
    page = " ".join(line.text for line in lines).casefold()
    words = _WORDS.findall(stated.casefold())
    # Properties are often a template's, or a file's name: trust them where the page agrees or is silent.
    agrees = sum(word in page for word in words) >= len(words) / 2 > 0
    return Parsed(
        blocks=tuple(blocks),
        title=stated if agrees else printed or stated or clean_title(running_title),
        authors=_authors(lines[end:]) or _stated_authors(properties),
        date=_date(lines) or clean_date(properties.get("CreationDate", "")),
    )


def _largest(lines: list[Line], body: Style) -> tuple[int, int]:
    """The span of the first run of lines in the page's largest type, if that is larger than the text's."""
    sizes = [
        # arXiv's stamp down the margin is larger than most titles.
        line.style.size if line.style and len(line.text) > 3 and not line.text.startswith(_ARXIV) else 0
        for line in lines
    ]
    if not sizes or max(sizes) < _LARGER * body.size:
        return 0, 0
    start = end = sizes.index(max(sizes))
    if _SECTION.match(lines[start].text):
        return 0, 0
    while end < min(len(lines), start + 4) and sizes[end] == sizes[start]:
        end += 1
    return start, end


def _authors(lines: list[Line]) -> tuple[str, ...]:
    """The names in a byline, or between a paper's title and its abstract."""
    texts = [line.text for line in lines[: 3 * _MOST_AUTHOR_LINES]]
    bylines = [found[1] for text in texts[:4] if (found := _BYLINE.fullmatch(text))]
    abstract = next((at for at, text in enumerate(texts) if _ABSTRACT.match(text)), 0)
    names: list[str] = []
    # A list of names may wrap in the middle of one, leaving a surname and its mark to start the next line.
    above = re.sub(r"(?<=[a-z])\n(?=[A-Z][\w-]+ ?[\d*∗†‡]*,)", " ", "\n".join(texts[:abstract]))
    for text in bylines or above.splitlines()[:_MOST_AUTHOR_LINES]:
        if _AFFILIATION.search(text) or "-" in clean_date(text):
            continue
        parts = [part.strip() for part in _MARKS.sub(",", text).split(",") if part.strip()]
        # Names set far apart on one line have nothing but spaces between them.
        parts = [name for part in parts for name in _spaced_names(part)]
        found_names = [part for part in parts if _NAME.fullmatch(part)]
        if len(found_names) > len(parts) / 2:
            names += found_names
    return clean_authors(names)


def _stated_authors(properties: Mapping[str, str]) -> tuple[str, ...]:
    author = properties.get("Author", "")
    # Conversion services sign their own name.
    tools = f"{properties.get('Creator', '')} {properties.get('Producer', '')}".split()
    return () if author.partition(" ")[0] in tools else clean_authors([author])


def _spaced_names(text: str) -> list[str]:
    words = text.split()
    if not text.isascii() and all(_NAME.fullmatch(word) for word in words):
        return words
    if len(words) >= 4 and len(words) % 2 == 0 and "." not in text:
        return [" ".join(words[at : at + 2]) for at in range(0, len(words), 2)]
    return [text]


def _date(lines: list[Line]) -> str:
    """The first date that has a short line to itself. A file's own date is often only when it was printed."""
    texts = [line.text for line in lines]
    candidates = [text.rpartition("]")[2] for text in texts if text.startswith(_ARXIV)] + [
        text
        for text, following in pairwise((*texts, "."))
        if len(text) < _LONGEST_DATE_LINE
        and not (text[0].islower() or text[-1] == "." or following[0].islower())
    ]
    return next((date for date in map(clean_date, candidates) if "-" in date), "")
