"""Running independent tasks: in this process while they are quick, else on all cores or a Dask cluster."""

import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from pickle import PicklingError
from typing import Any, Self

from backtester.errors import InputError, StrategyError, WorkersLost
from backtester.progress import track

POOL_PAYS_AFTER = 4.0  # seconds of work left, for which starting processes is worth its cost
ATTEMPTS = 3

Task = Callable[[Any, Any], Any]


class Workers:
    """`jobs` is a number of processes; None uses every core once there is enough to do."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None, quiet: bool = False) -> None:
        if jobs is not None and not 1 <= jobs <= 1024:
            raise InputError(f"jobs should be from 1 to 1024; got {jobs}. Leave it out to use every core.")
        self._jobs, self._quiet = jobs, quiet
        self._cluster = _Cluster(scheduler) if scheduler else None
        self._pool_name = uuid.uuid4().hex  # a new name gives new processes, without an earlier run's imports

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._cluster:
            self._cluster.client.close()

    def map(self, task: Task, shared: Any, items: Sequence[Any], description: str) -> Iterator[Any]:
        """`task(shared, item)` for each item, in order. `shared` may be large: it is sent once."""
        results = self._surviving(task, shared, items)
        return results if self._quiet else iter(track(results, description, len(items)))

    def _surviving(self, task: Task, shared: Any, items: Sequence[Any]) -> Iterator[Any]:
        done = 0
        for _ in range(ATTEMPTS):
            try:
                for result in (self._cluster.map if self._cluster else self._local)(task, shared, items[done:]):
                    done += 1
                    yield result
                return
            except BrokenExecutor:
                continue
        raise InputError(f"Workers died {ATTEMPTS} times, perhaps for lack of memory. Try fewer with --jobs.")

    def _local(self, task: Task, shared: Any, items: Sequence[Any]) -> Iterator[Any]:
        done, previous = 0, 0.0
        while done < len(items) and self._jobs in (None, 1):
            started = time.perf_counter()
            result = task(shared, items[done])
            seconds, done = time.perf_counter() - started, done + 1
            yield result
            # The quicker of two, since one task may have paid for an import.
            typical = seconds if seconds > POOL_PAYS_AFTER else min(seconds, previous)
            if self._jobs is None and typical * (len(items) - done) > POOL_PAYS_AFTER:
                self._jobs = -1
            previous = seconds
        if done < len(items):
            from joblib import Parallel, delayed
            from joblib.externals.loky.process_executor import TerminatedWorkerError

            pool = Parallel(
                self._jobs,
                return_as="generator",
                batch_size=1,
                initializer=end_with_parent,
                initargs=(os.getpid(), self._pool_name),
            )
            try:
                for result in pool(delayed(task)(shared, item) for item in items[done:]):
                    done += 1
                    yield result
            except TerminatedWorkerError:
                raise
            except (StrategyError, PicklingError, BrokenExecutor):
                pass
        # Going on here serves a strategy that cannot be sent, and meets the earliest error with its traceback.
        yield from (task(shared, item) for item in items[done:])


def end_with_parent(parent: int, _pool_name: str = "") -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    import multiprocessing
    import signal

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    multiprocessing.set_start_method(None, force=True)  # a strategy's own pool starts as it would in the parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()


class _Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('--scheduler needs Dask: install the extra with pip install ".[cluster]".') from None
        try:
            self.client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
        self._sent: tuple[Any, Any] = (None, None)

    def map(self, task: Task, shared: Any, items: Sequence[Any]) -> Iterator[Any]:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        futures = []
        try:
            if shared is not None and shared is not self._sent[0]:
                self._sent = shared, self.client.scatter([shared], hash=False, broadcast=True, timeout=60)[0]
            argument = None if shared is None else self._sent[1]
            futures = [self.client.submit(_call, _Opaque(task, item), argument, pure=False) for item in items]
            for future in futures:
                yield future.result()
        except TimeoutError:
            raise WorkersLost("The Dask scheduler has had no worker for a minute. Start one.") from None
        except (CancelledError, KilledWorker, CommClosedError) as error:
            self._sent = None, None  # it may have died with the worker
            raise BrokenExecutor from error
        finally:
            self.client.cancel(futures)


class _Opaque:
    """A task as bytes, so that Dask neither searches it for keys nor unpacks it on the scheduler."""

    def __init__(self, task: Task, item: Any) -> None:
        import cloudpickle

        self.data = cloudpickle.dumps((task, item))


def _call(opaque: _Opaque, shared: Any) -> Any:
    import pickle

    task, item = pickle.loads(opaque.data)
    return task(shared, item)
