"""When conclusions are drawn, and where: a large library is re-clustered in a child, while new photos flow on."""

from concurrent.futures import BrokenExecutor, Future
from functools import cached_property
from typing import TYPE_CHECKING, Any

import xxhash

from facetagd.config.schema import Config
from facetagd.faces.pack import Pack
from facetagd.service import control, machine
from facetagd.service.process import Process
from facetagd.store import database, decisions, evidence, photos
from facetagd.store.database import Database

if TYPE_CHECKING:
    from facetagd.people.population import Population
    from facetagd.service.naming import Naming

GROWTH = 1.25  # of the library, which brings a re-clustering forward
LARGE = 10_000  # faces

Basis = dict[str, Any]  # what conclusions follow from


class Rounds:
    def __init__(self, db: Database, config: Config, pack: Pack) -> None:
        self._db, self._config, self._pack = db, config, pack
        self._child: tuple[Process, Future[bool]] | None = None
        self._wanted = self._given_up = False  # a re-clustering in a child
        self._redated = db.note("redated")
        db.set_note("regrouping", None)

    @property
    def busy(self) -> bool:
        return self._wanted

    def conclude(self, recluster: bool) -> None:
        """With `recluster`, groups are formed anew unless nothing has changed."""
        if self._redated != (redated := self._db.note("redated")):  # the dates in memory are out of date
            self._redated = redated
            self.reload()
        db, basis = self._db, self._basis()
        clustered, now = db.note("clustered", {}), basis | {"importing": photos.any_pending(db)}
        if not recluster and db.note("concluded") == now:
            return
        count = evidence.count_faces(db, self._pack.namespace) if clustered.get("basis") != basis else None
        known = clustered["faces"] if clustered.get("basis", {}).get("namespace") == basis["namespace"] else 0
        afresh = count is not None and (recluster or count > GROWTH * known)
        if afresh and (count or 0) > LARGE:
            self._wanted, afresh = not self._given_up, False
            if recluster:
                self.close()  # a child that began earlier lacks something
        if not afresh and db.note("concluded") == now:
            return
        before = db.note("concluded", {})
        same = all(before.get(key) == now[key] for key in ("namespace", "decided", "settings"))
        update = self._naming.conclude(self._config, afresh, only_new=same, was_importing=bool(before.get("importing")))
        # A decision made during this work changes the basis, so the work is done again.
        with db.transaction():
            update.store(db)
            db.set_note("concluded", now)
            if afresh:
                db.set_note("clustered", {"basis": basis, "faces": count})

    def advance(self) -> bool:
        """Start the child if it is wanted. Returns whether it has just stored its groups."""
        if self._wanted and not self._child:
            self.__dict__.pop("_naming", None)  # its memory is needed there
            machine.release_memory()
            process = Process()
            self._child = process, process.submit(_recluster, self._config, self._pack, self._basis())
            self._db.set_note("regrouping", True)
        if not self._child or not (future := self._child[1]).done():
            return False
        self.close()
        if isinstance(future.exception(), BrokenExecutor | MemoryError):
            self._wanted, self._given_up = False, True
            notice = "Re-clustering was cut short, so the groups stay as they are. It needs 1.5 KB of memory a face."
            control.tell(self._db, "recluster", [notice])
            return False
        self._wanted = not future.result()
        control.tell(self._db, "recluster", [])
        return future.result()

    def faces(self) -> "Population":
        return self._naming.faces()

    def reload(self) -> None:
        """After faces were deleted."""
        self.close()
        self.__dict__.pop("_naming", None)

    def close(self) -> None:
        if self._child:
            self._child[0].close()
            self._child = None
            self._db.set_note("regrouping", None)

    @cached_property
    def _naming(self) -> "Naming":
        from facetagd.service.naming import Naming  # heavy, and most rescans find nothing new

        return Naming(self._db, self._pack)

    def _basis(self) -> Basis:
        config, pack = self._config, self._pack
        settings = config.people, config.naming, config.clustering, pack.thresholds, pack.calibrated, self._redated
        return {
            "namespace": pack.namespace,
            "decided": self._db.note("decided"),
            "last_decision": decisions.last_id(self._db),
            "settings": xxhash.xxh3_64_hexdigest(repr(settings).encode()),
            "last_face": evidence.last_face(self._db),
        }


def _recluster(config: Config, pack: Pack, basis: Basis) -> bool:
    """Returns False, and stores nothing, if a decision came meanwhile. Faces that came meanwhile keep their groups."""
    from facetagd.service.naming import Naming

    db = database.connect(config.state_dir)
    count = evidence.count_faces(db, pack.namespace)
    update = Naming(db, pack).conclude(config, afresh=True)
    with db.transaction():
        if db.note("decided") != basis["decided"]:
            return False
        update.store(db)
        db.set_note("clustered", {"basis": basis, "faces": count})
    return True
