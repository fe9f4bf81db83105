"""When conclusions are drawn, and where: a large library is re-clustered in a child, while new photos flow on."""

from concurrent.futures import BrokenExecutor, Future
from functools import cached_property
from typing import TYPE_CHECKING

import xxhash

from facetagd.config.schema import Config
from facetagd.domain.pack import Pack
from facetagd.pipeline import machine
from facetagd.pipeline.executors.process import Process
from facetagd.store import database, decisions, evidence, notes, notices, photos
from facetagd.store.database import Database
from facetagd.store.notes import Basis
from facetagd.store.notices import Topic

if TYPE_CHECKING:
    from facetagd.pipeline.concluding import Concluder
    from facetagd.recognition.embedding_table import EmbeddingTable

GROWTH = 1.25  # of the library, which brings a re-clustering forward
LARGE = 10_000  # faces


class RecognitionPasses:
    def __init__(self, db: Database, config: Config, pack: Pack) -> None:
        self._db, self._config, self._pack = db, config, pack
        self._child: tuple[Process, Future[bool]] | None = None
        self._wanted = self._given_up = False  # a re-clustering in a child
        self._redated = notes.DATES_CHANGED.get(db)
        notes.IS_RECLUSTERING.reset(db)

    @property
    def busy(self) -> bool:
        return self._wanted

    def conclude(self, recluster: bool) -> None:
        """With `recluster`, groups are formed anew unless nothing has changed."""
        if self._redated != (redated := notes.DATES_CHANGED.get(self._db)):  # the dates in memory are out of date
            self._redated = redated
            self.reload()
        db, basis = self._db, self._basis()
        clustered, before = notes.CLUSTERED.get(db), notes.CONCLUDED.get(db)
        now: Basis = {**basis, "importing": photos.any_pending(db)}
        if not recluster and before == now:
            return
        count, afresh = 0, False
        if clustered["basis"] != basis:
            count = evidence.count_faces(db, self._pack.namespace)
            known = clustered["faces"] if clustered["basis"]["namespace"] == basis["namespace"] else 0
            afresh = recluster or count > GROWTH * known
        if afresh and count > LARGE:
            self._wanted, afresh = not self._given_up, False
            if recluster:
                self.close()  # a child that began earlier lacks something
        if not afresh and before == now:
            return
        same = all(before.get(key) == now.get(key) for key in ("namespace", "decided", "settings"))
        update = self._concluder.conclude(
            self._config, afresh, only_new=same, was_importing=bool(before.get("importing"))
        )
        # A decision made during this work changes the basis, so the work is done again.
        with db.transaction():
            update.store(db)
            notes.CONCLUDED.set(db, now)
            if afresh:
                notes.CLUSTERED.set(db, {"basis": basis, "faces": count})

    def advance(self) -> bool:
        """Start the child if it is wanted. Returns whether it has just stored its groups."""
        if self._wanted and not self._child:
            self.__dict__.pop("_concluder", None)  # its memory is needed there
            machine.release_memory()
            process = Process()
            self._child = process, process.submit(_recluster, self._config, self._pack, self._basis())
            notes.IS_RECLUSTERING.set(self._db, True)
        if not self._child or not (future := self._child[1]).done():
            return False
        self.close()
        if isinstance(future.exception(), BrokenExecutor | MemoryError):
            self._wanted, self._given_up = False, True
            notice = "Re-clustering was cut short, so the groups stay as they are. It needs 1.5 KB of memory a face."
            notices.tell(self._db, Topic.RECLUSTER, [notice])
            return False
        self._wanted = not future.result()
        notices.tell(self._db, Topic.RECLUSTER, [])
        return future.result()

    def faces(self) -> "EmbeddingTable":
        return self._concluder.faces()

    def reload(self) -> None:
        """After faces were deleted."""
        self.close()
        self.__dict__.pop("_concluder", None)

    def close(self) -> None:
        if self._child:
            self._child[0].close()
            self._child = None
            notes.IS_RECLUSTERING.reset(self._db)

    @cached_property
    def _concluder(self) -> "Concluder":
        from facetagd.pipeline.concluding import Concluder

        return Concluder(self._db, self._pack)

    def _basis(self) -> Basis:
        config, pack = self._config, self._pack
        settings = config.people, config.naming, config.clustering, pack.thresholds, pack.calibrated, self._redated
        return {
            "namespace": pack.namespace,
            "decided": notes.DECISIONS_CHANGED.get(self._db),
            "last_decision": decisions.last_id(self._db),
            "settings": xxhash.xxh3_64_hexdigest(repr(settings).encode()),
            "last_face": evidence.last_face(self._db),
        }


def _recluster(config: Config, pack: Pack, basis: Basis) -> bool:
    """Returns False, and stores nothing, if a decision came meanwhile. Faces that came meanwhile keep their groups."""
    from facetagd.pipeline.concluding import Concluder

    db = database.connect(config.state_dir)
    count = evidence.count_faces(db, pack.namespace)
    update = Concluder(db, pack).conclude(config, afresh=True)
    with db.transaction():
        if notes.DECISIONS_CHANGED.get(db) != basis["decided"]:
            return False
        update.store(db)
        notes.CLUSTERED.set(db, {"basis": basis, "faces": count})
    return True
