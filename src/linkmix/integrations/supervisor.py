"""A small process that runs a command's calls one at a time, and kills what they leave behind.

It reads requests and writes replies as lines of JSON. Its input ends however its parent dies,
also by SIGKILL, and then it stops the running call. To start quickly, it runs as a script on the
standard library alone.
"""

import ctypes
import json
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BufferedReader
from queue import Empty, SimpleQueue
from subprocess import PIPE, Popen
from threading import Thread
from typing import IO, Any

KEPT_BYTES = 1 << 16  # of the end of each output
PR_SET_CHILD_SUBREAPER = 36
EXITED, STOP = "exited", ""

# Requests, EXITED and STOP. This kind of queue is safe in a signal handler.
events: SimpleQueue[str] = SimpleQueue()


def in_background(function: Callable[..., object], *arguments: object) -> Thread:
    thread = Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def listen() -> None:
    for line in sys.stdin:
        events.put(line)
    events.put(STOP)


def feed(stream: IO[bytes], text: str) -> None:
    with suppress(OSError), stream:  # A program need not read its input.
        stream.write(text.encode())


def drain(stream: BufferedReader, tail: bytearray, counts: list[int]) -> None:
    with stream:
        while chunk := stream.read1(KEPT_BYTES):
            counts[0] += len(chunk)
            tail += chunk
            del tail[:-KEPT_BYTES]


def watch(process: Popen) -> None:
    process.wait()
    events.put(EXITED)


def kill_group(process: Popen) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def children() -> Iterator[int]:
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                yield int(pid)


def kill_orphans() -> None:
    """Descendants that left the process group become our children as their parents die."""
    with suppress(ChildProcessError, PermissionError):
        while True:
            os.waitpid(-1, os.WNOHANG)  # Raises once no child is left.
            for pid in list(children()):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def run(arguments: list[str], text: str, timeout: float | None, **place: Any) -> dict[str, Any]:
    start = time.perf_counter()
    try:
        process = Popen(
            arguments, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True, **place
        )
    except OSError as error:
        return {"cannot_start": error.strerror}
    except ValueError as error:  # a null character
        return {"cannot_start": str(error)}
    output, errors, printed = bytearray(), bytearray(), [0]
    readers = [
        in_background(drain, process.stdout, output, printed),
        in_background(drain, process.stderr, errors, [0]),
    ]
    in_background(feed, process.stdin, text + "\n")
    in_background(watch, process)
    try:
        event = events.get(timeout=timeout)
    except Empty:
        event = None
    seconds = time.perf_counter() - start
    kill_group(process)
    process.wait()
    if sys.platform == "linux":
        kill_orphans()
    if (events.get() if event is None else event) == STOP:
        os._exit(0)
    for reader in readers:
        reader.join(5)  # Outside Linux, a process that escaped may hold the pipe open.
    return {
        "status": None if event is None else process.returncode,
        "bytes": printed[0],
        "seconds": seconds,
        "output": output.decode("utf-8-sig", errors="replace"),
        "errors": errors.decode(errors="replace"),
    }


def main() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: events.put(STOP))
    in_background(listen)
    with suppress(BrokenPipeError):
        while request := events.get():
            print(json.dumps(run(**json.loads(request))), flush=True)
    os._exit(0)  # An ordinary exit would wait for the lock on standard input.


if __name__ == "__main__":
    main()
