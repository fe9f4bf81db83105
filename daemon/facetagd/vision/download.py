"""Getting a pack's files into the models folder, and checking them."""

import hashlib
import logging
import tempfile
from pathlib import Path

from facetagd.domain.pack import Model, Pack
from facetagd.errors import ModelsError

log = logging.getLogger(__name__)


def ensure_models(pack: Pack, folder: Path) -> None:
    """Download a pack's missing files, and check every hash. With all files in place, no connection is made."""
    missing = missing_models(pack, folder)
    while missing:
        try:
            _download(missing[0], folder)
        except Exception as error:  # the hub's client raises errors of several libraries
            cause = str(error.__cause__ or error).strip().partition("\n")[0].removesuffix(": None.")
            raise ModelsError(
                f"The face models could not be downloaded ({cause}).\n{by_hand(missing, folder)}"
            ) from error
        del missing[0]
    for model in (pack.detector, pack.embedder):
        read_model(model, folder)


def missing_models(pack: Pack, folder: Path) -> list[Model]:
    """The pack's models that are not in the folder and can be downloaded."""
    return [
        model for model in (pack.detector, pack.embedder) if model.repository and not (folder / model.file).exists()
    ]


def read_model(model: Model, folder: Path) -> bytes:
    """Read a model's file, and check it against the manifest's hash. Raises ModelsError."""
    path = folder / model.file
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ModelsError(
            f"Cannot read the model {path}: {error.strerror}. Check that it is there, and its permissions."
        ) from error
    if (found := hashlib.sha256(data).hexdigest()) != model.sha256:
        raise ModelsError(
            f"{path} is not the expected model: its SHA-256 is {found}, and should be {model.sha256}. "
            + (
                f"Delete it to have it downloaded again, or replace it with {_address(model)}"
                if model.repository
                else "Correct the manifest."
            )
        )
    return data


def _download(model: Model, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    log.info("Downloading %s (%s licence) into %s", model.file, model.licence, folder)
    target = folder / model.file
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".download-") as scratch:
        path = Path(hf_hub_download(model.repository or "", _remote(model), local_dir=scratch, token=False))
        if hashlib.sha256(path.read_bytes()).hexdigest() != model.sha256:
            raise ModelsError(f"the server sent a {model.file} with another SHA-256")
        path.replace(target)


def by_hand(missing: list[Model], folder: Path) -> str:
    """Instructions for the owner to fetch the missing files themselves."""
    files = "".join(f"\n  {model.file}\n    from {_address(model)}\n    SHA-256 {model.sha256}" for model in missing)
    return (
        f"Put these files into {folder}:{files}\n"
        "If they are in another folder, set models.dir in the config, or FACETAGD_MODELS."
    )


def _address(model: Model) -> str:
    return f"https://huggingface.co/{model.repository}/resolve/main/{_remote(model)}"


def _remote(model: Model) -> str:
    return model.remote_file or Path(model.file).name
