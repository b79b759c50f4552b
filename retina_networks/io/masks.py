"""Write masks."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from retina_networks.classes import CLASS_COLOURS
from retina_networks.io.atomic import atomically
from retina_networks.io.types import Scans


def with_ending(stem: Path, ending: str) -> Path:
    """Unlike `with_suffix`, keep the dots that a name already has."""
    return stem.with_name(stem.name + ending)


def write_vessel_mask(mask: np.ndarray, stem: Path) -> Path:
    """Write a PNG of 0 and 255."""
    path = with_ending(stem, ".png")
    options = [cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE]
    with atomically(path) as partial:
        partial.write_bytes(cv2.imencode(".png", mask.view(np.uint8) * np.uint8(255), options)[1].tobytes())
    return path


def write_layer_mask(mask: np.ndarray, scans: Scans, stem: Path) -> Path:
    """Write a palette PNG for a lone B-scan, NIfTI for a volume or a NIfTI input."""
    mask = mask.reshape(scans.pixels.shape)
    is_volume = len(mask) > 1 or scans.nifti is not None
    path = with_ending(stem, ".nii.gz" if is_volume else ".png")
    with atomically(path) as partial:
        if is_volume:
            from retina_networks.io.nifti import nifti_mask

            nifti_mask(mask, scans).to_filename(partial)
        else:
            image = Image.fromarray(mask[0])
            image.putpalette(np.array(CLASS_COLOURS, np.uint8).tobytes().ljust(768, b"\0"))
            image.save(partial, compress_level=3)
    return path
