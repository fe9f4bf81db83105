"""The process in which a daemon's engine runs. It exists only while there is work."""

import logging
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from facetagd import logs
from facetagd.errors import FacetagdError
from facetagd.pipeline import machine
from facetagd.pipeline.order import Order
from facetagd.runtime import control, signals
from facetagd.store import database

GRACE = 3  # seconds from SIGTERM to SIGKILL


class Report(NamedTuple):
    """The engine has nothing more to do after this many orders, or it has ended with this error."""

    orders: int = 0
    error: FacetagdError | None = None


class Child:
    """The daemon's handle on the child: starts it, sends it orders, and calls `on_report` in another thread."""

    def __init__(self, on_report: Callable[["Child", Report], None]) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", "facetagd.runtime.child", str(theirs.fileno())]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], process_group=0
            )
        self._connection = Connection(ours.detach())
        self._outbox: queue.SimpleQueue[Order | None] = queue.SimpleQueue()
        self.orders = 0
        threading.Thread(target=self._listen, args=[on_report], daemon=True).start()
        threading.Thread(target=self._talk, daemon=True).start()  # a stuck engine must not block the daemon

    def send(self, order: Order) -> None:
        self.orders += 1
        self._outbox.put(order)

    def stop(self) -> None:
        self._outbox.put(None)
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE)
        if self._process.returncode is None:
            os.killpg(self._process.pid, signal.SIGKILL)

    def _talk(self) -> None:
        with suppress(OSError):
            while order := self._outbox.get():
                self._connection.send(order)

    def _listen(self, on_report: Callable[["Child", Report], None]) -> None:
        with suppress(EOFError, OSError):
            while True:
                on_report(self, Report(*self._connection.recv()))
        status = self._process.wait()
        on_report(self, Report(error=FacetagdError(f"The work stopped unexpectedly (status {status}). See the log.")))


def main() -> None:
    """The child's entry point: run the daemon's orders until the daemon stops it or goes away."""
    logs.to_stderr(logging.DEBUG)
    signal.signal(signal.SIGTERM, _end)
    signals.wake_main_thread()
    machine.yield_to_others()
    connection = Connection(int(sys.argv[1]))
    inbox: queue.SimpleQueue[Order] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=[connection, inbox], daemon=True).start()
    try:
        first = inbox.get()
        with control.guarded(first.config.state_dir):
            _work(connection, inbox, first)
    except FacetagdError as error:
        connection.send((0, error))
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _end(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second one would cut the clearing up short
    sys.exit()


def _receive(connection: Connection, inbox: "queue.SimpleQueue[Order]") -> None:
    with suppress(EOFError, OSError):
        while True:
            inbox.put(connection.recv())
    os.kill(os.getpid(), signal.SIGTERM)  # the daemon is gone


def _work(connection: Connection, inbox: "queue.SimpleQueue[Order]", order: Order) -> None:
    """Run the engine on each order, merging those that queue up, and report whenever it falls idle."""
    from facetagd.pipeline.engine import Engine
    from facetagd.runtime.progress import Lines, Progress

    taken = 0
    db = database.connect(order.config.state_dir)
    with control.work_lock(db.folder), closing(Engine(db, order.config, in_daemon=True)) as engine:
        progress = Progress(db, Lines())
        while True:
            engine.take(order)
            taken += 1
            while (more := engine.step()) and inbox.empty():
                progress.tick()
            if not more:
                progress.finish()
                connection.send((taken, None))
            order = inbox.get()
            while not inbox.empty():
                order, taken = order.followed_by(inbox.get()), taken + 1


if __name__ == "__main__":
    main()
