"""From an acquisition's B-scans to their layers, and whether to trust them."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from retina_networks.classes import BELOW
from retina_networks.inference.layers import find_layers
from retina_networks.inference.runner import Runner
from retina_networks.io.types import Scans
from retina_networks.oct.doubt import UPSIDE_DOWN, doubt_scan, doubt_volume


@dataclass(frozen=True, kw_only=True, eq=False)
class FoundVolume:
    scans: Scans
    masks: np.ndarray  # (scans, rows, columns)
    boundaries: np.ndarray  # (scans, 8, columns)
    reason: str | None
    certainty: float


def find_volume(scans: Scans, run: Runner, pool: Executor | None = None) -> FoundVolume:
    count, rows, columns = scans.pixels.shape
    upside_down = scans.nifti is not None and _is_upside_down(scans, run)
    if scans.nifti and upside_down:  # NIfTI has no up, and viewers differ.
        scans = replace(scans, pixels=scans.pixels[:, ::-1], nifti=replace(scans.nifti, flipped=True))
    masks = np.empty((count, rows, columns), np.uint8)
    boundaries = np.empty((count, BELOW, columns), np.float32)
    supports = np.empty(count)

    def work(index: int) -> str | None:
        found = find_layers(scans.pixels[index], scans.spacing, run)
        boundaries[index], masks[index] = found.to_scan(rows, columns)
        supports[index] = found.support
        return doubt_scan(scans.pixels[index], found)

    reason = doubt_volume(list((pool.map if pool else map)(work, range(count))))
    if reason and _is_upside_down(scans, run):
        reason = UPSIDE_DOWN
    return FoundVolume(scans=scans, masks=masks, boundaries=boundaries, reason=reason, certainty=float(supports.mean()))


def _is_upside_down(scans: Scans, run: Runner) -> bool:
    """The network has seen upright retinas alone, so it is far surer of whichever way is up."""
    scan = scans.pixels[len(scans.pixels) // 2]
    as_it_is, flipped = (find_layers(image, scans.spacing, run) for image in (scan, scan[::-1]))
    return flipped.support > max(as_it_is.support + 0.1, 0.75)
