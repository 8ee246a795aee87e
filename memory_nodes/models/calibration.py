"""Seeded synthetic pictures, from which int8 ranges are set. No photograph has to be shipped or asked for."""

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array


def dead_leaves(side_px: int, seed: int) -> Array:
    """An RGB picture of overlapping shapes with power-law sizes, which has the statistics of a photograph.

    After Lee, Mumford and Huang, "Occlusion models for natural images" (2001), with shading, blur and noise added.
    """
    rng = np.random.default_rng(seed)
    saturation = rng.uniform(0.1, 0.8)

    def colour() -> list[float]:
        return ((1 - saturation) * rng.uniform(0, 255) + saturation * rng.uniform(0, 255, 3)).tolist()

    picture = np.full((side_px, side_px, 3), colour(), np.float32)
    count = int(np.exp(rng.uniform(np.log(4), np.log(400))))
    for radius in np.sort(side_px * 0.35 / np.sqrt(rng.uniform(1, count, count)))[::-1]:
        box = (rng.uniform(0, side_px, 2).tolist(), (radius * rng.uniform(0.3, 3, 2)).tolist(), rng.uniform(0, 180))
        if rng.random() < 0.5:
            cv2.ellipse(picture, box, colour(), cv2.FILLED)
        else:
            cv2.fillConvexPoly(picture, cv2.boxPoints(box).astype(np.int32), colour())
    picture *= cv2.resize(rng.uniform(0.7, 1.2, (4, 4)), (side_px, side_px), interpolation=cv2.INTER_CUBIC)[..., None]
    picture += rng.normal(0, rng.uniform(1, 8), picture.shape)
    return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 2.5)).clip(0, 255).astype(np.uint8)
