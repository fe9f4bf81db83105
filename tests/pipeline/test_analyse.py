"""The analyse stage."""

import shutil


def test_copies_in_one_batch_are_analysed_once_and_a_bad_photo_spoils_no_other(library):
    first = library.add("0.jpg", "grace")
    for number in range(1, 6):
        shutil.copyfile(first, first.with_stem(str(number)))
    first.with_stem("3").write_bytes(b"no photo")
    status = library.scan()
    assert [status[key] for key in ("faces", "analysed", "failed")] == [5, 1, 1]
