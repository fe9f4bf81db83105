"""Putting the page together."""

import sqlite3
from collections.abc import Callable
from wsgiref.types import WSGIApplication

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from facetagd.config.schema import Config
from facetagd.errors import FacetagdError
from facetagd.queries.history_lines import SOURCES
from facetagd.web import actions, details, pictures, questions
from facetagd.web.guard import guarded
from facetagd.web.layout import PAGE, render
from facetagd.web.site import Site
from facetagd.wording import plural


def create(config: Callable[[], Config], local: bool) -> WSGIApplication:
    """The page's WSGI app, behind its guard. `local` says that it listens on this machine only."""
    app = Flask(__name__)
    app.extensions["facetagd"] = Site(config)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "finalize": _printable}
    app.jinja_env.globals.update(page_size=PAGE, plural=plural, sources=SOURCES)
    for module in (questions, details, pictures, actions):
        app.register_blueprint(module.routes)
    app.register_error_handler(FacetagdError, lambda error: _sorry(str(error), 400))
    app.register_error_handler(HTTPException, lambda error: _sorry(error.description, error.code))
    for kind in (sqlite3.OperationalError, OSError):
        app.register_error_handler(kind, lambda error: _sorry(f"That failed: {error}. Check the free space.", 503))
    app.after_request(_never_stored)
    return guarded(app, config, local)


def _sorry(message: str, code: int) -> tuple[str, int]:
    return render("sorry.html", message=message, posted=request.method == "POST"), code


def _never_stored(response: Response) -> Response:
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _printable(value: object) -> object:
    """Replace what cannot be encoded in a template's value, since a file's name need not be UTF-8."""
    return value.encode(errors="replace").decode() if type(value) is str else value
