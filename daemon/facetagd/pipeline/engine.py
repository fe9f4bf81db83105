"""All the stages, in steps. `scan`, the daemon and recovery from a crash are this one loop."""

import time
from collections import Counter
from datetime import datetime
from importlib.metadata import version

from facetagd.config.schema import Config
from facetagd.domain.pack import Pack
from facetagd.domain.viewers import blind_to_sidecars
from facetagd.fs import files
from facetagd.media.watch import Hint
from facetagd.pipeline import retry
from facetagd.pipeline.order import Order
from facetagd.pipeline.stages import import_names, sweep
from facetagd.pipeline.stages.analyse import Analysis
from facetagd.pipeline.stages.discover import SETTLE, Discovery
from facetagd.pipeline.stages.draw_sheets import SheetDrawer
from facetagd.pipeline.stages.recognise import RecognitionPasses, RecognitionSchedule, Urgency
from facetagd.pipeline.stages.write_tags import TagWriter
from facetagd.pipeline.status_file import StatusFile
from facetagd.queries import overview
from facetagd.store import (
    evidence,
    journal,
    last_used,
    leftovers,
    namespaces,
    notes,
    notices,
    photo_queue,
    photos,
    retagging,
    scan_requests,
    scrub,
)
from facetagd.store.database import Database
from facetagd.store.notices import Topic
from facetagd.store.photos import Photo, PhotoStatus
from facetagd.store.review_folder import ReviewFolder
from facetagd.vision.download import ensure_models

PAUSE = 0.1  # seconds, the longest that a step waits
MOST_LOOKS = 40  # at a photo that seems to change, while its size and date do not


class Engine:
    """Runs the stages that are due, a little at a time. Whoever makes one must hold the work lock."""

    def __init__(self, db: Database, config: Config, in_daemon: bool = False) -> None:
        self._db, self._in_daemon = db, in_daemon
        journal.catch_up(db)
        files.clear_temporaries(db.folder, db.folder / "graphs")
        if notes.VERSION.set(db, version("facetagd")):  # another release may be able to read them
            retry.queue_failed(db)
        self._configure(config)
        self._schedule = RecognitionSchedule(db)
        self._hints: set[Hint] = set()
        self._looks: Counter[Photo] = Counter()
        self._wait = PAUSE  # for the workers, in the next step
        self._serving: int | None = None  # the last request of a `scan` that is being worked on

    def _configure(self, config: Config) -> None:
        db, pack, review = self._db, config.models.load(), ReviewFolder.of(config)
        self._config, self._pack = config, pack
        namespaces.use(db, pack.namespace)
        self._discovery = Discovery(db, config)
        self._analysis = Analysis(db, config, pack, self._look_again)
        self._recognition = RecognitionPasses(db, config, pack)
        self._tags = TagWriter(db, config, self._look_again)
        self._sheets = SheetDrawer(db, review, self._recognition.faces)
        self._status = StatusFile(db, config, review)
        review.clear_up()
        last_used.save(config)
        notices.tell(db, Topic.SETTINGS, _remarks(config, pack))

    def take(self, order: Order) -> None:
        """Accept more work. `step` then does it."""
        if order.config != self._config:
            self.close()
            self._configure(order.config)
            self._schedule.request(Urgency.NOW)  # which also sets the new stages to work
        journal.catch_up(self._db)  # a backup may have been copied over it
        request = scan_requests.latest_open(self._db)
        is_scan_asked = request not in (None, self._serving)
        self._serving = request
        if order.rescan or is_scan_asked:
            self._rescan()
        self._hints |= order.hints
        self._schedule.request(Urgency.NOW if order.reconsider else Urgency.WHEN_IDLE, order.recluster or is_scan_asked)

    def step(self) -> bool:
        """Give each stage that is due one turn. Returns whether there is more to do."""
        if self._hints:
            self._follow_hints()
        importing = self._analyse()
        if self._schedule.is_due(self._analysis.busy, importing):
            self._recognise(self._schedule.is_reclustering_due(importing))
        if self._recognition.advance():
            self._request_outputs()
        writing = self._tags.is_due and self._tags.advance()
        if not importing and not writing:  # by now, a photo that moved has its new sidecar
            writing = self._sweep()
        self._wait = 0 if writing else PAUSE
        if self._sheets.is_due and not writing:
            self._sheets.run()
            self._status.request()
        if not (importing or writing or self._hints or self._recognition.busy):
            self._finish()
            return False
        if not self._analysis.busy and not writing:
            time.sleep(PAUSE)  # for a file to settle
        if self._status.is_due:
            self._status.write("daemon" if self._in_daemon else "scan")
        return True

    def reconsider(self) -> None:
        """Draw the conclusions from new decisions, and leave the files for later."""
        self._recognise(recluster=False)
        overview.refresh(self._db, self._config)

    def close(self) -> None:
        self._analysis.close()
        self._recognition.close()

    def _rescan(self) -> None:
        ensure_models(self._pack, self._config.models_dir)
        self._discovery.rescan()
        retagging.retag_unfinished(self._db)
        leftovers.recheck(self._db, all_with_a_record=False)
        if evidence.purge(self._db, time.time()):
            self._recognition.reload()

    def _follow_hints(self) -> None:
        self._discovery.look(self._hints)
        self._hints = set()
        self._schedule.request(Urgency.WHEN_IDLE)
        if photo_queue.any_pending(self._db, photos.NEW):  # both take a moment, and the photo has to settle anyway
            self._analysis.get_ready()
            self._recognition.faces()

    def _analyse(self) -> bool:
        """Returns whether photos are still to be analysed. Outside the work hours, the backlog does not count."""
        takes_backlog = self._serving is not None or self._config.schedule.is_work_time(datetime.now().time())
        least_priority = photos.BACKLOG if takes_backlog else photos.NEW
        self._schedule.note_analysed(self._analysis.advance(least_priority, self._wait))
        return self._analysis.busy or photo_queue.any_pending(self._db, least_priority)

    def _recognise(self, recluster: bool) -> None:
        if recluster and not self._in_daemon:  # a scan's last pass, which can use the workers' memory
            self._analysis.close()
        import_names.run(self._db, self._config, self._pack)
        self._recognition.conclude(recluster)
        retagging.release_after_recognition(self._db)
        self._schedule.note_pass(recluster)
        self._request_outputs()

    def _request_outputs(self) -> None:
        self._tags.request()
        self._sheets.request()

    def _sweep(self) -> bool:
        """Bring a few leftover files up to date. Returns whether there is more to do."""
        if sweep.has_unconcluded_decisions(self._db):
            self._schedule.request(Urgency.NOW)
            return True
        self._discovery.follow_emptied()
        sweep.list_after_take_back(self._db, self._config)
        return sweep.advance(self._db, self._config, self._pack)

    def _finish(self) -> None:
        if scrub.is_due(self._db):
            scrub.finish(self._db)
        self._status.write("daemon" if self._in_daemon else None)
        scrub.compact(self._db)
        if self._serving is not None:
            scan_requests.close(self._db, self._serving)
            self._serving = None

    def _look_again(self, photo: Photo) -> None:
        """For a photo that changed while a stage was at work on it."""
        self._looks[photo] += 1
        if self._looks[photo] > MOST_LOOKS:
            del self._looks[photo]
            reason = "it or its sidecar never settles. Check what is using it"
            photo_queue.set_failed(self._db, photo, PhotoStatus.UNREADABLE, reason)
            return
        photo_queue.postpone(self._db, photo, time.time() + SETTLE)
        self._hints.add(Hint(str(photo.path.parent), deep=False))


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
