"""The kernel may give a signal to any thread, but Python runs its handler only once the main thread wakes."""

import os
import signal
import threading

NUDGE = signal.SIGUSR2


def wake_main_thread() -> None:
    """Make every signal that has a handler wake the main thread, for one that sleeps with no timeout."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    signal.signal(NUDGE, lambda *_: None)
    threading.Thread(target=_relay, args=[reading, threading.get_ident()], daemon=True).start()


def _relay(reading: int, main: int) -> None:
    while number := os.read(reading, 1):
        if number[0] != NUDGE:
            signal.pthread_kill(main, NUDGE)
