"""From an aligned face to a vector."""

import numpy as np
import onnxruntime

from facetagd.domain.pack import EmbedderModel
from facetagd.media.pixels import Pixels
from facetagd.vision.detection import Floats


class Embedder:
    def __init__(self, session: onnxruntime.InferenceSession, model: EmbedderModel) -> None:
        self._session = session
        self._input = session.get_inputs()[0].name
        self._model = model

    def embed(self, face: Pixels) -> Floats:
        """As the network gives it, not of unit length."""
        model = self._model
        planes = np.ascontiguousarray(face.transpose(2, 0, 1)[None, :: -1 if model.colours == "rgb" else 1], np.float32)
        planes -= model.mean
        planes /= model.scale
        vector = self._session.run(None, {self._input: planes})[0]
        return np.asarray(vector, np.float32).ravel()
