"""The counts that are kept ready for a large library."""

from facetagd.queries import overview


def test_a_large_librarys_counts_are_kept_up_to_date(named, monkeypatch):
    small = named.status()
    monkeypatch.setattr(overview, "LARGE", 0)
    assert named.scan() == small
    with monkeypatch.context() as patch:
        patch.delattr(overview, "_count")
        assert named.scan() == small
    named.add("new.jpg", "grace")
    assert named.scan()["matched"] == 2
    (named.photos / "new.jpg").unlink()
    assert named.scan()["matched"] == 1
