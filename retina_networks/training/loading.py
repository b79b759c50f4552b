"""Dictionary transforms round the project's own readers. MONAI's `LoadImage` transposes and drops spacing."""

from typing import Any

from monai.transforms import Transform

from retina_networks.io.cases import load_layer_case, load_vessel_case


class LoadVesselCased(Transform):
    """Replace the paths `image` and `label` with a `Photo` and an array of bool."""

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        return load_vessel_case(data)


class LoadLayerCased(Transform):
    """Replace the paths `image`, `label` and `boundaries` with `Scans` and arrays."""

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        return load_layer_case(data)
