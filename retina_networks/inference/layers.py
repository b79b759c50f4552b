"""From a B-scan's pixels to its layers."""

import numpy as np

from retina_networks.classes import FLUID
from retina_networks.inference.runner import Runner
from retina_networks.io.images import workable
from retina_networks.io.types import Spacing
from retina_networks.oct.decode import WorkingLayers, decode
from retina_networks.oct.normalise import WORKING_AXIAL_UM, normalise_scan, retina_rows, working_shape

USUAL_SCALES = (0.8, 1.25)


def find_layers(scan: np.ndarray, spacing: Spacing, run: Runner) -> WorkingLayers:
    """Without an axial spacing, look once as the scan is, and again at the network's scale if it seems far off.

    That guess only picks the working size. It never becomes a unit.
    """
    axial_um = spacing.axial_um
    found = look(scan, axial_um, spacing.lateral_um, run)
    if axial_um is None and found.has_retina.any() and not USUAL_SCALES[0] < found.relative_scale < USUAL_SCALES[1]:
        second = look(scan, WORKING_AXIAL_UM / found.relative_scale, spacing.lateral_um, run)
        return second if second.has_retina.any() else found
    return found


def look(scan: np.ndarray, axial_um: float | None, lateral_um: float | None, run: Runner) -> WorkingLayers:
    shape = working_shape(scan.shape[0], scan.shape[1], axial_um, lateral_um)
    normalised = normalise_scan(workable(scan), shape)
    rows = retina_rows(normalised)
    found = _look_at_rows(normalised, rows, run)
    if rows.start and (found.boundaries[0, found.has_retina] < rows.start + 8).any():  # A dim roof was cropped off.
        found = _look_at_rows(normalised, slice(max(rows.start - 128, 0), rows.stop), run)
    return found


def _look_at_rows(normalised: np.ndarray, rows: slice, run: Runner) -> WorkingLayers:
    probabilities = run(normalised[rows]).contiguous().softmax(dim=0)
    layers, fluid = probabilities[:FLUID], probabilities[FLUID]
    layers = layers / layers.sum(dim=0).clamp(min=1e-30)  # Under fluid too, one layer is likeliest.
    return decode(layers.cpu().numpy(), fluid.cpu().numpy(), rows, normalised)
