"""What the benchmarks share: building a library, and measuring a command with all its processes."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

SHARED = Path(__file__).resolve().parents[2] / "shared"
FACETAGD = [sys.executable, "-m", "facetagd"]


class Cost(NamedTuple):
    cpu: float  # user and system seconds
    wall: float
    megabytes: float  # the peak of the summed resident memory
    output: str


def use_shared_models() -> None:
    """Unless FACETAGD_MODELS names others."""
    os.environ.setdefault("FACETAGD_MODELS", str(SHARED / "models"))


def tool(name: str, *arguments: object) -> list[str]:
    return [sys.executable, str(SHARED / "tools" / name), *map(str, arguments)]


def facetagd(library: Path, *arguments: str) -> list[str]:
    return [*FACETAGD, *arguments, "--config", str(library / "config.yaml")]


def memory(process: psutil.Process) -> float:
    try:
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True))) / 1e6
    except psutil.NoSuchProcess:
        return 0


def run(command: list[str], with_memory: bool = True) -> Cost:
    """Watching the memory takes some of a core."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        before, start, peak = os.times(), time.monotonic(), 0.0
        process = psutil.Popen(command, stdout=output, stderr=errors)
        while with_memory and process.poll() is None:
            peak = max(peak, memory(process))
            time.sleep(0.02)
        if process.wait():
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read()[-2000:]}")
        after = os.times()
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        output.seek(0)
        return Cost(cpu, time.monotonic() - start, peak, output.read())


def score(library: Path, faces: str) -> dict[str, float]:
    (library / "faces.jsonl").write_text(faces)
    result: dict[str, float] = json.loads(run(tool("score.py", library, library / "faces.jsonl")).output)
    return result
