"""The commands and the page agree on which groups are ignored."""

import shutil

import pytest

from facetagd.queries import agenda


@pytest.mark.parametrize(("ignored", "copied", "is_ignored"), [([1], 1, False), ([1, 2], 3, True)])
def test_copies_of_a_photo_do_not_count_towards_ignoring_its_group(real, ignored, copied, is_ignored):
    for number in range(3):
        shutil.copy(real.photos / f"colin{copied}.jpg", real.photos / f"copy{number}.jpg")
    real.scan()
    group = real.group("colin1.jpg")
    real.command("ignore", *(real.id(f"colin{number}.jpg") for number in ignored))
    real.scan()
    assert {real.group(f"colin{number}.jpg") for number in (1, 2, 3, 4)} == {group}
    with real.database() as db:
        on_page = agenda.count(db)
    assert (group in [own.key for own in on_page.ignored]) is is_ignored
    assert (group in [own.key for own in on_page.unnamed]) is not is_ignored
    assert (group in [line["id"] for line in real.lines("groups")]) is not is_ignored
