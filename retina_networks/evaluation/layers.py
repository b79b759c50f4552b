"""Score one B-scan. Counts are pooled over scans, and unlabelled pixels count for nothing."""

import cv2
import numpy as np

from retina_networks.classes import CLASS_NAMES, FLUID, LAYERS, LOOSE_BOUNDARY, NOT_LABELLED, SCORED_CLASSES
from retina_networks.evaluation.comparable import comparable_classes
from retina_networks.evaluation.scores import Scores, confusion_ratios, hausdorff, histogram
from retina_networks.inference.layers import find_layers
from retina_networks.inference.runner import Runner
from retina_networks.io.cases import load_layer_case
from retina_networks.io.data_list import Case, person
from retina_networks.io.datasets import PUBLISHED_SPACING
from retina_networks.io.images import workable
from retina_networks.io.types import Spacing
from retina_networks.oct.boundaries import boundaries_of
from retina_networks.oct.decode import WorkingLayers
from retina_networks.oct.doubt import doubt_scan
from retina_networks.oct.normalise import resize_scan
from retina_networks.report.drawing import encode
from retina_networks.report.scan_pictures import plain_scan, with_layers

MEANS_OF = {
    f"mean_layer_{metric}": [f"{layer}_{metric}" for layer in LAYERS]
    for metric in ("dice", "precision", "recall", "hausdorff_um", "hausdorff_px")
}


def score_scan(case: Case, run: Runner, given: Spacing, stretch: float = 1) -> Scores:
    """`stretch` resamples the rows first, as another scanner would; the network is then told no spacing."""
    loaded = load_layer_case(case)
    scan, label, dataset = loaded["image"].pixels[0], loaded["label"], case.get("dataset", "")
    traced = loaded["boundaries"] if "boundaries" in loaded else boundaries_of(label)
    spacing = loaded["image"].spacing if loaded["image"].spacing.axial_um else given
    shown = resize_scan(workable(scan), (round(len(scan) * stretch), scan.shape[1]))
    found = find_layers(shown, spacing if stretch == 1 else Spacing(), run)
    boundaries, mask = found.to_scan(*scan.shape)
    spacing = spacing if spacing.axial_um else PUBLISHED_SPACING.get(dataset, spacing)

    scores = Scores(person(case))
    score_classes(scores, *comparable_classes(mask, label, dataset), spacing)
    _score_boundaries(scores, np.ceil(boundaries - 0.5), traced, label, dataset, spacing)
    _score_probabilities(scores, found, label)
    if not (label == FLUID).any():
        scores.add_mean("false_fluid_px", int(((mask == FLUID) & (label != NOT_LABELLED)).sum()))
    scores.add_mean("ok_share", doubt_scan(shown, found) is None)
    scores.rank = -max((value for name, value in scores.worst.items() if "thickness" in name), default=0)
    plain = plain_scan(scan)
    whole = np.where(np.isfinite(traced).all(axis=0), traced, np.nan)
    scores.picture = encode(np.vstack([with_layers(plain, boundaries, mask), with_layers(plain, whole, label)]), ".png")
    return scores


def score_classes(scores: Scores, mask: np.ndarray, label: np.ndarray, spacing: Spacing) -> None:
    labelled = label != NOT_LABELLED
    steps = (spacing.axial_um, spacing.lateral_um) if spacing.axial_um and spacing.lateral_um else None
    for index in SCORED_CLASSES:
        ours, theirs = (mask == index) & labelled, label == index
        ratios = confusion_ratios(ours[labelled], theirs[labelled])
        scores.ratios |= {f"{CLASS_NAMES[index]}_{name}": ratio for name, ratio in ratios.items()}
        scores.add_mean(
            f"{CLASS_NAMES[index]}_hausdorff_{'um' if steps else 'px'}", hausdorff(ours, theirs, steps or (1, 1))
        )
    scores.ratios["accuracy"] = int((mask == label).sum()), int(labelled.sum())


def _score_boundaries(
    scores: Scores, found: np.ndarray, traced: np.ndarray, label: np.ndarray, dataset: str, spacing: Spacing
) -> None:
    """`found` holds the mask's own boundaries, in whole rows."""
    unit, step = ("um", spacing.axial_um) if spacing.axial_um else ("px", 1)
    errors = np.abs(found - traced) * step
    if dataset in LOOSE_BOUNDARY:
        errors[LOOSE_BOUNDARY[dataset]] = np.nan
    for name, part in (("boundary_error", errors), ("dry_boundary_error", errors[:, ~(label == FLUID).any(axis=0)])):
        scores.ratios[f"{name}_{unit}"] = float(np.nansum(part)), int(np.isfinite(part).sum())
    thickness = traced[-1] - traced[0]
    is_traced = np.isfinite(thickness)
    scores.ratios["missed_column_share"] = int((is_traced & np.isnan(found[0])).sum()), int(is_traced.sum())
    scores.ratios["crossing_column_share"] = int((np.diff(found, axis=0) < 0).any(axis=0).sum()), found.shape[1]
    # A column in which no retina was found has a thickness of 0 here.
    differences = (np.nan_to_num(found[-1] - found[0]) - thickness)[is_traced]
    scores.ratios["thickness_bias_share"] = float(differences.sum()), float(thickness[is_traced].sum())
    window = round(1000 / spacing.lateral_um) if spacing.lateral_um else 88
    if len(differences) >= window:
        means = np.convolve(differences, np.full(window, 1 / window), "valid")
        scores.worst[f"worst_thickness_error_{unit}"] = float(np.abs(means).max() * step)


def _score_probabilities(scores: Scores, found: WorkingLayers, label: np.ndarray) -> None:
    labelled = label != NOT_LABELLED
    for index in SCORED_CLASSES:
        working = np.zeros(found.shape, np.float32)
        working[found.rows] = found.fluid if index == FLUID else found.layers[index] * (1 - found.fluid)
        probability = cv2.resize(working, label.shape[::-1])
        scores.histograms[CLASS_NAMES[index]] = histogram(probability[labelled], label[labelled] == index)
