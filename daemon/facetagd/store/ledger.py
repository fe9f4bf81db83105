"""What we wrote to which file, and what stood there before."""

import base64
import hashlib
import os
from pathlib import Path

from facetagd.store import journal
from facetagd.store.database import Database


def intend(
    db: Database,
    photo: Path,
    picture: str,
    path: Path,
    names: list[str],
    file: tuple[bytes | None, bytes],
    packet: bytes | None,
) -> None:
    """Before the write. `file` is its content before and after, and `packet` is the XMP that it had."""
    before, after = (None if data is None else hashlib.sha256(data).hexdigest() for data in file)
    is_ours = db.value("SELECT 1 FROM writes WHERE sha256_after = ?", before)
    entry = {"entry": "write", "photo": str(photo), "picture": picture, "path": str(path), "names": names}
    kept = None if packet is None or is_ours else base64.b64encode(packet).decode()
    journal.append(db, entry | {"before": before, "after": after, "packet": kept})


def unfinished(db: Database) -> list[Path]:
    return [Path(os.fsdecode(path)) for path in db.column("SELECT path FROM writes WHERE NOT finished")]


def finish(db: Database, path: Path) -> None:
    db.execute("UPDATE writes SET finished = 1 WHERE NOT finished AND path = ?", (os.fsencode(path),))


def has_written(db: Database, photo: Path, picture: str, embedded: bool = False) -> bool:
    """For this path, or for this picture wherever it was."""
    return bool(
        db.value(
            "SELECT 1 FROM writes WHERE (photo = ? OR fingerprint = ?) AND (path = photo OR NOT ?)",
            os.fsencode(photo),
            picture,
            embedded,
        )
    )
