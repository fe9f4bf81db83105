"""A model pack, as its manifest describes it: one that is shipped, or the owner's own."""

import hashlib
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    StringConstraints,
    ValidationError,
    model_validator,
)

from facetagd.errors import ModelsError

MANIFESTS = files("facetagd_packs")
DEFAULT = "yunet-sface"
SUFFIX = ".toml"
MAX_BYTES = 2**20

Cosine = Annotated[float, Field(gt=0, lt=1)]


class Part(BaseModel):
    """The base of a manifest's tables, which are frozen and refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class Model(Part):
    """One ONNX file: where it lies, where it is downloaded from, and its hash."""

    file: str  # in the models folder, unless it is absolute
    sha256: Annotated[str, StringConstraints(to_lower=True, pattern="^[0-9a-fA-F]{64}$")] = ""
    repository: str | None = None
    remote_file: str | None = None
    licence: str = "unknown"


class DetectorModel(Model):
    """A face detector, with the raw score from which its boxes are faces."""

    family: Literal["yunet", "scrfd"]
    min_score: Cosine


class EmbedderModel(Model):
    """A face embedder, with how its input is prepared and the length of its vector."""

    colours: Literal["rgb", "bgr"] = "rgb"
    mean: float
    scale: float = Field(gt=0)
    dimensions: int = Field(ge=8, le=4096)
    strength: tuple[float, float, float] | None = None  # a quality gate on the raw vector's length


class Tuning(Part):
    """The finer model-dependent constants of grouping and matching. models/yunet-sface.toml explains each."""

    whitening_damping: PositiveFloat
    impostor_tail: NonNegativeFloat
    small_library_penalty: NonNegativeFloat
    max_small_library_penalty: NonNegativeFloat
    base_offset: float
    size_penalty: NonNegativeFloat
    single_face_penalty: NonNegativeFloat
    same_year_penalty: NonNegativeFloat
    near_copy: Cosine
    same_age_gain: NonNegativeFloat
    merge_tolerance: NonNegativeFloat
    propose_merge: float
    score_per_quality: NonNegativeFloat
    score_per_lead: NonNegativeFloat
    max_lead: NonNegativeFloat
    prototype_range: NonNegativeFloat
    match_to_prototypes: float
    match_to_group: float
    match_per_quality: NonNegativeFloat
    match_over_rival: NonNegativeFloat
    keep_slack: NonNegativeFloat
    stray_handicap: NonNegativeFloat
    suggest_in_group: float
    suggest_outside_group: float
    knee_width: PositiveFloat
    knee_clearance: NonNegativeFloat


class MainThresholds(Part):
    """The cosines that `models evaluate` recommends and the config may override. docs/models.md explains each."""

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


class Thresholds(MainThresholds):
    """All that recognition needs to know about a pack's scores."""

    tuning: Tuning = Field(exclude=True)  # stored and printed JSON has only the main thresholds

    def with_main(self, main: MainThresholds) -> Self:
        """A copy with the main thresholds replaced, and the same tuning."""
        return self.model_copy(update=main.model_dump())


class Pack(Part):
    """A detector and an embedder, with the thresholds that suit their scores."""

    name: str
    revision: int = 1
    restricted: str | None = None  # why the owner must opt in
    detector: DetectorModel
    embedder: EmbedderModel
    thresholds: Thresholds
    calibrated: bool  # if not, the thresholds are borrowed, so the pack only suggests names

    @property
    def namespace(self) -> str:
        """The key under which this pack's faces are stored. Vectors are comparable only within one namespace."""
        recipe = f"{self.detector.sha256} {self.embedder.sha256} {self.revision}"
        if self.name not in pack_names():  # an owner who edits these settings will not think of raising the revision
            own = self.embedder.colours, self.embedder.mean, self.embedder.scale, self.embedder.dimensions
            recipe += f" {own} {self.detector.family} {self.detector.min_score}"
        return f"{self.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"


@cache
def pack_names() -> list[str]:
    """The names of the packs that are shipped with facetagd."""
    return sorted(file.name.removesuffix(SUFFIX) for file in MANIFESTS.iterdir() if file.name.endswith(SUFFIX))


def read_manifest(source: str) -> Pack:
    """Parse a pack, given a shipped pack's name or a manifest's path. Raises ValueError."""
    own = source.lower().endswith(SUFFIX)
    manifest = _read_own(Path(source)) if own else _read_shipped(source)
    known = {"name": Path(source).stem if own else source, "calibrated": "thresholds" in manifest}
    try:
        return Pack.model_validate(_with_defaults(manifest) | known)
    except ValidationError as error:
        found = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg'].lower()}" for e in error.errors())
        raise ValueError(f"{source} is no valid manifest ({found}). docs/models.md lists its keys") from None


def load_pack(source: str) -> Pack:
    """Read a manifest, and hash any model file that it gives no hash for. Raises ModelsError."""
    try:
        pack = read_manifest(source)
        return pack.model_copy(update={"detector": _with_hash(pack.detector), "embedder": _with_hash(pack.embedder)})
    except OSError as error:
        raise ModelsError(f"Cannot read the model {error.filename}: {error.strerror}. Check {source}.") from error
    except ValueError as error:
        raise ModelsError(f"{error}.") from None


def _with_defaults(manifest: dict[str, Any]) -> dict[str, Any]:
    """Fill in what a manifest leaves out from the default pack's manifest, which is the only source of defaults.

    Tables are inherited whole, except that `thresholds.tuning` is inherited key by key.
    """
    default = _read_shipped(DEFAULT)
    filled = default | manifest
    thresholds = filled["thresholds"]
    if isinstance(thresholds, dict) and isinstance(tuning := thresholds.get("tuning", {}), dict):
        filled["thresholds"] = thresholds | {"tuning": default["thresholds"]["tuning"] | tuning}
    return filled


def _read_shipped(name: str) -> dict[str, Any]:
    return tomllib.loads((MANIFESTS / f"{name}{SUFFIX}").read_text("utf-8"))


def _read_own(path: Path) -> dict[str, Any]:
    """Parse an owner's manifest, and resolve its model files against the manifest's folder."""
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


def _with_hash(model: Model) -> Model:
    if model.sha256:
        return model
    with open(model.file, "rb") as stream:
        return model.model_copy(update={"sha256": hashlib.file_digest(stream, "sha256").hexdigest()})
