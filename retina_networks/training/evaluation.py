"""Validate as the command segments: whole images, at their own size, through the same functions."""

from typing import Any

import numpy as np
import torch
from monai.inferers import Inferer
from monai.metrics import ConfusionMatrixMetric, HausdorffDistanceMetric
from torch import Tensor

from retina_networks.classes import NOT_LABELLED, SCORED_CLASSES
from retina_networks.evaluation.comparable import comparable_classes
from retina_networks.inference.layers import find_layers
from retina_networks.inference.runner import Runner
from retina_networks.inference.vessels import find_vessels
from retina_networks.io.types import Photo, Scans


def only_item(batch: list[dict[str, Any]]) -> dict[str, Any]:
    """Collate a batch of one, whose image is not a tensor."""
    return batch[0]


def image_and_case(case: dict[str, Any], *args: Any, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
    """The evaluator's `prepare_batch`. The whole case stands for the label, since scoring needs its data set."""
    return case["image"], case


class VesselInferer(Inferer):
    """Map a `Photo` to its mask."""

    def __call__(self, inputs: Photo, network: Any, *args: Any, **kwargs: Any) -> np.ndarray:  # type: ignore[override]
        return find_vessels(inputs.pixels, Runner(network)).mask


class LayerInferer(Inferer):
    """Map `Scans` of one B-scan to its mask."""

    def __call__(self, inputs: Scans, network: Any, *args: Any, **kwargs: Any) -> np.ndarray:  # type: ignore[override]
        scan = inputs.pixels[0]
        return find_layers(scan, inputs.spacing, Runner(network)).to_scan(*scan.shape)[1]


def vessel_pair(output: dict[str, Any]) -> tuple[Tensor, Tensor]:
    """Prediction and label as (1, 1, rows, columns)."""
    return torch.from_numpy(output["pred"])[None, None], torch.from_numpy(output["label"]["label"])[None, None]


def layer_pair(output: dict[str, Any]) -> tuple[Tensor, Tensor]:
    """Prediction and label as (1, seven layers and fluid, rows, columns), both empty where nothing is labelled."""
    case = output["label"]
    mask, label = comparable_classes(output["pred"], case["label"], case.get("dataset", ""))
    classes = np.array(SCORED_CLASSES)[:, None, None]
    predicted = (mask == classes) & (label != NOT_LABELLED)
    return torch.from_numpy(predicted)[None].byte(), torch.from_numpy(label == classes)[None].byte()


class PooledDice(ConfusionMatrixMetric):
    """The mean over classes of Dice on counts pooled over images, so that fluid invented in a dry scan counts."""

    def __init__(self) -> None:
        super().__init__(metric_name="f1 score", reduction="sum_batch")

    def aggregate(self, compute_sample: bool = False, reduction: Any = None) -> Any:
        return torch.as_tensor(super().aggregate()[0]).nanmean()


class FiniteHausdorff(HausdorffDistanceMetric):
    """The 95th percentile, over the classes that both masks hold: one missed class would make the mean infinite."""

    def __init__(self) -> None:
        super().__init__(include_background=True, percentile=95)

    def _compute_tensor(self, y_pred: Tensor, y: Tensor, **kwargs: Any) -> Tensor:  # type: ignore[override]
        shared = (y_pred.flatten(2).any(dim=2) & y.flatten(2).any(dim=2))[0].bool()
        distances = torch.full((1, len(shared)), torch.nan)
        if shared.any():
            distances[:, shared] = super()._compute_tensor(y_pred[:, shared], y[:, shared], **kwargs)
        return distances
