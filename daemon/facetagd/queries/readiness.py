"""Whether the library has been scanned far enough to answer a question."""

import logging

from facetagd.config.schema import Config
from facetagd.domain.pack import Pack
from facetagd.errors import UsageError
from facetagd.store import notes, photo_queue, photos
from facetagd.store.database import Database
from facetagd.store.photos import Role
from facetagd.wording import plural

log = logging.getLogger(__name__)


def scanned_pack(db: Database, config: Config) -> Pack:
    """The configured pack, or UsageError unless the library was scanned with it: two packs' vectors never mix."""
    pack = config.models.load()
    if notes.NAMESPACE.get(db) != pack.namespace:
        raise UsageError(f"The library has not been scanned with {pack.name} yet. Run `facetagd scan`.")
    return pack


def warn_if_unfinished(db: Database) -> None:
    """Warn if photos still wait for analysis. Raises UsageError if nothing was ever scanned."""
    if not photos.folders(db):
        raise UsageError("Nothing has been scanned yet. Run `facetagd scan`.")
    if pending := photo_queue.count_pending(db):
        log.warning("The answer may be incomplete, with %s still to be analysed.", plural(pending, "photo"))


def check_not_all_offline(db: Database) -> None:
    """Raises UsageError if no folder of the library can be read."""
    library = [folder for folder in photos.folders(db) if folder.role == Role.LIBRARY]
    if all(folder.offline for folder in library):
        raise UsageError(f"Cannot scan {library[0].path}: {library[0].offline}. Mount it, or correct `folders`.")
