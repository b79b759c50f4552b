"""Score one photo. Each figure is a mean over photos, at their own size."""

from pathlib import Path

import cv2
import numpy as np
from skimage.morphology import skeletonize

from retina_networks.evaluation.scores import Scores, confusion_ratios, hausdorff, histogram
from retina_networks.fundus.normalise import resample
from retina_networks.inference.runner import Runner
from retina_networks.inference.vessels import find_vessels
from retina_networks.io.cases import load_vessel_case
from retina_networks.io.data_list import Case, person
from retina_networks.io.labels import read_vessel_label
from retina_networks.report.drawing import encode

ERROR_COLOURS = np.array([(0, 0, 0), (230, 159, 0), (86, 180, 233), (255, 255, 255)], np.uint8)  # Added, missed, right.


def score_photo(case: Case, run: Runner) -> Scores:
    loaded = load_vessel_case(case)
    photo, label = loaded["image"], loaded["label"]
    found = find_vessels(photo.pixels, run)
    mask, box = found.mask, found.working.field.box
    probability, field = np.zeros(mask.shape, np.float32), np.zeros(mask.shape, bool)
    probability[box] = resample(found.probability, mask[box].shape)
    field[box] = found.working.field.draw(*mask[box].shape)
    if "fov" in case:
        field = read_vessel_label(Path(case["fov"]))

    scores = Scores(person(case))
    for prefix, where in (("", ...), ("fov_", field)):
        score_overlap(scores, mask[where], label[where], prefix)
        scores.histograms[prefix + "vessel"] = histogram(probability[where], label[where])
    scores.add_mean("cldice", centre_line_dice(mask, label))
    scale = photo.um_per_px
    scores.add_mean("hausdorff_um" if scale else "hausdorff_px", hausdorff(mask, label) * (scale or 1))
    scores.add_mean("ok_share", found.reason is None)
    scores.rank = scores.ratios.get("dice", (1, 1))[0]
    errors = cv2.resize(
        mask.view(np.uint8) + 2 * label.view(np.uint8),
        None,
        fx=(s := min(1200 / max(mask.shape), 1)),
        fy=s,
        interpolation=cv2.INTER_NEAREST,
    )
    scores.picture = encode(ERROR_COLOURS[errors], ".png")
    return scores


def score_overlap(scores: Scores, mask: np.ndarray, label: np.ndarray, prefix: str = "") -> None:
    for name, (above, below) in confusion_ratios(mask, label).items():
        scores.add_mean(prefix + name, above / below if below else np.nan)


def centre_line_dice(mask: np.ndarray, label: np.ndarray) -> float:
    """clDice (Shit et al. 2021): the harmonic mean of how much of each one's skeleton lies in the other."""
    if not mask.any() or not label.any():
        return 0.0 if mask.any() or label.any() else np.nan
    precision, recall = label[skeletonize(mask)].mean(), mask[skeletonize(label)].mean()
    return float(2 * precision * recall / max(precision + recall, 1e-12))
