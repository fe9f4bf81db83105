"""Who may see the page. Every request passes here first.

The secret is the first part of the path. A cookie would also be sent to every other service on the NAS,
since cookies know no ports.
"""

import hmac
import ipaddress
import socket
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Response

from facetagd.config.schema import Config
from facetagd.store import page_link

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self'; style-src 'self'; script-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
AT_HOME = (".local", ".lan", ".home.arpa", ".internal")  # no stranger can point a name in these at the NAS


def guarded(app: WSGIApplication, config: Callable[[], Config], local: bool) -> WSGIApplication:
    """Wrap an app so that it answers only with the right host, secret and origin, and adds the security headers."""

    def serve(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        def start_strictly(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            return start(status, [*headers, *HEADERS.items()], *error)

        key, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if refusal := _refusal(environ, key, config(), local):
            return Response(f"{refusal}\n", 403, mimetype="text/plain")(environ, start_strictly)
        return app(environ | {"SCRIPT_NAME": f"/{key}", "PATH_INFO": slash + rest}, start_strictly)

    return serve


def _refusal(environ: WSGIEnvironment, key: str, config: Config, local: bool) -> str | None:
    """Why the request is refused, or None if it may pass."""
    host = environ.get("HTTP_HOST", "").lower()
    if not is_our_host(host, config.review.hosts, local):
        return "The page does not answer to this name. Use the machine's address, or add the name to review.hosts."
    if not hmac.compare_digest(key.encode(), page_link.secret(config.state_dir).encode()):
        return "The page needs its whole link. `facetagd review` prints it, and on the LAN it is in STATUS.txt."
    origin = environ.get("HTTP_ORIGIN")
    needs_origin = origin is not None or environ["REQUEST_METHOD"] not in ("GET", "HEAD")
    if needs_origin and (origin or "").lower() not in (f"http://{host}", f"https://{host}"):
        return "This request did not come from the page. A proxy in between must pass on Host and Origin unchanged."
    return None


def is_our_host(header: str, listed: Iterable[str], local: bool) -> bool:
    """Whether a Host header names this machine. Any other gets no answer, which defeats DNS rebinding."""
    try:
        name = urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return False
    try:
        return ipaddress.ip_address(name).is_loopback or not local
    except ValueError:
        at_home = name.endswith(AT_HOME) or name == socket.gethostname().lower() or (name != "" and "." not in name)
        return name in ("localhost", *listed) or (at_home and not local)
