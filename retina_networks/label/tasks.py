"""What the server does: segment, train, and choose the next image."""

import tempfile
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from monailabel.interfaces.datastore import Datastore
from monailabel.interfaces.tasks.infer_v2 import InferTask, InferType
from monailabel.interfaces.tasks.strategy import Strategy
from monailabel.interfaces.tasks.train import TrainTask

from retina_networks import LayerResult, VesselResult, segment_layers, segment_vessels
from retina_networks.bundle_paths import shipped_bundle
from retina_networks.classes import CLASS_NAMES
from retina_networks.errors import RetinaError
from retina_networks.io.datasets import named_case
from retina_networks.io.formats import stem_of
from retina_networks.io.labels import holds_layers
from retina_networks.io.masks import write_layer_mask, write_vessel_mask
from retina_networks.io.sources import Job, natural_order
from retina_networks.training.tune import TUNING, train_bundle

LABELS = {"vessels": {"vessel": 1}, "layers": {name: index for index, name in enumerate(CLASS_NAMES) if index}}


@dataclass(frozen=True)
class Models:
    """Each training run leaves a bundle of its own in `folder`; the latest finished one serves."""

    folder: Path
    given: dict[Job, Path]
    device: str | None

    def first(self, job: Job) -> Path:
        return self.given.get(job) or shipped_bundle(job)

    def trained(self, job: Job) -> list[Path]:
        return sorted((card.parents[1] for card in self.folder.glob(f"{job}-*/docs/README.md")), key=natural_order)

    def current(self, job: Job) -> Path:
        return [self.first(job), *self.trained(job)][-1]


def segment(job: Job, image: Path, bundle: Path, device: str | None) -> VesselResult | LayerResult:
    return (segment_vessels if job == "vessels" else segment_layers)(image, bundle=bundle, device=device)


class Segment(InferTask):
    def __init__(self, job: Job, models: Models) -> None:
        super().__init__(InferType.SEGMENTATION, LABELS[job], 2, f"Retinal {job}")
        self.job, self.models = job, models

    def is_valid(self) -> bool:
        return True

    def __call__(self, request: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        if not request["image"]:
            raise RetinaError("The store has no image of this name.")
        bundle = self.models.current(self.job)
        result = segment(self.job, Path(request["image"]), bundle, self.models.device)
        with tempfile.NamedTemporaryFile() as reserved:  # MONAI Label deletes the mask once it is sent.
            if isinstance(result, VesselResult):
                path = write_vessel_mask(result.mask, Path(reserved.name))
            else:
                path = write_layer_mask(result.mask, result.scans, Path(reserved.name))
        about = {"label_names": self.labels, "bundle": bundle.name, "status": result.status, "reason": result.reason}
        return str(path), about | {"measurements": result.measurements}


class Train(TrainTask):
    def __init__(self, job: Job, models: Models) -> None:
        super().__init__(f"Tune the {job} model on the saved labels")
        self.job, self.models = job, models

    def config(self) -> dict[str, Any]:
        return {"max_epochs": TUNING["epochs"], "val_split": 0.15}

    def __call__(self, request: dict[str, Any], datastore: Datastore) -> dict[str, Any]:
        """Each run starts from the first weights with all labels, so that no validation person was ever trained on."""
        datastore.refresh()
        pairs = [(Path(entry["image"]), Path(entry["label"])) for entry in datastore.datalist()]
        cases = [
            named_case(stem_of(image), image, label)
            for image, label in pairs
            if holds_layers(label) == (self.job == "layers")
        ]
        if not cases:
            raise RetinaError(f"No label of {self.job} has been saved yet.")
        chosen = self.config() | request
        settings = {"epochs": int(chosen["max_epochs"]), "validation_fraction": float(chosen["val_split"])}
        out = self.models.folder / f"{self.job}-{len(self.models.trained(self.job)) + 1}"
        outcome = train_bundle(
            self.job,
            {"training": cases},
            out,
            settings | chosen.get("settings", {}),
            base=self.models.first(self.job),
            device=self.models.device,
        )
        return {"bundle": str(out), "outcome": str(outcome)}


class LeastCertain(Strategy):
    """Offer each unlabelled image once, least certain first, before any comes round again."""

    def __init__(self, job: Job, models: Models) -> None:
        super().__init__("The unlabelled image that the model is least certain of")
        self.job, self.models = job, models
        self.offered: dict[str, float] = {}

    def __call__(self, request: dict[str, Any], datastore: Datastore) -> dict[str, Any] | None:
        datastore.refresh()
        bundle = self.models.current(self.job)
        paths = {name: Path(datastore.get_image_uri(name)) for name in datastore.get_unlabeled_images()}
        certainty = {
            name: _certainty(self.job, path, path.stat().st_mtime_ns, bundle, self.models.device)
            for name, path in paths.items()
        }
        readable = [name for name, value in certainty.items() if np.isfinite(value)]
        if not readable:
            return None
        name = min(readable, key=lambda name: (self.offered.get(name, 0), certainty[name]))
        self.offered[name] = time.time()
        return {"id": name, "certainty": certainty[name]}


@lru_cache(maxsize=100_000)
def _certainty(job: Job, image: Path, modified: int, bundle: Path, device: str | None) -> float:
    try:
        return segment(job, image, bundle, device).certainty
    except RetinaError:
        return np.nan
