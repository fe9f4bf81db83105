"""A whole photo for the page. It is decoded in a child, which may crash, and which ends when nobody is looking."""

import threading
from concurrent.futures import BrokenExecutor

from facetagd.errors import BadPhotoError, ChangedError
from facetagd.fs import files
from facetagd.media.registry import is_raw
from facetagd.pipeline.executors.process import Process
from facetagd.store.evidence import Picture
from facetagd.store.photos import Photo

SIDE = 1600  # pixels
TIME_LIMIT, LINGER = 60, 120  # seconds


class PreviewRenderer:
    """Renders previews one at a time, in a child process that it starts on demand and ends when idle."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: Process | None = None
        self._timer = threading.Timer(LINGER, self._close)

    def jpeg(self, photo: Photo, known: Picture) -> bytes | None:
        """The photo as a small JPEG, or None if the file is gone, or shows something else by now."""
        with self._lock:
            self._timer.cancel()
            self._timer = threading.Timer(LINGER, self._close)
            self._timer.daemon = True
            self._timer.start()
            self._process = self._process or Process()
            try:
                return self._process.submit(_render_jpeg, photo, known).result(TIME_LIMIT)
            except (BrokenExecutor, TimeoutError):
                self._process.close()
                self._process = None
                return None

    def _close(self) -> None:
        with self._lock:
            if self._process:
                self._process.close()
                self._process = None


def _render_jpeg(photo: Photo, known: Picture) -> bytes | None:
    import cv2

    from facetagd.media.image_file import ImageFile
    from facetagd.media.pixels import shrunk

    try:
        data = files.read_settled(photo.path, photo.stamp)
        picture = ImageFile(data, known.frame.orientation, is_raw(photo.path.name))
        if picture.fingerprint != known.fingerprint:
            return None
        pixels = picture.pixels()
    except (BadPhotoError, ChangedError, OSError):
        return None
    small = shrunk(pixels, min(SIDE / max(pixels.shape), 1))
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
