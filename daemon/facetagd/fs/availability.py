"""Whether a folder is there to be read, or may be an unmounted disk."""

import os
from pathlib import Path

EMPTY = "it is suddenly empty"


def availability(root: Path) -> str | None:
    """Return why a folder might be offline, or None if it can be read and has something in it."""
    try:
        with os.scandir(root) as entries:
            return EMPTY if next(entries, None) is None else None
    except FileNotFoundError:
        return "it does not exist"
    except OSError as error:
        return f"it cannot be read ({error.strerror})"
