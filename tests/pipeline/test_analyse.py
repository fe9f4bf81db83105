"""The analyse stage, and the pure analysis behind it."""

import pickle
import shutil
import sqlite3
from contextlib import closing

import psutil
import pytest

from facetagd.domain.geometry import Box
from facetagd.fs import files
from facetagd.media.image_file import ImageFile
from facetagd.pipeline.analysis import find_faces, identify
from facetagd.pipeline.analysis_types import AnalysisHints, PhotoContent
from facetagd.pipeline.examine import Examiner
from facetagd.pipeline.executors.process import Process, ask_parent
from facetagd.pipeline.executors.workers import Worker
from facetagd.pipeline.hint_reader import HintReader
from facetagd.store import database
from facetagd.store.photos import Photo
from packets import bag, regions, xmp
from support import save, scene


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def test_copies_in_one_batch_are_analysed_once_and_a_bad_photo_spoils_no_other(library):
    first = library.add("0.jpg", "grace")
    for number in range(1, 6):
        shutil.copyfile(first, first.with_stem(str(number)))
    first.with_stem("3").write_bytes(b"no photo")
    status = library.scan()
    assert [status[key] for key in ("faces", "analysed", "failed")] == [5, 1, 1]


def test_analysis_needs_only_bytes_and_its_input_and_result_survive_pickling(analyser, tmp_path, monkeypatch):
    path = save(scene("grace", "eileen"), tmp_path / "a.jpg", xmp=xmp(bag("dc:subject", "Rome")))
    sidecars = {"a.xmp": b"no XMP", "a.jpg.xmp": xmp(regions(("Ann", Box(0.1, 0.2, 0.2, 0.3))))}
    content = PhotoContent(path.read_bytes(), sidecars, is_raw=False)
    path.unlink()
    monkeypatch.delattr(sqlite3, "connect")

    result = find_faces(identify(pickled(content)), pickled(AnalysisHints()), analyser)

    assert len(result.faces) == 2 and result.thumbnail and b"Rome" in result.metadata.description
    assert list(result.metadata.sidecar_tags) == ["a.jpg.xmp"]
    assert result.metadata.named_boxes == [pytest.approx(Box(0.1, 0.2, 0.2, 0.3))]
    assert pickled(result) == result == find_faces(identify(content), AnalysisHints(), analyser)


def test_a_picture_is_decoded_once_whether_its_copy_comes_before_or_after_it_is_stored(
    library, analyser, pack, monkeypatch
):
    stored = library.add("stored.jpg", "grace")
    library.scan()
    new = library.add("new.jpg", "eileen")
    paths = [stored.rename(stored.with_stem("moved")), new, shutil.copyfile(new, new.with_stem("copy"))]
    decoded, pixels = [], ImageFile.pixels
    monkeypatch.setattr(ImageFile, "pixels", lambda image: decoded.append(image.fingerprint) or pixels(image))
    with library.database() as db, closing(HintReader(db, pack.namespace)) as hints:
        batch = [Photo(1, path, files.stamp(path), (), True, False, 0) for path in paths]
        moved, first, copy = Examiner(analyser, hints.look_up).examine(batch)
    assert decoded == [first.metadata.fingerprint]
    assert moved.faces is None and len(first.faces) == 1 and copy.faces == first.faces


def test_no_worker_has_the_database_open(library, monkeypatch):
    library.add("a.jpg", "grace")
    held, close = [], Worker.close

    def look_and_close(worker):
        (process,) = [child for child in psutil.Process().children() if "spawn_main" in " ".join(child.cmdline())]
        held.append([file.path for file in process.open_files() if database.FILE in file.path])
        close(worker)

    monkeypatch.setattr(Worker, "close", look_and_close)
    assert (library.scan()["faces"], held) == (1, [[]])


def test_a_child_process_gets_its_parents_answer_or_error():
    with closing(Process(answer=lambda number: 6 // number)) as process:
        with pytest.raises(ZeroDivisionError):
            process.submit(ask_parent, 0).result(60)
        assert process.submit(ask_parent, 2).result(60) == 3
