"""Writing to the terminal. Text from documents, users and models is shown, and never steers it."""

import re
from typing import Any

import typer

from wellread.api.wire import error_body, to_json
from wellread.core.errors import WellreadError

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


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
