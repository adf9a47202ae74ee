"""`wellread init`."""

import json
import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wellread.api.cli.options import Home, Json, load_settings
from wellread.api.cli.output import say, show_json
from wellread.core.errors import InvalidInputError, StorageError

if TYPE_CHECKING:
    from wellread.core.settings import Settings

app = typer.Typer()

_OPENAI = "https://api.openai.com/v1"
_SERVERS = {
    "OpenAI": _OPENAI,
    "Ollama": "http://localhost:11434/v1",
    "llama.cpp": "http://localhost:8080/v1",
    "DeepSeek": "https://api.deepseek.com",
    "Qwen": "https://dashscope.aliyuncs.com/compatible-mode/v1",
    "Another OpenAI-compatible server": "",
}
_MODELS_SHOWN = 30


@app.command()
def init(
    model: Annotated[str | None, typer.Option(help="Take this model and ask nothing. '' is none.")] = None,
    base_url: Annotated[str | None, typer.Option(help="With --model: its server. Default: as now.")] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Choose a chat model, test it, and save the choice."""
    from wellread.core.chat.client import ChatModel
    from wellread.core.chat.messages import ChatMessage
    from wellread.core.settings import SETTINGS_FILE, variable_for

    settings, dropped = load_settings(home), {}
    if model is not None:
        chosen = {
            "model": model,
            "openai_base_url": settings.openai_base_url if base_url is None else base_url,
        }
        if not _is_same_server(settings, chosen["openai_base_url"]):
            # A saved key is for the old server. One in the environment is for this one, and is not saved.
            dropped = {"openai_api_key": ""}
            settings = replace(settings, openai_api_key=os.environ.get(variable_for("openai_api_key"), ""))
    elif base_url is not None:
        raise InvalidInputError("--base-url needs --model")
    else:
        chosen = _interview(settings)
    if name := chosen["model"]:
        _check_address(chosen["openai_base_url"] or _OPENAI)
        say(f"Testing {name}...", dim=True, err=True)
        ChatModel(_with(settings, chosen), name).complete([ChatMessage("user", "Reply with the word: ready")])
    path = settings.home / SETTINGS_FILE
    _save(path, chosen | dropped)
    for setting, value in chosen.items():
        if os.environ.get(variable := variable_for(setting), value) not in (value, ""):
            say(f"{variable} is set, and overrides this choice until you unset it.", fg="yellow", err=True)
    if as_json:
        show_json({"model": name or None, "base_url": chosen.get("openai_base_url") or None, "file": path})
    elif name:
        say(f"{name} answers. Saved in {path}. `wellread check-model` tries its tool calls and citations.")
    else:
        say(f"With no chat model, answers are quoted and no text leaves this machine. Saved in {path}.")


def _interview(settings: "Settings") -> dict[str, str]:
    names = ["None: quote the documents", *_SERVERS]
    for number, name in enumerate(names):
        say(f"  {number}  {name}", err=True)
    while (number := typer.prompt("Chat model's server", type=int, err=True)) not in range(len(names)):
        say(f"Choose from 0 to {len(names) - 1}.", err=True)
    if not number:
        return {"model": ""}
    address = typer.prompt("Address", default=_SERVERS[names[number]] or None, err=True).strip()
    _check_address(address)
    chosen = {"openai_base_url": address}
    # A key is offered again only to the server that it was set for.
    keeps = bool(settings.openai_api_key) and _is_same_server(settings, address)
    hint = "Enter keeps the one that is set" if keeps else "Enter for none"
    key = typer.prompt(f"API key ({hint})", default="", show_default=False, hide_input=True, err=True).strip()
    if key or not keeps:
        chosen["openai_api_key"] = key
    if offered := _offered(_with(settings, chosen)):
        say(
            f"It offers: {', '.join(offered[:_MODELS_SHOWN])}" + ", ..." * (len(offered) > _MODELS_SHOWN),
            err=True,
        )
    only = offered[0] if len(offered) == 1 else None
    return {"model": typer.prompt("Model", default=only, err=True).strip(), **chosen}


def _is_same_server(settings: "Settings", address: str) -> bool:
    return (address or _OPENAI).rstrip("/") == (settings.openai_base_url or _OPENAI).rstrip("/")


def _with(settings: "Settings", chosen: Mapping[str, str]) -> "Settings":
    key = chosen.get("openai_api_key", settings.openai_api_key)
    return replace(settings, openai_base_url=chosen["openai_base_url"] or _OPENAI, openai_api_key=key)


def _check_address(address: str) -> None:
    if not re.fullmatch(r"https?://[^\s/]+\S*", address):
        raise InvalidInputError(f"{address[:200]!r} is not an address such as http://localhost:11434/v1")


def _offered(settings: "Settings") -> list[str]:
    import openai

    key = settings.openai_api_key or "none"
    with openai.OpenAI(base_url=settings.openai_base_url, api_key=key, timeout=10, max_retries=0) as client:
        try:
            return sorted(model.id for model in client.models.list())
        except (openai.APIError, AttributeError, TypeError):
            # Not every server lists its models, and the test that follows explains a real fault.
            return []


def _save(path: Path, chosen: Mapping[str, str]) -> None:
    """Keeps the file's other lines. It may hold a key, so only its owner can read it."""
    replaced = re.compile(rf"""\s*["']?({"|".join(chosen)})["']?\s*=""")
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in chosen.items() if value]
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        old = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
            draft.writelines(f"{line}\n" for line in (*lines, *(x for x in old if not replaced.match(x))))
        Path(draft.name).replace(path)
    except OSError as error:
        raise StorageError(f"{path} cannot be written: {error.strerror}") from error
