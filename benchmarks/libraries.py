"""Libraries with known answers, scanned in this process. A file is analysed once, however many of them have it."""

import json
import pickle
import random
import shutil
import sys
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path

import xxhash
from PIL import Image

from facetagd.config.load import load
from facetagd.domain.face import FaceState
from facetagd.media.watch import Hint
from facetagd.pipeline.analysis_types import AnalysisOutcome
from facetagd.pipeline.engine import Engine
from facetagd.pipeline.executors.workers import Worker
from facetagd.pipeline.order import Order
from facetagd.pipeline.stages import analyse, discover
from facetagd.queries import lists
from facetagd.runtime.scan import scan
from facetagd.store import database
from facetagd.store.photos import Photo
from measure import SHARED, run, tool

sys.path.insert(0, str(SHARED / "tools"))
import score

Scores = dict[str, float]


class CachingWorker(Worker):
    """A local executor that keeps its results on disk, and reuses them for files with the same bytes."""

    folder: Path

    def submit(self, photos: list[Photo]) -> Future[list[AnalysisOutcome]]:
        self.folder.mkdir(exist_ok=True)
        kept = [self.folder / xxhash.xxh3_128_hexdigest(photo.path.read_bytes()) for photo in photos]
        if all(file.exists() for file in kept):
            future = Future()
            future.set_result([pickle.loads(file.read_bytes()) for file in kept])
            return future
        future = super().submit(photos)
        for file, result in zip(kept, future.result(), strict=True):
            if result.faces is not None:
                file.write_bytes(pickle.dumps(result))
        return future


analyse.new_executor, discover.SETTLE = CachingWorker, 0


class Library:
    """A generated library whose true faces and names are known, and the ways to scan and score it."""

    def __init__(self, work: Path, kind: str, seed: int, people: int | None = None, bursts: bool = False) -> None:
        self.root = work / f"{kind}-{seed}-{people}-{bursts}"
        CachingWorker.folder = work / "analysed"
        if not self.root.exists():
            run(tool("make_library.py", kind, self.root, "--seed", seed, *(["--people", people] if people else [])))
            if bursts:
                self._add_bursts(random.Random(seed))

    def baseline(self) -> Scores:
        """The scores of the peer program, which is run only once for each library."""
        kept = self.root / "baseline.jsonl"
        if not kept.exists():
            kept.write_text(run(tool("peer.py", self.root)).output)
        return self.score([json.loads(line) for line in kept.read_text().splitlines()])

    def scanned(self) -> Scores:
        """The scores after one `scan` with a new state folder."""
        with closing(self._fresh_state()) as db:
            scan(db, load(self.root / "config.yaml"), lambda: None)
            return self.score(list(lists.faces(db)))

    def one_by_one(self, seed: int) -> Scores:
        """The scores when the photos arrive singly, as for a daemon, in random order and with no nightly regrouping.

        A wrong name counts even if it was taken back later.
        """
        photos, waiting = self.root / "photos", self.root / "waiting"
        db, config = self._fresh_state(), load(self.root / "config.yaml")
        photos.rename(waiting)
        photos.mkdir()
        order = sorted(path for path in waiting.rglob("*") if path.is_file())
        random.Random(seed).shuffle(order)
        ever = set()
        with closing(db), closing(Engine(db, config)) as engine:
            for path in [None, *order]:
                if path:
                    (target := photos / path.relative_to(waiting)).parent.mkdir(parents=True, exist_ok=True)
                    path.rename(target)
                hints = frozenset([Hint(str(target.parent), deep=False)] if path else [])
                engine.take(Order(config, hints, rescan=not path))
                while engine.step():
                    pass
                ever |= set(map(tuple, db.execute("SELECT label, person FROM sightings WHERE state = 'matched'")))
            faces = list(lists.faces(db))
        shutil.rmtree(waiting)
        gone = ever - {(face["id"], face["person"]) for face in faces if face["state"] == FaceState.MATCHED}
        end = self.score(faces)
        for label, person in gone:
            again = [face | {"person": person, "state": FaceState.MATCHED} for face in faces if face["id"] == label]
            end["names_wrong"] += self.score(again)["names_wrong"]
        return end

    def score(self, faces: list[dict]) -> Scores:
        """Score the faces against the truth. Suggestions are scored too, as if they alone were written."""
        offered = [
            face | {"state": FaceState.MATCHED if face["state"] == FaceState.SUGGESTED else FaceState.UNKNOWN}
            for face in faces
        ]
        counts = score.score(self.root, offered)
        return score.score(self.root, faces) | {
            f"offers_{key}": counts.get(f"names_{key}") for key in ("right", "wrong")
        }

    def _fresh_state(self) -> database.Database:
        shutil.rmtree(self.root / "state", ignore_errors=True)
        for sidecar in self.root.rglob("*.xmp"):
            sidecar.unlink()
        return database.connect(self.root / "state")

    def _add_bursts(self, rng: random.Random) -> None:
        """Nine more frames for a sixth of the photos, a little shifted and turned. They are not scored."""
        photos = sorted((self.root / "photos").rglob("*.jpg"))
        for path in rng.sample(photos, len(photos) // 6):
            image = Image.open(path)
            for number in range(9):
                frame = image.rotate(rng.uniform(-4, 4), Image.Resampling.BICUBIC, translate=(rng.randint(-8, 8), 0))
                frame.save(path.with_stem(f"{path.stem}-{number}"), exif=image.getexif())
