"""Work many inputs into one output folder, skipping what an earlier run finished."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tqdm import tqdm

from retina_networks import __version__
from retina_networks.batch.store import Record, Row, Store, digest, is_result, open_store
from retina_networks.batch.table import columns_of, write_table
from retina_networks.batch.work import Settings, Worker
from retina_networks.errors import RetinaError
from retina_networks.inference.cores import allowed_cores, workers
from retina_networks.inference.model import Model, load_model
from retina_networks.io.formats import suffix_of
from retina_networks.io.sources import Source, find_sources
from retina_networks.report.page import write_report

LONE_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp")
FAILURES_SHOWN = 5


@dataclass
class Summary:
    """Of the inputs named in this run, whether worked now or before."""

    statuses: Counter[str] = field(default_factory=Counter)
    passed_over: int = 0
    reused: int = 0
    failures: list[Row] = field(default_factory=list)
    lacking: set[str] = field(default_factory=set)  # Columns of geometry that some result needed and did not have.

    def add(self, record: Record, source: Source) -> None:
        self.passed_over += 0 if record.rows else len(source.files)
        for row in record.rows:
            self.statuses[row["status"]] += 1
            if row["status"] == "failed" and len(self.failures) < FAILURES_SHOWN:
                self.failures.append(row)
            is_stack = row.get("scans", 1) > 1 and row["pattern"] in ("volume", None)
            needed = ("axial_um", "lateral_um", *(("between_scans_um", "eye", "first_scan") if is_stack else ()))
            self.lacking.update(name for name in needed if name in row and row[name] is None)


def run_batch(
    paths: Sequence[Path],
    out: Path,
    settings: Settings,
    *,
    volumes: bool = False,
    bundle: Path | None = None,
    device: str | None = None,
) -> Summary:
    sources, passed_over = find_sources(paths, settings.job, volumes=volumes, skip=is_result)
    if not sources:
        raise RetinaError(f"No image was found in {', '.join(map(str, paths))}; {passed_over} file(s) passed over.")
    model = load_model(settings.job, bundle, device)
    summary = Summary(passed_over=passed_over)
    with open_store(out) as store:
        run_id = store.add_run(_description(settings, model))
        waiting = []
        for source in sources:
            key = digest([settings.job, str(source.path), source.series])
            fingerprint = digest([run_id, source.is_named, [_state(file) for file in source.files]])
            stem, record = store.claim(key, source, fingerprint)
            if record is None:
                waiting.append((source, stem, key, fingerprint))
            else:
                summary.add(record, source)
                summary.reused += len(record.rows)
        store.commit()
        worker = Worker(settings=settings, run=model.run, run_id=run_id, out=out, scan_pool=None)
        try:
            with tqdm(total=len(sources), initial=len(sources) - len(waiting), unit="input", leave=False) as bar:
                for index, record in _work(worker, [task[:2] for task in waiting], is_alone=len(sources) == 1):
                    source, _, key, fingerprint = waiting[index]
                    store.save(key, fingerprint, record)
                    summary.add(record, source)
                    bar.update()
        except KeyboardInterrupt:
            _publish(store)
            raise
        _publish(store)
    return summary


def _work(worker: Worker, tasks: list[tuple[Source, str]], is_alone: bool) -> Iterator[tuple[int, Record]]:
    """Yield each task's index and record as it finishes. Few are under way at once, so memory stays flat."""
    cores = allowed_cores()
    # Any other file may be a volume of gigabytes; its scans share the cores instead.
    is_light = worker.settings.job == "vessels" or all(
        suffix_of(s.path) in LONE_IMAGE_SUFFIXES and not s.frames for s, _ in tasks
    )
    at_once = cores if is_light else min(cores, 2)
    if is_alone and is_light:
        yield from ((index, worker(*task)) for index, task in enumerate(tasks))
        return
    with workers(at_once) as pool, workers(cores) as scan_pool:
        worker = replace(worker, scan_pool=scan_pool)
        running: dict[Future[Record], int] = {}
        for index, task in enumerate(tasks):
            running[pool.submit(worker, *task)] = index
            while len(running) > (at_once if index < len(tasks) - 1 else 0):
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()


def _description(settings: Settings, model: Model) -> dict[str, Any]:
    versions = {name: version(name) for name in ("torch", "numpy", "scikit-image", "pillow")}
    return {
        "versions": {"retina-networks": __version__, **versions},
        "weights_sha256": model.weights_sha256,
        "network": model.definition,
        "device": model.run.device.type,
        "precision": str(model.run.dtype).removeprefix("torch."),
        "settings": asdict(settings),
    }


def _state(file: Path) -> object:
    """The change time moves with every write, even one that restores the modification time."""
    try:
        stat = file.stat()
    except OSError:
        return None
    return file.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _publish(store: Store) -> None:
    def rows() -> Iterator[Row]:
        return (row for record in store.records() for row in record.rows)

    columns = columns_of(rows())
    write_table(store.out / "results.csv", columns, rows())
    entries = (entry for record in store.records() for entry in zip(record.rows, record.views, strict=True))
    write_report(store.out / "report.html", columns, entries)
