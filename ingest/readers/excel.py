"""Excel workbooks. calamine reads the values; the number formats that it leaves out are read here."""

import io
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from wellread.core.errors import UnreadableError
from wellread.ingest.blocks import Block, Heading, Omission, Parsed
from wellread.ingest.readers import heartbeat
from wellread.ingest.readers.grid import Grid, check_extent, sheet_blocks
from wellread.ingest.readers.number_formats import BUILT_IN, shown
from wellread.ingest.readers.package import OLE_SIGNATURE, Package, attribute, unlocked
from wellread.ingest.readers.reading import PASSWORD_PROTECTED, Reading

# Number formats by (row, column), counted from 0.
Formats = dict[tuple[int, int], str]

_FILLED_CELL = re.compile(
    rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]+)(\d+)")(?:(?=[^>]*?\bs="(\d+)"))?[^>]*(?<!/)>(?!</)'
)
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read(data: bytes, reading: Reading) -> Parsed:
    data = unlocked(data, reading)
    omissions: list[Omission] = []
    if data.startswith(OLE_SIGNATURE):
        parsed = Parsed(blocks=tuple(_blocks(data, _xls_formats(data))))
    elif data.startswith(b"PK") or reading.extension != "xls":
        package = Package(data, reading)
        blocks = _blocks(data, _xlsx_formats(package, omissions))
        # A sheet's name is not the workbook's title.
        parsed = replace(package.described(()), blocks=tuple(blocks), omissions=tuple(omissions))
    else:
        # Web applications export HTML and tab-separated text under this extension.
        parsed = reading.read(data, "export.html" if b"<table" in data.lower() else "export.csv")
    return parsed


def _blocks(data: bytes, formats_of: Callable[[str], Formats]) -> list[Block]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise UnreadableError(PASSWORD_PROTECTED) from error
    blocks: list[Block] = []
    for about in workbook.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
            continue
        formats = formats_of(about.name)
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
        if sheet.start and (found := sheet_blocks(_grid(sheet, formats), about.name, sheet.start[0] + 1)):
            blocks += [Heading(about.name, 1), *found]
        heartbeat.beat()
    return blocks


def _grid(sheet: CalamineSheet, formats: Formats) -> Grid:
    top, left = sheet.start or (0, 0)
    grid = Grid()
    rows: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
    for row, cells in enumerate(rows, top):
        grid.rows.append([_text(value, formats.get((row, at), "")) for at, value in enumerate(cells, left)])
        heartbeat.beat()
    for (first_row, first_column), (last_row, last_column) in sheet.merged_cell_ranges:
        grid.merges.append((first_row - top, first_column - left, last_row - top, last_column - left))
    return grid


def _text(value: object, code: str) -> str:
    return value.value if isinstance(value, CellError) else shown(value, code)


def _xlsx_formats(package: Package, omissions: list[Omission]) -> Callable[[str], Formats]:
    main = package.main_part("xl/workbook.xml")
    if main.endswith(".bin"):
        # XLSB keeps its formats in binary records, so its numbers are shown plain.
        return lambda name: {}
    links = package.links(main)
    parts = {
        sheet.get("name"): links.get(attribute(sheet, "}id")) for sheet in package.xml(main).iter("{*}sheet")
    }
    codes: dict[bytes, str] = {}
    for styles in map(package.xml, package.linked(main, "styles")):
        known = {str(number): code for number, code in BUILT_IN.items()}
        known |= {it.get("numFmtId", ""): it.get("formatCode", "") for it in styles.iterfind("{*}numFmts/*")}
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            codes[b"%d" % index] = known.get(style.get("numFmtId", ""), "")

    def formats_of(name: str) -> Formats:
        link = parts.get(name)
        source = package.load(link.path) if link else b""
        formats: Formats = {}
        rows = columns = 0
        for cell in _FILLED_CELL.finditer(source):
            row, column = int(cell[2]), _column_number(cell[1])
            rows, columns = max(rows, row), max(columns, column)
            if code := codes.get(cell[3]):
                formats[row - 1, column - 1] = code
        # calamine sets memory aside for the whole range, blanks included.
        check_extent(rows, columns)
        if b"</f>" in source and _UNCALCULATED.search(source):
            reason = (
                f"has formulas with no saved result on sheet {name}: open it in a spreadsheet and save it"
            )
            omissions.append(Omission("", reason))
        return formats

    return formats_of


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _xls_formats(data: bytes) -> Callable[[str], Formats]:
    import xlrd

    formats: dict[str, Formats] = {}
    # xlrd refuses some files that calamine reads. Their numbers are then shown plain.
    with suppress(xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, LookupError, ValueError):
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
        for sheet in book.sheets():
            formats[sheet.name] = {
                (row, column): book.format_map[book.xf_list[cell.xf_index].format_key].format_str or ""
                for row in range(sheet.nrows)
                for column, cell in enumerate(sheet.row(row))
                if cell.ctype == xlrd.XL_CELL_NUMBER
            }
    return lambda name: formats.get(name, {})
