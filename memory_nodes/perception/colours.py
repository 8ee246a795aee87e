"""Palettes, and the words for them."""

from functools import cache

import numpy as np

from memory_nodes.geometry.arrays import Array

COLOURS = ("black", "grey", "white", "red", "orange", "brown", "yellow", "green", "blue", "purple", "pink")
_BINS = (4, 12, 12)
_HUES = (14, 42, 68, 172, 258, 300, 338)
"""In degrees, where red, orange, yellow, green, blue, purple and pink end."""


def palette_of(colours: Array, weights: Array) -> Array:
    """Square roots of a smoothed histogram of brightness and two colour ratios, so that a dot product compares two."""
    light, a, b = _memberships(colours)
    histogram = (light[:, :, None] * a[:, None]).reshape(len(colours), -1).T @ (b * weights[:, None])
    return np.sqrt(histogram.ravel() / histogram.sum()).astype(np.float32)


def colour_shares(palette: Array) -> Array:
    """How much of a thing has each of COLOURS. The histogram is sharpened, to undo its smoothing."""
    shares = (np.square(np.square(palette))[..., None, :] @ _names_by_bin())[..., 0, :]
    return shares / shares.sum(axis=-1, keepdims=True)


def colour_name(palette: Array) -> str:
    """The main colour, or two joined by "and"."""
    shares = colour_shares(palette)
    first, second = np.argsort(-shares)[:2]
    return f"{COLOURS[first]} and {COLOURS[second]}" if shares[second] > 0.7 * shares[first] else COLOURS[first]


def _memberships(colours: Array) -> list[Array]:
    red, green, blue = np.log(colours + 30).T  # Shade leaves ratios alone; the offset calms those of dark pixels.
    shares = np.sqrt(colours.max(axis=1) / 255) - 0.125, (red - green + 0.8) / 2.6, (green - blue + 1) / 2.6
    return [
        np.exp(-((np.clip(share * n, 0, n - 1)[:, None] - np.arange(n)) ** 2))
        for share, n in zip(shares, _BINS, strict=True)
    ]


@cache
def _names_by_bin() -> Array:
    """(bins, COLOURS): what the colours that fall in each bin are called."""
    steps = 255 * np.linspace(0.1, 1, 14) ** 2
    colours = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    # Real things are mostly dull, so greys count for more than their few places in the cube.
    weights = np.exp(-3 * np.ptp(colours, axis=1) / (colours.max(axis=1) + 30))
    light, a, b = (part**2 for part in _memberships(colours))
    named = (b[:, :, None] * (np.eye(len(COLOURS))[_names(colours)] * weights[:, None])[:, None]).reshape(len(b), -1)
    table = ((light[:, :, None] * a[:, None]).reshape(len(a), -1).T @ named).reshape(-1, len(COLOURS)) + 1e-12
    return (table / table.sum(axis=1, keepdims=True)).astype(np.float32)


def _names(colours: Array) -> Array:
    red, green, blue = colours.T
    value, chroma = colours.max(axis=1), np.ptp(colours, axis=1)
    hue = np.degrees(np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue)) % 360
    names = np.array(["red", "orange", "yellow", "green", "blue", "purple", "pink", "red"])[np.digitize(hue, _HUES)]
    saturation, warm = chroma / value, (hue > _HUES[0]) & (hue < 50)
    cases = {
        "black": (value < 75) & (chroma < 24),
        "white": (saturation < 0.17 + 0.08 * warm) & (value > 165),
        "grey": saturation < 0.17 + 0.05 * warm,
        "brown": warm & ((value < 150) | (saturation < 0.55)),
        "pink": (names == "red") & (saturation < 0.45) & (value > 165),
    }
    return (np.select(list(cases.values()), list(cases), names)[:, None] == COLOURS).argmax(axis=1)
