"""A child process behind an executor of its own, which ends with its parent or when it is told to."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


class Process:
    def __init__(self) -> None:
        self._executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin)
        self._children: set[multiprocessing.process.BaseProcess] = set()

    def submit(self, task: Callable[..., Result], *arguments: Any) -> Future[Result]:
        if self._children:
            return self._executor.submit(task, *arguments)
        others = set(multiprocessing.active_children())
        future = self._executor.submit(task, *arguments)
        self._children = set(multiprocessing.active_children()) - others
        return future

    def kill(self) -> None:
        for child in self._children:
            child.kill()

    def close(self) -> None:
        self.kill()  # it holds nothing that cannot be done again
        self._executor.shutdown(cancel_futures=True)


def _begin() -> None:
    # The parent decides when it ends. Dying of a signal to the whole group would look like a bad photo.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.dup2(2, 1)  # libraries print
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
