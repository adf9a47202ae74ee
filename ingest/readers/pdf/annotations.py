"""What people type onto a page: form fields and free text. None of it is in the text layer."""

import ctypes
from collections.abc import Callable

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from wellread.ingest.readers.decoding import one_line
from wellread.ingest.readers.pdf.lines import Line
from wellread.ingest.readers.pdf.text_layer import upright

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_LONGEST_LABEL = 80


def typed_text(pdf: pdfium.PdfDocument, page: pdfium.PdfPage, printed: list[Line], turns: int) -> list[str]:
    """One string for each entry. A field's is `label: value`."""
    entries = []
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_FREETEXT:
            entries.append(_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        elif kind == raw.FPDF_ANNOT_WIDGET and pdf.formenv:
            entries.append(_field(pdf.formenv.raw, annotation, printed, turns))
        raw.FPDFPage_CloseAnnot(annotation)
    return [entry for entry in dict.fromkeys(entries) if entry]


def _field(form: object, widget: object, printed: list[Line], turns: int) -> str:
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    ticked = raw.FPDFAnnot_GetFormFieldType(form, widget) in _TICKED
    if not value or (ticked and not raw.FPDFAnnot_IsChecked(form, widget)):
        return ""
    name = _string(raw.FPDFAnnot_GetFormFieldName, form, widget)
    label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    # A field's name is often only "Text12", so the printed label is better.
    label = label or _printed_label(widget, printed, turns, ticked) or name
    return f"{label.rstrip(':： _.')}: {value}"


def _printed_label(widget: object, printed: list[Line], turns: int, ticked: bool) -> str:
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(widget, rect)
    left, top, right, bottom = upright((rect.left, rect.top, rect.right, rect.bottom), turns)
    for line in printed:
        # A line that reaches past the field labels other fields too.
        beside = line.right <= right or (ticked and 0 <= line.left - left < 3 * line.height)
        if beside and bottom <= (line.top + line.bottom) / 2 <= top and len(line.text) <= _LONGEST_LABEL:
            return line.text
    return ""


def _string(getter: Callable[..., int], *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return one_line(buffer.raw.decode("utf-16-le", errors="replace").replace("\0", ""))
