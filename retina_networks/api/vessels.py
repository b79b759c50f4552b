"""Segment and measure one fundus photo."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from retina_networks.api.result import Result, numeric
from retina_networks.errors import UnreadableFile
from retina_networks.inference.model import load_model
from retina_networks.inference.runner import Runner
from retina_networks.inference.vessels import FoundVessels, find_vessels
from retina_networks.io.limits import check_image_size
from retina_networks.io.read import read_photo
from retina_networks.io.types import Photo, check_distance
from retina_networks.measures.segments import Segments
from retina_networks.measures.vessels import measure_vessels
from retina_networks.report.photo_pictures import plain_photo, with_vessels


@dataclass(frozen=True, kw_only=True, eq=False)
class VesselResult(Result):
    """`mask` is (rows, columns) of bool. `segments` is a table, column by column, that `pandas.DataFrame` takes."""

    segments: dict[str, np.ndarray] = field(repr=False)
    photo: Photo = field(repr=False)
    found: FoundVessels = field(repr=False)
    centre_lines: Segments = field(repr=False)

    def picture(self) -> np.ndarray:
        return with_vessels(plain_photo(self.photo.pixels, self.found.working), self.found.probability)


def segment_vessels(
    photo: str | os.PathLike[str] | ArrayLike,
    *,
    um_per_px: float | None = None,
    bundle: str | Path | None = None,
    device: str | None = None,
) -> VesselResult:
    """Find and measure the vessels of a file, or of an array: grey (rows, columns) or RGB (rows, columns, 3).

    `um_per_px` gives the scale where the file has none. An input that cannot be worked raises `UnreadableFile`.
    """
    check_distance("um_per_px", um_per_px)
    read = read_photo(Path(photo)) if isinstance(photo, str | os.PathLike) else _from_array(photo)
    return segment_photo(read, load_model("vessels", bundle, device).run, um_per_px)


def _from_array(array: object) -> Photo:
    pixels = numeric(array, "(rows, columns) or (rows, columns, 3)")
    if pixels.ndim == 4 or (pixels.ndim == 3 and pixels.shape[2] not in (1, 3, 4)):
        raise UnreadableFile(f"A photo is (rows, columns) or (rows, columns, 3), not {pixels.shape}.")
    check_image_size(*pixels.shape[:2])
    return Photo(pixels=pixels if pixels.ndim == 2 else pixels[..., 0] if pixels.shape[2] == 1 else pixels[..., :3])


def segment_photo(photo: Photo, run: Runner, um_per_px: float | None = None) -> VesselResult:
    photo = replace(photo, um_per_px=photo.um_per_px or um_per_px)
    found = find_vessels(photo.pixels, run)
    working = found.working
    rows, columns = working.field.box
    measures = measure_vessels(
        found.probability,
        working.field.area_px / working.photo_px**2,
        inside=working.inside,
        photo_px=working.photo_px,
        origin=(columns.start, rows.start),
        um_per_px=photo.um_per_px,
    )
    density = np.count_nonzero(found.mask) / working.field.area_px  # Of the very mask that users get.
    return VesselResult(
        mask=found.mask,
        measurements={"vessel_density": float(density), **measures.measurements}
        | {"field_diameter_px": working.field.diameter_px, "eye": photo.eye},
        reason=found.reason,
        certainty=found.certainty,
        segments=measures.table,
        photo=photo,
        found=found,
        centre_lines=measures.segments,
    )
