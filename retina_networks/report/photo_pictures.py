"""Pictures of a photo's field of view, at the network's scale."""

import cv2
import numpy as np

from retina_networks.fundus.normalise import WorkingPhoto
from retina_networks.io.images import workable
from retina_networks.measures.segments import Segments
from retina_networks.report.drawing import to_bytes, to_rgb, viridis

VESSEL_COLOUR = (90, 230, 255)
WIDEST_CALIBRE_PX = 14  # The top of the colour scale, in working pixels.


def plain_photo(pixels: np.ndarray, working: WorkingPhoto) -> np.ndarray:
    return to_rgb(to_bytes(cv2.resize(workable(pixels[working.field.box]), working.contrast.shape[::-1])))


def with_vessels(plain: np.ndarray, probability: np.ndarray) -> np.ndarray:
    picture = plain.copy()
    vessels = np.flatnonzero(probability > 0.5)
    picture.reshape(-1, 3)[vessels] = plain.reshape(-1, 3)[vessels] // 4 + np.array(VESSEL_COLOUR) * 3 // 4
    return picture


def by_calibre(plain: np.ndarray, probability: np.ndarray, segments: Segments) -> np.ndarray:
    """Vessels coloured by calibre on a pale photo; grey where none is measured, as at crossings."""
    colours = np.full(plain.shape, 130, np.uint8)
    measured = np.flatnonzero(np.isfinite(segments.calibres))[::3]
    measured = measured[np.argsort(segments.calibres[measured])]
    calibres = segments.calibres[measured]
    points, radii = segments.points[measured].round().astype(int), (calibres / 2 + 2.5).astype(int)
    for point, radius, colour in zip(
        points.tolist(), radii.tolist(), viridis(calibres / WIDEST_CALIBRE_PX).tolist(), strict=True
    ):
        cv2.circle(colours, point, radius, colour, -1)
    pale = to_rgb(cv2.cvtColor(plain, cv2.COLOR_RGB2GRAY) // 3 + 160)
    return cv2.copyTo(colours, (probability > 0.5).view(np.uint8), pale)
