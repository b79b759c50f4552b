"""Dictionary transforms that make training patches of fundus photos."""

from typing import Any

import cv2
import numpy as np
from monai.transforms import RandomizableTransform, Transform

from retina_networks.fundus.normalise import normalise_photo, resample
from retina_networks.io.images import workable
from retina_networks.training.random_fields import log_uniform, smooth_noise


class NormalisePhotod(Transform):
    """Bring `image` and `label` to the network's scale. The label becomes each pixel's share of vessel."""

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        working = normalise_photo(workable(data["image"].pixels))
        label = working.from_photo(data["label"]).clip(0, 1)
        return {"image": working.contrast, "label": label * working.inside, "inside": working.inside}


class RandPhotoPatchd(RandomizableTransform):
    """Cut a square from inside the field, at any angle, mirrored or not, and scaled within `scales`."""

    def __init__(self, size: int, scales: tuple[float, float]) -> None:
        super().__init__()
        self.size = size
        self.scales = scales

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        rows, columns = data["image"].shape
        for _ in range(20):
            x, y = self.R.randint(columns), self.R.randint(rows)
            if data["inside"][y, x]:
                break
        angle = self.R.uniform(0, 2 * np.pi)
        zoom = np.exp(self.R.triangular(np.log(self.scales[0]), 0, np.log(self.scales[1])))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) / zoom
        turn = turn * (self.R.choice([-1, 1]), 1)
        matrix = np.column_stack([turn, (x, y) - turn.sum(axis=1) * self.size / 2])
        # Cubic keeps the image as sharp as the unturned photos that the network will meet.
        kinds = {"image": cv2.INTER_CUBIC, "label": cv2.INTER_LINEAR, "inside": cv2.INTER_NEAREST}
        size = self.size, self.size
        return {
            key: cv2.warpAffine(data[key], matrix, size, flags=kind | cv2.WARP_INVERSE_MAP)
            for key, kind in kinds.items()
        }


class RandLesionsd(RandomizableTransform):
    """Draw what is not vessel: bleeds, exudates, the choroid's streaks; and the reflex along a vessel's middle."""

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        image, random = data["image"].copy(), self.R
        if random.rand() < self.prob:
            grain = log_uniform(random, 5, 30)
            blobs = smooth_noise(random, image.shape, (grain, grain)) - random.uniform(1.3, 2.2)
            blobs += 0.25 * smooth_noise(random, image.shape, (grain / 3, grain / 3))
            image += random.choice([-1, 1]) * random.uniform(0.4, 1.5) * np.tanh(3 * blobs.clip(0))
        if random.rand() < self.prob:
            grain = log_uniform(random, 20, 50)
            streaks = np.exp(-((smooth_noise(random, image.shape, (grain, grain)) / 0.35) ** 2))
            image += random.uniform(0.15, 0.6) * (streaks - streaks.mean())
        if random.rand() < self.prob:
            middle = (cv2.GaussianBlur(data["label"], (0, 0), random.uniform(2, 3.5)) - 0.78).clip(0) / 0.22
            image += random.uniform(0.2, 0.9) * middle * (1 + 0.4 * smooth_noise(random, image.shape, (16, 16)))
        return data | {"image": image}


class RandCamerad(RandomizableTransform):
    """Change contrast always; haze, focus, sharpening, noise, resolution and compression each with `prob`."""

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        random, shape = self.R, data["image"].shape
        image = data["image"] * float(np.exp(random.normal(0, 0.25)))
        if random.rand() < self.prob:
            image *= np.exp(0.35 * smooth_noise(random, shape, (64, 64)))
            image += 0.15 * smooth_noise(random, shape, (40, 40))
        if random.rand() < self.prob:
            blurred = cv2.GaussianBlur(image, (0, 0), random.uniform(0.6, 1.8))
            image = blurred if random.rand() < 0.6 else image + random.uniform(0.3, 1.2) * (image - blurred)
        if random.rand() < self.prob:
            grain = random.uniform(1, 2.5)
            image += random.uniform(0.03, 0.25) * smooth_noise(random, shape, (grain, grain))
        if random.rand() < self.prob * 0.8:
            side = round(shape[0] * random.uniform(0.45, 0.9))
            image = resample(resample(image, (side, side)), shape)
        if random.rand() < self.prob / 2:
            levels = (128 + 16 * image).clip(0, 255).round().astype(np.uint8)
            _, jpeg = cv2.imencode(".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, random.randint(40, 90)])
            image = (np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.float32) - 128) / 16
        return {"image": (image * data["inside"])[None], "label": data["label"][None]}
