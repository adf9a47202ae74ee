"""`wellread check-model`."""

from typing import TYPE_CHECKING, Annotated

import typer

from wellread.api.cli.options import Home, Json, load_settings
from wellread.api.cli.output import say, show_json

if TYPE_CHECKING:
    from wellread.agent.trial import Finding

app = typer.Typer()


@app.command("check-model")
def check_model(
    window: Annotated[
        int, typer.Option(metavar="TOKENS", help="Also test that the server reads a prompt this long.")
    ] = 0,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Try the chat model on citations and tool calls, and recommend settings."""
    from wellread.agent.trial import try_model

    def show(finding: "Finding") -> None:
        mark, colour = ("yes", "green") if finding.passed else ("no ", "yellow")
        say(f"{mark} {finding.name}", fg=colour, err=as_json)
        if not finding.passed:
            say(f"    {finding.detail}", dim=True, err=as_json)

    trial = try_model(load_settings(home), window, show)
    if as_json:
        show_json(trial)
    else:
        say("\n".join(["", *trial.advice, "", "Recommended settings:"]))
        say("\n".join(f"  {name}={value}" for name, value in trial.settings.items()), bold=True)
    raise typer.Exit(0 if trial.ok else 1)
