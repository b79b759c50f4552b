"""Work one source: read it, segment each acquisition, write its files, and return its rows."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from dataclasses import dataclass, field
from pathlib import Path

from retina_networks.api.layers import segment_scans
from retina_networks.api.result import Result
from retina_networks.api.vessels import segment_photo
from retina_networks.batch.outputs import Outputs, save_layers, save_vessels
from retina_networks.batch.store import Record, Row
from retina_networks.errors import NotAnInput, UnreadableFile
from retina_networks.inference.runner import Runner
from retina_networks.io.given import Given
from retina_networks.io.read import read_photos, read_scans
from retina_networks.io.sources import Job, Source
from retina_networks.io.types import Photo, Scans


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that changes a result, but for the model."""

    job: Job
    um_per_px: float | None = None
    given: Given = field(default_factory=Given)
    dicom_seg: bool = False


@dataclass(frozen=True, kw_only=True)
class Worker:
    settings: Settings
    run: Runner
    run_id: str
    out: Path
    scan_pool: Executor | None

    def __call__(self, source: Source, stem: str) -> Record:
        """Only a failure to write is raised: that is no fault of the input, and would hit every other one too."""
        record = Record()
        try:
            for number, image in enumerate(self._read(source), 1):
                outputs = Outputs(self.out, stem if number == 1 else f"{stem}~{number}", record.sizes)
                self._add(record, source, *self._segment(image, outputs))
        except (OSError, CancelledError):
            raise
        except Exception as error:
            if not isinstance(error, NotAnInput) or source.is_named:
                self._add(record, source, {"status": "failed", "reason": _cause(error, source)}, None)
        for number, row in enumerate(record.rows, 1):
            row["acquisition"] = source.series or (number if len(record.rows) > 1 else None)
        return record

    def _read(self, source: Source) -> Iterator[Photo | Scans]:
        return read_photos(source.path) if self.settings.job == "vessels" else read_scans(source.path, source.frames)

    def _add(self, record: Record, source: Source, row: Row, view: Row | None) -> None:
        rounded = {name: float(f"{value:.6g}") if isinstance(value, float) else value for name, value in row.items()}
        record.rows.append({"file": str(source.path), **rounded, "run": self.run_id})
        record.views.append(view)

    def _segment(self, image: Photo | Scans, outputs: Outputs) -> tuple[Row, Row]:
        result: Result
        if isinstance(image, Photo):
            result = segment_photo(image, self.run, self.settings.um_per_px)
            files, view = save_vessels(result, outputs)
        else:
            pool = self.scan_pool if len(image.pixels) > 1 else None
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
