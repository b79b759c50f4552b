"""What both results share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from retina_networks.errors import UnreadableFile
from retina_networks.measures import Measurements
from retina_networks.report.drawing import encode


@dataclass(frozen=True, kw_only=True, eq=False)
class Result(ABC):
    mask: np.ndarray = field(repr=False)
    measurements: Measurements
    reason: str | None  # Why the result is doubtful.
    certainty: float  # From 0 to 1: how far the model's probabilities agree with its own mask.

    @property
    def status(self) -> Literal["ok", "doubtful"]:
        return "doubtful" if self.reason else "ok"

    @abstractmethod
    def picture(self) -> np.ndarray:
        """The input with the result drawn on it: (rows, columns, 3) of RGB."""

    def _repr_png_(self) -> bytes:
        return encode(self.picture(), ".png")


def numeric(array: object, wanted: str) -> np.ndarray:
    pixels = np.asarray(array)
    if pixels.dtype.kind not in "uif" or pixels.ndim not in (2, 3, 4):
        raise UnreadableFile(f"Expected a path, or numbers of shape {wanted}; got {pixels.dtype} {pixels.shape}.")
    return pixels
