"""The import stage: turn what the sources of names say into decisions.

Other programs' tags are a source too, but those are imported with each photo, in `labelling/sources/tag_import.py`.
"""

from facetagd.config.schema import Config
from facetagd.domain.pack import Pack
from facetagd.labelling.sources import config_file, record_import, reference_photos
from facetagd.queries import overrides
from facetagd.store import decisions, notes, notices
from facetagd.store.database import Database
from facetagd.store.notices import Topic


def run(db: Database, config: Config, pack: Pack) -> None:
    """Read every source. It is due before each recognition pass, and only a change in a source makes a decision."""
    record_import.apply(db, pack)
    unknown_ids = config_file.read_config(db, config, pack) if config.file else []
    if (problems := reference_photos.read_references(db, pack)) is not None:
        notices.tell(db, Topic.REFERENCES, problems)
        notes.SOURCES_READ.set(db, decisions.last_id(db))
    if config.file:
        config_file.read_spellings(db, config, pack)
        problems = [*unknown_ids, *overrides.find(db, config)]
        notices.tell(db, Topic.CONFIG, [f"{config.file}: {text}" for text in problems])
