"""The review page's secret, and the link that holds it."""

import ipaddress
import secrets
import socket
from contextlib import suppress
from pathlib import Path

from facetagd.config.schema import Config
from facetagd.config.values import Address
from facetagd.fs import files
from facetagd.store import notes
from facetagd.store.database import Database

FILE = "page.secret"
LENGTH = 32  # hex digits
VIRTUAL = ("br-", "docker", "lxc", "tun", "veth", "virbr")  # interfaces that are seldom the way to the LAN


def secret(state_dir: Path) -> str:
    """The secret in the page's link. One is made if the file is missing or damaged."""
    with suppress(FileNotFoundError):
        if len(text := (state_dir / FILE).read_text("ascii", "ignore").strip()) == LENGTH:
            return text
    return renew(state_dir)


def renew(state_dir: Path) -> str:
    """Store and return a new secret, so that earlier links stop working."""
    text = secrets.token_hex(LENGTH // 2)
    files.replace(state_dir / FILE, text.encode(), files.stamp(state_dir / FILE), like=None)
    return text


def current(db: Database, config: Config) -> str | None:
    """The link to the page, or None if none is served. Ask only when the daemon is known to run."""
    address = notes.PAGE_ADDRESS.get(db)
    return link_to(Address(*address), config) if address else None


def link_to(address: Address, config: Config) -> str:
    """The link to a page that listens at this address. A wildcard address is replaced by ours on the LAN."""
    if ipaddress.ip_address(address.host).is_unspecified:
        address = address._replace(host=_name_on_lan())
    return f"http://{address}/{secret(config.state_dir)}/"


def _name_on_lan() -> str:
    """An IPv4 address by which others can reach this machine, preferring real interfaces, or else its host name."""
    import psutil

    for interface, addresses in sorted(psutil.net_if_addrs().items(), key=lambda entry: entry[0].startswith(VIRTUAL)):
        for assigned in addresses:
            if assigned.family == socket.AF_INET and interface != "lo" and not assigned.address.startswith("169.254."):
                return assigned.address
    return socket.gethostname()
