"""Box-counting dimension."""

import numpy as np

BOX_SIDES = (2, 4, 8, 16, 32, 64)


def fractal_dimension(mask: np.ndarray) -> float | None:
    """Count boxes averaged over every position of the grid, so the result does not move with the picture."""
    if not mask.any():
        return None
    touched = np.pad(mask, (0, BOX_SIDES[-1]))
    counts = []
    for side in BOX_SIDES:
        touched[side // 2 :] |= touched[: -side // 2]
        touched[:, side // 2 :] |= touched[:, : -side // 2]
        counts.append(np.count_nonzero(touched) / side**2)
    return float(-np.polyfit(np.log(BOX_SIDES), np.log(counts), 1)[0])
