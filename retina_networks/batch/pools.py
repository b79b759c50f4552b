"""Where sources are worked: in threads, in processes, or on a Dask cluster. All give the same records."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from retina_networks.batch.store import Record
from retina_networks.batch.work import Order, Worker, work_elsewhere
from retina_networks.errors import RetinaError
from retina_networks.inference.cores import allowed_cores, workers
from retina_networks.io.formats import suffix_of
from retina_networks.io.sources import Source
from retina_networks.memory import keep_freed_memory

MOST_THREADS = 4  # Beyond this, threads wait for the interpreter's lock more than they work.
LONE_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp")
CLUSTER_QUEUE = 4096


@dataclass(frozen=True, kw_only=True)
class Pool:
    executor: Executor | None  # None works in the calling thread, with all cores on one image.
    work: Callable[[Source, str], Record]
    queue: int  # How many tasks are under way at once; few, so that memory stays flat.
    crashes: tuple[type[Exception], ...] = ()  # What is raised for a source that keeps killing its workers.

    def records(self, tasks: Sequence[tuple[Source, str]]) -> Iterator[tuple[int, Record | None]]:
        """Yield each task's index and record as it finishes; None for a crash."""
        if self.executor is None:
            yield from ((index, self.work(*task)) for index, task in enumerate(tasks))
            return
        running: dict[Future[Record], int] = {}
        for index, task in enumerate(tasks):
            running[self.executor.submit(self.work, *task)] = index
            while len(running) > (self.queue if index < len(tasks) - 1 else 0):
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), None if isinstance(future.exception(), self.crashes) else future.result()


@contextmanager
def local_pool(order: Order, sources: Sequence[Source]) -> Iterator[tuple[Pool, dict[str, Any]]]:
    """Yield the pool, and the description of how it works."""
    cores, worker = allowed_cores(), Worker(order)
    # Any other file may be a volume of gigabytes; its scans share the cores instead.
    is_light = order.settings.job == "vessels" or all(
        suffix_of(s.path) in LONE_IMAGE_SUFFIXES and not s.frames for s in sources
    )
    if len(sources) == 1 and is_light:
        torch.set_num_threads(min(torch.get_num_threads(), cores))
        yield Pool(executor=None, work=worker, queue=1), worker.description
    elif cores > MOST_THREADS and len(sources) >= 2 * cores and worker.run.device.type == "cpu":
        with _processes(cores) as executor:
            work = partial(work_elsewhere, order, worker.description)
            yield Pool(executor=executor, work=work, queue=2 * cores), worker.description
    else:
        at_once = cores if is_light else min(cores, 2)
        with workers(at_once) as executor, workers(cores) as scan_pool:
            yield Pool(executor=executor, work=partial(worker, pool=scan_pool), queue=at_once), worker.description


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    executor = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_process)
    try:
        yield executor
    except BrokenExecutor:
        raise RetinaError("A worker died, perhaps for lack of memory. Run again with OMP_NUM_THREADS=4.") from None
    finally:
        executor.shutdown(cancel_futures=True)


def _start_process() -> None:
    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    keep_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops the run.
    threading.Thread(target=follow_parent, daemon=True).start()


@contextmanager
def cluster_pool(order: Order, address: str) -> Iterator[tuple[Pool, dict[str, Any]]]:
    """As `local_pool`. The workers describe the run, since their hardware may differ from this machine's."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise RetinaError("--scheduler needs an optional part. Run: pip install distributed") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError):
        raise RetinaError(f"No Dask scheduler answers at {address}.") from None
    with client:
        description = client.submit(_describe, order, pure=False).result()
        work = partial(work_elsewhere, order, description)
        executor = client.get_executor(pure=False)
        try:
            yield Pool(executor=executor, work=work, queue=CLUSTER_QUEUE, crashes=(KilledWorker,)), description
        finally:
            executor.shutdown(wait=False)


def _describe(order: Order) -> dict[str, Any]:
    return Worker(order).description
