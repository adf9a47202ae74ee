"""Plain text. Paragraphs keep the source's words and wrapping; only unmistakable headings are headings."""

import re
from itertools import groupby

from wellread.ingest.blocks import Block, Heading, Paragraph, Parsed
from wellread.ingest.readers.decoding import decode
from wellread.ingest.readers.metadata import document
from wellread.ingest.readers.reading import Reading
from wellread.ingest.readers.wrapping import paragraphs

_RULE = re.compile(r"([=\-~^*#_+])\1{2,}")
_DIVISION = re.compile(
    r"第[\d一二三四五六七八九十百千零〇两]+([编篇卷章回节])(?:[\s:：、][^。；！？]{0,40})?"
)
_CHAPTER = re.compile(r"(?:Chapter|CHAPTER) (?:\d+|[IVXLC]+)(?:[.:]|(?:[.:]| [-–—]) [^.]{1,60})?")
_DIVISION_LEVELS = {"编": 1, "篇": 1, "卷": 1, "章": 2, "回": 2, "节": 3}
_LONGEST_HEADING = 100


def read(data: bytes, reading: Reading) -> Parsed:
    return document(blocks_of(decode(data)))


def blocks_of(text: str) -> list[Block]:
    blocks: list[Block] = []
    underlines: list[str] = []
    for filled, run in groupby(text.replace("\f", "\n").split("\n"), key=lambda line: bool(line.strip())):
        if filled:
            blocks += _run_blocks(list(run), underlines)
    return blocks


def _run_blocks(lines: list[str], underlines: list[str]) -> list[Block]:
    """`underlines` lists the styles met so far: as in reStructuredText, their order gives the levels."""
    blocks: list[Block] = []
    waiting: list[str] = []

    def flush() -> None:
        if waiting:
            blocks.extend(map(Paragraph, paragraphs(waiting)))
            waiting.clear()

    for line in lines:
        bare = line.strip()
        if _RULE.fullmatch(bare):
            if len(waiting) == 1 and _is_underlined(waiting[0].strip(), bare):
                if bare[0] not in underlines:
                    underlines.append(bare[0])
                blocks.append(Heading(waiting.pop().strip(), underlines.index(bare[0]) + 1))
            flush()
        elif level := division_level(bare):
            flush()
            blocks.append(Heading(bare, level))
        else:
            waiting.append(line)
    flush()
    return blocks


def division_level(line: str) -> int:
    """The level of a line such as 第三章 总则 or "Chapter 3: Leave", and 0 for any other."""
    if division := _DIVISION.fullmatch(line):
        return _DIVISION_LEVELS[division[1]]
    return 2 if _CHAPTER.fullmatch(line) else 0


def _is_underlined(line: str, rule: str) -> bool:
    return (
        len(line) <= min(_LONGEST_HEADING, 2 * len(rule))
        and not line.endswith((".", "。"))
        and "   " not in line
    )
