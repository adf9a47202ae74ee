"""Rich Text Format."""

import re
from itertools import groupby

from striprtf.striprtf import rtf_to_text

from wellread.ingest.blocks import Block, Heading, Paragraph, Parsed
from wellread.ingest.readers import text
from wellread.ingest.readers.decoding import one_line, well_formed
from wellread.ingest.readers.grid import Grid, table_blocks
from wellread.ingest.readers.metadata import document
from wellread.ingest.readers.reading import Reading

_CELL, _ROW, _IN_TABLE = "\ufdd0", "\ufdd1", "\ufdd2"
# striprtf keeps no structure, so what it would lose is marked in the source first, with noncharacters.
_REWRITES = {
    "cell": _CELL,
    "row": _ROW + r"\par ",
    "intbl": _IN_TABLE,
    "nestcell": " ",
    "footnote": " ",
    "deleted": r"\*",
}
_CONTROL = re.compile(rf"\\\\|(?:\\\*(?=\\footnote))?\\({'|'.join(_REWRITES)})(?![a-z\d]) ?")
# A paragraph break inside a cell: the next thing to end is that cell.
_INSIDE_CELL = re.compile(f"({_IN_TABLE}[^\n{_ROW}]*)\n")


def read(data: bytes, reading: Reading) -> Parsed:
    if not data.lstrip().startswith(b"{\\rtf"):
        return text.read(data, reading)
    # As escapes, bytes are decoded in the code page that the file names.
    source = re.sub(rb"[\x80-\xff]", lambda byte: b"\\'%x" % byte[0][0], data).decode("ascii")
    marked = _CONTROL.sub(lambda word: _REWRITES.get(word[1], word[0]), source)
    plain = _INSIDE_CELL.sub(r"\1 ", _plain(marked)).replace(_IN_TABLE, "")
    blocks: list[Block] = []
    for in_table, lines in groupby(plain.split("\n"), lambda line: _CELL in line):
        if in_table:
            blocks += table_blocks(Grid([line.replace(_ROW, "").split(_CELL) for line in lines]))
            continue
        for line in filter(None, (one_line(line.replace(_ROW, "")) for line in lines)):
            level = text.division_level(line)
            blocks.append(Heading(line, level) if level else Paragraph(line))
    return document(blocks, _property(source, "title"), [_property(source, "author")])


def _plain(source: str) -> str:
    return well_formed(rtf_to_text(source, errors="replace"))


def _property(source: str, name: str) -> str:
    found, code_page = re.search(rf"\{{\\{name} ([^{{}}]*)\}}", source), re.search(r"\\ansicpg\d+", source)
    return _plain(f"{{{code_page[0] + ' ' if code_page else ''}{found[1]}}}") if found else ""
