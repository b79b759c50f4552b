"""An image together with its label, checked against each other."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from retina_networks.classes import NOT_LABELLED
from retina_networks.errors import RetinaError, UnreadableFile
from retina_networks.io.data_list import Case
from retina_networks.io.labels import read_boundaries, read_layer_label, read_vessel_label, traced_label
from retina_networks.io.read import read_photo, read_scans
from retina_networks.io.types import Scans


def load_vessel_case(case: Case) -> dict[str, Any]:
    photo = read_photo(Path(case["image"]))
    return {**case, "image": photo, "label": _label(case, read_vessel_label, photo.pixels.shape[:2])}


def load_layer_case(case: Case) -> dict[str, Any]:
    if "scan" in case:
        return _duke_case(case)
    scans, *others = read_scans(Path(case["image"]))
    if others or len(scans.pixels) > 1:
        raise UnreadableFile(f"{case['image']}: It holds several B-scans; a labelled case is one B-scan.")
    loaded: dict[str, Any] = {**case, "image": scans, "label": _label(case, read_layer_label, scans.pixels.shape[1:])}
    if (loaded["label"] == NOT_LABELLED).all():
        raise UnreadableFile(f"{case['label']}: No pixel is labelled.")
    if "boundaries" in case:
        loaded["boundaries"] = read_boundaries(Path(case["boundaries"]))
        if loaded["boundaries"].shape[1] != scans.pixels.shape[2]:
            raise UnreadableFile(f"{case['boundaries']}: Its columns are not those of {case['image']}.")
    return loaded


def _duke_case(case: Case) -> dict[str, Any]:
    from retina_networks.io.matlab import read_graded_scan

    pixels, boundaries, fluid = read_graded_scan(Path(case["image"]), int(case["scan"]), int(case.get("grader", 1)))
    return {
        **case,
        "image": Scans(pixels=pixels[None]),
        "label": traced_label(boundaries, fluid),
        "boundaries": boundaries,
    }


LOADERS = {"vessels": load_vessel_case, "layers": load_layer_case}


def _label(case: Case, read: Callable[[Path], np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    if "label" not in case:
        raise UnreadableFile(f"{case['image']}: It has no label.")
    label = read(Path(case["label"]))
    if label.shape != shape:
        raise UnreadableFile(
            f"{case['label']}: Its size is {label.shape[1]}x{label.shape[0]}, its image's {shape[1]}x{shape[0]}."
        )
    return label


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
