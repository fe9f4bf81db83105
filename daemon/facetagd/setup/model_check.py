"""`doctor`'s check that the face models are present and work."""

import tempfile
from concurrent.futures import BrokenExecutor
from pathlib import Path

from facetagd.config.schema import Config
from facetagd.domain.pack import Pack
from facetagd.errors import FacetagdError
from facetagd.pipeline.executors.process import Process
from facetagd.setup.check_result import CheckResult
from facetagd.setup.folder_checks import can_make
from facetagd.vision.download import by_hand, missing_models

TIME_LIMIT = 300  # seconds


def models(config: Config) -> CheckResult:
    """Check that the models find the face in a portrait. They run in a child process, which may crash or hang."""
    folder, process = config.models_dir, Process()
    try:
        if missing := missing_models(pack := config.models.load(), folder):
            if not can_make(folder):
                remedy = "Set models.dir to a folder that this user may write."
                return CheckResult("models", "problem", f"They cannot be downloaded into {folder}.", remedy)
            text = "They are not here yet. The first scan downloads them."
            return CheckResult("models", "warning", text, f"With no connection: {by_hand(missing, folder)}")
        if process.submit(_faces_in_portrait, pack, config).result(TIME_LIMIT) != 1:
            return CheckResult("models", "problem", "They miss the face in a portrait.", "Correct the pack's manifest.")
        return CheckResult("models", "ok", f"{pack.name}, in {folder}, finds the face in a portrait.")
    except FacetagdError as error:
        return CheckResult("models", "problem", "They cannot be used.", str(error))
    except (BrokenExecutor, TimeoutError, ImportError) as error:
        remedy = "Mend what is said above of the CPU, glibc and memory, or run facetagd in its container."
        return CheckResult("models", "problem", f"Running them failed: {error!r}.", remedy)
    finally:
        process.close()


def _faces_in_portrait(pack: Pack, config: Config) -> int:
    from facetagd.media import bundled
    from facetagd.media.image_file import ImageFile
    from facetagd.vision.analyser import Analyser

    with tempfile.TemporaryDirectory() as cache:
        analyser = Analyser(pack, config.models_dir, Path(cache), config.models.providers)
    return len(analyser.faces(ImageFile(bundled.path().read_bytes()).pixels()))
