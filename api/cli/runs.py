"""`wellread workflows` and `wellread approvals`."""

from typing import Annotated

import typer

from wellread.api.cli.options import (
    LOGIN_NAME,
    Collections,
    Home,
    Json,
    OnlyUser,
    Paths,
    User,
    filter_of,
    open_assistant,
)
from wellread.api.cli.output import say, show_json
from wellread.api.cli.turns import json_object, show_turn
from wellread.api.wire import to_json

app = typer.Typer()
workflows = typer.Typer(no_args_is_help=True)
approvals = typer.Typer(no_args_is_help=True)
app.add_typer(workflows, name="workflows", help="Run and resume workflows.")
app.add_typer(approvals, name="approvals", help="Approve, edit or reject the calls that wait.")

Id = Annotated[str, typer.Argument(metavar="ID")]


@workflows.command("list")
def list_workflows(home: Home = None, as_json: Json = False) -> None:
    """List the built-in workflows and those of the setting `workflow_modules`."""
    with open_assistant(home) as assistant:
        found = [workflow.shape.spec for workflow in assistant.agent.workflows.values()]
    if as_json:
        show_json({"workflows": found})
        return
    for spec in found:
        say(f"{spec.name}({', '.join(spec.parameters['properties'])})  {spec.description}")


@workflows.command()
def run(
    name: str,
    arguments: Annotated[str, typer.Argument(metavar="[JSON|FILE]", help="Its arguments.")] = "{}",
    user: User = LOGIN_NAME,
    collection: Collections = None,
    path: Paths = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Run a workflow until it ends or waits for approval."""
    given, where = json_object(arguments, "the arguments"), filter_of(collection, path, None, "", "")
    with open_assistant(home) as assistant:
        show_turn(assistant.agent.start(name, given, user=user, where=where), as_json=as_json)


@workflows.command()
def runs(user: OnlyUser = None, home: Home = None, as_json: Json = False) -> None:
    """List the latest runs. `wellread trace ID` shows one."""
    with open_assistant(home) as assistant:
        found = assistant.agent.runs.latest(user)
    if as_json:
        show_json({"runs": found})
        return
    for one in found:
        say(f"{one.id}  {one.created_at[:19]}  {one.workflow}  {one.status}")


@workflows.command()
def resume(run_id: Id, home: Home = None, as_json: Json = False) -> None:
    """Go on with an interrupted or failed run, from its last finished step."""
    with open_assistant(home) as assistant:
        show_turn(assistant.agent.resume(run_id), as_json=as_json)


@approvals.command("list")
def list_approvals(
    settled: Annotated[bool, typer.Option("--all", help="Settled ones too.")] = False,
    user: OnlyUser = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """List the calls that wait, and those whose outcome is unknown."""
    with open_assistant(home) as assistant:
        found = assistant.agent.runs.approvals(user, settled=settled)
    if as_json:
        show_json({"approvals": found})
        return
    for one in found:
        say(f"{one.id}  {one.status}  {one.user or '-'}  {one.name} {to_json(one.arguments)}")
    if not found:
        say("Nothing is waiting.", dim=True)


@approvals.command()
def approve(
    approval: Id,
    arguments: Annotated[str, typer.Option(metavar="JSON|FILE", help="Run it with these instead.")] = "",
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Run a call that waits, and go on with its job."""
    edited = json_object(arguments, "--arguments") if arguments else None
    with open_assistant(home) as assistant:
        show_turn(assistant.agent.decide(approval, True, edited), as_json=as_json)


@approvals.command()
def reject(
    approval: Id,
    note: Annotated[str, typer.Option(help="Why, for the model or the workflow.")] = "",
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Refuse a call that waits, and go on with its job."""
    with open_assistant(home) as assistant:
        show_turn(assistant.agent.decide(approval, False, note=note), as_json=as_json)
