"""Markdown. The parser finds the structure; the text is cut from the source, so quotes are verbatim."""

import re
import tomllib
from collections.abc import Iterator

from markdown_it import MarkdownIt

from wellread.ingest.blocks import Block, Heading, Paragraph, Parsed, Table
from wellread.ingest.readers.code import lines_of
from wellread.ingest.readers.decoding import decode, tidy
from wellread.ingest.readers.metadata import document
from wellread.ingest.readers.reading import Reading
from wellread.ingest.readers.wrapping import paragraphs

# Inline parsing is most of the parser's time and is not needed. Link definitions stay in the text.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "reference"])

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_METADATA_KEYS = {"title", "author", "authors", "date"}
_CONTAINER_MARKS = re.compile(r"^(?:\s*(?:>|[-*+](?=\s)))*\s*")
_HEADING_MARKUP = re.compile(
    r"!?\[([^\[\]]*)\]\([^()]*\)|\*\*|`|</?(?:a|b|i|br|img|span)\b[^<>]*>|\{#[\w-]+\}"
)
# Mac keyboards and Chinese input methods put these spaces after a heading's marks.
_HEADING_SPACE = re.compile(r"^(#{1,6})[\xa0\u3000]", re.MULTILINE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")


def read(data: bytes, reading: Reading) -> Parsed:
    text = decode(data)
    found = _FRONT_MATTER.match(text)
    fields = _fields(found[1], found[2]) if found else {}
    if not found or not fields:
        return document(blocks_of(text))
    blocks = blocks_of(text[found.end() :])
    described = document(
        blocks,
        title="".join(_names(fields.get("title"))),
        authors=_names(fields.get("authors") or fields.get("author")),
        date=str(fields.get("date", "")),
    )
    if blocks and fields.keys() <= _METADATA_KEYS:
        return described
    # A description or tags are worth finding too.
    return Parsed((*lines_of(found[2]), *blocks), described.title, described.authors, described.date)


def blocks_of(text: str) -> list[Block]:
    """The blocks of Markdown, or of plain text, that is already decoded."""
    text = _HEADING_SPACE.sub(r"\1 ", tidy(text))
    lines = text.split("\n")
    tokens = _PARSER.parse(text)
    blocks: list[Block] = []
    for index, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "paragraph_open":
            blocks += _paragraphs(lines[start:end])
        elif token.type == "heading_open":
            source = tokens[index + 1].content
            if "\n" in source or (token.markup == "-" and source.endswith((".", "。"))):
                # Running text with a rule straight under it.
                blocks += _paragraphs(lines[start : end - 1])
            elif title := _HEADING_MARKUP.sub(r"\1", source).strip():
                blocks.append(Heading(title, int(token.tag[1])))
        elif token.type in ("fence", "code_block"):
            blocks += lines_of(token.content)
        elif token.type == "table_open":
            header, _, *rows = map(_cells, lines[start:end])
            blocks.append(Table(header, tuple(rows)) if rows else Table((), (header,)))
        elif token.type == "html_block":
            blocks += _html_blocks(token.content)
    return blocks


def _paragraphs(lines: list[str]) -> Iterator[Paragraph]:
    for text in paragraphs(lines):
        if bare := _CONTAINER_MARKS.sub("", text, count=1):
            yield Paragraph(bare)


def _cells(line: str) -> tuple[str, ...]:
    # Split here, since the parser drops the cells that a row has beyond its header's.
    line = line.lstrip("> \t").rstrip().removeprefix("|")
    cells = _CELL_BORDER.split(line)
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return tuple(cell.strip().replace("\\|", "|") for cell in cells)


def _html_blocks(source: str) -> list[Block]:
    from wellread.ingest.readers import html

    return html.blocks_of(source)


def _fields(fence: str, source: str) -> dict[str, object]:
    """The front matter's fields. Empty where the fences were only rules around ordinary text."""
    import yaml

    try:
        # The base loader makes only strings, lists and mappings.
        fields = tomllib.loads(source) if fence == "+++" else yaml.load(source, yaml.BaseLoader)
    except (tomllib.TOMLDecodeError, yaml.YAMLError):
        # People write `title: Leave: a guide`, which is not YAML.
        fields = dict(re.findall(r"^(title|authors?|date): +(.+)$", source, re.MULTILINE))
        fields = fields and {**fields, "unparsed": source}
    return {str(key).lower(): value for key, value in fields.items()} if isinstance(fields, dict) else {}


def _names(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    return [name for name in names if isinstance(name, str)]
