"""One child process that runs functions for its parent. It can be killed in mid-task, and it ends with its parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

Returned = TypeVar("Returned")

_to_parent: Connection  # set in the child


class Process:
    """A process pool of one. The child is spawned by the first `submit`.

    With `answer`, a task may call `ask_parent(question)`, and gets what `answer(question)` returns in the parent.
    That runs in a thread of its own, so the child need not wait until the parent polls.
    """

    def __init__(self, answer: Callable[[Any], object] | None = None) -> None:
        self._children: set[multiprocessing.process.BaseProcess] = set()
        self._childs_end: Connection | None = None
        self._answering: threading.Thread | None = None
        if answer:
            own_end, self._childs_end = multiprocessing.Pipe()
            self._answering = threading.Thread(target=_answer_child, args=(own_end, answer), daemon=True)
            self._answering.start()
        self._executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _set_up, (self._childs_end,))

    def submit(self, task: Callable[..., Returned], *arguments: Any) -> Future[Returned]:
        """Run `task(*arguments)` in the child. If the child dies, the future raises BrokenExecutor."""
        if self._children:
            return self._executor.submit(task, *arguments)
        others = set(multiprocessing.active_children())  # the pool has no public way to name its process
        future = self._executor.submit(task, *arguments)
        self._children = set(multiprocessing.active_children()) - others
        return future

    def kill(self) -> None:
        for child in self._children:
            child.kill()

    def close(self) -> None:
        """Kill the child and wait for it. It holds nothing that cannot be done again."""
        self.kill()
        self._executor.shutdown(cancel_futures=True)
        if self._childs_end and self._answering:
            self._childs_end.close()  # the last copy of it, so the thread reads the end of the pipe
            self._answering.join()


def ask_parent(question: object) -> Any:
    """In the child: return what the parent's `answer` makes of the question, or raise what it raised."""
    _to_parent.send(question)
    reply = _to_parent.recv()
    if isinstance(reply, Exception):
        raise reply
    return reply


def _answer_child(pipe: Connection, answer: Callable[[Any], object]) -> None:
    with pipe, suppress(EOFError, OSError):  # the child has ended
        while True:
            question = pipe.recv()
            try:
                reply = answer(question)
            except Exception as error:
                reply = error
            pipe.send(reply)


def _set_up(to_parent: Connection | None) -> None:
    """The first thing that the child runs."""
    global _to_parent
    # The parent decides when it ends. Dying of a signal to the whole group would look like a bad photo.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.dup2(2, 1)  # what libraries print must not mix with a command's output
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if to_parent:
        _to_parent = to_parent


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
