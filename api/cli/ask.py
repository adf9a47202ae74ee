"""`wellread ask` and `wellread chat`."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from wellread.api.cli.options import (
    LOGIN_NAME,
    After,
    Before,
    Collections,
    Home,
    Json,
    Paths,
    Types,
    User,
    filter_of,
    open_assistant,
)
from wellread.api.cli.output import place, say, show_error, show_json
from wellread.core.errors import WellreadError

if TYPE_CHECKING:
    from wellread.agent.events import Event

app = typer.Typer()
Session = Annotated[
    str | None, typer.Option("--session", "-s", help="Continue this session. Default: a new one.")
]


@app.command()
def ask(
    question: str,
    user: User = LOGIN_NAME,
    session: Session = None,
    collection: Collections = None,
    path: Paths = None,
    file_type: Types = None,
    after: After = "",
    before: Before = "",
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Answer a question, with citations."""
    where = filter_of(collection, path, file_type, after, before)
    with open_assistant(home) as assistant:
        if as_json:
            show_json(assistant.ask(question, user=user, session=session, where=where))
        else:
            _render(assistant.stream(question, user=user, session=session, where=where))


@app.command()
def chat(
    user: User = LOGIN_NAME,
    session: Session = None,
    collection: Collections = None,
    path: Paths = None,
    file_type: Types = None,
    after: After = "",
    before: Before = "",
    home: Home = None,
) -> None:
    """Hold a conversation. End it with /quit or Ctrl-D."""
    where = filter_of(collection, path, file_type, after, before)
    with open_assistant(home) as assistant:
        while (line := _read_line()) not in ("/quit", "/exit"):
            try:
                if line:
                    session = _render(assistant.stream(line, user=user, session=session, where=where))
                    say()
            except WellreadError as error:
                show_error(error)
    if session:
        say(f"Continue with --session {session}", dim=True, err=True)


def _read_line() -> str:
    try:
        return input("> " if sys.stdin.isatty() else "").strip()
    except (EOFError, KeyboardInterrupt):
        return "/quit"


def _render(events: Iterable["Event"]) -> str | None:
    """Print a turn as it happens, and return its session."""
    from wellread.agent.events import Done, Text

    for event in events:
        if isinstance(event, Text):
            say(event.text, nl=False)
        elif isinstance(event, Done):
            say()
            for citation in event.reply.citations:
                say(f"  [{citation.n}] {place(citation)}", dim=True)
            for nearest in dict.fromkeys(map(place, event.reply.nearest)):
                say(f"  nearest: {nearest}", dim=True)
            return event.reply.session
    return None
