"""Calibre, length and bending along centre lines, below a pixel. All segments are worked at once, end to end."""

from dataclasses import dataclass

import cv2
import numpy as np

SHORTEST_PX = 6
REACH_PX = 24  # From a centre line to the wall of the widest vessel.
STEP_PX = 0.5


@dataclass(frozen=True, kw_only=True, eq=False)
class Segments:
    """Points of all centre lines; `starts` and `ends` index each segment's first and last."""

    points: np.ndarray  # (points, 2) as x, y.
    calibres: np.ndarray  # NaN where a wall was not found.
    lengths: np.ndarray  # The stretch of line that each point stands for.
    clarity: np.ndarray  # From 0, where the vessel only just shows, to 1.
    turns: np.ndarray  # Radians turned at each point.
    starts: np.ndarray
    ends: np.ndarray

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum over each segment's points."""
        return np.add.reduceat(values, self.starts) if len(self.starts) else np.zeros(0)

    @property
    def chords(self) -> np.ndarray:
        return np.linalg.norm(self.points[self.ends] - self.points[self.starts], axis=1)


def measure_segments(vesselness: np.ndarray, lines: list[np.ndarray]) -> Segments:
    """Walls lie where `vesselness`, from 0 to 1, crosses a half."""
    lines = [line for line in lines if len(line) >= SHORTEST_PX]
    if not lines:
        nothing, no_index = np.zeros(0), np.zeros(0, int)
        return Segments(
            points=np.zeros((0, 2)),
            calibres=nothing,
            lengths=nothing,
            clarity=nothing,
            turns=nothing,
            starts=no_index,
            ends=no_index,
        )
    counts = np.array([len(line) for line in lines])
    ends = np.cumsum(counts) - 1
    along = _Along(np.repeat(ends - counts + 1, counts), np.repeat(ends, counts))
    points = along.smooth(np.concatenate(lines).astype(np.float32), sigma=3)
    tangents = along.step(points)
    normals = tangents[:, ::-1] * (1, -1) / np.maximum(np.linalg.norm(tangents, axis=1, keepdims=True), 1e-6)
    left, right = (_distance_to_wall(vesselness, points, side * normals) for side in (1, -1))
    # Where a branch opens to one side, that wall is missing or far away.
    between_walls = np.abs(left - right) < 1.5 + 0.25 * (left + right)
    centred = along.smooth(points + normals * np.where(between_walls, (left - right) / 2, 0)[:, None], sigma=2)
    x, y = centred.round().astype(int).T
    heading = along.step(along.smooth(centred, sigma=3)) @ (1, 1j)
    return Segments(
        points=centred,
        calibres=np.where(between_walls, along.mean(left + right, between_walls, reach=6), np.nan),
        lengths=np.linalg.norm(along.step(centred), axis=1),
        clarity=(2 * vesselness[y.clip(0, len(vesselness) - 1), x.clip(0, vesselness.shape[1] - 1)] - 1).clip(0),
        turns=np.abs(np.angle(heading[along.after] * heading[along.before].conj())) / 2,
        starts=ends - counts + 1,
        ends=ends,
    )


class _Along:
    """Filters that run along each segment, and never into the next."""

    def __init__(self, first: np.ndarray, last: np.ndarray) -> None:
        self.first, self.last = first, last
        self.index = np.arange(len(first))
        self.before, self.after = np.maximum(self.index - 1, first), np.minimum(self.index + 1, last)

    def step(self, points: np.ndarray) -> np.ndarray:
        """Half the way from the point before to the one after; at an end, half a step."""
        return (points[self.after] - points[self.before]) / 2

    def smooth(self, points: np.ndarray, sigma: float) -> np.ndarray:
        """A Gaussian, with each line mirrored through its ends so that it does not shrink."""
        offsets = np.arange(-round(2.5 * sigma), round(2.5 * sigma) + 1)
        weights = np.exp(-0.5 * (offsets / sigma) ** 2)
        plane = np.ascontiguousarray(points, np.float32).view(np.complex64)[:, 0]
        wanted = self.index + offsets[:, None]
        nearest = wanted.clip(self.first, self.last)
        extended = 2 * plane[nearest] - plane[(2 * nearest - wanted).clip(self.first, self.last)]
        smoothed = (extended * (weights / weights.sum()).astype(np.float32)[:, None]).sum(axis=0)
        return np.column_stack([smoothed.real, smoothed.imag])

    def mean(self, values: np.ndarray, valid: np.ndarray, reach: int) -> np.ndarray:
        low, high = np.maximum(self.index - reach, self.first), np.minimum(self.index + reach, self.last) + 1
        sums, counts = (
            np.concatenate([[0], np.cumsum(terms, dtype=float)]) for terms in (np.where(valid, values, 0), valid)
        )
        return (sums[high] - sums[low]) / np.maximum(counts[high] - counts[low], 1)


def _distance_to_wall(vesselness: np.ndarray, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    distances = np.arange(0, REACH_PX, STEP_PX, dtype=np.float32)
    x, y = (points[:, axis, None] + normals[:, axis, None].astype(np.float32) * distances for axis in (0, 1))
    blocks = [slice(start, start + 30_000) for start in range(0, len(x), 30_000)]  # OpenCV's limit is 32,767 rows.
    profiles = np.vstack([cv2.remap(vesselness, x[block], y[block], cv2.INTER_LINEAR) for block in blocks])
    outside = (profiles < 0.5).argmax(axis=1)
    inner, outer = (profiles[np.arange(len(points)), index] for index in (outside - 1, outside))
    return np.where(outside > 0, STEP_PX * (outside - (0.5 - outer) / np.maximum(inner - outer, 1e-6)), np.nan)
