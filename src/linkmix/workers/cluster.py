"""The workers of a Dask cluster."""

import asyncio
import pickle
import secrets
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
from distributed import KilledWorker, WorkerPlugin, get_worker

from linkmix.errors import InputError
from linkmix.workers.base import SubmitAgain, WorkerLostError, Workers
from linkmix.workers.parcel import Parcel, guarded

_PREFIX = "linkmix "
_RECOUNT_SECONDS = 0.1  # for which the scheduler's count of threads is trusted


class _MissingModule(NamedTuple):
    """What a call returns on a worker that cannot unpack the function."""

    module: str
    plugin: str


class DaskWorkers(Workers):
    """The function is sent once to each worker, with those of the user's modules that it lacks.

    It travels as a plugin, which also reaches workers that join later. As data that tasks depend
    on, it would draw them all to the worker that holds it.
    """

    attempts = 2  # the scheduler makes several each time, but blames all of a dead worker's queue
    death = KilledWorker

    def __init__(self, function: Callable[..., Any], client: Any) -> None:
        self._function, self._client = function, client
        self._plugins: list[str] = []  # each carries more modules than the one before
        self._modules: list[ModuleType] = []
        self._counted = -float("inf"), 0
        if not self.present:
            warnings.warn("waiting for the Dask cluster's first worker", stacklevel=2)
        try:
            self._send()
        except BaseException:
            self.close([])
            raise

    @property
    def count(self) -> int:  # type: ignore[override]
        return max(self._threads(), 1)

    @property
    def present(self) -> bool:  # type: ignore[override]
        return self._threads() > 0

    def _threads(self) -> int:
        if time.monotonic() > self._counted[0] + _RECOUNT_SECONDS:
            self._counted = time.monotonic(), sum(self._connected().nthreads().values())
        return self._counted[1]

    def _connected(self) -> Any:
        if self._client.status != "running":
            raise WorkerLostError("the Dask client is closed, or has lost its scheduler")
        return self._client

    def _send(self) -> None:
        with ExitStack() as stack:
            for module in self._modules:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            packed = Parcel(self._function).packed
        self._plugins.append(f"{_PREFIX}{secrets.token_hex(8)} {self._client.id}")
        with suppress(OSError):  # a worker that is just dying; the others have it
            self._client.register_plugin(_Holder(packed), self._plugins[-1])

    def start(self, *args: Any) -> Any:
        arguments = cloudpickle.dumps(args)  # so that the scheduler need not import what they name
        return self._connected().submit(_call, self._plugins[-1], arguments, pure=False)

    def result(self, future: Any) -> Any:
        returned = future.result()
        if not isinstance(returned, _MissingModule):
            return returned
        if returned.plugin == self._plugins[-1]:
            self._modules.append(_own_module(returned.module, self._modules))
            self._send()
        raise SubmitAgain

    def cancel(self, futures: Sequence[Any]) -> list[Any]:
        """Dask cannot say whether a task has started, unless there is no worker to start it."""
        with suppress(OSError, WorkerLostError):  # the scheduler is gone
            if futures and not self.present:
                waiting = [future for future in futures if not future.done()]
                self._client.cancel(waiting)
                return waiting
        return []

    def close(self, running: Sequence[Any]) -> None:
        with suppress(OSError, WorkerLostError):  # the scheduler is gone
            self._connected().cancel(running)
            # Waiting for every worker's answer would let a dead one hold the caller up.
            self._client.run_on_scheduler(_remove, self._plugins, wait=False)


def _own_module(name: str, sent: list[ModuleType]) -> ModuleType:
    module = sys.modules.get(name)
    folders = set(Path(getattr(module, "__file__", None) or "").parts)
    installed = folders & {"site-packages", "dist-packages"}
    by_value = module in sent or name in cloudpickle.list_registry_pickle_by_value()
    if module is None or installed or by_value:
        raise InputError(f"the Dask workers cannot import {name}; install it there")
    return module


async def _remove(ended: list[str], dask_scheduler: Any) -> None:
    """Remove a run's plugins, and those that killed clients have left."""
    ours = (name for name in dask_scheduler.worker_plugins if name.startswith(_PREFIX))
    left = {name for name in ours if name.split(" ", 2)[-1] not in dask_scheduler.clients}
    removals = [dask_scheduler.unregister_worker_plugin(None, name) for name in {*ended, *left}]
    await asyncio.gather(*removals, return_exceptions=True)


class _Holder(WorkerPlugin):
    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    @cached_property
    def function(self) -> Callable[..., Any]:
        return pickle.loads(self._packed)

    def teardown(self, worker: Any) -> None:
        """Dask cannot interrupt a task, but an external program can be killed."""
        wrapped = vars(self).get("function")
        while wrapped is not None and not hasattr(wrapped, "stop_calls"):
            wrapped = getattr(wrapped, "__dict__", {}).get("function")
        if wrapped is not None:
            wrapped.stop_calls()


def _call(plugin: str, arguments: bytes) -> Any:
    try:
        function = get_worker().plugins[plugin].function
    except ModuleNotFoundError as error:
        return _MissingModule(str(error.name), plugin)
    return guarded(function, *pickle.loads(arguments))
