"""Where the time of a 12-megapixel JPEG goes, within a worker, and how much of it no tuning can take away.

python benchmarks/stages.py [--seed N] [--keep FOLDER]
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import facetagd  # noqa: F401  (it sets up the libraries below)
from measure import SHARED
from scan import build

# isort: split
import cv2
import onnxruntime
import simplejpeg

from facetagd.domain.pack import DEFAULT, load_pack
from facetagd.media.image_file import ImageFile
from facetagd.vision.analyser import Analyser

spent: Counter[str] = Counter()


def timed(stage: str, work: Callable, *arguments: object) -> object:
    """Return `work(*arguments)`, and add its processor time to the stage's total."""
    started = time.process_time()
    result = work(*arguments)
    spent[stage] += time.process_time() - started
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        library = build("album", arguments.seed, arguments.keep or Path(scratch))
        analyser, run = Analyser(load_pack(DEFAULT), SHARED / "models", Path(scratch)), onnxruntime.InferenceSession.run
        onnxruntime.InferenceSession.run = lambda self, outputs, feed: timed(
            "detector" if outputs else "embedder", run, self, outputs, feed
        )
        for path in sorted((library / "photos").rglob("*.jpg")):
            picture = timed("open", lambda path=path: ImageFile(path.read_bytes()))
            timed("faces", analyser.faces, timed("pixels", picture.pixels))
            # The least that a decoder can do: an eighth of the size, in grey.
            timed(
                "entropy",
                lambda data: simplejpeg.decode_jpeg(data, "GRAY", min_width=1, min_height=1),
                path.read_bytes(),
            )
    whole = spent["open"] + spent["pixels"] + spent["faces"]
    print("| Stage | Share | Floor |\n|---|---|---|")
    for stage, seconds, floor in (
        ("Reading and fingerprinting", spent["open"], ""),
        ("Entropy decoding", spent["entropy"], "yes"),
        ("The rest of decoding, and turning", spent["pixels"] - spent["entropy"], ""),
        ("The detector's network", spent["detector"], "yes"),
        ("The embedder's network", spent["embedder"], "yes"),
        ("Shrinking, aligning, quality and crops", spent["faces"] - spent["detector"] - spent["embedder"], ""),
    ):
        print(f"| {stage} | {seconds / whole:.0%} | {floor} |")


if __name__ == "__main__":
    main()
