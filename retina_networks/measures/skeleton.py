"""Split a vessel mask into centre lines that run from branch point to branch point.

skan offers such a graph, but compiling its kernels takes longer than a batch of photos.
"""

import cv2
import numpy as np

SPUR_PX = 8  # Shorter side branches are bumps on a wall.
SMALLEST_HOLE_PX = 30  # Smaller holes are the reflex on a vessel.
CORNER = np.array([[0, 1, 0], [-1, 1, 1], [-1, -1, 0]])


def centre_lines(mask: np.ndarray) -> tuple[list[np.ndarray], int]:
    """Return each segment's pixels in order, as (points, 2) of x and y, and the number of branch points."""
    from skimage.morphology import skeletonize  # It brings in SciPy, which OCT runs need not wait for.

    skeleton = _thin(skeletonize(np.pad(_without_holes(mask), 1)).view(np.uint8))
    neighbours = _neighbours(skeleton)
    for path in _paths(skeleton & (neighbours < 3), shorter_than=SPUR_PX):
        if min(neighbours[y, x] for x, y in path[[0, -1]]) < 2:
            skeleton[path[:, 1], path[:, 0]] = 0
    skeleton = _thin(skeletonize(skeleton.view(bool)).view(np.uint8))
    junctions = skeleton & (_neighbours(skeleton) > 2)
    # A crossing thins to two junctions close together; count it once.
    branch_points = cv2.connectedComponents(cv2.dilate(junctions, np.ones((5, 5), np.uint8)))[0] - 1
    return [path - 1 for path in _paths(skeleton - junctions)], branch_points


def _without_holes(mask: np.ndarray) -> np.ndarray:
    filled = mask.astype(np.uint8)
    contours, hierarchy = cv2.findContours(filled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, contour in enumerate(contours):
        if hierarchy[0, index, 3] >= 0 and cv2.contourArea(contour) < SMALLEST_HOLE_PX:
            cv2.fillPoly(filled, [contour], (1,))
    return filled.view(bool)


def _neighbours(skeleton: np.ndarray) -> np.ndarray:
    return cv2.boxFilter(skeleton, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT) - skeleton


def _thin(skeleton: np.ndarray) -> np.ndarray:
    """Remove the inner pixel of each staircase step, which would pass for a junction."""
    for turns in range(4):
        steps = cv2.morphologyEx(skeleton, cv2.MORPH_HITMISS, np.rot90(CORNER, turns).astype(np.int32))
        skeleton = cv2.subtract(skeleton, steps)
    return skeleton


def _paths(lines: np.ndarray, shorter_than: float = np.inf) -> list[np.ndarray]:
    """The outline of a line one pixel wide runs along it and back; keep one way. Rings are left out."""
    paths = []
    for contour in cv2.findContours(lines, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if len(contour) // 2 + 1 >= shorter_than:
            continue
        points = contour[:, 0]
        around = np.concatenate([points[-1:], points, points[:1]])
        ends = np.flatnonzero((around[:-2] == around[2:]).all(axis=1))
        if ends.size:
            paths.append(points[ends[0] : ends[-1] + 1])
    return paths
