"""A model pack, as its manifest describes it."""

import hashlib
import tomllib
from dataclasses import dataclass
from importlib.resources import files

MANIFESTS = files("facetagd_packs")


@dataclass(frozen=True)
class Model:
    file: str
    repository: str
    sha256: str
    licence: str


@dataclass(frozen=True)
class DetectorModel(Model):
    min_score: float


@dataclass(frozen=True)
class EmbedderModel(Model):
    mean: float
    scale: float
    dimensions: int


@dataclass(frozen=True)
class Thresholds:
    group: float
    look: float
    match: float
    keep: float
    suggest: float
    margin: float
    same_shot: float


@dataclass(frozen=True)
class Pack:
    name: str
    revision: int
    detector: DetectorModel
    embedder: EmbedderModel
    thresholds: Thresholds

    @property
    def namespace(self) -> str:
        """Vectors are comparable only within one namespace."""
        recipe = f"{self.detector.sha256} {self.embedder.sha256} {self.revision}"
        return f"{self.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"


def pack_names() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in MANIFESTS.iterdir() if file.name.endswith(".toml"))


def load_pack(name: str) -> Pack:
    manifest = tomllib.loads((MANIFESTS / f"{name}.toml").read_text("utf-8"))
    return Pack(
        name,
        manifest["revision"],
        DetectorModel(**manifest["detector"]),
        EmbedderModel(**manifest["embedder"]),
        Thresholds(**manifest["thresholds"]),
    )
