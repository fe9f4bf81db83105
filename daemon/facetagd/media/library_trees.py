"""The folder trees that a config says to scan, each with what is left out of it."""

from pathlib import Path

from facetagd.config.schema import Config
from facetagd.media.listing import Tree


def private_folders(config: Config) -> list[Path]:
    """Return the folders that are no part of the library even if they lie in it: state, sheets and people."""
    return [path for path in (config.state_dir, config.sheets_dir, config.people_dir) if path]


def trees(config: Config) -> dict[Path, Tree]:
    """Return a tree for each library folder and for the people folder, by root. `exclude` spares the latter."""
    private = private_folders(config)
    found = {root: Tree(root, config.exclude, private) for root in config.roots}
    if config.people_dir:
        found[config.people_dir] = Tree(config.people_dir, (), private)
    return found
