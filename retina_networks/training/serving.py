"""What `inference.json` names. It reads, segments and writes through the same functions as the command."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from monai.inferers import Inferer
from monai.transforms import Transform
from torch import nn

from retina_networks.errors import NotAnInput, RetinaError, UnreadableFile
from retina_networks.inference.cores import allowed_cores, workers
from retina_networks.inference.runner import Runner, fast_runner
from retina_networks.inference.vessels import find_vessels
from retina_networks.inference.volumes import find_volume
from retina_networks.io.data_list import read_data_list
from retina_networks.io.masks import write_layer_mask, write_vessel_mask
from retina_networks.io.read import read_photos, read_scans
from retina_networks.io.sources import Job, Source, find_sources, folded
from retina_networks.io.types import Photo, Scans


def list_inputs(
    job: Job, dataset_dir: str, data_list: str, split: str, output_dir: str, volumes: bool = False
) -> list[dict[str, Any]]:
    """One split of the data list where there is such a file; else all that `dataset_dir` holds."""
    masks = Path(os.path.abspath(output_dir), "masks")
    paths = [Path(dataset_dir)]
    if Path(data_list).is_file():
        paths = [Path(case["image"]) for case in read_data_list(data_list, dataset_dir).get(split, [])]
    elif not paths[0].exists():
        raise RetinaError(f"There is no such folder: {dataset_dir}")
    sources, _ = find_sources(paths, job, volumes=volumes, skip=lambda path: path == masks)
    if not sources:
        raise RetinaError(f"No image was found in {dataset_dir}, or in the split {split!r} of its data list.")
    if any(source.path.is_relative_to(masks) for source in sources):
        raise RetinaError(f"Masks would be written among the inputs in {masks}. Choose another output_dir.")
    taken: set[str] = set()
    inputs = []
    for source in sources:
        stem = next(stem for stem in source.stems() if folded(stem) not in taken)
        taken.add(folded(stem))
        inputs.append({"image": source, "stem": stem})
    return inputs


class ReadInputd(Transform):
    """Replace `image`, a path or a `Source`, with its acquisitions. A bad file leaves `failure`, and stops nothing."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        source = data["image"]
        if not isinstance(source, Source):
            source = Source(path=Path(source), name=Path(Path(source).name))
        data = {"stem": source.name.as_posix(), **data, "image": []}
        try:
            data["image"].extend(
                read_photos(source.path) if self.job == "vessels" else read_scans(source.path, source.frames)
            )
        except NotAnInput:
            pass
        except UnreadableFile as error:
            data["failure"] = str(error)
        return data


class MaskInferer(Inferer):
    """Map acquisitions to pairs of each one and its mask."""

    run: Runner | None = None

    def __call__(self, inputs: Any, network: Any, *args: Any, **kwargs: Any) -> list[tuple[Photo | Scans, np.ndarray]]:
        assert isinstance(network, nn.Module)
        self.run = self.run or fast_runner(network, next(network.parameters()).device)
        masks: list[tuple[Photo | Scans, np.ndarray]] = []
        for image in inputs:
            if isinstance(image, Photo):
                masks.append((image, find_vessels(image.pixels, self.run).mask))
            else:
                with workers(allowed_cores()) as pool:
                    found = find_volume(image, self.run, pool if len(image.pixels) > 1 else None)
                masks.append((found.scans, found.masks))
        return masks


class SaveMasksd(Transform):
    """Write each mask under `output_dir/masks`."""

    def __init__(self, output_dir: str) -> None:
        self.folder = Path(output_dir) / "masks"
        self.failures: list[str] = []

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        if "failure" in data:
            self.failures.append(data["failure"])
        for number, (image, mask) in enumerate(data["pred"], 1):
            stem = self.folder / (data["stem"] if number == 1 else f"{data['stem']}~{number}")
            if isinstance(image, Photo):
                write_vessel_mask(mask, stem)
            else:
                write_layer_mask(mask, image, stem)
        return data

    def raise_failures(self) -> None:
        if self.failures:
            raise SystemExit(
                "\n  ".join([f"{len(self.failures)} input(s) failed; the others were written:", *self.failures])
            )
