"""Decodes sensor_msgs/Image and CompressedImage."""

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.images.files import MOST_PIXELS, UNREADABLE, decode_colour_file, decode_file
from memory_nodes.sources.ros.messages import Message

DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4", "64FC1": "f8"}
# Channels, bytes a channel, and the conversion to RGB. OpenCV names a Bayer pattern by its second row.
COLOUR_TYPES: dict[str, tuple[int, int, int | None]] = {
    **{
        f"{name}{8 * size}": (channels, size, conversion)
        for size in (1, 2)
        for name, channels, conversion in (
            ("rgb", 3, None),
            ("bgr", 3, cv2.COLOR_BGR2RGB),
            ("rgba", 4, cv2.COLOR_RGBA2RGB),
            ("bgra", 4, cv2.COLOR_BGRA2RGB),
            ("mono", 1, cv2.COLOR_GRAY2RGB),
            ("bayer_rggb", 1, cv2.COLOR_BayerBG2RGB),
            ("bayer_bggr", 1, cv2.COLOR_BayerRG2RGB),
            ("bayer_gbrg", 1, cv2.COLOR_BayerGR2RGB),
            ("bayer_grbg", 1, cv2.COLOR_BayerGB2RGB),
        )
    },
    "8UC1": (1, 1, cv2.COLOR_GRAY2RGB),
    "8UC3": (3, 1, cv2.COLOR_BGR2RGB),
    "8UC4": (4, 1, cv2.COLOR_BGRA2RGB),
    "yuv422": (2, 1, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, 1, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, 1, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, 1, cv2.COLOR_YUV2RGB_YUY2),
}
PNG = b"\x89PNG"
GREY_16_BIT = b"\x10\x00"


def is_compressed(message: Message) -> bool:
    """Whether an image message is a CompressedImage."""
    return hasattr(message, "format")


def encoding_of(message: Message) -> str:
    """The pixel encoding. For a compressed image it is that before compression, or else the file format."""
    return message.format.split(";")[0].strip() if is_compressed(message) else message.encoding


def holds_depth(message: Message) -> bool:
    """Whether an image is one channel of 16 bits or more, and was not compressed to 8."""
    if not is_compressed(message) or "compressedDepth" in message.format:
        return encoding_of(message) in DEPTH_TYPES
    return bytes(message.data[:4]) == PNG and bytes(message.data[24:26]) == GREY_16_BIT


def decode_colour(message: Message) -> Array:
    """(height, width, 3) uint8 RGB."""
    encoding = encoding_of(message)
    if not is_compressed(message):
        if encoding not in COLOUR_TYPES:
            raise _unknown(encoding)
        channels, size, conversion = COLOUR_TYPES[encoding]
        pixels = _pixels(message, f"u{size}", channels)
        return _converted(pixels if size == 1 else (pixels >> 8).astype(np.uint8), conversion)
    data = np.frombuffer(message.data, np.uint8)
    if encoding.startswith("bayer") and encoding in COLOUR_TYPES and "compressed bgr" not in message.format:
        return _converted(decode_file(data, cv2.IMREAD_GRAYSCALE), COLOUR_TYPES[encoding][2])
    colour = decode_colour_file(data)
    return _converted(colour, cv2.COLOR_BGR2RGB) if "compressed rgb" in message.format else colour


def decode_depth(message: Message) -> Array:
    """(height, width) depth in the message's own units."""
    encoding = encoding_of(message)
    if not is_compressed(message):
        if encoding not in DEPTH_TYPES:
            raise _unknown(encoding)
        return _pixels(message, DEPTH_TYPES[encoding], 1)[..., 0]
    data = np.frombuffer(message.data, np.uint8)
    if "compressedDepth" not in message.format or bytes(data[:4]) == PNG:
        return decode_file(data)
    stored = _decode_rvl(data[12:]) if "rvl" in message.format else decode_file(data[12:])
    if encoding != "32FC1":
        return stored
    a, b = np.frombuffer(bytes(data[4:12]), "<f4")
    with np.errstate(all="ignore"):
        return np.where(stored > 0, a / (stored.astype(np.float32) - b), np.float32(0))


def _pixels(message: Message, kind: str, channels: int) -> Array:
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    data, row = np.frombuffer(message.data, np.uint8), message.width * channels * dtype.itemsize
    # Some publishers leave the step at 0, or give it in pixels.
    step = row if len(data) == row * message.height else message.step
    if not 0 < row <= step or not 0 < step * message.height <= len(data):
        raise FrameError(UNREADABLE, "An image's data does not fit its width, height, step and encoding.")
    rows = np.ascontiguousarray(data[: step * message.height].reshape(-1, step)[:, :row])
    return rows.view(dtype).reshape(message.height, message.width, channels)


def _converted(pixels: Array, conversion: int | None) -> Array:
    try:
        return pixels.copy() if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error:
        raise FrameError(UNREADABLE, "An image's size does not fit its encoding.") from None


def _decode_rvl(data: Array) -> Array:
    from memory_nodes.sources.images.rvl import decode_rvl

    words = data[: len(data) // 4 * 4].copy().view(np.uint32)
    if len(words) > 2 and 0 < int(words[0]) * int(words[1]) <= MOST_PIXELS:
        pixels = np.zeros((words[1], words[0]), np.uint16)
        if decode_rvl(words[2:], pixels.reshape(-1)):
            return pixels
    raise FrameError(UNREADABLE, "An RVL depth image is damaged.")


def _unknown(encoding: str) -> FrameError:
    return FrameError(
        "unsupported encoding",
        f"Images encoded as {encoding!r} cannot be used. Choose others with --colour-topic and --depth-topic: "
        "colour such as rgb8 or JPEG, and depth as 16UC1 or 32FC1.",
    )
