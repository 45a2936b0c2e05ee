"""How long a call may go on."""

import threading
import time
from collections.abc import Callable

_REPORT_EVERY_SECONDS = 0.2


class Cancelled(Exception):
    """The caller no longer wants an answer."""


class Budget:
    def __init__(self, seconds: float, on_progress: Callable[[int, int], None] | None = None) -> None:
        self.deadline = time.monotonic() + seconds
        self.cancelled = threading.Event()
        self._on_progress = on_progress
        self._reported_at = 0.0

    def is_spent(self) -> bool:
        return time.monotonic() >= self.deadline or self.cancelled.is_set()

    def check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled

    def report(self, progress: Callable[[], tuple[int, int]]) -> None:
        """`progress` gives bytes done and bytes in all. It is called only when a report is due."""
        if self._on_progress and time.monotonic() >= self._reported_at + _REPORT_EVERY_SECONDS:
            self._reported_at = time.monotonic()
            self._on_progress(*progress())
