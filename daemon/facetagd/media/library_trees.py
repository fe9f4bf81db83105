"""The folders that a config says to look in, and what to pass over in each."""

from pathlib import Path

from facetagd.config.schema import Config
from facetagd.media.listing import Tree


def private_folders(config: Config) -> list[Path]:
    """Those that are no part of the library, even if they lie in it."""
    return [path for path in (config.state_dir, config.sheets_dir, config.people_dir) if path]


def trees(config: Config) -> dict[Path, Tree]:
    private = private_folders(config)
    found = {root: Tree(root, config.exclude, private) for root in config.roots}
    return found | ({config.people_dir: Tree(config.people_dir, (), private)} if config.people_dir else {})
