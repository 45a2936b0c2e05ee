"""What each block was found to hold, kept in memory so that later calls can pass it by."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from loglens import limits
from loglens.engine.filters import Filters
from loglens.formats.reader import Dialect
from loglens.model import LEVELS
from loglens.sources.catalog import Source


@dataclass(slots=True)
class Summary:
    """Times and levels are never masked, so one summary serves masked and raw calls alike."""

    first: int | None = None  # the least and the greatest, since lines may be out of order
    last: int | None = None
    levels: list[int] = field(default_factory=lambda: [0] * len(LEVELS))
    untimed: int = 0
    has_long_line: bool = False
    file_size: int | None = None  # set if the block could change as the file grows

    def add(self, level: int, count: int, times: Sequence[int]) -> None:
        self.levels[level] += count
        if times:
            self._widen(times[0], times[-1])
        else:
            self.untimed += count

    def merge(self, other: "Summary") -> None:
        self.levels = [own + more for own, more in zip(self.levels, other.levels, strict=True)]
        self.untimed += other.untimed
        if other.first is not None and other.last is not None:
            self._widen(other.first, other.last)

    def _widen(self, first: int, last: int) -> None:
        if self.first is None or first < self.first:
            self.first = first
        if self.last is None or last > self.last:
            self.last = last

    def has_none(self, filters: Filters) -> bool:
        if not any(self.levels[filters.min_level :]):
            return True
        if self.first is None or self.last is None:
            return filters.has_window
        return not filters.overlaps(self.first, self.last)

    def has_only(self, filters: Filters) -> bool:
        """Whether every event passes the filters on time and level."""
        times = (self.first, self.last, *([None] if self.untimed else []))
        return not any(self.levels[: filters.min_level]) and all(map(filters.allows_time, times))


class Summaries:
    """Kept while a file grows; void once it is rewritten or read in another dialect."""

    def __init__(self) -> None:
        self._files: OrderedDict[str, tuple[int, Dialect, dict[int, Summary]]] = OrderedDict()
        self._count = 0
        self._lock = threading.Lock()

    def of(self, source: Source, dialect: Dialect) -> dict[int, Summary]:
        """Not to be changed. A summary with a `file_size` holds only for a snapshot of that size."""
        with self._lock:
            generation, known, blocks = self._files.get(source.id, (None, None, {}))
            return blocks if (generation, known) == (source.generation, dialect) else {}

    def learn(self, source: Source, dialect: Dialect, found: dict[int, Summary]) -> None:
        if not found:
            return
        with self._lock:
            generation, known, blocks = self._files.pop(source.id, (None, None, {}))
            self._count -= len(blocks)
            if (generation, known) != (source.generation, dialect):
                blocks = {}
            if len(blocks) < limits.BLOCK_SUMMARIES:
                blocks.update(found)
            self._files[source.id] = source.generation, dialect, blocks
            self._count += len(blocks)
            while self._count > limits.BLOCK_SUMMARIES and len(self._files) > 1:
                self._count -= len(self._files.popitem(last=False)[1][2])
