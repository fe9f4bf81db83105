"""Changing from one model pack to another. Each has its own faces, and only their boxes relate them."""

from collections.abc import Iterable

from facetagd.domain.face import DecidedFace
from facetagd.domain.geometry import SAME_FACE, Box
from facetagd.store import notes, retagging
from facetagd.store.database import Database
from facetagd.store.photos import BACKLOG, NEW, REFERENCE

NOT_ANALYSED = "picture_id NOT IN (SELECT picture_id FROM analyses WHERE namespace = :new)"


def use(db: Database, namespace: str) -> None:
    """Switch to a pack's namespace, carry the written matches over, and queue the photos that it has not analysed.

    What the old pack found is kept, so that going back to it analyses only the photos that came since.
    """
    with db.transaction():
        names = {"old": notes.NAMESPACE.get(db), "new": namespace}
        if not notes.NAMESPACE.set(db, namespace):
            return
        db.execute(
            f"""INSERT OR REPLACE INTO carried
            SELECT id, :new, person_id, (SELECT coalesce(max(id), 0) FROM decisions)
            FROM faces JOIN conclusions ON face_id = id
            WHERE namespace = :old AND state = 'matched' AND written AND person_id NOT NULL AND {NOT_ANALYSED}
            UNION ALL -- and those that a change which is still under way has not reached
            SELECT id, :new, person, since FROM carried JOIN faces ON id = face_id
            WHERE carried.namespace = :old AND {NOT_ANALYSED} AND NOT EXISTS
                (SELECT 1 FROM faces AS later JOIN conclusions ON conclusions.face_id = later.id
                 WHERE later.picture_id = faces.picture_id AND later.namespace = :old)""",
            names,
        )
        # Pictures with decisions go first, since nobody can be matched without them.
        db.execute(
            f"""UPDATE photos SET status = 'pending', priority = CASE
                WHEN folder_id IN (SELECT id FROM folders WHERE role = 'people') THEN {REFERENCE}
                WHEN picture_id IN (SELECT id FROM pictures JOIN marks USING (fingerprint)) THEN {NEW}
                ELSE {BACKLOG} END
            WHERE status = 'done' AND {NOT_ANALYSED}""",
            names,
        )
        retagging.retag_all(db)


def sizes(db: Database) -> dict[str, int]:
    """The number of pictures that were analysed under each namespace."""
    return dict(db.execute("SELECT namespace, count(*) FROM analyses GROUP BY namespace").fetchall())


def decided_elsewhere(db: Database, fingerprint: str, namespace: str) -> list[DecidedFace]:
    """A picture's faces that have a name or a decision under another pack."""
    rows = db.execute(
        """SELECT x, y, w, h, landmarks, detector_score FROM pictures JOIN faces ON picture_id = pictures.id
        JOIN conclusions ON face_id = faces.id
        WHERE fingerprint = ? AND namespace != ? AND state IN ('confirmed', 'matched') ORDER BY faces.id DESC""",
        (fingerprint, namespace),
    )
    return [DecidedFace(Box(*row[:4]), *row[4:]) for row in rows]


def counterparts(db: Database, faces: Iterable[int]) -> list[int]:
    """The ids that these faces have under other packs, found by the overlap of their boxes."""
    sql = """SELECT other.id, own.x, own.y, own.w, own.h, other.x, other.y, other.w, other.h FROM faces AS own
    JOIN faces AS other ON other.picture_id = own.picture_id AND other.namespace != own.namespace WHERE own.id = ?"""
    rows = (row for face in faces for row in db.execute(sql, (face,)))
    return [row[0] for row in rows if Box(*row[1:5]).overlap(Box(*row[5:])) >= SAME_FACE]


def carried(db: Database, namespace: str) -> list[tuple[int, str, int]]:
    """Faces of this namespace that an earlier pack had matched: with the person, and the last decision by then."""
    rows = db.execute(
        """SELECT face_id, own.id, person, since, own.x, own.y, own.w, own.h, old.x, old.y, old.w, old.h
        FROM carried CROSS JOIN faces AS old ON old.id = face_id
        CROSS JOIN faces AS own ON own.picture_id = old.picture_id AND own.namespace = carried.namespace
        WHERE carried.namespace = ?""",
        (namespace,),
    )
    best: dict[int, tuple[float, tuple[int, str, int]]] = {}
    for row in rows:
        if (overlap := Box(*row[4:8]).overlap(Box(*row[8:]))) >= best.get(row[0], (SAME_FACE,))[0]:
            best[row[0]] = overlap, row[1:4]
    return [match for _, match in best.values()]
