"""Wilson's run-length, variable-length depth codec, as compressed_depth_image_transport writes it."""

import numba

from memory_nodes.geometry.arrays import Array


@numba.njit(cache=True, nogil=True)
def decode_rvl(words: Array, pixels: Array) -> bool:
    """Fill zeroed, flat uint16 pixels from uint32 words. False if the words do not describe that many pixels."""
    filled = value = shift = previous = 0
    # Above 0, the deltas still to read. At 0 a count of zeros comes next, and at -1 a count of deltas.
    state = 0
    for index in range(8 * len(words)):
        nibble = int(words[index >> 3] & 0xFFFFFFFF) >> (28 - 4 * (index & 7))
        value |= (nibble & 7) << shift
        shift += 3
        if shift > 33:
            return False
        if nibble & 8:
            continue
        if state > 0:
            previous += (value >> 1) ^ -(value & 1)
            pixels[filled] = previous
            filled, state = filled + 1, state - 1
        elif filled + value > len(pixels):
            return False
        elif state == 0:
            filled, state = filled + value, -1
        else:
            state = value
        if filled == len(pixels):
            return True
        value = shift = 0
    return False
