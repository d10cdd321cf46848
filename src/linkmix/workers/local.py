"""Worker processes on this machine."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import cloudpickle

from linkmix.workers.base import Workers
from linkmix.workers.parcel import Parcel, Raised, call_packed, guarded

_EXIT_SECONDS = 1
_WATCH_SECONDS = 0.2  # between a worker's looks at whether its parent lives
_THREAD_LIMITS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"
_starting = threading.Lock()


@cache
def _loky() -> Any:
    """Importing loky takes over the start method "loky", which joblib's own copy of it needs."""
    methods = multiprocessing.context._concrete_contexts  # type: ignore[attr-defined]
    registered = dict(methods)
    import loky.backend.resource_tracker

    methods.update(registered)
    return loky


def core_count() -> int:
    """The cores that this process may use, within the limits of its container."""
    return _loky().cpu_count()


class LocalProcesses(Workers):
    """Each process is served by its own thread, so that a death costs only the call under way."""

    def __init__(self, function: Callable[..., Any], count: int) -> None:
        self.count, self._packed = count, Parcel(function).packed
        self._threads = ThreadPoolExecutor(count)
        # Otherwise each process would start a thread of linear algebra for every core.
        share = str(max(core_count() // count, 1))
        self._environment = {name: os.environ.get(name, share) for name in _THREAD_LIMITS}
        self._workers: dict[int, _Worker] = {}
        self._lock = threading.Lock()
        self._killed = False

    def start(self, *args: Any) -> Future:
        return self._threads.submit(self._call, cloudpickle.dumps(args))

    def _call(self, arguments: bytes) -> Any:
        """The `guarded` result from this thread's process, or BrokenExecutor if that dies."""
        thread = threading.get_ident()
        with self._lock:
            if self._killed:
                raise RuntimeError("the run has ended")
            new = thread not in self._workers
            if new:
                self._workers[thread] = _Worker(self._environment)
            worker = self._workers[thread]
            worker.busy = True
        try:
            if new:
                worker.pipe.send_bytes(self._packed)
            worker.pipe.send_bytes(arguments)
            reply = worker.pipe.recv_bytes()
        except (EOFError, OSError):
            with self._lock:
                if self._workers.pop(thread, None):
                    worker.kill()
            raise BrokenExecutor(f"a worker ended with status {worker.process.exitcode}") from None
        worker.busy = False
        return pickle.loads(reply)

    def close(self, running: Sequence[Future]) -> None:
        """End every process, with all that it started. Idle ones get a moment to exit cleanly."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._killed = True
            workers, self._workers = list(self._workers.values()), {}
            idle = [worker for worker in workers if not worker.busy]
            try:
                for worker in idle:
                    worker.pipe.close()
                deadline = time.monotonic() + _EXIT_SECONDS
                for worker in idle:
                    worker.process.join(max(deadline - time.monotonic(), 0))
            finally:
                for worker in workers:
                    worker.kill()
        self._threads.shutdown()


class _Worker:
    def __init__(self, environment: dict[str, str]) -> None:
        context = _loky().backend.context.LokyContext()  # it does not run the user's script again
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, os.getpid()), env=environment)
        self.busy = False
        with theirs, _children_allowed(), _interrupts_held():
            self.process.start()

    def kill(self) -> None:
        if sys.platform == "win32":
            self.process.terminate()
        else:
            # It has no group of its own at the very start.
            for kill in (os.killpg, os.kill) if self.process.is_alive() else (os.killpg,):
                with suppress(OSError):
                    kill(self.process.pid, signal.SIGKILL)
        self.process.join()


@contextmanager
def _children_allowed() -> Iterator[None]:
    """Lift the ban on children of a daemon, such as a worker of `multiprocessing.Pool`.

    It is there to prevent orphans, and our workers end with their parent.
    """
    with _starting:
        process = multiprocessing.current_process()
        daemon, process.daemon = process.daemon, False
        try:
            yield
        finally:
            process.daemon = daemon


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child inherits the mask, so Ctrl-C cannot make it print a traceback while it starts."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting these clears the mask
    _loky().backend.resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Any, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent deals with Ctrl-C
    if sys.platform != "win32":
        os.setsid()  # so that all it starts can be killed as a group
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        signal.signal(signal.SIGINT, signal.default_int_handler)  # programs would inherit SIG_IGN
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    with suppress(EOFError, OSError):
        packed = pipe.recv_bytes()
        while True:
            returned = guarded(_work, packed, pipe.recv_bytes())
            sys.stdout.flush()
            pipe.send_bytes(pickle.dumps(returned) if isinstance(returned, Raised) else returned)


def _work(packed: bytes, arguments: bytes) -> bytes:
    return cloudpickle.dumps(call_packed(packed, *pickle.loads(arguments)))


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    os.killpg(0, signal.SIGKILL)
