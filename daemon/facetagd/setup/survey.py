"""Counting what a folder holds, and what of it this user cannot use."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from facetagd.media.listing import Tree


@dataclass
class Survey:
    """The counts of a tree's folders and photos, and the paths that this user cannot read or write."""

    folders: int = 0
    photos: int = 0
    unreadable: list[Path] = field(default_factory=list)
    read_only: list[Path] = field(default_factory=list)  # folders that have photos


def survey(tree: Tree) -> Survey:
    """Walk a tree, count its folders and photos, and test this user's access to each."""
    found = Survey()
    for directory, listing in tree.listings():
        folder = tree.root / directory
        if isinstance(listing, OSError):
            found.unreadable.append(folder)
            continue
        photos = listing.photos
        found.folders += 1
        found.photos += len(photos)
        found.unreadable += [folder / p.name for p in photos if not os.access(f"{folder}/{p.name}", os.R_OK)]
        if photos and not os.access(folder, os.W_OK):
            found.read_only.append(folder)
    return found
