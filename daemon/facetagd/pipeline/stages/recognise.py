"""The recognise stage: when faces are grouped and matched, and in which process.

A large library is re-clustered in a child, so that new photos get their names meanwhile.
"""

from concurrent.futures import BrokenExecutor, Future
from enum import IntEnum
from typing import TYPE_CHECKING

import xxhash

from facetagd.config.schema import Config
from facetagd.domain.pack import Pack
from facetagd.pipeline import machine
from facetagd.pipeline.executors.process import Process
from facetagd.store import database, decisions, evidence, notes, notices, photo_queue, photos
from facetagd.store.database import Database
from facetagd.store.notes import Basis
from facetagd.store.notices import Topic
from facetagd.store.photos import Photo

if TYPE_CHECKING:
    from facetagd.pipeline.concluding import Concluder
    from facetagd.recognition.embedding_table import EmbeddingTable

CHECKPOINT = 1000  # photos of a backlog between two passes
FACES_A_PHOTO = 25  # a pass takes longer in a large library, so one more photo goes between for so many faces
GROWTH = 1.25  # of the library, which brings a re-clustering forward
LARGE = 10_000  # faces


class Urgency(IntEnum):
    """How soon the next recognition pass is needed."""

    NONE = 0
    WHEN_IDLE = 1  # once no photo is being analysed
    NOW = 2  # somebody waits for a new photo's name, or for a decision to take effect


class RecognitionSchedule:
    """Says when a pass is due. During an import, one pass serves many photos."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._urgency = Urgency.WHEN_IDLE
        self._photos_since_pass = 0
        self._wants_reclustering = False

    def request(self, urgency: Urgency, recluster: bool = False) -> None:
        self._urgency = max(self._urgency, urgency)
        self._wants_reclustering |= recluster

    def note_analysed(self, finished: list[Photo]) -> None:
        if finished:
            self._photos_since_pass += len(finished)
            has_new = any(photo.priority == photos.NEW for photo in finished)
            self.request(
                Urgency.NOW if has_new and not photo_queue.any_pending(self._db, photos.NEW) else Urgency.WHEN_IDLE
            )

    def is_due(self, workers_busy: bool, importing: bool) -> bool:
        checkpoint = max(CHECKPOINT, (evidence.last_face(self._db) or 0) // FACES_A_PHOTO)
        if self._urgency == Urgency.NOW or self._photos_since_pass >= checkpoint:
            return True
        return not workers_busy and (self._urgency == Urgency.WHEN_IDLE or self.is_reclustering_due(importing))

    def is_reclustering_due(self, importing: bool) -> bool:
        return self._wants_reclustering and not importing

    def note_pass(self, reclustered: bool) -> None:
        self._urgency, self._photos_since_pass = Urgency.NONE, 0
        if reclustered:
            self._wants_reclustering = False


class RecognitionPasses:
    """Runs recognition passes and stores their conclusions, with a child to re-cluster a large library."""

    def __init__(self, db: Database, config: Config, pack: Pack) -> None:
        self._db, self._config, self._pack = db, config, pack
        self._concluder: Concluder | None = None  # made on demand, since it holds every face's vector
        self._child: tuple[Process, Future[bool]] | None = None
        self._child_wanted = self._given_up = False  # a re-clustering in a child
        self._redated = notes.DATES_CHANGED.get(db)
        notes.IS_RECLUSTERING.reset(db)

    @property
    def busy(self) -> bool:
        """Whether a re-clustering in a child is wanted or under way."""
        return self._child_wanted

    def conclude(self, recluster: bool) -> None:
        """Group and match the faces, unless nothing has changed. `recluster` forms the groups anew."""
        if self._redated != (redated := notes.DATES_CHANGED.get(self._db)):  # the dates in memory are out of date
            self._redated = redated
            self.reload()
        db, basis = self._db, self._basis()
        clustered, before = notes.CLUSTERED.get(db), notes.CONCLUDED.get(db)
        current: Basis = {**basis, "importing": photo_queue.any_pending(db)}
        if not recluster and before == current:
            return
        count, afresh = 0, False
        if clustered["basis"] != basis:
            count = evidence.count_faces(db, self._pack.namespace)
            known = clustered["faces"] if clustered["basis"]["namespace"] == basis["namespace"] else 0
            afresh = recluster or count > GROWTH * known
        if afresh and count > LARGE:
            self._child_wanted, afresh = not self._given_up, False
            if recluster:
                self.close()  # a child that began earlier lacks something
        if not afresh and before == current:
            return
        only_faces_changed = all(before.get(key) == current.get(key) for key in ("namespace", "decided", "settings"))
        update = self._loaded_concluder().conclude(
            self._config, afresh, only_new=only_faces_changed, was_importing=bool(before.get("importing"))
        )
        # A decision made during this work changes the basis, so the work is done again.
        with db.transaction():
            update.store(db)
            notes.CONCLUDED.set(db, current)
            if afresh:
                notes.CLUSTERED.set(db, {"basis": basis, "faces": count})

    def advance(self) -> bool:
        """Start the child if it is wanted. Returns whether it has just stored its groups."""
        if self._child_wanted and not self._child:
            self._concluder = None  # its memory is needed there
            machine.release_memory()
            process = Process()
            self._child = process, process.submit(_recluster, self._config, self._pack, self._basis())
            notes.IS_RECLUSTERING.set(self._db, True)
        if not self._child or not (future := self._child[1]).done():
            return False
        self.close()
        if isinstance(future.exception(), BrokenExecutor | MemoryError):
            self._child_wanted, self._given_up = False, True
            notice = "Re-clustering was cut short, so the groups stay as they are. It needs 1.5 KB of memory a face."
            notices.tell(self._db, Topic.RECLUSTER, [notice])
            return False
        self._child_wanted = not future.result()
        notices.tell(self._db, Topic.RECLUSTER, [])
        return future.result()

    def faces(self) -> "EmbeddingTable":
        return self._loaded_concluder().faces()

    def reload(self) -> None:
        """Drop the faces held in memory and stop the child, after faces were deleted or redated."""
        self.close()
        self._concluder = None

    def close(self) -> None:
        if self._child:
            self._child[0].close()
            self._child = None
            notes.IS_RECLUSTERING.reset(self._db)

    def _loaded_concluder(self) -> "Concluder":
        if self._concluder is None:
            from facetagd.pipeline.concluding import Concluder

            self._concluder = Concluder(self._db, self._pack)
        return self._concluder

    def _basis(self) -> Basis:
        """What a pass depends on. While this stays the same, so do its conclusions."""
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
    """Form all groups anew and store them. This runs in the child.

    Returns False, and stores nothing, if a decision came meanwhile. Faces that came meanwhile keep their groups.
    """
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
