"""Every key of the config. config/facetagd.example.yaml describes them."""

import importlib.util
import os
from collections.abc import Iterable
from datetime import time
from pathlib import Path
from typing import Annotated, Literal, Self

import platformdirs
from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from facetagd.config.values import (
    Clock,
    Day,
    FaceIds,
    FolderPath,
    GroupIds,
    Host,
    Hours,
    Listed,
    Listen,
    Lower,
    Name,
    PackSource,
)
from facetagd.domain import names
from facetagd.domain.pack import DEFAULT, MainThresholds, Pack, load_pack, read_manifest
from facetagd.domain.viewers import VIEWERS


class KeyedError(ValueError):
    """A conflict between config keys. `where` is the key that the message should point at."""

    def __init__(self, where: tuple[str, ...], message: str) -> None:
        super().__init__(message)
        self.where = where


def _one_of(choices: Iterable[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"{value!r} is not known. Choose from {', '.join(choices)}")
        return value

    return AfterValidator(check)


def _pattern(text: str) -> str:
    """Check that an `exclude` entry is a valid gitignore pattern."""
    GitIgnoreSpec.from_lines([text])
    return text


def default_state_dir() -> Path:
    return platformdirs.user_state_path("facetagd").resolve()


def default_files() -> list[Path]:
    """Where `init` puts a config: for a user, and for the system."""
    return [platformdirs.user_config_path("facetagd") / "config.yaml", Path("/etc/facetagd/config.yaml")]


class Section(BaseModel):
    """The base of the config's sections, which are frozen and refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class PersonSettings(Section):
    """One entry under `people`."""

    groups: GroupIds = ()
    not_: FaceIds = Field(default=(), alias="not")
    born: Day | None = None
    aliases: Annotated[tuple[Name, ...], Listed] = ()
    automatic: bool | None = None


class NamingSettings(Section):
    automatic: Annotated[Literal["named", "all", "never"], Lower] = "named"


class WriteSettings(Section):
    target: Annotated[Literal["sidecar", "embedded"], Lower] = "sidecar"
    dry_run: bool = False


class Models(Section):
    """The `models` section: which pack is used, where its files are, and the owner's thresholds."""

    pack: PackSource = DEFAULT
    dir: FolderPath | None = None
    providers: Annotated[tuple[str, ...], Listed] = ()
    accept_licence: bool = False
    thresholds: dict[Annotated[str, Lower], MainThresholds] = {}  # by pack, so that no other pack inherits them

    @model_validator(mode="after")
    def _pack_may_be_used(self) -> Self:
        try:
            restricted = self.pack != DEFAULT and read_manifest(self.pack).restricted
        except ValueError as error:
            raise KeyedError(("models", "pack"), str(error)) from None
        if restricted and not self.accept_licence:
            raise KeyedError(("models", "pack"), f"{restricted}. If your use fits that, add `accept_licence: true`")
        return self

    def load(self, source: str | None = None) -> Pack:
        """Load the configured pack, or the one that `source` names, with the config's thresholds applied."""
        pack = load_pack(source or self.pack)
        own = self.thresholds.get(pack.name.lower())
        if not own:
            return pack
        return pack.model_copy(update={"thresholds": pack.thresholds.with_main(own), "calibrated": True})


def _installed(method: str) -> str:
    """Check that the library which a clustering method needs is installed."""
    if method != "linkage" and not importlib.util.find_spec("sklearn"):
        raise ValueError(f"{method} needs scikit-learn. Install facetagd with it: pip install '.[clustering]'")
    return method


class Clustering(Section):
    method: Annotated[Literal["linkage", "hdbscan", "kmeans", "threshold-graph"], Lower, AfterValidator(_installed)] = (
        "linkage"
    )
    outliers: Annotated[Literal["assign", "isolate", "keep"], Lower] = "assign"


class Schedule(Section):
    recluster: Clock = time(3, 0)
    rescan: Clock = time(3, 30)
    work_hours: Hours | None = None

    def is_work_time(self, now: time) -> bool:
        """Whether `now` is within the work hours, which may span midnight. Without any, it always is."""
        start, end = self.work_hours or (now, now)
        return start <= now < end if start < end else now >= start or now < end


class Review(Section):
    """The `review` section: where contact sheets go, and where the review page listens."""

    sheets_dir: FolderPath | None = None
    listen: Listen | None = None
    hosts: Annotated[tuple[Host, ...], Listed] = ()


class Settings(Section):
    """The top level of the YAML file."""

    folders: Annotated[tuple[FolderPath, ...], Listed]
    exclude: Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], Listed] = ()
    people_dir: FolderPath | None = None
    state_dir: FolderPath = Field(default_factory=default_state_dir)
    viewers: Annotated[tuple[Annotated[str, Lower, _one_of(VIEWERS)], ...], Listed] = ()
    people: dict[Name, PersonSettings] = {}
    ignore_groups: GroupIds = ()
    naming: NamingSettings = Field(default_factory=NamingSettings)
    clustering: Clustering = Field(default_factory=Clustering)
    write: WriteSettings = Field(default_factory=WriteSettings)
    models: Models = Field(default_factory=Models)
    workers: int | None = Field(default=None, ge=1, le=64)
    schedule: Schedule = Field(default_factory=Schedule)
    review: Review = Field(default_factory=Review)

    @model_validator(mode="after")
    def _folders_are_apart(self) -> Self:
        if not self.folders:
            raise KeyedError(("folders",), "list at least one folder of photos")
        for where, own in ((("people_dir",), self.people_dir), (("review", "sheets_dir"), self.review.sheets_dir)):
            if own and any(folder.is_relative_to(own) for folder in self.folders):
                raise KeyedError(where, f"{own} holds your photos. Give it a folder of its own")
        if any(folder.is_relative_to(self.state_dir) for folder in self.folders):
            raise KeyedError(("state_dir",), f"{self.state_dir} holds your photos. Give it a folder of its own")
        return self

    @model_validator(mode="after")
    def _nothing_has_two_names(self) -> Self:
        owners = dict.fromkeys(self.ignore_groups, "ignore_groups")
        for name, person in self.people.items():
            for text in (name, *person.aliases):
                if (other := owners.setdefault(f"name {names.key(text)}", name)) != name:
                    raise KeyedError(("people", name), f"{text!r} also stands for {other}. Join the two entries")
            for group in person.groups:
                if (other := owners.setdefault(group, name)) != name:
                    raise KeyedError(("people", name, "groups"), f"{group} is also under {other}. Keep one of them")
        return self


class Config(Settings):
    """The settings, where they came from, and the defaults that follow from that."""

    file: Path | None = None

    @property
    def roots(self) -> list[Path]:
        """The photo folders, without those that lie within another."""
        return [f for f in dict.fromkeys(self.folders) if not any(other in f.parents for other in self.folders)]

    @property
    def where(self) -> object:
        """The settings that decide which files are in the library, as a value to compare for changes."""
        return self.roots, self.exclude, self.people_dir, self.sheets_dir

    def own_folder_around(self, path: Path) -> Path | None:
        """The watched, people, state or sheets folder that holds this resolved path, if any."""
        own = *self.roots, self.people_dir, self.state_dir, self.sheets_dir.resolve()
        return next((folder for folder in own if folder and path.is_relative_to(folder)), None)

    @property
    def sheets_dir(self) -> Path:
        return self.review.sheets_dir or (self.file.parent if self.file else self.state_dir) / "review"

    @property
    def models_dir(self) -> Path:
        chosen = self.models.dir or os.environ.get("FACETAGD_MODELS")
        return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_data_path("facetagd") / "models"
