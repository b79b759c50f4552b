"""From a photo's pixels to its vessels."""

from dataclasses import dataclass

import numpy as np

from retina_networks.fundus.normalise import WorkingPhoto, normalise_photo
from retina_networks.inference.runner import Runner
from retina_networks.io.images import workable


@dataclass(frozen=True, kw_only=True, eq=False)
class FoundVessels:
    working: WorkingPhoto
    probability: np.ndarray  # At the working scale.
    mask: np.ndarray  # Bool, of the photo's size.


def find_vessels(pixels: np.ndarray, run: Runner) -> FoundVessels:
    working = normalise_photo(workable(pixels))
    probability = run(working.contrast)[0].sigmoid().cpu().numpy() * working.inside
    return FoundVessels(working=working, probability=probability, mask=working.to_photo(probability))
