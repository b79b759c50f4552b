"""The files that one result leaves in the output folder."""

import io
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from retina_networks.api.layers import LayerResult
from retina_networks.api.vessels import VesselResult
from retina_networks.classes import BOUNDARIES
from retina_networks.io.atomic import atomically
from retina_networks.io.masks import write_layer_mask, write_vessel_mask
from retina_networks.report import photo_pictures, scan_pictures
from retina_networks.report.drawing import encode, thumbnail

MAP_RANGE_UM = (150, 550)  # The same for every eye, so that maps can be compared.


@dataclass
class Outputs:
    """Writes under `out`, and notes each file's size, so that a later run can tell that it is whole."""

    out: Path
    stem: str
    sizes: dict[str, int] = field(default_factory=dict)

    def note(self, path: Path) -> str:
        name = path.relative_to(self.out).as_posix()
        self.sizes[name] = path.stat().st_size
        return name

    def write(self, folder: str, ending: str, content: bytes) -> str:
        path = self.out / folder / (self.stem + ending)
        with atomically(path) as partial:
            partial.write_bytes(content)
        return self.note(path)

    def picture(self, ending: str, picture: np.ndarray) -> None:
        self.write("pictures", ending, encode(picture, Path(ending).suffix))

    def table(self, ending: str, columns: dict[str, np.ndarray]) -> str:
        text = io.StringIO()
        np.savetxt(text, np.column_stack(list(columns.values())), "%.6g", ",")
        numbers = text.getvalue().replace("nan", "")
        return self.write("tables", ending, f"{','.join(columns)}\n{numbers}".encode())


def save_vessels(result: VesselResult, outputs: Outputs) -> tuple[dict[str, str], dict[str, Any]]:
    """Return the row's file columns, and what the report needs to show the pictures."""
    found = result.found
    plain = photo_pictures.plain_photo(result.photo.pixels, found.working)
    overlay = photo_pictures.with_vessels(plain, found.probability)
    outputs.picture("~plain.jpg", plain)
    outputs.picture("~calibre.jpg", photo_pictures.by_calibre(plain, found.probability, result.centre_lines))
    outputs.picture("~small.jpg", thumbnail(overlay))
    columns = {
        "mask": outputs.note(write_vessel_mask(result.mask, outputs.out / "masks" / outputs.stem)),
        "overlay": outputs.write("overlays", ".jpg", encode(overlay, ".jpg")),
        "table": outputs.table("~segments.csv", result.segments),
    }
    return columns, {"stem": outputs.stem, "widest_px": photo_pictures.WIDEST_CALIBRE_PX * found.working.photo_px}


def save_layers(result: LayerResult, outputs: Outputs, pool: Executor | None) -> tuple[dict[str, str], dict[str, Any]]:
    """As `save_vessels`."""
    scans, thickness = result.scans, result.thickness_px
    count, _, width = scans.pixels.shape

    def save_scan(index: int) -> None:
        for name, picture in zip(("plain", "layers"), result.scan_pictures(index), strict=True):
            outputs.picture(f"~scans/{index}-{name}.jpg" if count > 1 else f"~{name}.jpg", picture)

    drawn = (pool.map if pool else map)(save_scan, range(count))
    mask = write_layer_mask(result.mask, scans, outputs.out / "masks" / outputs.stem)
    list(drawn)
    overlay = result.picture()
    outputs.picture("~small.jpg", thumbnail(overlay))
    view: dict[str, Any] = {"stem": outputs.stem, "scans": count, "columns": width, "central": result.central_scan}
    maps = {f"{part}_thickness_px": values for part, values in thickness.items()}
    if count == 1:
        depths = {f"{name}_px": values for name, values in zip(BOUNDARIES, result.boundaries_px, strict=True)}
        table = outputs.table("~boundaries.csv", {"column": np.arange(width), **depths, **maps})
    else:
        archive = io.BytesIO()
        np.savez(archive, boundaries_px=result.boundaries_px, **maps)  # type: ignore[arg-type]
        table = outputs.write("tables", "~maps.npz", archive.getvalue())
    if scans.is_stack and np.isfinite(retina := thickness["retina"]).any():
        axial = scans.spacing.axial_um
        low, high = MAP_RANGE_UM if axial else (0, float(np.ceil(np.nanmax(retina))) + 1)
        outputs.picture("~map.png", scan_pictures.thickness_map(retina * (axial or 1), low, high))
        view |= {
            "map": [low, high, "µm" if axial else "px"],
            "directions": result.grid.directions if result.grid else {},
        }
    columns = {
        "mask": outputs.note(mask),
        "overlay": outputs.write("overlays", ".jpg", encode(overlay, ".jpg")),
        "table": table,
    }
    return columns, view
