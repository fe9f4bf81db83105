"""The systemd unit, filled in for one machine."""

import re
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

PATH = Path("/etc/systemd/system/facetagd.service")


def text(config: Path, folders: Sequence[Path], user: int, group: int) -> str:
    """Return the unit that runs the daemon with this config, as this user, with write access to these folders.

    The user and group are given by number, since a NAS's own may have no name that systemd accepts.
    """
    command = [sys.executable, "-P", "-m", "facetagd", "run", "--config", str(config)]
    values = {
        "ExecStart": " ".join(_quoted(word) for word in command).replace("$", "$$"),
        "User": str(user),
        "Group": str(group),
        "ReadWritePaths": " ".join([*(_quoted(f"-{folder}") for folder in folders), _quoted(str(config.parent))]),
    }
    template = (files("facetagd_units") / PATH.name).read_text("utf-8").partition("\n")[2]
    filled = re.sub(rf"(?m)^({'|'.join(values)})=.*", lambda line: f"{line[1]}={values[line[1]]}", template)
    return f"# Written by `facetagd init`. Each folder of photos must be in ReadWritePaths.\n{filled}"


def _quoted(word: str) -> str:
    """Quote one word for a unit file. Raises ValueError if it has an unprintable character."""
    if not word.isprintable():
        raise ValueError(f"{word!r} has a character that a unit cannot hold")
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%")
    return word if re.fullmatch(r"[\w./-]+", word) else f'"{escaped}"'
