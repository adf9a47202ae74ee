"""`wellread eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from wellread.api.cli.options import Home, Json, load_settings
from wellread.api.cli.output import say, show_json
from wellread.api.cli.progress import progress_meter
from wellread.api.wire import to_json
from wellread.core.errors import InvalidInputError

app = typer.Typer()


@app.command("eval")
def evaluate(
    folder: Annotated[
        Path, typer.Argument(help="With docs/ and questions.jsonl, users.jsonl or cases.jsonl.")
    ],
    keep: Annotated[
        Path | None, typer.Option(help="Keep the scratch home here, to skip ingest next time.")
    ] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Score search, answers or memory on your own cases. Your home is not touched."""
    from wellread.api.evaluation import documents, memory

    settings = load_settings(home)
    if (folder / documents.QUESTIONS_FILE).is_file():
        with progress_meter() as on_progress:
            results = documents.evaluate(folder, settings, on_progress, keep)
    elif any((folder / name).is_file() for name in memory.FILES):
        results = memory.evaluate(folder, settings)
    else:
        raise InvalidInputError(
            f"{folder} has none of {', '.join((documents.QUESTIONS_FILE, *memory.FILES))}"
        )
    show_json(results) if as_json else _show(results)


def _show(results: dict[str, Any]) -> None:
    for name, value in results.items():
        if name != "worst" and value not in (None, []):
            say(f"{name:<22}{to_json(value)}", bold=isinstance(value, float) and not name.endswith("seconds"))
    if results["worst"]:
        say("\nWorst cases", bold=True)
    for case in results["worst"]:
        say()
        for at, (name, value) in enumerate(case.items()):
            say(f"{name}: {(value if isinstance(value, str) else to_json(value))[:300]}", dim=bool(at))
