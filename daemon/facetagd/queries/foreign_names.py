"""Names that other programs wrote, and that a rename, a merge or a `forget` leaves in place."""

from facetagd.config.schema import Config
from facetagd.store import imported_tags
from facetagd.store.database import Database


def left_by_forget(db: Database, name: str) -> list[str]:
    """The paths of the photos on whose faces another program has put this name."""
    return imported_tags.named_by_others(db, name)


def left_by_rename(db: Database, config: Config, name: str) -> list[str]:
    """The paths of the originals that hold this name from another program, and that we may not change."""
    return [] if config.write.target == "embedded" else imported_tags.named_by_others(db, name, only_embedded=True)
