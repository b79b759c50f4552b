"""`results.csv`."""

import csv
from collections.abc import Iterable
from pathlib import Path

from retina_networks.batch.store import Row
from retina_networks.io.atomic import atomically

FIRST_COLUMNS = ("file", "status", "reason", "mask", "acquisition")
LAST_COLUMNS = ("overlay", "table", "dicom_seg", "run")


def columns_of(rows: Iterable[Row]) -> list[str]:
    seen = dict.fromkeys(name for row in rows for name in row)
    middle = [name for name in seen if name not in FIRST_COLUMNS + LAST_COLUMNS]
    return [*FIRST_COLUMNS, *middle, *(name for name in LAST_COLUMNS if name in seen)]


def write_table(path: Path, columns: list[str], rows: Iterable[Row]) -> None:
    # Without the byte order mark, Excel garbles names that are not ASCII.
    with (
        atomically(path) as partial,
        partial.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)


def _cell(value: object) -> object:
    """Keep a spreadsheet from taking text for a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
