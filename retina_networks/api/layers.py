"""Segment and measure one B-scan or one volume."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from retina_networks.api.result import Result, numeric
from retina_networks.classes import FLUID
from retina_networks.errors import RetinaError, UnreadableFile
from retina_networks.inference.cores import allowed_cores, workers
from retina_networks.inference.model import load_model
from retina_networks.inference.runner import Runner
from retina_networks.inference.volumes import find_volume
from retina_networks.io.given import Given
from retina_networks.io.images import to_grey
from retina_networks.io.limits import check_volume_size
from retina_networks.io.read import read_scans
from retina_networks.io.sources import find_sources
from retina_networks.io.types import Eye, FirstScan, Pattern, Scans
from retina_networks.measures.etdrs import Grid
from retina_networks.measures.layers import PARTS, measure_layers, thickness_px
from retina_networks.report.scan_pictures import plain_scan, with_layers


@dataclass(frozen=True, kw_only=True, eq=False)
class LayerResult(Result):
    """`mask` holds classes 0 to 9: (rows, columns) for a lone B-scan, (scans, rows, columns) for a volume.

    `boundaries_px` is (8, columns) or (scans, 8, columns): depths from the top edge, NaN where there is no retina.
    """

    boundaries_px: np.ndarray = field(repr=False)
    scans: Scans = field(repr=False)
    grid: Grid | None = field(repr=False)

    @property
    def thickness_px(self) -> dict[str, np.ndarray]:
        """For the retina and each layer: (columns,) or (scans, columns)."""
        maps = thickness_px(self.boundaries_px.reshape(-1, *self.boundaries_px.shape[-2:]))
        return dict(zip(PARTS, maps if self.mask.ndim == 3 else maps[:, 0], strict=True))

    @property
    def central_scan(self) -> int:
        return round(self.grid.centre[0]) if self.grid else len(self.scans.pixels) // 2

    def picture(self) -> np.ndarray:
        return self.scan_pictures(self.central_scan)[1]

    def scan_pictures(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """One B-scan plain, and with its boundaries and fluid."""
        plain = plain_scan(self.scans.pixels[index])
        where = index if self.mask.ndim == 3 else ...
        return plain, with_layers(plain, self.boundaries_px[where], self.mask[where])


def segment_layers(
    scans: str | os.PathLike[str] | ArrayLike,
    *,
    spacing_um: float | Sequence[float | None] = (),
    eye: Eye | None = None,
    first_scan: FirstScan | None = None,
    pattern: Pattern | None = None,
    acquisition: int | None = None,
    bundle: str | Path | None = None,
    device: str | None = None,
) -> LayerResult:
    """Find and measure layers and fluid in a file, a folder of B-scans, or an array.

    An array is (rows, columns) or (scans, rows, columns), with a last axis of 3 or 4 if in colour.
    `spacing_um` (axial, lateral, between scans), `eye`, `first_scan` and `pattern` give what the file lacks.
    `acquisition` counts from 1, for an input that holds several. One that cannot be worked raises `UnreadableFile`.
    """
    given = Given.checked(spacing_um, eye, first_scan, pattern)
    read = _from_path(Path(scans), acquisition) if isinstance(scans, str | os.PathLike) else _from_array(scans)
    run = load_model("layers", bundle, device).run
    with workers(allowed_cores()) if len(read.pixels) > 1 else nullcontext() as pool:
        return segment_scans(given.complete(read), run, pool)


def _from_path(path: Path, acquisition: int | None) -> Scans:
    every: Iterator[Scans]
    if path.is_dir():
        sources, _ = find_sources([path], "layers", volumes=True)
        every = (scans for source in sources for scans in read_scans(source.path, source.frames))
    else:
        every = read_scans(path)
    chosen = list(
        islice(every, 2) if acquisition is None else islice(every, max(acquisition - 1, 0), max(acquisition, 0))
    )
    if not chosen:
        raise UnreadableFile(
            f"{path}: It holds no {'OCT scan' if acquisition is None else f'acquisition {acquisition}'}."
        )
    if len(chosen) > 1:
        raise RetinaError(f"{path}: It holds several acquisitions. Choose one with acquisition=1, 2, ...")
    return chosen[0]


def _from_array(array: object) -> Scans:
    pixels = numeric(array, "(rows, columns) or (scans, rows, columns)")
    if pixels.ndim > 2 and pixels.shape[-1] in (3, 4):
        pixels = to_grey(pixels.reshape(-1, *pixels.shape[-2:])).reshape(pixels.shape[:-1])
    if pixels.ndim == 4:
        raise UnreadableFile(f"A volume is (scans, rows, columns), not {pixels.shape}.")
    pixels = pixels[None] if pixels.ndim == 2 else pixels
    check_volume_size(*pixels.shape)
    return Scans(pixels=pixels)


def segment_scans(scans: Scans, run: Runner, pool: Executor | None = None) -> LayerResult:
    found = find_volume(scans, run, pool)
    fluid_px = sum(int(np.count_nonzero(mask == FLUID)) for mask in found.masks)
    measures = measure_layers(found.boundaries, fluid_px, found.scans)
    lone = 0 if len(found.masks) == 1 else ...
    return LayerResult(
        mask=found.masks[lone],
        measurements=measures.measurements,
        reason=found.reason,
        certainty=found.certainty,
        boundaries_px=found.boundaries[lone],
        scans=found.scans,
        grid=measures.grid,
    )
