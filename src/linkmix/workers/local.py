"""Worker processes on this machine."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle

from linkmix.workers.parcel import Parcel, Raised, guarded

_EXIT_SECONDS = 1
_THREAD_LIMITS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"


class LocalProcesses:
    """A thread for each process, so that a death costs only the call that it was making."""

    def __init__(self, parcel: Parcel, count: int) -> None:
        from loky import cpu_count

        self.threads = ThreadPoolExecutor(count)
        self._packed = parcel.packed
        # Otherwise each process would start a thread of linear algebra for every core.
        share = str(max(cpu_count() // count, 1))
        self._environment = {name: os.environ.get(name, share) for name in _THREAD_LIMITS}
        self._workers: dict[int, _Worker] = {}
        self._lock = threading.Lock()
        self._killed = False

    def submit(self, *args: Any) -> Future:
        return self.threads.submit(self._call_or_raise, *args)

    def _call_or_raise(self, *args: Any) -> Any:
        returned = self.call(*args)
        if isinstance(returned, Raised):
            raise returned.error
        return returned

    def call(self, *args: Any) -> Any:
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
            worker.pipe.send(args)
            reply = worker.pipe.recv_bytes()
        except (EOFError, OSError):
            with self._lock:
                if self._workers.pop(thread, None):
                    worker.kill()
            raise BrokenExecutor(f"a worker ended with status {worker.process.exitcode}") from None
        worker.busy = False
        return pickle.loads(reply)

    def kill(self) -> None:
        """End every process, with all that it started. Idle ones get a moment to exit cleanly."""
        self.threads.shutdown(wait=False, cancel_futures=True)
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
        self.threads.shutdown()


class _Worker:
    def __init__(self, environment: dict[str, str]) -> None:
        from loky.backend import get_context

        context = get_context("loky")  # which does not run the user's script again
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, os.getpid()), env=environment)
        self.busy = False
        with theirs, _interrupts_held():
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
def _interrupts_held() -> Iterator[None]:
    """A child inherits the mask, so Ctrl-C cannot make it print a traceback while it starts."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    from loky.backend import resource_tracker as lokys

    resource_tracker.ensure_running()  # starting these clears the mask
    lokys.ensure_running()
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
    return cloudpickle.dumps(Parcel.unpack(packed)(*pickle.loads(arguments)))


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)
