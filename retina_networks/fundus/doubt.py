"""Say why a photo's vessels should not be trusted. `docs/doubt.md` gives the ranges behind each limit."""

import cv2
import numpy as np

from retina_networks.exposure import doubt_exposure
from retina_networks.fundus.normalise import WorkingPhoto

SMALLEST_FIELD_PX = 256


def doubt_photo(pixels: np.ndarray, working: WorkingPhoto, probability: np.ndarray, sureness: float) -> str | None:
    """`sureness` is the `expected_dice` of `probability`."""
    if reason := doubt_exposure(pixels[working.field.box]):
        return reason
    vessels = probability > 0.5
    area = np.count_nonzero(vessels)
    pieces = np.sort(cv2.connectedComponentsWithStats(vessels.view(np.uint8))[2][1:, cv2.CC_STAT_AREA])
    in_trees = pieces[-4:].sum() / max(area, 1)  # A retina's vessels hang together; lines in other pictures do not.
    if working.spread > 0.14 or (working.spread > 0.07 and (in_trees < 0.7 or sureness < 0.74)):
        return "This does not look like a fundus photo."
    if working.field.diameter_px < SMALLEST_FIELD_PX:
        return f"The retina is under {SMALLEST_FIELD_PX} pixels across, too small to show its vessels."
    if area < 0.02 * np.count_nonzero(working.inside):
        return "Hardly any vessels were found: the photo is too blurred, or does not show a retina."
    if sharpness(working.contrast, vessels) < 0.125:
        return "The photo is too blurred."
    if sureness < 0.72 or in_trees < 0.58:
        return "The model is unsure: the vessels are faint or in pieces."
    return None


def expected_dice(probability: np.ndarray) -> float:
    """The Dice that the mask would score if the probabilities were true."""
    vessels = probability[probability > 0.5]
    return float(2 * vessels.sum() / max(probability.sum() + vessels.size, 1))


def sharpness(contrast: np.ndarray, vessels: np.ndarray) -> float:
    """The vessels' depth in fine detail (1 to 2 px), over their depth in coarse detail (2 to 8 px)."""
    fine, middle, coarse = (
        cv2.mean(cv2.GaussianBlur(contrast, (5 * sigma | 1,) * 2, sigma), vessels.view(np.uint8))[0]
        for sigma in (1, 2, 8)
    )
    return (middle - fine) / max(coarse - middle, 1e-6)
