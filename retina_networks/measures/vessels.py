"""A photo's vessel measurements and its table of segments."""

from dataclasses import dataclass

import numpy as np

from retina_networks.measures import Measurements
from retina_networks.measures.fractal import fractal_dimension
from retina_networks.measures.segments import Segments, measure_segments
from retina_networks.measures.skeleton import centre_lines

SHORTEST_FOR_TORTUOSITY_PX = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class VesselMeasures:
    measurements: Measurements
    table: dict[str, np.ndarray]  # Column by column, a row for each segment.
    segments: Segments  # In the pixels of the map that was measured.


def measure_vessels(
    vesselness: np.ndarray,
    field_area: float,
    *,
    inside: np.ndarray | None = None,
    photo_px: float = 1,
    origin: tuple[float, float] = (0, 0),
    um_per_px: float | None = None,
) -> VesselMeasures:
    """Measure a map from 0 to 1, whose pixels are `photo_px` of the photo's own and whose corner lies at `origin`.

    `field_area` is in the map's pixels, and `inside` marks that field; `um_per_px` refers to the photo's.
    """
    mask = vesselness > 0.5
    lines, branch_points = centre_lines(mask)
    segments = measure_segments(vesselness.astype(np.float32, copy=False), lines)
    arcs, chords, turned = segments.total(segments.lengths), segments.chords, segments.total(segments.turns)
    long = arcs >= SHORTEST_FOR_TORTUOSITY_PX
    has_calibre = np.isfinite(segments.calibres)
    # A vessel that only just shows comes and goes when the photo is turned, and its walls mean little.
    evidence = segments.lengths * segments.clarity
    low, median, high = _quartiles(segments.calibres[has_calibre] * photo_px, evidence[has_calibre])
    length_density = float(arcs.sum()) / field_area / photo_px
    curvature = float(turned[long].sum() / arcs[long].sum()) / photo_px if long.any() else None
    spread = None if low is None or high is None else high - low

    def in_um(px: float | None) -> float | None:
        return px * um_per_px if px is not None and um_per_px else None

    def per_mm(per_px: float | None) -> float | None:
        return 1000 * per_px / um_per_px if per_px is not None and um_per_px else None

    measurements: Measurements = {
        "calibre_px": median,
        "calibre_iqr_px": spread,
        "tortuosity": float(arcs[long].sum() / chords[long].sum()) if long.any() else None,
        "tortuosity_curvature_per_px": curvature,
        "fractal_dimension": fractal_dimension(mask, inside),
        "branch_points": branch_points,
        "length_density_per_px": length_density,
        "calibre_um": in_um(median),
        "calibre_iqr_um": in_um(spread),
        "tortuosity_curvature_per_mm": per_mm(curvature),
        "length_density_per_mm": per_mm(length_density),
        "um_per_px": um_per_px,
    }
    first, last = (
        (segments.points[index] + 0.5) * photo_px - 0.5 + origin for index in (segments.starts, segments.ends)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        weights = segments.lengths * has_calibre
        calibres = segments.total(np.nan_to_num(segments.calibres) * weights) / segments.total(weights) * photo_px
        table = {
            "start_x_px": first[:, 0],
            "start_y_px": first[:, 1],
            "end_x_px": last[:, 0],
            "end_y_px": last[:, 1],
            "length_px": arcs * photo_px,
            "calibre_px": calibres,
            "tortuosity": np.where(long, arcs / chords, np.nan),
            "tortuosity_curvature_per_px": np.where(long, turned / arcs / photo_px, np.nan),
            "length_um": arcs * photo_px * (um_per_px or np.nan),
            "calibre_um": calibres * (um_per_px or np.nan),
        }
    return VesselMeasures(measurements=measurements, table=table, segments=segments)


def _quartiles(values: np.ndarray, weights: np.ndarray) -> list[float | None]:
    if not len(values):
        return [None] * 3
    order = np.argsort(values)
    shares = np.cumsum(weights[order], dtype=float)
    return np.interp(shares[-1] * np.array([0.25, 0.5, 0.75]), shares, values[order]).tolist()
