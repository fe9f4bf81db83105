"""From an aligned face to a vector."""

import numpy as np
import onnxruntime

from facetagd.domain.pack import EmbedderModel
from facetagd.media.pixels import Pixels
from facetagd.vision.detection import Floats


class Embedder:
    """Runs an embedding network on aligned faces, with its input prepared as the manifest says."""

    def __init__(self, session: onnxruntime.InferenceSession, model: EmbedderModel) -> None:
        self._session = session
        self._input = session.get_inputs()[0].name
        self._model = model

    def embed(self, face: Pixels) -> Floats:
        """The raw vector of an aligned BGR face, which is not of unit length."""
        model = self._model
        if model.colours == "rgb":
            face = face[..., ::-1]
        planes = np.ascontiguousarray(face.transpose(2, 0, 1)[None], np.float32)
        planes -= model.mean
        planes /= model.scale
        vector = self._session.run(None, {self._input: planes})[0]
        return np.asarray(vector, np.float32).ravel()
