"""A model pack, as its manifest describes it: one that is shipped, or the owner's own."""

import hashlib
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from facetagd.errors import ModelsError

MANIFESTS = files("facetagd_packs")
DEFAULT = "yunet-sface"
SUFFIX = ".toml"
MAX_BYTES = 2**20

Cosine = Annotated[float, Field(gt=0, lt=1)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class Model(Part):
    file: str  # in the models folder, unless it is absolute
    sha256: Annotated[str, StringConstraints(to_lower=True, pattern="^[0-9a-fA-F]{64}$")] = ""
    repository: str | None = None
    remote_file: str | None = None
    licence: str = "unknown"


class DetectorModel(Model):
    family: Literal["yunet", "scrfd"]
    min_score: Cosine


class EmbedderModel(Model):
    colours: Literal["rgb", "bgr"] = "rgb"
    mean: float
    scale: float = Field(gt=0)
    dimensions: int = Field(ge=8, le=4096)
    strength: tuple[float, float, float] | None = None  # a gate on the length of the raw vector; see quality.py


class Thresholds(Part):
    alike: Cosine
    group: Cosine
    look: Cosine
    match: Cosine
    keep: Cosine
    margin: Cosine
    same_shot: Cosine

    @model_validator(mode="after")
    def _keep_is_lower(self) -> Self:
        if self.keep > self.match:
            raise ValueError("keep should not be above match")
        return self


class Pack(Part):
    name: str
    revision: int = 1
    restricted: str | None = None  # why the owner must opt in
    detector: DetectorModel
    embedder: EmbedderModel
    thresholds: Thresholds
    calibrated: bool  # if not, the thresholds are borrowed, and no name is written on their word

    @property
    def namespace(self) -> str:
        """Vectors are comparable only within one namespace."""
        recipe = f"{self.detector.sha256} {self.embedder.sha256} {self.revision}"
        if self.name not in pack_names():  # an owner who mends the recipe will not think of the revision
            own = self.embedder.colours, self.embedder.mean, self.embedder.scale, self.embedder.dimensions
            recipe += f" {own} {self.detector.family} {self.detector.min_score}"
        return f"{self.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"


@cache
def pack_names() -> list[str]:
    return sorted(file.name.removesuffix(SUFFIX) for file in MANIFESTS.iterdir() if file.name.endswith(SUFFIX))


def read_manifest(source: str) -> Pack:
    """`source` is a shipped pack's name, or the path of a manifest. Raises ValueError."""
    own = source.lower().endswith(SUFFIX)
    manifest = _own(Path(source)) if own else _shipped(source)
    known = {"name": Path(source).stem if own else source, "calibrated": "thresholds" in manifest}
    try:
        return Pack.model_validate(_shipped(DEFAULT) | manifest | known)
    except ValidationError as error:
        found = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg'].lower()}" for e in error.errors())
        raise ValueError(f"{source} is no valid manifest ({found}). docs/models.md lists its keys") from None


def load_pack(source: str) -> Pack:
    """With the hash of any file that the manifest gives none for."""
    try:
        pack = read_manifest(source)
        return pack.model_copy(update={"detector": _hashed(pack.detector), "embedder": _hashed(pack.embedder)})
    except OSError as error:
        raise ModelsError(f"Cannot read the model {error.filename}: {error.strerror}. Check {source}.") from error
    except ValueError as error:
        raise ModelsError(f"{error}.") from None


def _shipped(name: str) -> dict[str, Any]:
    return tomllib.loads((MANIFESTS / f"{name}{SUFFIX}").read_text("utf-8"))


def _own(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as stream:
            if len(data := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise ValueError("it is over 1 MB")
        manifest = tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}. Check the path") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is no valid manifest ({error}). Save it as TOML in UTF-8") from None
    for model in (manifest.get("detector"), manifest.get("embedder")):
        if isinstance(model, dict) and isinstance(model.get("file"), str):
            model["file"] = str(path.parent / Path(model["file"]).expanduser())
    return manifest


def _hashed(model: Model) -> Model:
    if model.sha256:
        return model
    with open(model.file, "rb") as stream:
        return model.model_copy(update={"sha256": hashlib.file_digest(stream, "sha256").hexdigest()})
