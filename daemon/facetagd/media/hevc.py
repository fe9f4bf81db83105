"""Decoding HEIF tiles straight to half size, with FFmpeg, in about half the time that libheif takes."""

import av
import cv2
import numpy as np

from facetagd.media.containers.heif_tiles import Tiles
from facetagd.media.pixels import Pixels

av.logging.set_level(None)


def decode_halved(tiles: Tiles) -> Pixels:
    """Decode the tiles and join them into a picture of half the width and height, not yet turned upright.

    Raises ValueError for what libheif must decode instead.
    """
    width, height = tiles.size[0] // 2, tiles.size[1] // 2
    decoder = av.CodecContext.create("hevc", "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.extradata, decoder.thread_count = tiles.configuration, 1
    # The deblocking filter is skipped, since halving hides the edges of blocks just as well.
    decoder.options = {
        "skip_loop_filter": "all",
        "err_detect": "explode",
        "max_pixels": str(8 * width * height + 2**20),
    }
    whole, done, filled = np.empty((height, width, 3), np.uint8), 0, 0
    try:
        for part in (*map(av.Packet, tiles.parts), None):
            for frame in decoder.decode(part):
                tile, (row, column) = _halved(frame), divmod(done, tiles.columns)
                place = whole[row * tile.shape[0] :, column * tile.shape[1] :][: tile.shape[0], : tile.shape[1]]
                place[:] = tile[: place.shape[0], : place.shape[1]]
                done, filled = done + 1, filled + place.size
    except av.FFmpegError as error:
        raise ValueError(error) from error
    if (done, filled) != (len(tiles.parts), whole.size):
        raise ValueError("its tiles do not fill it")
    return whole


def _halved(frame: av.VideoFrame) -> Pixels:
    """Convert a frame to BGR at half size. Only the luma is resized, as the colour planes are half size already."""
    if frame.format.name != "yuvj420p" or frame.is_corrupt:
        raise ValueError("it is not 8 bits of full range")
    luma, blue, red = (
        np.frombuffer(memoryview(p), np.uint8).reshape(-1, p.line_size)[: p.height, : p.width] for p in frame.planes
    )
    small = cv2.resize(luma, blue.shape[::-1], interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.cvtColor(cv2.merge([small, red, blue]), cv2.COLOR_YCrCb2BGR), np.uint8)
