"""Say why a scan's layers should not be trusted. `docs/doubt.md` gives the ranges behind each limit."""

from collections import Counter

import cv2
import numpy as np

from retina_networks.exposure import doubt_exposure
from retina_networks.oct.decode import WorkingLayers

UPSIDE_DOWN = "The scan is upside down."
DOUBTFUL_SHARE = 0.05


def doubt_scan(scan: np.ndarray, found: WorkingLayers) -> str | None:
    if reason := doubt_exposure(scan):
        return reason
    if found.support < 0.6:
        return "No whole retina was found: this is not an OCT scan of one, or it is blurred or out of the frame."
    if found.cut_off.mean() > 0.15:
        return "Part of the retina is out of the frame."
    if found.has_retina.mean() < 0.5:
        return "Less than half of the scan shows retina."
    if sharpness(found) < 0.15:
        return "The scan is too blurred."
    if found.agreement < 0.78:
        return "The model is unsure of the layers."
    return None


def sharpness(found: WorkingLayers) -> float:
    """Fine detail (1 to 2 rows) over coarse detail (2 to 6 rows), from the ONL to the RPE."""
    fine, middle, coarse = (cv2.GaussianBlur(found.seen, (5, 0), 2, sigmaY=sigma) for sigma in (1, 2, 6))
    rows = np.arange(found.rows.start, found.rows.stop)[:, None]
    outer = (rows >= found.boundaries[4]) & (rows < found.boundaries[-1]) & found.has_retina
    return float(np.abs(fine - middle)[outer].sum() / max(np.abs(middle - coarse)[outer].sum(), 1e-6))


def doubt_volume(reasons: list[str | None]) -> str | None:
    """A stray scan at the edge is let pass; one in the middle third, where thickness is read, is not."""
    doubtful = [index for index, reason in enumerate(reasons) if reason]
    if len(reasons) == 1 or not doubtful:
        return reasons[0]
    in_middle = any(len(reasons) / 3 <= index < 2 * len(reasons) / 3 for index in doubtful)
    if len(doubtful) <= DOUBTFUL_SHARE * len(reasons) and not in_middle:
        return None
    commonest = Counter(reasons[index] for index in doubtful).most_common(1)[0][0]
    return f"In {len(doubtful)} of {len(reasons)} scans, from number {doubtful[0] + 1}: {commonest}"
