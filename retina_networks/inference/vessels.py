"""From a photo's pixels to its vessels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retina_networks.fundus.doubt import doubt_photo, expected_dice
from retina_networks.fundus.normalise import WorkingPhoto, normalise_photo
from retina_networks.inference.runner import Runner
from retina_networks.io.images import workable


@dataclass(frozen=True, kw_only=True, eq=False)
class FoundVessels:
    pixels: np.ndarray
    working: WorkingPhoto
    probability: np.ndarray  # At the working scale.
    mask: np.ndarray  # Bool, of the photo's size.

    @cached_property
    def certainty(self) -> float:
        return expected_dice(self.probability)

    @property
    def reason(self) -> str | None:
        return doubt_photo(self.pixels, self.working, self.probability, self.certainty)


def find_vessels(pixels: np.ndarray, run: Runner) -> FoundVessels:
    working = normalise_photo(workable(pixels))
    probability = run(working.contrast)[0].sigmoid().cpu().numpy() * working.inside
    return FoundVessels(pixels=pixels, working=working, probability=probability, mask=working.to_photo(probability))
