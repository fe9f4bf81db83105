"""`review`: serving the review page, and running the daemon too if none runs."""

import signal
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from facetagd.cli.options import ConfigFile, find_config
from facetagd.cli.work import run_daemon
from facetagd.errors import UsageError

if TYPE_CHECKING:
    from facetagd.config.schema import Config


def review(
    listen: Annotated[
        str | None, typer.Option(metavar="ADDRESS:PORT", help="Such as 0.0.0.0:8765 for the LAN.")
    ] = None,
    new_link: Annotated[bool, typer.Option("--new-link", help="Make every earlier link stop working.")] = False,
    config_file: ConfigFile = None,
) -> None:
    """Name faces in a browser."""
    from facetagd.config import values
    from facetagd.runtime import control, signals
    from facetagd.store import page_link
    from facetagd.web.server import Server

    config, server = find_config(config_file), Server()
    try:
        wanted = values.address(listen) if listen else config.review.listen or values.LOCAL
    except ValueError as error:
        raise UsageError(f"--listen: {error}.") from None
    with control.guarded(config.state_dir):
        db = control.open_for_work(config.state_dir)
        if new_link:
            page_link.renew(config.state_dir)
            control.wake(config.state_dir)
        running = control.is_daemon_running(config.state_dir)
        if running and not listen and (existing := page_link.current(db, config)):
            print(f"The daemon serves the page:\n\n  {existing}")
            return
        address = server.start(config, wanted)
    print(
        f"Open this link, and keep it in the family. Ctrl+C ends the page.\n\n  {page_link.link_to(address, config)}\n",
        flush=True,
    )
    if address.is_local:
        print("It works on this machine only. For a phone or another computer, add --listen 0.0.0.0", flush=True)
    if running:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: sys.exit())
        signals.wake_main_thread()
        while True:
            signal.pause()

    def on_config(new: "Config") -> None:
        server.reconfigure(new)
        control.announce_page(config.state_dir, address, [])

    run_daemon(config, None, on_config)  # somebody has to carry the answers to the files
