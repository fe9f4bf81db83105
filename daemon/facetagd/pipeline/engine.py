"""All the stages, in steps. `scan`, the daemon and recovery from a crash are this one loop."""

import time
from collections import Counter
from datetime import datetime
from importlib.metadata import version

from facetagd.config.schema import Config
from facetagd.domain.pack import Pack
from facetagd.domain.viewers import blind_to_sidecars
from facetagd.fs import files
from facetagd.labelling.sources import config_file, record_import
from facetagd.media.watch import Hint
from facetagd.pipeline.order import Order
from facetagd.pipeline.stages import draw_sheets, sweep, write_tags
from facetagd.pipeline.stages.analyse import Analysis
from facetagd.pipeline.stages.discover import SETTLE, Discovery
from facetagd.pipeline.stages.recognise import RecognitionPasses
from facetagd.queries import overrides, overview, status
from facetagd.render.status_text import as_text
from facetagd.store import (
    decisions,
    evidence,
    journal,
    last_used,
    leftovers,
    namespaces,
    notes,
    notices,
    photos,
    retagging,
    scan_requests,
    scrub,
)
from facetagd.store.database import Database
from facetagd.store.notices import Topic
from facetagd.store.photos import Photo
from facetagd.store.review_folder import ReviewFolder
from facetagd.vision.download import ensure_models

CHECKPOINT = 1000  # photos of a backlog between two rounds of grouping and tagging
FACES_A_PHOTO = 25  # a round takes longer in a large library, so one more photo goes between for so many faces
PAUSE = 0.1  # the longest that a step waits
STATUS_EVERY, STATUS_SHARE = 15, 30  # seconds, and at least this many times as long as it takes
MOST_LOOKS = 40  # at a photo that seems to change, while its size and date do not


class Engine:
    """Whoever makes one must hold the work lock."""

    def __init__(self, db: Database, config: Config, in_daemon: bool = False) -> None:
        self._db, self._in_daemon = db, in_daemon
        journal.catch_up(db)
        files.clear_temporaries(db.folder, db.folder / "graphs")
        if notes.VERSION.set(db, version("facetagd")):  # this one may be able to read them
            photos.read_again(db, photos.failed(db))
        self._configure(config)
        self._hints: set[Hint] = set()
        self._looks: Counter[Photo] = Counter()
        self._unconsidered = 0  # photos analysed since the last round
        self._round_due = self._recluster_due = self._sheets_due = self._tags_due = self._tagged_some = False
        self._settled = False  # nothing has happened since the last round
        self._serving: int | None = None  # the last request of a `scan` that is being worked on
        self._status_due = 0.0

    def _configure(self, config: Config) -> None:
        db, pack = self._db, config.models.load()
        self._config, self._pack = config, pack
        namespaces.use(db, pack.namespace)
        self._finding = Discovery(db, config)
        self._analysis = Analysis(db, config, pack, self._look_again)
        self._rounds = RecognitionPasses(db, config, pack)
        write_tags.prepare(db, config)
        self._review = ReviewFolder.of(config)
        self._review.clear_up()
        last_used.save(config)
        notices.tell(self._db, Topic.SETTINGS, _remarks(config, pack))

    def take(self, order: Order) -> None:
        db = self._db
        if order.config != self._config:
            self.close()
            self._configure(order.config)
        journal.catch_up(db)  # a backup may have been copied over it
        request = scan_requests.latest_open(db)
        asked = request not in (None, self._serving)
        self._serving = request
        if order.rescan or asked:
            ensure_models(self._pack, self._config.models_dir)
            self._finding.rescan()
            retagging.retag_unfinished(db)
            leftovers.recheck(db, all_with_a_record=False)
            if evidence.purge(db, time.time()):
                self._rounds.reload()
        self._hints |= order.hints
        self._recluster_due |= order.recluster or asked
        self._round_due |= order.reconsider
        self._settled = False

    def step(self) -> bool:
        """Do a little. Returns whether there is more to do."""
        db = self._db
        if self._hints:
            self._follow_hints()
        working = self._serving is not None or self._config.schedule.is_work_time(datetime.now().time())
        least = photos.BACKLOG if working else photos.NEW
        finished = self._analysis.advance(least, PAUSE if not self._tagged_some else 0)
        self._unconsidered += len(finished)
        self._settled &= not finished
        if any(photo.priority == photos.NEW for photo in finished) and not photos.any_pending(db, photos.NEW):
            self._round_due = True
        pending = self._analysis.busy or photos.any_pending(db, least)
        if self._is_round_due(pending):
            self._round(recluster=self._recluster_due and not pending)
        if self._rounds.advance():
            self._sheets_due = self._tags_due = True
        # Most steps of an import are no round, and leave nothing new to write.
        self._tagged_some = self._tags_due = self._tags_due and write_tags.advance(db, self._config, self._look_again)
        if not pending and not self._tagged_some:  # by now, a photo that moved has its new sidecar
            self._tagged_some = self._sweep()
        if self._sheets_due and not self._tagged_some:
            self._draw_sheets()
        if pending or self._tagged_some or self._hints or self._rounds.busy:
            if not self._analysis.busy and not self._tagged_some:
                time.sleep(PAUSE)  # for a file to settle
            if time.monotonic() > self._status_due:
                self.publish_status()
            return True
        self._finish()
        return False

    def reconsider(self) -> None:
        """Draw the conclusions from new decisions, and leave the files for later."""
        self._round(recluster=False)
        overview.refresh(self._db, self._config)

    def publish_status(self, at_work: bool = True) -> None:
        started = time.monotonic()
        overview.refresh(self._db, self._config)
        self._status_due = time.monotonic() + max(STATUS_EVERY, STATUS_SHARE * (time.monotonic() - started))
        try:
            now = status.read(self._db, self._config, "daemon" if self._in_daemon else "scan" if at_work else None)
            self._review.write_status(as_text(now, in_file=True))
        except OSError as error:
            self._review_failed(error)

    def close(self) -> None:
        self._analysis.close()
        self._rounds.close()

    def _follow_hints(self) -> None:
        self._finding.look(self._hints)
        self._hints, self._settled = set(), False
        if photos.any_pending(self._db, photos.NEW):  # both take a moment, and the photo has to settle anyway
            self._analysis.get_ready()
            self._rounds.faces()

    def _is_round_due(self, pending: bool) -> bool:
        if self._round_due or self._unconsidered >= max(
            CHECKPOINT, (evidence.last_face(self._db) or 0) // FACES_A_PHOTO
        ):
            return True
        return not self._analysis.busy and (not self._settled or (self._recluster_due and not pending))

    def _round(self, recluster: bool) -> None:
        if recluster and not self._in_daemon:  # a scan's last round, which can use the workers' memory
            self._analysis.close()
        self._read_sources()
        self._rounds.conclude(recluster)
        retagging.release(self._db)
        self._recluster_due &= not recluster
        self._round_due, self._unconsidered = False, 0
        self._settled = self._sheets_due = self._tags_due = True

    def _read_sources(self) -> None:
        db, config, pack = self._db, self._config, self._pack
        record_import.apply(db, pack)
        unknown_ids = config_file.read_config(db, config, pack) if config.file else []
        if (warnings := config_file.read_references(db, pack)) is not None:
            notices.tell(db, Topic.REFERENCES, warnings)
            notes.SOURCES_READ.set(db, decisions.last_id(db))
        if config.file:
            config_file.read_spellings(db, config, pack)
            notices.tell(
                db, Topic.CONFIG, [f"{config.file}: {text}" for text in (*unknown_ids, *overrides.find(db, config))]
            )

    def _sweep(self) -> bool:
        """Do a little for the leftovers. Returns whether there is more to do."""
        if sweep.has_news(self._db):
            self._round_due = True
            return True
        self._finding.follow_emptied()
        sweep.list_after_take_back(self._db, self._config)
        return sweep.advance(self._db, self._config, self._pack)

    def _draw_sheets(self) -> None:
        self._sheets_due, self._status_due = False, 0
        try:
            draw_sheets.refresh(self._db, self._review, self._rounds.faces)
            notices.tell(self._db, Topic.REVIEW, [])
        except OSError as error:
            self._review_failed(error)

    def _finish(self) -> None:
        if scrub.is_due(self._db):
            scrub.finish(self._db)
        self.publish_status(at_work=False)
        scrub.compact(self._db)
        if self._serving is not None:
            scan_requests.close(self._db, self._serving)
            self._serving = None

    def _look_again(self, photo: Photo) -> None:
        self._looks[photo] += 1
        if self._looks[photo] > MOST_LOOKS:
            del self._looks[photo]
            photos.set_failed(self._db, photo, "unreadable", "it or its sidecar never settles. Check what is using it")
            return
        photos.postpone(self._db, photo, time.time() + SETTLE)
        self._hints.add(Hint(str(photo.path.parent), deep=False))

    def _review_failed(self, error: OSError) -> None:
        remedy = "Set review.sheets_dir to a folder that facetagd may write."
        notices.tell(
            self._db,
            Topic.REVIEW,
            [f"Contact sheets cannot be written to {self._review.path}: {error.strerror}. {remedy}"],
        )


def _remarks(config: Config, pack: Pack) -> list[str]:
    remarks = []
    blind = blind_to_sidecars(config.viewers)
    if blind and config.write.target == "sidecar":
        remarks.append(
            f"{', '.join(blind)} will not show the names in a JPEG's sidecar. "
            "To have them written into the photos themselves, which changes the originals, set write.target: embedded"
        )
    if not pack.calibrated:
        remarks.append(
            f"The pack {pack.name} has no thresholds of its own, so it only suggests. "
            "`facetagd models evaluate` recommends some."
        )
    return remarks
