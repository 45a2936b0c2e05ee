"""Worker processes, for the parsing that Python's own lock would keep to one core.

A worker speaks only over the pipes that it was started with, opens files through the same check as the server,
and writes nothing. While it works it keeps asking whether to go on. So the server can tell a frozen worker from
a busy one, and a worker ends soon after its server does.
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
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import IO, Any, TypeVar

from loglens import limits
from loglens.regexes import COMPILED_AHEAD
from loglens.scan.scanner import Deadline

T = TypeVar("T")

CORES = min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1, limits.WORKERS)
_SECONDS_BETWEEN_QUESTIONS = 0.05
# A worker reads bytecode where the server keeps it. A bundle chooses that place after `re` is loaded.
_START = (
    "import gc, re, sys; sys.pycache_prefix, *sys.path[:] = (argument or None for argument in sys.argv[1:]); "
    "gc.disable(); from loglens.execute.workers import serve; serve()"
)


@cache
def _keep_freed_memory() -> None:
    """Once glibc has freed this much, it stops returning each block's memory to the system."""
    bytes(16 * limits.MIB)


@cache
def _tell_of_a_failed_start() -> None:
    """Once, and not in a reply, since whether a search needs a worker depends on unmasked bytes."""
    with suppress(OSError):
        os.write(2, b"loglens: A worker process could not start, so scans are slower; check the limits on processes.\n")


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


class Worker:
    """One process, started when it is first needed and again after it dies. Its tasks run in the order given."""

    def __init__(self) -> None:
        self.tasks: set[Future[Any]] = set()  # running or waiting
        self.has_spoken = False  # its present process
        self._thread = ThreadPoolExecutor(1)
        self._process: subprocess.Popen[bytes] | None = None

    def submit(self, work: Callable[[Deadline], T], deadline: Deadline) -> Future[T]:
        self.tasks.add(future := self._thread.submit(self._run, work, deadline))
        future.add_done_callback(self.tasks.discard)
        return future

    def close(self) -> None:
        if process := self._process:
            self._process, self.has_spoken = None, False
            process.kill()
            with suppress(OSError, ValueError):
                process.communicate()

    def _run(self, work: Callable[[Deadline], T], deadline: Deadline) -> T:
        try:
            return self._ask_process(work, deadline)
        except (OSError, EOFError, pickle.UnpicklingError):
            # It was killed, froze or could not start. If it met a fault of ours, that shows again here.
            if not self.has_spoken:
                _tell_of_a_failed_start()
            self.close()
            return work(deadline)

    def _ask_process(self, work: Callable[[Deadline], T], deadline: Deadline) -> T:
        is_new = not self._process
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-I", "-S", "-B", "-c", _START, sys.pycache_prefix or "", *filter(None, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # A traceback could quote a log.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert process.stdin and process.stdout
        is_working: queue.SimpleQueue[bool] = queue.SimpleQueue()
        threading.Thread(target=_kill_if_silent, args=(process, is_working), daemon=True).start()
        try:
            if is_new:
                _send(COMPILED_AHEAD, process.stdin)
            _send(work, process.stdin)
            results: list[T] = []  # An empty one asks whether to go on.
            while not results:
                _send((deadline.is_spent(), deadline.is_cancelled()), process.stdin)
                results = pickle.load(process.stdout)
                self.has_spoken = True
                is_working.put(True)
            return results[0]
        finally:
            is_working.put(False)


def _kill_if_silent(process: subprocess.Popen[bytes], is_working: queue.SimpleQueue[bool]) -> None:
    try:
        while is_working.get(timeout=limits.WORKER_SILENCE_SECONDS):
            pass
    except queue.Empty:
        process.kill()


class WorkerPool:
    """A worker for each core, shared by all calls."""

    def __init__(self) -> None:
        self._workers = [Worker() for _ in range(CORES)]
        _keep_freed_memory()

    def submit(self, work: Callable[[Deadline], T], deadline: Deadline) -> Future[T]:
        """`work` must be picklable, and safe to run again."""
        return min(self._workers, key=lambda worker: len(worker.tasks)).submit(work, deadline)

    def start(self, deadline: Deadline) -> None:
        for worker in self._workers:
            if not (worker.has_spoken or worker.tasks):
                worker.submit(bool, deadline)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


class _ServersDeadline:
    """The deadline of a task in a worker, which only the server knows."""

    def __init__(self) -> None:
        self._hear()

    def is_spent(self) -> bool:
        self._ask_if_due()
        return self._is_spent

    def is_cancelled(self) -> bool:
        self._ask_if_due()
        return self._is_cancelled

    def _ask_if_due(self) -> None:
        if time.monotonic() >= self._due:
            _send([], sys.stdout.buffer)
            self._hear()

    def _hear(self) -> None:
        answer: tuple[bool, bool] = pickle.load(sys.stdin.buffer)
        self._is_spent, self._is_cancelled = answer
        self._due = time.monotonic() + _SECONDS_BETWEEN_QUESTIONS


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server decides what Ctrl-C ends.
    _keep_freed_memory()
    gc.freeze()
    gc.set_threshold(limits.OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    try:
        COMPILED_AHEAD.update(pickle.load(sys.stdin.buffer))
        while True:
            work = pickle.load(sys.stdin.buffer)
            _send([work(_ServersDeadline())], sys.stdout.buffer)
    finally:
        os._exit(0)
