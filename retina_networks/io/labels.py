"""Graders' labels."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from retina_networks.classes import BELOW, FLUID, NOT_LABELLED
from retina_networks.errors import UnreadableFile
from retina_networks.io.failures import explained
from retina_networks.io.images import FORMATS, read_pages
from retina_networks.io.limits import check_image_size


def read_vessel_label(path: Path) -> np.ndarray:
    """Read (rows, columns) of bool, from 0/1, 0/255, colour, palette or JPEG."""
    with explained(path):
        pixels = next(read_pages(path, lambda _, rows, columns: check_image_size(rows, columns)))
    levels = pixels if pixels.ndim == 2 else np.maximum.reduce(np.moveaxis(pixels, -1, 0))
    return levels > levels.max() / 2


def read_layer_label(path: Path) -> np.ndarray:
    """Read (rows, columns) of classes 0 to 9, and 255 where not labelled."""
    with explained(path), Image.open(path, formats=FORMATS) as image:
        check_image_size(image.height, image.width)
        classes = np.asarray(ImageOps.exif_transpose(image))  # A palette's indices are the classes.
        if classes.ndim == 3:
            if (classes[..., :3] != classes[..., :1]).any():
                raise UnreadableFile("The label is in colour. Save it as a grey or palette PNG of classes 0 to 9.")
            classes = classes[..., 0]
        unknown = np.setdiff1d(classes, [*range(FLUID + 1), NOT_LABELLED])
        if unknown.size:
            raise UnreadableFile(f"Unknown class {unknown[0]}; the classes are 0 to 9, and 255 for not labelled.")
    return classes.astype(np.uint8)


def read_boundaries(path: Path) -> np.ndarray:
    """Read (8, columns): the first row below each boundary, NaN where it was not traced."""
    with explained(path):
        boundaries = np.load(path).astype(np.float32)
        if boundaries.ndim != 2 or len(boundaries) != BELOW:
            raise UnreadableFile(f"Boundaries must have the shape (8, columns), not {boundaries.shape}.")
    return boundaries


def traced_label(boundaries: np.ndarray, fluid: np.ndarray) -> np.ndarray:
    """Classes from a grader's boundaries and fluid. A pixel is labelled only between two traced neighbours."""
    label = np.full(fluid.shape, NOT_LABELLED, np.uint8)
    rows = np.arange(len(fluid))[:, None]
    edges = [-np.inf, *boundaries, np.inf]
    for index, (upper, lower) in enumerate(pairwise(edges)):
        label[(rows >= upper) & (rows < lower)] = index
    label[fluid & np.isfinite(boundaries).any(axis=0)] = FLUID
    return label
