"""The folder of prepared models, shared by every home of a machine user."""

import hashlib
import logging
import os
import re
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

from wellread.core.errors import ModelUnavailableError
from wellread.core.models import tuned
from wellread.core.models.manifest import MANIFEST_FILE, TUNED, Task
from wellread.core.workers import module_command

log = logging.getLogger("wellread")

# Part of each folder's name, so that a change to the conversion never meets an older result.
_FORMAT = 2
_REACH_SECONDS = 8


def folder_for(cache: Path, name: str, task: Task) -> Path:
    """Where a model is prepared. A model given as a folder gets a new place whenever its files change."""
    slug = re.sub(r"[^\w.-]+", "--", name)
    if _is_folder(name):
        files = sorted(path for path in Path(name).rglob("*") if path.is_file())
        state = repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])
        slug = f"{slug[-40:].lstrip('-.')}-{hashlib.sha256(state.encode()).hexdigest()[:12]}"
    elif task in TUNED:
        slug = f"{slug}-{tuned.version(name)}"
    return cache / f"{slug}.{task}.{_FORMAT}"


def is_prepared(cache: Path, name: str, task: Task) -> bool:
    return (folder_for(cache, name, task) / MANIFEST_FILE).exists()


def prepare(cache: Path, name: str, task: Task) -> Path:
    """The model's folder, downloading and converting it on first use. It appears whole or not at all."""
    folder = folder_for(cache, name, task)
    if (folder / MANIFEST_FILE).exists():
        return folder
    from filelock import FileLock

    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not (folder / MANIFEST_FILE).exists():
                _convert(name, task, folder)
    except OSError as error:
        raise ModelUnavailableError(f"the model {name} cannot be prepared in {cache}: {error}") from error
    return folder


def _convert(name: str, task: Task, folder: Path) -> None:
    offline = _is_folder(name) or not _reachable(name)
    log.info(
        "First use of %s: %sconverting it for this CPU, once.", name, "" if offline else "downloading and "
    )
    for stale in [folder, *folder.parent.glob(f"{folder.name}.*.partial")]:
        shutil.rmtree(stale, ignore_errors=True)
    partial = Path(f"{folder}.{uuid.uuid4().hex[:8]}.partial")
    partial.mkdir()
    try:
        arguments = [name, task, str(partial), "offline" if offline else "online"]
        quiet = {} if sys.stderr.isatty() else {"HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        done = subprocess.run(
            [*module_command("wellread.core.models.convert"), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            errors="replace",
            env=quiet | {"HF_HUB_DISABLE_TELEMETRY": "1"} | os.environ,
        )
        if done.returncode:
            reason = done.stdout.strip()[-500:] or f"its conversion ended with status {done.returncode}"
            raise ModelUnavailableError(f"the model {name} cannot be prepared: {reason}")
        for path in partial.rglob("*.*"):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _reachable(name: str) -> bool:
    """Whether to go to the hub, or else to its local cache. Fails in seconds, before torch is imported."""
    import huggingface_hub as hub

    repository = name if "/" in name else f"sentence-transformers/{name}"
    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, "README.md"), timeout=_REACH_SECONDS)
    except hub.errors.EntryNotFoundError:
        pass
    except Exception as error:  # Refused, timed out, offline, not a model's name: all end the same way.
        if not isinstance(error, hub.errors.HFValidationError) and hub.try_to_load_from_cache(
            repository, "config.json"
        ):
            return False
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise ModelUnavailableError(
            f"the model {name} is not on this machine, and {hub.constants.ENDPOINT} did not provide it "
            f"({cause}). Check its name, set HF_ENDPOINT "
            "to a mirror or HTTPS_PROXY to a proxy, or run `wellread models FOLDER` on a connected machine "
            "and set WELLREAD_MODELS to a copy of that folder."
        ) from error
    return True


def _is_folder(name: str) -> bool:
    return Path(name).is_dir()
