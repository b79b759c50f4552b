"""Make a mask and a label from another grading protocol comparable."""

import numpy as np

from retina_networks.classes import LOOSE_BOUNDARY


def comparable_classes(mask: np.ndarray, label: np.ndarray, dataset: str) -> tuple[np.ndarray, np.ndarray]:
    """Join the two classes round a boundary that this data set's graders place differently."""
    upper = LOOSE_BOUNDARY.get(dataset)
    if upper is None:
        return mask, label
    return np.where(mask == upper, upper + 1, mask), np.where(label == upper, upper + 1, label)
