"""Bring any camera's photo to the one scale and contrast that the network knows, and its answer back."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_networks.fundus.field import Field, find_field, thumbnail

WORKING_DIAMETER_PX = 1024
RIM_PX = 4  # The field's own edge looks like a vessel.


@dataclass(frozen=True, kw_only=True, eq=False)
class WorkingPhoto:
    """The field of view at the network's scale."""

    contrast: np.ndarray  # (rows, columns): departure from the local background, about -1 to 1; 0 outside.
    inside: np.ndarray  # (rows, columns) of 0 and 1.
    spread: float  # The mean relative departure, which `contrast` was divided by.
    field: Field
    thumbnail: np.ndarray
    photo_shape: tuple[int, int]

    @property
    def photo_px(self) -> float:
        """The side of one of these pixels, in the photo's own."""
        rows, columns = self.field.box
        return float(np.sqrt((rows.stop - rows.start) * (columns.stop - columns.start) / self.contrast.size))

    def from_photo(self, values: np.ndarray) -> np.ndarray:
        """Resample a map of the photo's size to this one's."""
        return resample(values[self.field.box].astype(np.float32), self.contrast.shape)

    def to_photo(self, probability: np.ndarray) -> np.ndarray:
        """Turn vessel probabilities of this size into a mask of bool of the photo's size."""
        mask = np.zeros(self.photo_shape, bool)
        within = mask[self.field.box]
        np.greater(resample(probability, within.shape), 0.5, out=within)
        return mask


def resample(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if shape[0] >= values.shape[0]:
        return cv2.resize(values, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return cv2.resize(values, (shape[1], shape[0]), interpolation=cv2.INTER_AREA)


def normalise_photo(pixels: np.ndarray) -> WorkingPhoto:
    """Take (rows, columns) or (rows, columns, 3), of any bit depth."""
    rows, columns = pixels.shape[:2]
    small = thumbnail(pixels)
    field = find_field(small, rows, columns)
    grey = _vessel_channel(pixels[field.box])
    scale = WORKING_DIAMETER_PX / field.diameter_px
    grey = resample(grey, tuple(max(round(side * scale), 2 * RIM_PX + 1) for side in grey.shape))
    inside = cv2.erode(field.draw(*grey.shape), np.ones((2 * RIM_PX + 1,) * 2, np.uint8))
    weight = inside.astype(np.float32)
    grey *= weight / max(cv2.mean(grey, inside)[0], 1e-30)
    background = _wide_blur(grey) / (_wide_blur(weight) + 1e-6)
    background = cv2.resize(background, grey.shape[::-1], interpolation=cv2.INTER_LINEAR)
    relative = (grey - background) / (np.abs(background) + 0.15) * weight  # The offset calms noise in dark parts.
    spread = cv2.mean(np.abs(relative), inside)[0]
    contrast = np.arcsinh(relative / np.float32(3 * spread + 0.01))  # Tames exudates and reflexes.
    return WorkingPhoto(
        contrast=contrast, inside=inside, spread=spread, field=field, thumbnail=small, photo_shape=(rows, columns)
    )


def _vessel_channel(pixels: np.ndarray) -> np.ndarray:
    """Mostly green, where vessels are darkest; some red, which is all that a dark photo has."""
    if pixels.ndim == 2:
        return pixels.astype(np.float32)
    red, green = (cv2.extractChannel(pixels, channel) for channel in (0, 1))
    return cv2.addWeighted(red, 0.2, green, 0.8, 0, dtype=cv2.CV_32F)


def _wide_blur(values: np.ndarray) -> np.ndarray:
    """A Gaussian of 16 px, returned at an eighth of the size."""
    size = max(values.shape[1] // 8, 1), max(values.shape[0] // 8, 1)
    return cv2.GaussianBlur(cv2.resize(values, size, interpolation=cv2.INTER_AREA), (0, 0), 2)
