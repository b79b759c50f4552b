"""Vessels in fundus photos; layers and fluid in OCT scans."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from retina_networks.errors import RetinaError, UnreadableFile

if TYPE_CHECKING:
    from retina_networks.api.layers import LayerResult, segment_layers
    from retina_networks.api.vessels import VesselResult, segment_vessels

__version__ = "0.2.0"
__all__ = ["LayerResult", "RetinaError", "UnreadableFile", "VesselResult", "segment_layers", "segment_vessels"]


def __getattr__(name: str) -> Any:
    """Import torch only when a function is asked for, so that `retina --help` is instant."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api.{'vessels' if 'vessel' in name.lower() else 'layers'}"), name)
