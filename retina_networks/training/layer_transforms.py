"""Dictionary transforms that make training strips of B-scans, with the anatomy changed."""

from typing import Any

import cv2
import numpy as np
from monai.transforms import RandomizableTransform, Transform

from retina_networks.classes import ABOVE, BELOW, FLUID, LOOSE_BOUNDARY, NOT_LABELLED
from retina_networks.io.images import workable
from retina_networks.oct.boundaries import boundaries_of, draw_layers
from retina_networks.oct.normalise import normalise_scan, working_shape
from retina_networks.training.random_fields import log_uniform, smooth_noise

GCL_TOP, INL_TOP, ISE_TOP, RPE_TOP = 1, 2, 5, 6  # Boundaries.


class NormaliseScand(Transform):
    """Bring `image` and `label` to the network's scale. The label gains a second channel: the layer under fluid."""

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        scans, label = data["image"], data["label"].copy()
        rows, columns = label.shape
        shape = working_shape(rows, columns, scans.spacing.axial_um, scans.spacing.lateral_um)
        boundaries = data["boundaries"] if "boundaries" in data else boundaries_of(label)
        complete = np.isfinite(boundaries).all(axis=0)
        under = np.where(label == FLUID, np.where(complete, draw_layers(boundaries, rows), NOT_LABELLED), label)
        if (loose := LOOSE_BOUNDARY.get(data.get("dataset", ""))) is not None:
            below = np.arange(rows)[:, None] - boundaries[loose]
            label[(below >= 0) & (below < 4)] = NOT_LABELLED  # Where the other graders draw it.
        both = cv2.resize(
            np.dstack([label, under]).astype(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
        )
        centres = (np.arange(shape[1]) + 0.5) * columns / shape[1]
        guides = np.full((BELOW, shape[1]), rows / 2)
        for guide, depths in zip(guides, boundaries, strict=True):
            if (traced := np.flatnonzero(np.isfinite(depths))).size:
                guide[:] = np.interp(centres, traced + 0.5, depths[traced])
        return {
            "image": normalise_scan(workable(scans.pixels[0]), shape),
            "label": both,
            "guides": np.maximum.accumulate(guides * shape[0] / rows, axis=0).astype(np.float32),
            "labelled_columns": np.flatnonzero((both[..., 0] != NOT_LABELLED).any(axis=0)),
            "fluid_columns": np.nonzero(both[..., 0] == FLUID)[1],
        }


class RandRetinaStripd(RandomizableTransform):
    """Cut a tall strip round the retina: scaled, tilted and bent, and at times swollen, thinned or detached."""

    def __init__(self, size: tuple[int, int], fluid_prob: float, swelling_prob: float, other_scale_prob: float) -> None:
        super().__init__()
        self.rows, self.columns = size
        self.fluid_prob = fluid_prob
        self.swelling_prob = swelling_prob
        self.other_scale_prob = other_scale_prob

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        random = self.R
        across = np.linspace(-1, 1, self.columns, dtype=np.float32)
        x = self._source_columns(data, across)
        guides = np.array([np.interp(x, np.arange(len(guide)), guide) for guide in data["guides"]], np.float32)
        guides = np.asarray(cv2.GaussianBlur(guides, (9, 1), 0), np.float32)
        band = np.maximum(guides[ISE_TOP] - guides[INL_TOP], 4)
        swelling = self._swelling(across, wet=bool(len(data["fluid_columns"])))
        added = band * (swelling - 1)
        lift = self._bump(across, 0.3, 1.2) * random.uniform(8, 60) * (random.rand() < self.swelling_prob / 6)
        fibres = np.maximum(guides[GCL_TOP] - guides[0], 1)
        more_fibres = np.zeros_like(fibres)
        if random.rand() < 0.2 and fibres.min() > 5:  # As round the disc, where the training scans have no labels.
            more_fibres = fibres * random.uniform(0.3, 2.2) * self._bump(across, 1.5, 4)
        top = guides[0] - added - lift - more_fibres

        zoom = (
            log_uniform(random, 0.5, 2.05) if random.rand() < self.other_scale_prob else log_uniform(random, 0.85, 1.2)
        )
        middle = np.median(top + guides[-1]) / 2
        slack = max(self.rows - zoom * np.median(guides[-1] - top), 40) / 2
        bend = random.normal(0, 0.2) * (3 if random.rand() < 0.15 else 1) * self.columns / 2 * across
        bend += random.normal(0, 3) * across**2
        if random.rand() < 0.08:  # Drusen and detached pigment epithelium push the layers up.
            bend += random.uniform(4, 20) * self._bump(across, 0.15, 0.5)
        offset = random.uniform(-slack, slack) * (1.5 if random.rand() < 0.1 else 0.8)
        y = (np.arange(self.rows, dtype=np.float32)[:, None] - self.rows / 2 + offset + bend) / zoom + middle

        # Undo the lift, the swelling and the added fibres in turn, to find each pixel's source row.
        gap = (y < guides[RPE_TOP]) & (y >= guides[RPE_TOP] - lift)
        y = y + (guides[RPE_TOP] - y).clip(0, lift)
        height = ((guides[ISE_TOP] - y) / (band + added)).clip(0, 1)
        y = y + height * added
        y = (y + ((guides[GCL_TOP] - y) / (fibres + more_fibres)).clip(0, 1) * more_fibres - 0.5).astype(np.float32)
        x = np.ascontiguousarray(np.broadcast_to(x, y.shape), np.float32)
        image = cv2.remap(data["image"], x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        label = cv2.remap(data["label"], x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)

        swollen = np.minimum(8 * height * (1 - height), 1) * (1 - 1 / swelling).clip(0)
        image *= 1 - random.uniform(0, 0.7) * swollen
        speckle = 0.05 * smooth_noise(random, image.shape, (1.3, 1))  # Stretching smears the scan's own.
        image += speckle * swollen
        cysts = self._cysts(height, across) & (swelling > 1.5) & (label[..., 0] != NOT_LABELLED)
        fluid = cysts | (gap & (label[..., 0] != NOT_LABELLED))
        if fluid.any():
            share = cv2.GaussianBlur((fluid | gap).astype(np.float32), (3, 5), 0)
            image += share * (random.uniform(0, 0.14) + speckle - image)
            label[fluid, 0] = FLUID
            label[gap, 1] = RPE_TOP
        return {"image": image, "label": label}

    def _source_columns(self, data: dict[str, Any], across: np.ndarray) -> np.ndarray:
        random, labelled = self.R, data["labelled_columns"]
        reach = log_uniform(random, 0.7, 1.45) * self.columns / 2
        if len(data["fluid_columns"]) and random.rand() < self.fluid_prob:
            centre = random.choice(data["fluid_columns"]) + random.uniform(-reach, reach) / 2
        else:
            centre = random.choice(labelled)
        if labelled[-1] - labelled[0] > 2 * reach:
            centre = np.clip(centre, labelled[0] + reach, labelled[-1] - reach)
        return (centre + random.choice([-1, 1]) * reach * across).clip(0, data["image"].shape[1] - 1)

    def _bump(self, across: np.ndarray, narrowest: float, widest: float) -> np.ndarray:
        position = (across - self.R.uniform(-0.8, 0.8)) / log_uniform(self.R, narrowest, widest)
        return (1 - position**2).clip(0) ** 1.5

    def _swelling(self, across: np.ndarray, wet: bool) -> np.ndarray:
        """How many times thicker each column gets between the INL and the photoreceptors."""
        if self.R.rand() >= self.swelling_prob:
            return np.ones_like(across)
        return 1 + self.R.uniform(-0.4, 1.9 if wet else 0.9) * self._bump(across, 0.8, 3)

    def _cysts(self, height: np.ndarray, across: np.ndarray) -> np.ndarray:
        """Rounded spaces side by side, with thin walls between them."""
        cysts = np.zeros(height.shape, bool)
        if self.R.rand() < 0.4:
            start = self.R.uniform(-1.2, 0.3)
            wobble = 0.15 * smooth_noise(self.R, height.shape, (20, 8))
            for _ in range(self.R.randint(1, 5)):
                radius, tall = log_uniform(self.R, 0.1, 0.6), self.R.uniform(0.25, 0.48)
                middle = self.R.uniform(tall + 0.04, 1.04 - tall)
                distance = np.abs((across - start - radius) / radius) ** 2.5 + np.abs((height - middle) / tall) ** 2.5
                cysts |= (distance + wobble < 1) & (height > 0) & (height < 1)
                start += 2 * radius + self.R.uniform(0.02, 0.12)
        return cysts


class RandScannerd(RandomizableTransform):
    """Change contrast always; shadows, membranes, focus and speckle each with `prob`; at times end the retina."""

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        random, image, label = self.R, data["image"], data["label"]
        shape, classes = image.shape, label[..., 1]
        floor = 0.25
        image = (image + floor).clip(0) / (1 + floor)
        gamma = float(np.exp(random.normal(0, 0.25)))
        dark = (floor / (1 + floor)) ** gamma
        image = (image**gamma - dark) / (1 - dark)
        if random.rand() < 2 * self.prob:  # Scanners differ in which layers shine.
            gains = np.exp(random.normal(0, 0.17, 256)).astype(np.float32)
            image *= cv2.GaussianBlur(gains[classes], (9, 7), 0)
        image *= np.exp(random.normal(0, 0.17) + random.uniform(0, 0.25) * smooth_noise(random, shape, (110, 50)))
        if random.rand() < self.prob:
            under_vessels = cv2.blur(((classes > 2) & (classes <= BELOW)).astype(np.float32), (1, 9))
            for _ in range(random.randint(1, 4)):
                shadow = np.exp(-(((np.arange(shape[1]) - random.uniform(0, shape[1])) / random.uniform(1, 4)) ** 2))
                image *= 1 - random.uniform(0.3, 0.8) * shadow.astype(np.float32) * under_vessels
        if random.rand() < self.prob / 2:  # The hyaloid membrane.
            line = (
                (classes == ABOVE).sum(axis=0).mean()
                - random.uniform(5, 50)
                + 6 * smooth_noise(random, (1, shape[1]), (1, 30))
            )
            membrane = np.exp(-(((np.arange(shape[0])[:, None] - line) / random.uniform(0.8, 2)) ** 2))
            image += random.uniform(0.1, 0.45) * membrane * (classes == ABOVE)
        if random.rand() < self.prob / 4:
            self._end_retina(image, label)
        if random.rand() < self.prob:
            image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.3, 1), sigmaY=random.uniform(0.5, 1.4))
        if random.rand() < 1.5 * self.prob:
            speckle = smooth_noise(random, shape, (random.uniform(1, 2), random.uniform(1, 1.5)))
            image += speckle * (random.uniform(0, 0.12) + random.uniform(0, 0.2) * image.clip(0))
        if random.rand() < self.prob / 2:  # Exports that cut the noise floor to black.
            image = (image - random.uniform(0, 0.12)).clip(0)
        image = (image + random.normal(0, 0.035)).clip(-0.25, 1.75)
        if random.rand() < self.prob / 2:
            self._pad(image, classes)
        return {"image": image[None].astype(np.float32), "label": np.moveaxis(label, -1, 0)}

    def _end_retina(self, image: np.ndarray, label: np.ndarray) -> None:
        """Leave columns at one side with padding or noise alone, which the masks call 0."""
        cut = self.R.randint(1, image.shape[1])
        side = slice(cut, None) if self.R.rand() < 0.5 else slice(cut)
        noise = self.R.uniform(0, 0.07) * smooth_noise(self.R, image.shape, (1.2, 1))
        image[:, side] = noise[:, side] if self.R.rand() < 0.5 else self.R.uniform(-0.2, 0)
        label[:, side] = ABOVE

    def _pad(self, image: np.ndarray, classes: np.ndarray) -> None:
        """Lay a slanted wedge of padding above or below the retina."""
        rows, columns = np.indices(image.shape)
        slanted = rows + self.R.normal(0, 0.3) * columns
        edge = self.R.uniform(0, image.shape[0])
        wedge = (slanted < edge) & (classes == ABOVE) if self.R.rand() < 0.5 else (slanted > edge) & (classes == BELOW)
        clear = cv2.dilate(((classes > ABOVE) & (classes < BELOW)).astype(np.uint8), np.ones((13, 1), np.uint8)) == 0
        image[wedge & clear] = self.R.uniform(-0.25, 0)
