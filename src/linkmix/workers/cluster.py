"""An objective on the workers of a Dask cluster."""

import asyncio
import pickle
import secrets
import sys
import warnings
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np
from distributed import WorkerPlugin, get_worker

from linkmix.errors import InputError
from linkmix.objective import Objective, Outcome
from linkmix.workers.parcel import Parcel, guarded

_PREFIX = "linkmix "


class RemoteObjective:
    """Sent once to each worker, with those of the user's own modules that it lacks.

    As a plugin it also reaches workers that join later. As data that tasks depend on, it would
    draw them all to the worker that holds it.
    """

    def __init__(self, client: Any, objective: Objective) -> None:
        if not client.nthreads():
            warnings.warn("waiting for the Dask cluster's first worker", stacklevel=2)
        self._client, self._name = client, f"{_PREFIX}{secrets.token_hex(8)} {client.id}"
        try:
            self._send(objective)
        except BaseException:
            self.close([])
            raise

    def _send(self, objective: Objective) -> None:
        client = self._client
        with ExitStack() as stack:
            while True:
                with suppress(OSError):  # a worker that is just dying; the others have it
                    client.register_plugin(_Holder(Parcel(objective).packed), self._name)
                missing = client.submit(_missing_module, self._name, pure=False).result()
                if missing is None:
                    return
                module = _own_module(missing)
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)

    def submit(self, rows: np.ndarray) -> Any:
        return self._client.submit(evaluate, self._name, rows, pure=False)

    def close(self, running: list) -> None:
        if self._client.status == "running":
            with suppress(OSError):  # the scheduler is gone
                self._client.cancel(running)
                # Waiting for every worker's answer would let a dead one hold the caller up.
                self._client.run_on_scheduler(_remove, self._name, wait=False)


def _own_module(name: str) -> ModuleType:
    module = sys.modules.get(name)
    folders = set(Path(getattr(module, "__file__", None) or "").parts)
    installed = folders & {"site-packages", "dist-packages"}
    if module is None or installed or name in cloudpickle.list_registry_pickle_by_value():
        raise InputError(f"the Dask workers cannot import {name}; install it there")
    return module


async def _remove(ended: str, dask_scheduler: Any) -> None:
    """Remove a run's objective, and those that killed clients have left."""
    ours = (name for name in dask_scheduler.worker_plugins if name.startswith(_PREFIX))
    left = {name for name in ours if name.split(" ", 2)[-1] not in dask_scheduler.clients}
    removals = [dask_scheduler.unregister_worker_plugin(None, name) for name in {ended, *left}]
    await asyncio.gather(*removals, return_exceptions=True)


class _Holder(WorkerPlugin):
    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    @cached_property
    def objective(self) -> Objective:
        return pickle.loads(self._packed)

    def teardown(self, worker: Any) -> None:
        """Dask cannot interrupt a task, but an external program can be killed."""
        if "objective" in vars(self):
            getattr(self.objective.function, "stop_calls", lambda: None)()


def evaluate(name: str, rows: np.ndarray) -> list[Outcome]:
    return guarded(lambda: get_worker().plugins[name].objective(rows))


def _missing_module(name: str) -> str | None:
    try:
        _ = get_worker().plugins[name].objective
    except ModuleNotFoundError as error:
        return error.name
    return None
