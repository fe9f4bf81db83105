"""Starting and stopping the page, in threads of this process. While it is off, none of it is imported."""

import logging
import os
import socket
import threading
from collections.abc import Callable
from typing import Any

from facetagd.config.schema import Config
from facetagd.config.values import Address
from facetagd.errors import FacetagdError
from facetagd.runtime import control

log = logging.getLogger(__name__)

THREADS = 4
MAX_BODY = 200_000  # bytes


class Server:
    """Runs the review page under waitress, in background threads."""

    def __init__(self) -> None:
        self._config: Config
        self._wanted: Address | None = None
        self._stop: Callable[[], None] | None = None

    def follow(self, config: Config) -> None:
        """Start, move or stop the page as the config says. A failure becomes a notice, as the daemon must go on."""
        self._config = config
        if config.review.listen == self._wanted:
            return
        address, warnings = None, []
        self.stop()
        try:
            if config.review.listen:
                address = self.start(config, config.review.listen)
                log.info("The review page is on %s. `facetagd review` prints its link.", address)
        except FacetagdError as error:
            warnings = [str(error)]
        control.announce_page(config.state_dir, address, warnings)

    def start(self, config: Config, wanted: Address) -> Address:
        """Serve the page, and return the address that it got, since port 0 stands for any."""
        from waitress import wasyncore
        from waitress.server import create_server

        from facetagd.web.app import create

        try:
            listener = socket.create_server(wanted, family=socket.AF_INET6 if ":" in wanted.host else socket.AF_INET)
        except OSError as error:
            raise FacetagdError(
                f"The review page cannot listen on {wanted}: {os.strerror(error.errno or 0)}. "
                "Choose another address or port in review.listen."
            ) from None
        self._config, self._wanted = config, wanted
        channels: dict[int, Any] = {}
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a grid's pictures always queue up
        server: Any = create_server(
            create(lambda: self._config, wanted.is_local),
            channels,
            sockets=[listener],
            threads=THREADS,
            max_request_body_size=MAX_BODY,
            asyncore_loop_timeout=60,
            asyncore_use_poll=True,
            ident="facetagd",
        )
        loop = threading.Thread(target=server.run, daemon=True)
        loop.start()

        def stop() -> None:
            server.task_dispatcher.shutdown(timeout=1)
            server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
            loop.join(2)

        self._stop = stop
        return wanted._replace(port=listener.getsockname()[1])

    def reconfigure(self, config: Config) -> None:
        self._config = config

    def stop(self) -> None:
        if self._stop:
            self._stop()
        self._stop = self._wanted = None
