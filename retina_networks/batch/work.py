"""Work one source: read it, segment each acquisition, write its files, and return its rows."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from retina_networks import __version__
from retina_networks.api.layers import segment_scans
from retina_networks.api.result import Result
from retina_networks.api.vessels import segment_photo
from retina_networks.batch.outputs import Outputs, save_layers, save_vessels
from retina_networks.batch.store import DATABASE, Record, Row
from retina_networks.errors import NotAnInput, RetinaError, UnreadableFile
from retina_networks.inference.model import load_model
from retina_networks.io.failures import quiet_decoders
from retina_networks.io.given import Given
from retina_networks.io.read import read_photos, read_scans
from retina_networks.io.sources import Job, Source
from retina_networks.io.types import Photo, Scans

VERSIONS = {"retina-networks": __version__} | {
    name: version(name) for name in ("torch", "numpy", "scikit-image", "pillow")
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that changes a result, but for the model."""

    job: Job
    um_per_px: float | None = None
    given: Given = field(default_factory=Given)
    dicom_seg: bool = False


@dataclass(frozen=True, kw_only=True)
class Order:
    """All that a worker needs, wherever it runs. Paths are absolute."""

    settings: Settings
    out: Path
    bundle: Path | None = None
    device: str | None = None


class Worker:
    def __init__(self, order: Order) -> None:
        self.settings, self.out = order.settings, order.out
        model = load_model(order.settings.job, order.bundle, order.device)
        self.run = model.run
        self.description = {
            "versions": VERSIONS,
            "weights_sha256": model.weights_sha256,
            "network": model.definition,
            "device": model.run.device.type,
            "precision": str(model.run.dtype).removeprefix("torch."),
            "settings": asdict(order.settings),
        }

    def __call__(self, source: Source, stem: str, pool: Executor | None = None) -> Record:
        """Only a failure to write is raised: that is no fault of the input, and would hit every other one too."""
        record = Record()
        try:
            for number, image in enumerate(self._read(source), 1):
                outputs = Outputs(self.out, stem if number == 1 else f"{stem}~{number}", record.sizes)
                record.add(source, *self._segment(image, outputs, pool))
        except (OSError, CancelledError):
            raise
        except Exception as error:
            if not isinstance(error, NotAnInput) or source.is_named:
                record.add(source, {"status": "failed", "reason": _cause(error, source)})
        return record

    def _read(self, source: Source) -> Iterator[Photo | Scans]:
        return read_photos(source.path) if self.settings.job == "vessels" else read_scans(source.path, source.frames)

    def _segment(self, image: Photo | Scans, outputs: Outputs, pool: Executor | None) -> tuple[Row, Row]:
        result: Result
        if isinstance(image, Photo):
            result = segment_photo(image, self.run, self.settings.um_per_px)
            files, view = save_vessels(result, outputs)
        else:
            pool = pool if len(image.pixels) > 1 else None
            result = segment_scans(self.settings.given.complete(image), self.run, pool)
            files, view = save_layers(result, outputs, pool)
        if self.settings.dicom_seg and image.dicom_files:
            from retina_networks.io.dicom_seg import encode_segmentation

            try:
                files["dicom_seg"] = outputs.write("dicom", ".dcm", encode_segmentation(result.mask, image))
            except UnreadableFile as error:
                return {"status": "failed", "reason": str(error), **files, **result.measurements}, view
        return {"status": result.status, "reason": result.reason, **files, **result.measurements}, view


def _cause(error: Exception, source: Source) -> str:
    if isinstance(error, UnreadableFile):
        return str(error).removeprefix(f"{source.path}: ")
    if isinstance(error, MemoryError):
        return "Not enough memory to work it."
    return f"It could not be worked ({type(error).__name__}). If it is a sound image of a retina, please report this."


def work_elsewhere(order: Order, description: dict[str, Any], source: Source, stem: str) -> Record:
    """Work in another process, on one core, if that gives what `description` promises."""
    torch.set_num_threads(1)
    quiet_decoders()
    worker = Worker(order)
    if different := [name for name, value in worker.description.items() if value != description[name]]:
        raise RetinaError(f"The workers differ in: {', '.join(different)}. Give them one environment and hardware.")
    if not (order.out / DATABASE).exists():
        raise RetinaError(f"A worker cannot see {order.out}. Inputs and results must be on shared storage.")
    return worker(source, stem)
