"""The workers of a Dask scheduler."""

from __future__ import annotations

import logging
import pickle
import threading
import time
import warnings
from collections.abc import Iterator
from typing import Any

from clsim.errors import InputError, Place, install
from clsim.studies.running.pools.batches import HEARTBEAT_S, Backlog, Batch, Function, run_batch
from clsim.version import code_version

_BATCH_S = 0.25
CONNECT_S = 10
#: How long a scheduler may have no workers, as while a batch system is still starting them.
PATIENCE_S = 120


class Cluster:
    def __init__(self, shared: Any, address: str) -> None:
        self._place = Place(key=f"scheduler {address}")
        try:
            import cloudpickle
            import distributed
        except ImportError:
            raise InputError("a cluster needs Dask", self._place, f"Run {install('dask')}.") from None
        self._dask = distributed
        try:
            payload = cloudpickle.dumps(shared)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"the scenario cannot be sent to a cluster: {error}", self._place) from None
        try:
            if not address.startswith("inproc://"):  # a client that is given a malformed address hangs as it closes
                distributed.comm.get_address_host_port(address)
            self._client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            hint = "Start one with 'dask scheduler', and give the address that it prints."
            raise InputError(f"cannot connect: {error}", self._place, hint) from None
        # Data that is scattered dies with the worker that holds it. The result of a task is made again.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self._shared = self._client.submit(pickle.loads, payload, pure=False)

    def run(self, function: Function, backlog: Backlog) -> Iterator[Batch]:
        held: dict[Any, Batch] = {}
        staffed = time.monotonic()
        any_done = threading.Event()
        try:
            while backlog or held:
                threads = self.width()
                if threads:
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > PATIENCE_S:
                    raise InputError(f"it has had no workers for {PATIENCE_S} s", self._place, "Run 'dask worker'.")
                while backlog and len(held) < 2 * max(threads, 1):
                    batch = backlog.take(max(threads, 1), _BATCH_S)
                    future = self._client.submit(_run, code_version(), function, self._shared, batch, pure=False)
                    future.add_done_callback(lambda _: any_done.set())
                    held[future] = batch
                any_done.wait(HEARTBEAT_S)
                any_done.clear()
                done = [future for future in held if future.done()]
                yield [outcome for future in done for outcome in self._outcomes(future, held.pop(future), backlog)]
        finally:
            for future in held:
                future.release()

    def close(self) -> None:
        # Dask logs a traceback for each try at reaching a scheduler that has gone. The user is told of that once.
        before = logging.root.manager.disable
        logging.disable(logging.CRITICAL)
        try:
            self._client.close()
        finally:
            logging.disable(before)

    def width(self) -> int:
        try:
            if self._client.status == "running":
                return int(sum(self._client.nthreads().values()))
        except OSError:
            pass
        raise self._gone()

    def _outcomes(self, future: Any, batch: Batch, backlog: Backlog) -> Batch:
        try:
            return backlog.finished(batch, *future.result())
        except self._dask.KilledWorker:
            return backlog.dropped(batch)
        except InputError as error:
            raise InputError(error.message, self._place, error.hint) from None
        except (OSError, self._dask.CancelledError):
            raise self._gone() from None
        except Exception as error:  # a task's own errors are outcomes, so this one is the worker's
            hint = "Each worker needs the same Python and the same clsim as this machine."
            raise InputError(f"a worker cannot run the study: {error!r}", self._place, hint) from None

    def _gone(self) -> InputError:
        return InputError("the connection was lost, or it could not run the study", self._place, "See its log.")


def _run(version: str, function: Function, shared: Any, batch: Batch) -> tuple[Batch, float]:
    if version != code_version():
        raise InputError("a worker has another version of clsim", hint="Install the same one everywhere.")
    return run_batch(function, shared, batch)
