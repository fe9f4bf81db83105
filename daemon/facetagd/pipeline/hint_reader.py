"""Looking up in the database what the analysis needs to know of a picture. This runs in the engine's process."""

import threading

from facetagd.pipeline.analysis_types import AnalysisHints
from facetagd.store import evidence, namespaces
from facetagd.store.database import Database
from facetagd.store.second_connection import connect_reader


class HintReader:
    """Answers the executors, from any thread. It has its own connection, so none waits for the engine's next step."""

    def __init__(self, db: Database, namespace: str) -> None:
        self._db, self._namespace = connect_reader(db), namespace
        self._lock = threading.Lock()

    def look_up(self, fingerprints: list[str]) -> list[AnalysisHints]:
        with self._lock:
            return [self._hints_for(fingerprint) for fingerprint in fingerprints]

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _hints_for(self, fingerprint: str) -> AnalysisHints:
        if evidence.is_analysed(self._db, fingerprint, self._namespace):
            return AnalysisHints(is_analysed=True, lacks_thumbnail=evidence.lacks_thumbnail(self._db, fingerprint))
        return AnalysisHints(decided_faces=tuple(namespaces.decided_elsewhere(self._db, fingerprint, self._namespace)))
