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
        self._per_thread = threading.local()
        self.agendas, self.previews = Agendas(self.db), PreviewRenderer()

    def db(self) -> Database:
        """The calling thread's own connection to the database."""
        if not hasattr(self._per_thread, "db"):
            self._per_thread.db = database.connect(self.config().state_dir)
        db: Database = self._per_thread.db
        return db


def site() -> Site:
    current: Site = current_app.extensions["facetagd"]
    return current
