"""Calls made on other processes or on a Dask cluster, and made again if they are lost or overdue."""

import logging
import math
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

import cloudpickle

from cycles.errors import InputError, require, shown
from discovery.settings import check_range

Call = Callable[[], Any]

MAX_WORKERS = 1024
ATTEMPTS = 4
POLL_SECONDS = 1
CONNECT_SECONDS = 5
ANSWER_SECONDS = 10  # for a scheduler that is connected
FIRST_WORKER_SECONDS = 30
_QUIET_CLEANUP = "ignore:resource_tracker"


def pool_for(workers: int | None, scheduler: str | None, task_timeout: float = math.inf) -> "Pool | None":
    """So many local processes, or the Dask cluster at an address, or None for neither."""
    check_range("workers", workers, 1, MAX_WORKERS)
    if scheduler is None:
        return None if workers is None else Processes(workers, task_timeout)
    if workers is not None:
        raise InputError("Give workers or a scheduler, not both: a cluster has its own workers.")
    return Cluster(scheduler, task_timeout)


class Pool(ABC):
    """Workers that make calls. A call that ends in one of the errors `losses` is made again.

    So is every unfinished call, once nothing has finished for `task_timeout` seconds.
    """

    losses: tuple[type[BaseException], ...]
    task_timeout: float

    @abstractmethod
    def count_workers(self) -> int:
        """How many calls can run at once. Raises InputError if that can no longer be asked."""

    @abstractmethod
    def submit(self, calls: Sequence[Call], is_retry: bool) -> list[Future[Any]]: ...

    @abstractmethod
    def close(self) -> None: ...

    def results(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        """The number and the result of each call, as they come in."""
        missing = dict(enumerate(calls))
        for attempt in range(ATTEMPTS):
            futures = self.submit(list(missing.values()), attempt > 0)
            setback = yield from self._collected(dict(zip(futures, missing, strict=True)), missing)
            if not missing:
                return
        raise InputError(f"A task was tried {ATTEMPTS} times without a result: {setback}.")

    def _collected(
        self, running: dict[Future[Any], int], missing: dict[int, Call]
    ) -> Generator[tuple[int, Any], None, str]:
        """Yield each result as it comes in, and strike its call from `missing`. Return why any is left."""
        finished: SimpleQueue[Future[Any]] = SimpleQueue()
        for future in running:
            future.add_done_callback(finished.put)
        for _ in running:
            if (done := self._next(finished)) is None:
                return f"no worker answered within task_timeout, which is {self.task_timeout:g} s"
            try:
                result = done.result()
            except self.losses:
                continue
            except ImportError as error:
                raise InputError(
                    f"A worker cannot import what it needs: {error}. Install this release of cyclesmith, "
                    "and whatever the environment imports, for every worker."
                ) from error
            del missing[running[done]]
            yield running[done], result
        return "its worker died each time"

    def _next(self, finished: SimpleQueue[Future[Any]]) -> Future[Any] | None:
        """The next call to finish, or None if none does within `task_timeout`."""
        deadline = monotonic() + self.task_timeout
        while (left := deadline - monotonic()) > 0:
            with suppress(Empty):
                return finished.get(timeout=min(POLL_SECONDS, left))
            self.count_workers()  # A lost scheduler never ends its tasks.
        return None


class Processes(Pool):
    """Local workers. If one dies or hangs, all are started again."""

    losses = (BrokenExecutor,)
    executor: Any
    futures: list[Future[Any]]  # of the latest calls

    def __init__(self, workers: int, task_timeout: float) -> None:
        self.workers, self.task_timeout = workers, task_timeout
        self._start()

    def count_workers(self) -> int:
        return self.workers

    def submit(self, calls: Sequence[Call], is_retry: bool) -> list[Future[Any]]:
        if not is_retry:
            with suppress(BrokenExecutor), _ctrl_c_held_back():  # a worker may have died since the last calls
                self.futures = list(map(self.executor.submit, calls))
                return self.futures
        self.close()
        self._start()
        return self.submit(calls, is_retry=False)

    def close(self) -> None:
        self.executor.shutdown(kill_workers=not all(future.done() for future in self.futures))

    def _start(self) -> None:
        from loky import ProcessPoolExecutor

        # After a kill, a helper process removes the pool's locks. It need not tell the user so.
        if _QUIET_CLEANUP not in sys.warnoptions:
            sys.warnoptions.append(_QUIET_CLEANUP)
        self.futures = []
        self.executor = ProcessPoolExecutor(self.workers, initializer=_serve, initargs=(os.getpid(),))


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Workers that start meanwhile inherit this, and so Ctrl-C cannot break into their imports."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # Starting it later would let Ctrl-C through again.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(driver: int) -> None:
    """Make a worker leave with its driver, however that ends. Ctrl-C reaches both, and is the driver's."""

    def watch() -> None:
        if os.name == "posix":
            while os.getppid() == driver:
                time.sleep(POLL_SECONDS / 4)
        else:  # Windows gives an orphan no new parent.
            import psutil

            with suppress(psutil.NoSuchProcess):
                psutil.Process(driver).wait()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class Cluster(Pool):
    """The workers of a Dask scheduler."""

    def __init__(self, address: str, task_timeout: float) -> None:
        distributed = require("distributed", "cluster")
        self.address, self.task_timeout, self.has_workers = address, task_timeout, True
        self.losses = distributed.KilledWorker, CancelledError
        try:
            self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {shown(address)}: {error}") from error
        self.executor = self.client.get_executor(pure=False)
        for name in ("distributed.client", "tornado.application"):
            logging.getLogger(name).addFilter(_is_worth_logging)
        try:
            self.client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            self.close()
            raise InputError(f"The Dask scheduler at {shown(address)} has no workers.") from error

    def count_workers(self) -> int:
        scheduler = f"Dask scheduler at {shown(self.address)}"
        if self.client.status != "running":
            raise InputError(f"Lost the {scheduler}.")
        try:
            threads = sum(self.client.nthreads(callback_timeout=ANSWER_SECONDS).values())
        except TimeoutError as error:
            raise InputError(f"The {scheduler} has not answered for {ANSWER_SECONDS} s.") from error
        except (OSError, CancelledError) as error:
            raise InputError(f"Lost the {scheduler}.") from error
        if self.has_workers and not threads:
            warnings.warn(f"The {scheduler} has lost all its workers. Waiting for one to join.", stacklevel=1)
        self.has_workers = threads > 0
        return max(1, threads)

    def submit(self, calls: Sequence[Call], is_retry: bool) -> list[Future[Any]]:
        """An overdue task is not cancelled, or the scheduler would take its worker for idle.

        A call is unpacked inside its task. If Dask did that, a worker that lacks a module would shut down.
        """
        if is_retry:
            self.count_workers()  # the tasks may have been lost with the scheduler
        return [
            self.executor.submit(lambda packed: pickle.loads(packed)(), cloudpickle.dumps(x)) for x in calls
        ]

    def close(self) -> None:
        with suppress(OSError):  # which a timeout is too
            self.client.close(timeout=POLL_SECONDS)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Dask logs a traceback for each task of a lost scheduler, where one message says it all."""
    from asyncio import CancelledError  # Slow to import, and Dask has done so by now.

    is_loss = record.exc_info and isinstance(record.exc_info[1], OSError | CancelledError)
    return not (is_loss or "Failed to reconnect" in str(record.msg))
