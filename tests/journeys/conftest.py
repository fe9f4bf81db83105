from concurrent.futures import Future

import pytest
import xxhash

from facetagd.pipeline import engine, examine
from facetagd.pipeline.stages import analyse, discover


@pytest.fixture
def in_process(monkeypatch, analyser):
    """A worker in this process, whose models look at each picture once."""
    seen = {}

    class Remembering:
        def faces(self, pixels, *hints):
            key = xxhash.xxh3_64_intdigest(pixels.tobytes())
            return seen[key] if key in seen else seen.setdefault(key, analyser.faces(pixels, *hints))

    class Worker:
        def __init__(self, setup):
            self.examiner, self.started, self.task = examine.Examiner(setup), Future(), None
            self.started.set_result(None)

        def give(self, photos):
            self.task = photos, Future()
            self.task[1].set_result([self.examiner.examine(photo) for photo in photos])

        def kill_if_overdue(self):
            pass

        def close(self):
            self.examiner._db.close()

    monkeypatch.setattr(examine, "Analyser", lambda *_: Remembering())
    monkeypatch.setattr(analyse, "Worker", Worker)
    for module in (analyse, engine):
        monkeypatch.setattr(module, "ensure_models", lambda *_: None)
    monkeypatch.setattr(discover, "SETTLE", 0)
    monkeypatch.setattr(engine, "PAUSE", 0)
