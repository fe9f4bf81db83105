"""From an aligned face to a unit vector."""

import numpy as np
import onnxruntime

from facetagd.faces.pack import EmbedderModel
from facetagd.faces.yunet import Floats
from facetagd.photos.pixels import Pixels


class Embedder:
    def __init__(self, session: onnxruntime.InferenceSession, model: EmbedderModel) -> None:
        self._session = session
        self._input = session.get_inputs()[0].name
        self._model = model

    def embed(self, face: Pixels) -> Floats:
        rgb = np.ascontiguousarray(face.transpose(2, 0, 1)[None, ::-1], np.float32)
        vector = self._session.run(None, {self._input: (rgb - self._model.mean) / self._model.scale})[0][0]
        return np.asarray(vector / np.linalg.norm(vector), np.float32)
