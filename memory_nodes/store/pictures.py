"""Colour as JPEG, and depth as 16-bit PNG in millimetres."""

import numpy as np

from memory_nodes.geometry.arrays import Array


def compress(colour: Array, depth: Array, quality: int = 90) -> tuple[bytes, bytes]:
    """An RGB picture and depth in metres. Depth that does not fit becomes no measurement."""
    import cv2

    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(colour, cv2.COLOR_RGB2BGR), options)[1]
    png = cv2.imencode(".png", np.rint(np.where((depth > 0) & (depth < 65), depth, 0) * 1000).astype(np.uint16))[1]
    return jpeg.tobytes(), png.tobytes()


def decompress(jpeg: bytes, png: bytes) -> tuple[Array, Array] | None:
    """The RGB picture and the depth in metres; None if either is damaged."""
    import cv2

    colour, depth = (cv2.imdecode(np.frombuffer(b or b"0", np.uint8), cv2.IMREAD_UNCHANGED) for b in (jpeg, png))
    if colour is None or depth is None:
        return None
    return cv2.cvtColor(colour, cv2.COLOR_BGR2RGB), depth.astype(np.float32) / 1000
