"""A bundle's network, loaded without MONAI, which takes seconds to import."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from torch import nn

from retina_networks import networks
from retina_networks.bundle_paths import BUNDLE_FORMAT, NETWORKS, shipped_bundle
from retina_networks.errors import RetinaError
from retina_networks.inference.precision import choose_device
from retina_networks.inference.runner import Runner, fast_runner
from retina_networks.inference.weights import load_weights
from retina_networks.io.sources import Job


@dataclass(frozen=True, kw_only=True)
class Model:
    run: Runner
    weights_sha256: str
    definition: dict[str, Any]


def load_model(job: Job, bundle: str | Path | None = None, device: str | None = None) -> Model:
    """Load a bundle, by default the shipped one. It stays in memory until its weights or definition change."""
    root = Path(bundle or shipped_bundle(job)).resolve()
    definition = network_definition(job, root)
    weights = root / "models" / "model.pt"
    digest = hashlib.sha256(weights.read_bytes()).hexdigest() if weights.is_file() else ""
    return _load(job, json.dumps(definition), weights, digest, str(choose_device(device)))


@lru_cache(maxsize=4)
def _load(job: Job, definition: str, weights: Path, digest: str, device: str) -> Model:
    network = build_network(job, json.loads(definition))
    load_weights(network, weights)
    run = fast_runner(network, choose_device(device))
    return Model(run=run, weights_sha256=digest, definition=json.loads(definition))


def network_definition(job: Job, root: Path) -> dict[str, Any]:
    """The arguments of `network_def` in `inference.json`. Nothing in the file is run."""
    try:
        config = json.loads((root / "configs" / "inference.json").read_bytes())
        metadata = json.loads((root / "configs" / "metadata.json").read_bytes())
        definition = {
            key: config[value[1:]] if str(value).startswith("@") else value
            for key, value in config["network_def"].items()
        }
        target = definition.pop("_target_")
    except (OSError, ValueError, KeyError, TypeError):
        raise RetinaError(f"{root}: Not a bundle: it needs configs/inference.json and configs/metadata.json.") from None
    if metadata.get("retina_format_version", BUNDLE_FORMAT) > BUNDLE_FORMAT:
        raise RetinaError(f"{root}: A later release wrote this bundle. Upgrade retina-networks.")
    if target.rpartition(".")[2] != NETWORKS[job]:
        raise RetinaError(f"{root}: This bundle is not for {job}: its network is not {NETWORKS[job]}.")
    return definition


def build_network(job: Job, definition: dict[str, Any]) -> nn.Module:
    try:
        return getattr(networks, NETWORKS[job])(**definition)
    except (TypeError, ValueError) as error:
        raise RetinaError(f"The bundle's network cannot be built: {error}") from None
