"""`report.html`: one file that needs no network, with the pictures beside it."""

import json
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from retina_networks.classes import BOUNDARIES, CLASS_COLOURS, FLUID
from retina_networks.io.atomic import atomically
from retina_networks.report.drawing import viridis_stops
from retina_networks.report.photo_pictures import VESSEL_COLOUR
from retina_networks.report.scan_pictures import BOUNDARY_COLOURS

SCRIPTS = ("common.js", "detail.js", "overview.js")
Entry = tuple[dict[str, Any], dict[str, Any] | None]  # A row of the table, and what shows its pictures.


def write_report(path: Path, columns: list[str], entries: Iterable[Entry]) -> None:
    assets = files("retina_networks.report") / "assets"
    page = (assets / "page.html").read_text("utf-8").replace("/*STYLE*/", (assets / "page.css").read_text("utf-8"))
    before, after = page.split("/*DATA*/")
    legend = {
        "boundaries": dict(zip(BOUNDARIES, BOUNDARY_COLOURS, strict=True)),
        "fluid": CLASS_COLOURS[FLUID],
        "vessels": VESSEL_COLOUR,
        "scale": viridis_stops(),
    }
    with atomically(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.write(f'{before}{{"columns":{_json(columns)},"legend":{_json(legend)},"rows":[')
        for index, (row, view) in enumerate(entries):
            file.write(("," if index else "") + _json([*(row.get(name) for name in columns), view]))
        file.write(
            "]}" + after.replace("/*SCRIPT*/", "\n".join((assets / name).read_text("utf-8") for name in SCRIPTS))
        )


def _json(value: object) -> str:
    """With no `<` left, a file's name cannot close the script element."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
