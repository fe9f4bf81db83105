"""Telling systemd how the daemon is. Outside systemd this does nothing."""

import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


def heartbeat_interval() -> float | None:
    """The seconds between two heartbeats (half the watchdog's limit), or None if the unit has no watchdog."""
    return int(os.environ.get("WATCHDOG_USEC", 0)) / 2e6 or None
