"""A line of text on a page, wherever it came from: the text layer, OCR or a form field."""

from dataclasses import dataclass
from typing import NamedTuple


class Style(NamedTuple):
    size: float
    bold: bool = False
    italic: bool = False


@dataclass(slots=True)
class Line:
    """In points, with the text upright and y growing upwards.

    pdfium gives lines joined by a hyphen as one. `left` and `top` are then the first's, `right` and
    `bottom` the last's. `style` is looked up only for lines that could be headings, and for a few samples.
    """

    text: str
    left: float
    top: float
    right: float
    bottom: float
    height: float
    style: Style | None = None

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


def joined_fragments(lines: list[Line]) -> list[Line]:
    """Join neighbours that share a baseline: the cells of a row, or a line cut at a superscript."""
    joined = lines[:1]
    for line in lines[1:]:
        last = joined[-1]
        shared = min(line.top, last.bottom + last.height) - max(line.top - line.height, last.bottom)
        if (
            shared > 0
            and shared > 0.4 * min(line.height, last.height)
            and line.left > last.right - last.height
        ):
            touching = line.left - last.right < 0.1 * last.height and line.text[0] in ",.;:)，。、；：）"
            last.text += line.text if touching else f" {line.text}"
            if line.height > 1.3 * last.height and len(line.text) > len(last.text) / 2:
                last.height, last.style = line.height, line.style
            elif line.style != last.style and len(line.text) > 3:
                last.style = None
            last.right, last.bottom = line.right, min(last.bottom, line.bottom)
        else:
            joined.append(line)
    return joined
