"""An output folder's memory: which inputs were worked, how, and with what result."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from retina_networks.errors import RetinaError
from retina_networks.io.atomic import write_json
from retina_networks.io.sources import Source, folded, natural_order

FORMAT_VERSION = 1
DATABASE = "results.sqlite"
OWN_FILES = ("results.csv", "report.html", "run.json")
OWN_FOLDERS = ("masks", "overlays", "pictures", "tables", "dicom")
FIRST_FILES = ("masks/{}.png", "masks/{}.nii.gz", "overlays/{}.jpg", "dicom/{}.dcm")
COMMIT_SECONDS = 0.2  # Waiting for the disk after every input would hold back many cores. A kill redoes the rest.

Row = dict[str, Any]


@dataclass
class Record:
    """What came of one source. It has no rows if it held nothing for the job."""

    rows: list[Row] = field(default_factory=list)
    views: list[dict[str, Any] | None] = field(default_factory=list)  # For the report, one for each row.
    sizes: dict[str, int] = field(default_factory=dict)  # Of the files written.

    def add(self, source: Source, row: Row, view: dict[str, Any] | None = None) -> None:
        rounded = {name: float(f"{value:.6g}") if isinstance(value, float) else value for name, value in row.items()}
        self.rows.append({"file": str(source.path), "acquisition": source.series, **rounded})
        self.views.append(view)
        if len(self.rows) > 1:
            self.rows[0]["acquisition"], self.rows[-1]["acquisition"] = 1, len(self.rows)


def is_result(path: Path) -> bool:
    """Whether a run wrote this, so that no run takes it for an input."""
    return path.name in (DATABASE, *OWN_FILES, *OWN_FOLDERS) and os.path.exists(path.parent / DATABASE)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@contextmanager
def open_store(out: Path) -> Iterator["Store"]:
    """Lock the folder. The system frees the lock if the process dies."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock = FileLock(out / ".lock").acquire(timeout=0)
    except Timeout:
        raise RetinaError(f"{out}: Another run is writing here. Wait for it, or choose another folder.") from None
    except OSError as error:
        raise RetinaError(f"{out}: Cannot write here: {error.strerror}.") from None
    with lock:
        if not (out / DATABASE).exists():
            for name in (*OWN_FILES, *OWN_FOLDERS):
                if (out / name).exists():
                    raise RetinaError(f"{out}: Its {name!r} was not written by this command. Choose another folder.")
        with closing(sqlite3.connect(out / DATABASE)) as database:
            yield Store(out, database)


class Store:
    def __init__(self, out: Path, database: sqlite3.Connection) -> None:
        self.out = out
        self.database = database
        self.committed = time.monotonic()
        if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise RetinaError(f"{out}: A later release wrote this folder. Upgrade retina-networks.")
        database.executescript(f"""
            BEGIN;
            CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, description TEXT);
            CREATE TABLE IF NOT EXISTS sources (
                key TEXT PRIMARY KEY, place TEXT, stem TEXT, folded_stem TEXT UNIQUE, fingerprint TEXT, record TEXT
            );
            PRAGMA user_version = {FORMAT_VERSION};
            COMMIT;
        """)

    def add_run(self, description: dict[str, Any]) -> str:
        """Note the versions, weights and settings in `run.json`, and return their id."""
        run = digest(description)[:12]
        with self.database:
            self.database.execute("INSERT OR IGNORE INTO runs VALUES (?, ?)", (f"run-{run}", json.dumps(description)))
        runs = {name: json.loads(text) for name, text in self.database.execute("SELECT * FROM runs ORDER BY id")}
        write_json(self.out / "run.json", {"format_version": FORMAT_VERSION, "runs": runs})
        return f"run-{run}"

    def claim(self, key: str, source: Source, fingerprint: str) -> tuple[str, Record | None]:
        """Return the source's own stem for file names, and its record if that is still true and whole.

        Call `commit` before writing the files of a source that has no such record.
        """
        query = "SELECT stem, fingerprint, record FROM sources WHERE key = ?"
        if (known := self.database.execute(query, (key,)).fetchone()) is None:
            stem = next(stem for stem in source.stems() if self._is_free(stem))
            place = json.dumps([str(source.path), source.series or ""])
            self.database.execute(
                "INSERT INTO sources VALUES (?, ?, ?, ?, NULL, NULL)", (key, place, stem, folded(stem))
            )
            return stem, None
        if known[1] == fingerprint:
            record = Record(**json.loads(known[2]))
            if all(_size(self.out / name) == size for name, size in record.sizes.items()):
                return known[0], record
        self.database.execute("UPDATE sources SET fingerprint = NULL WHERE key = ?", (key,))
        return known[0], None

    def _is_free(self, stem: str) -> bool:
        taken = self.database.execute("SELECT 1 FROM sources WHERE folded_stem = ?", (folded(stem),)).fetchone()
        return not taken and not any(os.path.lexists(self.out / name.format(stem)) for name in FIRST_FILES)

    def commit(self) -> None:
        self.database.commit()
        self.committed = time.monotonic()

    def save(self, key: str, fingerprint: str, record: Record) -> None:
        """A failure keeps no fingerprint, so the next run tries again."""
        (earlier,) = self.database.execute("SELECT record FROM sources WHERE key = ?", (key,)).fetchone()
        for name in json.loads(earlier)["sizes"].keys() - record.sizes.keys() if earlier else ():
            if (self.out / name).resolve().is_relative_to(self.out.resolve()):
                (self.out / name).unlink(missing_ok=True)
        failed = any(row["status"] == "failed" for row in record.rows)
        self.database.execute(
            "UPDATE sources SET fingerprint = ?, record = ? WHERE key = ?",
            (None if failed else fingerprint, json.dumps(vars(record)), key),
        )
        if time.monotonic() - self.committed > COMMIT_SECONDS:
            self.commit()

    def records(self) -> Iterator[Record]:
        """Every run's records, in the natural order of their inputs, one at a time."""
        places = self.database.execute("SELECT key, place FROM sources WHERE record IS NOT NULL").fetchall()
        for key, _ in sorted(places, key=lambda entry: (natural_order(entry[1]), entry[0])):
            (text,) = self.database.execute("SELECT record FROM sources WHERE key = ?", (key,)).fetchone()
            yield Record(**json.loads(text))


def _size(path: Path) -> int | None:
    return path.stat().st_size if path.is_file() else None
