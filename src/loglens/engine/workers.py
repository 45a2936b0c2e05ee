"""Worker processes, for the scans that Python's own lock would keep to one core.

A worker speaks only over the pipes that it was started with, opens files through the same check as the
server, writes nothing, and exits when its input closes, so it cannot outlive the server.
"""

import gc
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from loglens import limits
from loglens.engine.scan import Fold, Job, Outcome, Piece, Scanner

CORES = min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1, 8)
BYTES_WORTH_WORKERS = 4 * limits.MIB
# A worker reads bytecode where the server keeps it. A bundle chooses that place after `re` is loaded.
_START = (
    "import re, sys; sys.pycache_prefix, *sys.path[:] = (argument or None for argument in sys.argv[1:]); "
    "from loglens.engine.workers import serve; serve()"
)


@dataclass(frozen=True)
class Task:
    scan: bytes  # the same for the tasks of one scan, which can share a Scanner
    job: Job
    fold: Fold
    pieces: list[Piece]


def run_task(scanner: Scanner, task: Task, should_stop: Callable[[], bool]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for piece in task.pieces:
        fold = task.fold.fresh()
        is_late = bool(outcomes) and should_stop()
        outcomes.append(Outcome(piece, fold, rest=piece) if is_late else scanner.run(piece, fold, should_stop))
    return outcomes


class Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-B", "-c", _START, sys.pycache_prefix or "", *filter(None, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a traceback could quote a log
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._sending = threading.Lock()

    def run(self, task: Task, seconds: float) -> list[Outcome]:
        """Raises OSError or EOFError if the worker has died."""
        assert self._process.stdout is not None
        self._send((task, seconds))
        outcomes: list[Outcome] = pickle.load(self._process.stdout)
        return outcomes

    def interrupt(self) -> None:
        with suppress(OSError, ValueError):
            self._send(None)

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()

    def _send(self, message: tuple[Task, float] | None) -> None:
        assert self._process.stdin is not None
        with self._sending:
            self._process.stdin.write(pickle.dumps(message))
            self._process.stdin.flush()


class Pool:
    """At most one worker a core, started when first needed and shared by all calls."""

    def __init__(self) -> None:
        self._idle: queue.LifoQueue[Worker | None] = queue.LifoQueue()
        for _ in range(CORES):
            self._idle.put(None)

    def take(self, seconds: float) -> Worker | None:
        """None if all are busy for that long, or none can be started."""
        try:
            worker = self._idle.get(timeout=seconds)
        except queue.Empty:
            return None
        try:
            return worker or Worker()
        except OSError:
            self._idle.put(None)
            return None

    def give_back(self, worker: Worker | None) -> None:
        self._idle.put(worker)

    def close(self) -> None:
        with suppress(queue.Empty):
            while True:
                if worker := self._idle.get_nowait():
                    worker.close()


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server decides what Ctrl-C ends
    tasks: queue.SimpleQueue[tuple[Task, float, threading.Event]] = queue.SimpleQueue()

    def listen() -> None:
        interrupted = threading.Event()
        try:
            while True:
                if message := pickle.load(sys.stdin.buffer):
                    interrupted = threading.Event()
                    tasks.put((message[0], time.monotonic() + message[1], interrupted))
                else:
                    interrupted.set()
        finally:
            os._exit(0)

    bytes(16 * limits.MIB)  # once glibc has freed this much, it stops returning each block's memory to the system
    gc.freeze()
    gc.set_threshold(50_000)  # a scan makes many short-lived containers, and hardly any cycles
    threading.Thread(target=listen, daemon=True).start()
    scan, scanner = b"", None
    try:
        while True:
            task, deadline, interrupted = tasks.get()
            if scanner is None or task.scan != scan:
                scan, scanner = task.scan, Scanner(task.job, task.fold)
            outcomes = run_task(scanner, task, lambda: interrupted.is_set() or time.monotonic() >= deadline)  # noqa: B023
            sys.stdout.buffer.write(pickle.dumps(outcomes))
            sys.stdout.buffer.flush()
    finally:
        os._exit(1)
