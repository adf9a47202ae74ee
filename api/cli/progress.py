"""Progress on standard error: a bar with the time left, or a line now and then where no terminal is."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from wellread.api.cli.output import say
from wellread.core.progress import OnProgress, Progress

if TYPE_CHECKING:
    import rich.progress

_LINE_SECONDS = 10


class _Meter:
    def __init__(self) -> None:
        self._stage = ""
        self._began = self._told = 0.0
        self._first = 0
        self._bar: rich.progress.Progress | None = None

    def show(self, progress: Progress) -> None:
        now = time.monotonic()
        if progress.stage != self._stage:
            self.close()
            self._stage, self._began, self._told, self._first = progress.stage, now, now, progress.done
        made = progress.done - self._first
        seconds = (now - self._began) * (progress.total - progress.done) / made if made else None
        left = "" if seconds is None else f"{timedelta(seconds=round(seconds))} left"
        if progress.done >= progress.total:
            self.close()
        elif sys.stderr.isatty():
            self._draw(progress, left)
        elif now - self._told >= _LINE_SECONDS:
            self._told = now
            say(f"{progress.stage.capitalize()} {progress.done / progress.total:.0%} {left}", err=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None

    def _draw(self, progress: Progress, left: str) -> None:
        if self._bar is None:
            from rich import console
            from rich import progress as bars

            columns = (
                "{task.description}",
                bars.BarColumn(),
                bars.TaskProgressColumn(),
                "{task.fields[left]}",
            )
            self._bar = bars.Progress(
                *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.add_task(progress.stage.capitalize(), left="")
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=progress.done, total=progress.total, left=left)


@contextmanager
def progress_meter() -> Iterator[OnProgress]:
    meter = _Meter()
    try:
        yield meter.show
    finally:
        meter.close()
