"""The short config that `init` writes."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from facetagd.domain.viewers import VIEWERS

SYSTEM_STATE = Path("/var/lib/facetagd")


class Choices(NamedTuple):
    """The owner's answers to `init`."""

    folders: Sequence[Path]
    viewers: Sequence[str]
    embedded: bool  # write names into the photos, and not into sidecars
    lan: bool  # open the review page to the home network
    systemd: bool  # run as a system service, with its state in SYSTEM_STATE


def text(choices: Choices) -> str:
    """Return the YAML of a first config, in which the settings that were not chosen are commented out."""
    viewers = f"viewers: {_flow(choices.viewers)}" if choices.viewers else "# viewers: [digikam, immich]"
    config = f"""\
## facetagd's config. To switch a line on, remove its "# ". A running daemon reloads this file when you save it.
## STATUS.txt, in the folder "review" beside it, says how things stand and what to do next.

## The folders to watch, with everything below them
folders: {_flow(choices.folders)}

## The viewers that should show the names, of: {", ".join(list(VIEWERS)[:5])},
## {", ".join(list(VIEWERS)[5:])}
{viewers}

## Where names go: sidecar (IMG.jpg.xmp, and the photo is untouched) or embedded (into the photo)
write: {{target: {"embedded" if choices.embedded else "sidecar"}}}

## The page for naming faces, open to your home network. Its secret link is then in STATUS.txt.
{"" if choices.lan else "# "}review: {{listen: "0.0.0.0:8765"}}

## Or name the contact sheets in "review" here
# people:
#   Maya: {{groups: [g7k2mq], born: 2014-05-02}}

## To keep the first import to the night
# schedule: {{work_hours: "22:00-07:00"}}
"""
    if choices.systemd:
        config += f"""
## Your decisions are kept here, so back it up.
state_dir: {SYSTEM_STATE}
models: {{dir: {SYSTEM_STATE / "models"}}}
"""
    return config


def _flow(values: Sequence[object]) -> str:
    """Format values as a YAML list on one line, quoted where they need it."""
    return yaml.safe_dump(list(map(str, values)), default_flow_style=True, allow_unicode=True, width=math.inf).strip()
