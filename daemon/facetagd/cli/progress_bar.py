"""Progress as a bar on a terminal, and as plain lines anywhere else."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from facetagd.runtime.progress import Display, Lines, time_left

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")


class Bar:
    every = 0.25

    def __init__(self, bar: "Progress") -> None:
        self._bar = bar
        self._task = bar.add_task("Looking for photos", total=None, pace="")

    def show(self, done: int, total: int, rate: float) -> None:
        pace = f"{done:,} of {total:,}, {rate:.1f} a second{time_left(total - done, rate)}"
        self._bar.update(self._task, description="Photos", completed=done, total=total, pace=pace, refresh=True)


@contextmanager
def display() -> Iterator[Display]:
    if not sys.stderr.isatty():
        yield Lines()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = "{task.description}", BarColumn(), "{task.fields[pace]}"
    with Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=2,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        yield Bar(bar)


def counted(photos: Sequence[Item]) -> Iterator[Item]:
    """Yield each photo, showing the progress through them."""
    with display() as shown:
        started = last = time.monotonic()
        for done, photo in enumerate(photos, 1):
            yield photo
            if (now := time.monotonic()) - last >= shown.every:
                shown.show(done, len(photos), done / (now - started))
                last = now
