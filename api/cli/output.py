"""Writing to the terminal. Text from documents, users and models is shown, and never steers it."""

import re
from typing import TYPE_CHECKING, Any

import typer

from wellread.api.wire import error_body, to_json
from wellread.core.errors import WellreadError

if TYPE_CHECKING:
    from wellread.agent.replies import Citation
    from wellread.search.hits import Hit

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str = "", **style: Any) -> None:
    """Print a line. The keywords are `typer.secho`'s: `bold`, `dim`, `fg`, `nl`, `err`."""
    typer.secho(harmless(text), **style)


def show_json(value: object, *, indent: int | None = 2) -> None:
    typer.echo(_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", to_json(value, indent=indent)))


def show_error(error: WellreadError, *, as_json: bool = False) -> None:
    say(f"error: {error}", fg="red", err=True)
    if as_json:
        show_json(error_body(error.code, str(error)))


def place(found: "Hit | Citation") -> str:
    """Where a passage stands, such as `handbook/pay.pdf, page 3, Overtime`."""
    rows = found.rows and (
        f"row {found.rows[0]}" if found.rows[0] == found.rows[1] else "rows {}-{}".format(*found.rows)
    )
    parts = (found.source, found.page and f"page {found.page}", found.heading.rpartition(" > ")[2], rows)
    return ", ".join(str(part) for part in parts if part)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
