"""An image together with its label, checked against each other."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from retina_networks.classes import ABOVE, BELOW, NOT_LABELLED
from retina_networks.errors import RetinaError, UnreadableFile
from retina_networks.io.data_list import Case, person
from retina_networks.io.formats import format_of
from retina_networks.io.labels import read_boundaries, read_layer_label, read_vessel_label, traced_label
from retina_networks.io.read import read_photo, read_scans
from retina_networks.io.sources import Job
from retina_networks.io.types import Scans


def load_vessel_case(case: Case) -> dict[str, Any]:
    photo, label = read_photo(Path(case["image"])), read_vessel_label(_label_path(case))
    _check_shape(Path(case["label"]), label.shape, photo.pixels.shape[:2])
    return {**case, "image": photo, "label": label}


def load_layer_case(case: Case) -> dict[str, Any]:
    """A case is one B-scan: the whole image, or the `scan` of a volume, counted from 0."""
    image, label, index = Path(case["image"]), _label_path(case), int(case.get("scan", 0))
    if format_of(label) == "mat":
        from retina_networks.io.matlab import read_graded_scan

        pixels, boundaries, fluid = read_graded_scan(label, index, int(case.get("grader", 1)))
        return {
            **case,
            "image": Scans(pixels=pixels[None]),
            "label": traced_label(boundaries, fluid),
            "boundaries": boundaries,
        }
    scans, classes = _labelled_scans(image, label)
    if not 0 <= index < len(classes) or (len(classes) > 1 and "scan" not in case):
        raise UnreadableFile(f'{image}: It holds {len(classes)} B-scans; give the one to use as "scan", from 0.')
    if (classes[index] == NOT_LABELLED).all():
        raise UnreadableFile(f"{label}: No pixel is labelled.")
    one = replace(scans, pixels=scans.pixels[index][None].copy(), nifti=None)
    loaded = {**case, "image": one, "label": classes[index].copy()}
    if "boundaries" in case:
        loaded["boundaries"] = boundaries = read_boundaries(Path(case["boundaries"]))
        _check_shape(Path(case["boundaries"]), boundaries.shape[1:], classes.shape[2:])
    return loaded


LOADERS = {"vessels": load_vessel_case, "layers": load_layer_case}


def single_scans(job: Job, cases: Sequence[Case]) -> list[Case]:
    """Split each labelled volume into a case for each B-scan that has layers drawn."""
    split = []
    for case in cases:
        drawn: Sequence[int] = ()
        if job == "layers" and "scan" not in case and format_of(Path(case.get("label", ""))) == "nifti":
            with suppress(UnreadableFile):  # `check_cases` names it, with all the others.
                classes = _labelled_scans(Path(case["image"]), Path(case["label"]))[1]
                drawn = [index for index, scan in enumerate(classes) if ((scan > ABOVE) & (scan < BELOW)).any()]
        split += [case | {"subject": person(case)[1], "scan": str(index)} for index in drawn] or [case]
    return split


def _labelled_scans(image: Path, label: Path) -> tuple[Scans, np.ndarray]:
    return _read_labelled(image, label, tuple(path.stat().st_mtime_ns for path in (image, label) if path.exists()))


@lru_cache(maxsize=1)  # A volume's cases follow each other.
def _read_labelled(image: Path, label: Path, modified: tuple[int, ...]) -> tuple[Scans, np.ndarray]:
    scans, *others = read_scans(image)
    if others:
        raise UnreadableFile(f"{image}: It holds several acquisitions, so its label fits no one of them.")
    classes = read_layer_label(label, scans.nifti.axes if scans.nifti else (2, 1, 0))
    _check_shape(label, classes.shape, scans.pixels.shape)
    if scans.nifti and (classes[:, 0] == BELOW).sum() > (classes[:, -1] == BELOW).sum():  # NIfTI has no up.
        return replace(scans, pixels=scans.pixels[:, ::-1]), classes[:, ::-1]
    return scans, classes


def _label_path(case: Case) -> Path:
    if "label" not in case:
        raise UnreadableFile(f"{case['image']}: It has no label.")
    return Path(case["label"])


def _check_shape(path: Path, shape: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if shape != wanted:
        own, image = ("x".join(str(side) for side in sides[::-1] if side > 1) for sides in (shape, wanted))
        raise UnreadableFile(f"{path}: Its size is {own}, but its image's is {image}.")


def check_cases(cases: Sequence[Case], load: Callable[[Case], object]) -> None:
    """Read every case, and raise one error that names all the bad ones."""

    def problem(case: Case) -> str | None:
        try:
            load(case)
        except UnreadableFile as error:
            return str(error)
        return None

    with ThreadPoolExecutor(4) as pool:
        problems = [message for message in pool.map(problem, cases) if message]
    if problems:
        raise RetinaError("\n  ".join([f"{len(problems)} of {len(cases)} cases cannot be used:", *problems]))
