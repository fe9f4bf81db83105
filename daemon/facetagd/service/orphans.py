"""A sidecar that is wholly ours goes when its photo does. A photo that only moved gets a new one."""

import logging
import os
from contextlib import suppress

from facetagd import files
from facetagd.errors import ChangedError, TagError
from facetagd.service import writing
from facetagd.store import retagging
from facetagd.store.database import Database
from facetagd.tags import plan

log = logging.getLogger(__name__)

BATCH = 50


def advance(db: Database, dry_run: bool) -> bool:
    """Returns whether there was anything to do."""
    batch = retagging.orphans(db, BATCH)
    for path, photo, picture in batch:
        with suppress(TagError, ChangedError, OSError):  # in any doubt, it stays
            stamp = None if os.path.lexists(photo) else files.stamp(path)
            if stamp and (change := plan.delete_if_ours(path, stamp, picture)):
                if dry_run:
                    log.info("Would delete %s, whose photo is gone", path)
                else:
                    writing.write(db, photo, picture, change)
        retagging.drop_orphan(db, path)
    return bool(batch)
