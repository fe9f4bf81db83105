from concurrent.futures import Future

import pytest
import xxhash

from facetagd.pipeline import engine
from facetagd.pipeline.examine import Examiner
from facetagd.pipeline.executors.interface import AnalysisExecutor
from facetagd.pipeline.stages import analyse, discover


@pytest.fixture
def in_process(monkeypatch, analyser):
    """Analysis runs in this process, and the models look at each picture only once."""
    seen = {}

    class Remembering:
        def faces(self, pixels, *hints):
            key = xxhash.xxh3_64_intdigest(pixels.tobytes())
            return seen[key] if key in seen else seen.setdefault(key, analyser.faces(pixels, *hints))

    class InProcess(AnalysisExecutor):
        def __init__(self, setup, look_up):
            self._examiner = Examiner(Remembering(), look_up)

        def submit(self, photos):
            outcomes = self._examiner.examine(photos)
            assert not [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
            future = Future()
            future.set_result(outcomes)
            return future

    monkeypatch.setattr(analyse, "new_executor", InProcess)
    for module in (analyse, engine):
        monkeypatch.setattr(module, "ensure_models", lambda *_: None)
    monkeypatch.setattr(discover, "SETTLE", 0)
    monkeypatch.setattr(engine, "PAUSE", 0)
