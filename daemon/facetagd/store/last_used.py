"""What a state folder was last used with, so that later commands need not be told again."""

import json
from contextlib import suppress
from pathlib import Path

from facetagd.config.schema import Config
from facetagd.fs import files

FILE = "library.json"


def save(config: Config) -> None:
    """Remember the config file and the folders in the state folder, if they have changed."""
    path = config.state_dir / FILE
    data = json.dumps({"config": config.file and str(config.file), "folders": list(map(str, config.roots))}).encode()
    if not path.exists() or path.read_bytes() != data:
        files.replace(path, data, files.stamp(path), like=None)


def load(state_dir: Path) -> tuple[Path | None, list[Path]]:
    """The config file, if it still exists, and the folders that the state folder was last used with."""
    with suppress(FileNotFoundError, ValueError):
        saved = json.loads((state_dir / FILE).read_bytes())
        file = Path(saved["config"]) if saved["config"] and Path(saved["config"]).exists() else None
        return file, list(map(Path, saved["folders"]))
    return None, []
