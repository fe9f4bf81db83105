"""Single values that processes share through the database. Each is declared here, with its type and its writer."""

import json
from dataclasses import dataclass
from typing import Any, Generic, NotRequired, TypedDict, TypeVar

from facetagd.store.database import Database

Value = TypeVar("Value")


@dataclass(frozen=True)
class Note(Generic[Value]):
    """One row of the `notes` table, as JSON. The key is part of the stored format."""

    key: str
    default: Value

    def get(self, db: Database) -> Value:
        stored: Value | None = json.loads(db.value("SELECT value FROM notes WHERE key = ?", self.key) or "null")
        return self.default if stored is None else stored

    def set(self, db: Database, value: Value) -> bool:
        """Store the value, and return whether it differs from the old one. An equal value causes no write."""
        text = json.dumps(value)
        if text == json.dumps(self.get(db)):
            return False
        db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (self.key, text))
        return True

    def reset(self, db: Database) -> None:
        self.set(db, self.default)


@dataclass(frozen=True)
class Count(Note[int]):
    """A note that holds a counter."""

    default: int = 0

    def increment(self, db: Database) -> int:
        with db.transaction():
            count = self.get(db) + 1
            self.set(db, count)
        return count


class Basis(TypedDict):
    """All that conclusions follow from. While it stays the same, they need not be drawn again."""

    namespace: str
    decided: int
    last_decision: int
    settings: str  # a hash
    last_face: int | None
    importing: NotRequired[bool]  # whether photos were still waiting to be analysed


class Clustered(TypedDict):
    """The basis and the number of faces with which groups were last formed anew."""

    basis: Basis
    faces: int


NO_BASIS = Basis(namespace="", decided=0, last_decision=0, settings="", last_face=None)

# Written by the engine when it starts
VERSION = Note[str]("version", "")  # of the facetagd that last ran it
NAMESPACE = Note[str]("namespace", "")  # of the model pack in use

# By the discover and analyse stages
MOVED_FROM = Note[list[str]]("moved_from", [])  # earlier paths of the library's folders, which now count as backups
PHOTOS_EXAMINED = Count("examined")
PICTURES_ANALYSED = Count("analysed")  # copies and unchanged pictures are examined, but not analysed
DATES_CHANGED = Count("redated")
PHOTOS_A_SECOND = Note[float | None]("rate", None)

# By the import and recognise stages
SOURCES_READ = Note[int]("sources_read", 0)  # the last decision when the config and people_dir were last read
CONCLUDED = Note[Basis]("concluded", NO_BASIS)
CLUSTERED = Note[Clustered]("clustered", {"basis": NO_BASIS, "faces": 0})  # when groups were last formed anew
IS_RECLUSTERING = Note[bool]("regrouping", False)
IS_UNTAGGED = Note[bool]("untagged", False)

# By the stages that write files
WRITE_SETTINGS = Note[list[object]]("tagging", [])  # those that the files were last brought up to date with
TAGGING_BATCHES = Count("tagged")
FILES_WRITTEN = Count("written")
SWEPT = Note[int]("swept", 0)  # the last take-back for which leftover files were listed
SHEETS_VERSION = Note[str]("drawn", "")
SHEETS_DIR = Note[str]("sheets_dir", "")
OVERVIEW = Note[dict[str, Any] | None]("overview", None)
OVERVIEW_VERSION = Note[str]("counted", "")

# By the store itself
DECISIONS_CHANGED = Count("decided")
PEOPLE_VERSION = Note[int | None]("people_version", None)  # a trigger changes it with each decision about people
JOURNAL_READ = Note[int]("journal_read", 0)  # bytes
JOURNAL_TAIL = Note[str | None]("journal_tail", None)  # tells whether the journal was replaced since
SCRUBBED = Note[list[int]]("scrubbed", [])  # the decisions to forget whose traces are erased
NEEDS_COMPACTING = Note[bool]("to_scrub", False)

# By the daemon and the commands
SCANS_ASKED = Count("scans_asked")
SCANS_DONE = Count("scans_done")
ENGINE_FAILURES = Count("failures")
PAGE_ADDRESS = Note[tuple[str, int] | None]("page", None)
