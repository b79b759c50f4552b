"""Graders' labels."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from retina_networks.classes import BELOW, FLUID, NOT_LABELLED
from retina_networks.errors import UnreadableFile
from retina_networks.io.failures import explained
from retina_networks.io.formats import format_of
from retina_networks.io.images import FORMATS, read_pages
from retina_networks.io.limits import check_image_size, check_voxels


def read_vessel_label(path: Path) -> np.ndarray:
    """Read (rows, columns) of bool, from 0/1, 0/255, colour, palette, JPEG or NIfTI."""
    with explained(path):
        if format_of(path) == "nifti":
            pixels = np.squeeze(_nifti_label(path, (2, 1, 0)))
        else:
            pixels = next(read_pages(path, lambda _, rows, columns: check_image_size(rows, columns)))
            pixels = pixels if pixels.ndim == 2 else np.maximum.reduce(np.moveaxis(pixels, -1, 0))
        vessels = pixels > pixels.max() / 2
        if 1 < pixels.max() <= FLUID and pixels[~vessels].any():
            raise UnreadableFile("It has several classes. A vessel label has two: 0, and 1 or 255.")
    return vessels


def read_layer_label(path: Path, nifti_axes: tuple[int, ...] = (2, 1, 0)) -> np.ndarray:
    """Read (scans, rows, columns) of classes 0 to 9, and 255 where not labelled."""
    with explained(path):
        classes = _nifti_label(path, nifti_axes) if format_of(path) == "nifti" else _indices(path)[None]
        unknown = [value for scan in classes for value in np.setdiff1d(scan, [*range(FLUID + 1), NOT_LABELLED])]
        if unknown:
            raise UnreadableFile(f"Unknown class {unknown[0]}; the classes are 0 to 9, and 255 for not labelled.")
    return classes.astype(np.uint8)


def holds_layers(path: Path) -> bool:
    """Tell a label of layers from one of vessels."""
    try:
        return len(np.unique(read_layer_label(path))) > 3
    except UnreadableFile:
        return format_of(path) == "nifti"


def _indices(path: Path) -> np.ndarray:
    with Image.open(path, formats=FORMATS) as image:
        check_image_size(image.height, image.width)
        classes = np.asarray(ImageOps.exif_transpose(image))  # A palette's indices are the classes.
    if classes.ndim == 3 and (classes[..., :3] != classes[..., :1]).any():
        raise UnreadableFile("The label is in colour. Save it as a grey or palette PNG of classes 0 to 9.")
    return classes if classes.ndim == 2 else classes[..., 0]


def _nifti_label(path: Path, axes: tuple[int, ...]) -> np.ndarray:
    import nibabel as nib

    image = nib.Nifti1Image.from_filename(path)
    check_voxels(int(np.prod(image.shape, dtype=float)))
    return np.asarray(image.dataobj).reshape((*image.shape, 1)[:3]).transpose(axes)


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
