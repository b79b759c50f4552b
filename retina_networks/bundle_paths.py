"""Where the shipped bundles are."""

from pathlib import Path

BUNDLE_FORMAT = 1
BUNDLES = {"vessels": "fundus_vessel_segmentation", "layers": "oct_layer_segmentation"}
NETWORKS = {"vessels": "MTPAUNet", "layers": "TranSegNet"}


def shipped_bundle(job: str) -> Path:
    """A wheel holds the bundles inside the package; a checkout, beside it."""
    package = Path(__file__).parent
    return (package if (package / "bundles").is_dir() else package.parent) / "bundles" / BUNDLES[job]
