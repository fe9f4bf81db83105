"""What the requests of one page share."""

import threading
from collections.abc import Callable

from flask import current_app

from facetagd.config.schema import Config
from facetagd.queries.agenda import Agendas
from facetagd.store import database
from facetagd.store.database import Database
from facetagd.web.preview import PreviewRenderer


class Site:
    def __init__(self, config: Callable[[], Config]) -> None:
        self.config = config
        self._own = threading.local()
        self.agendas, self.previews = Agendas(self.db), PreviewRenderer()

    def db(self) -> Database:
        """One connection for each thread."""
        if not hasattr(self._own, "db"):
            self._own.db = database.connect(self.config().state_dir)
        db: Database = self._own.db
        return db


def site() -> Site:
    own: Site = current_app.extensions["facetagd"]
    return own
