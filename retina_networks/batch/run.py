"""Work many inputs into one output folder, skipping what an earlier run finished."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from retina_networks.batch.pools import Pool, cluster_pool, local_pool
from retina_networks.batch.store import Record, Row, Store, digest, is_result, open_store
from retina_networks.batch.table import columns_of, write_table
from retina_networks.batch.work import Order
from retina_networks.errors import RetinaError
from retina_networks.io.sources import Job, Source, find_sources
from retina_networks.io.types import is_stack
from retina_networks.report.page import write_report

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
            needed = ["axial_um", "lateral_um"]
            if is_stack(row.get("scans", 1), row.get("pattern")):
                needed += ["between_scans_um", "eye", "first_scan"]
            self.lacking.update(name for name in needed if name in row and row[name] is None)


def run_batch(paths: Sequence[Path], order: Order, *, volumes: bool = False, scheduler: str | None = None) -> Summary:
    sources, passed_over = find_sources(paths, order.settings.job, volumes=volumes, skip=is_result)
    if not sources:
        raise RetinaError(f"No image was found in {', '.join(map(str, paths))}; {passed_over} file(s) passed over.")
    summary = Summary(passed_over=passed_over)
    with ExitStack() as stack:
        # The pool closes first, so that the folder stays locked while anything may write to it.
        unlock_last = stack.enter_context(ExitStack())
        pool, description = stack.enter_context(
            cluster_pool(order, scheduler) if scheduler else local_pool(order, sources)
        )
        store = unlock_last.enter_context(open_store(order.out))
        try:
            _work(sources, order.settings.job, store.add_run(description), pool, store, summary)
        except KeyboardInterrupt:
            _publish(store)
            raise
        _publish(store)
    return summary


def _work(sources: Sequence[Source], job: Job, run_id: str, pool: Pool, store: Store, summary: Summary) -> None:
    waiting = []
    for source in sources:
        key = digest([job, str(source.path), source.series])
        fingerprint = digest([run_id, source.is_named, [_state(file) for file in source.files]])
        stem, record = store.claim(key, source, fingerprint)
        if record is None:
            waiting.append((source, stem, key, fingerprint))
        else:
            summary.add(record, source)
            summary.reused += len(record.rows)
    store.commit()
    with tqdm(total=len(sources), initial=len(sources) - len(waiting), unit="input", leave=False) as bar:
        for index, record in pool.records([task[:2] for task in waiting]):
            source, _, key, fingerprint = waiting[index]
            if record is None:
                record = Record()
                record.add(
                    source,
                    {"status": "failed", "reason": "Every worker that took it died, perhaps for lack of memory."},
                )
            for row in record.rows:
                row["run"] = run_id
            store.save(key, fingerprint, record)
            summary.add(record, source)
            bar.update()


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

    store.commit()
    columns = columns_of(rows())
    write_table(store.out / "results.csv", columns, rows())
    entries = (entry for record in store.records() for entry in zip(record.rows, record.views, strict=True))
    write_report(store.out / "report.html", columns, entries)
