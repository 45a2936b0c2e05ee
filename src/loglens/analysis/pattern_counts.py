"""The fold behind find_patterns and compare_windows: how often, and when, each shape occurs."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from loglens import limits
from loglens.analysis.heavy_hitters import HeavyHitters
from loglens.analysis.mining import Pattern, mine
from loglens.analysis.timeline import WIDTHS, add_counts, spread, widen, wider
from loglens.analysis.traffic import Traffic
from loglens.cells import split_by
from loglens.model import WARNING
from loglens.scan.batch import NO_TIME, Batch, EventCounts, MessageKind
from loglens.scan.columns import KINDS, ColumnKey
from loglens.scan.shapes import Shape
from loglens.sources.snapshots import Source

_MOST_CELLS = 400_000
_BYTES_A_TOKEN = 32  # beyond its characters, since every other token is a word of its own


class Example(NamedTuple):
    """The least example is kept, which is the first event in the file that was written first."""

    file_order: tuple[int, str]
    offset: int
    source: str
    generation: int
    kind: MessageKind


@dataclass(slots=True)
class Occurrences:
    example: Example
    count: int = 0
    level: int = 0  # the highest
    first: int | None = None
    last: int | None = None
    last_source: str = ""
    buckets: dict[int, int] = field(default_factory=dict)
    repeated: int = 0

    @property
    def is_trouble(self) -> bool:
        """A warning or worse. An event that states an exception and no level is one too."""
        return self.level >= WARNING if self.level else bool(self.example.kind.shape.exception_type)

    def include(self, count: int, level: int, first: int | None, last: int | None, last_source: str) -> None:
        self.count += count
        if level > self.level:
            self.level = level
        if first is not None and (self.first is None or first < self.first):
            self.first = first
        if last is not None and (self.last is None or last > self.last):
            self.last, self.last_source = last, last_source

    def merge(self, other: "Occurrences", widening: int = 1) -> None:
        self.example = min(self.example, other.example)
        self.include(other.count, other.level, other.first, other.last, other.last_source)
        add_counts(self.buckets, other.buckets, widening)
        self.repeated += other.repeated


@dataclass(frozen=True)
class CountedPattern:
    pattern: Pattern
    seen: Occurrences


class PatternCounts:
    def __init__(self, also: frozenset[ColumnKey] = frozenset()) -> None:
        """`also` holds further columns for the scan to fill."""
        self._columns = also | {KINDS}
        self.width = WIDTHS[0]
        self.counts = EventCounts()
        self.traffic = Traffic()
        self.shapes: dict[Shape, Occurrences] = {}
        self._heavy_hitters = HeavyHitters()
        self._bytes = self._cells = 0

    @property
    def is_approximate(self) -> bool:
        return self._heavy_hitters.has_dropped

    def columns(self) -> frozenset[ColumnKey]:
        return self._columns

    def add(self, source: Source, batch: Batch) -> None:
        self.counts.add(batch.counts)
        self.traffic.add(source, batch)
        self._widen(self.traffic.width)
        column, file_order = batch.columns[KINDS], (source.modified, source.name)
        first_rows, has_untimed = column.first_rows(), batch.counts.untimed
        for code, times in split_by(column.codes, batch.times).items():
            kind: MessageKind = column.values[code]
            offset, count = batch.base + batch.starts[first_rows[code]], len(times)
            example = Example(file_order, offset, source.id, source.generation, kind)
            seen = self._occurrences(kind.shape, example)
            if example < seen.example:
                seen.example = example
            times.sort()
            if has_untimed:
                del times[: bisect_right(times, NO_TIME)]
            if times:
                seen.include(count, kind.level, times[0], times[-1], source.id)
                self._cells += spread(times, self.width, seen.buckets)
            else:
                seen.include(count, kind.level, None, None, source.id)
        for row, more in batch.repeated.items():
            self.shapes[column.values[column.codes[row]].shape].repeated += more
        self._fit_caps()

    def merge(self, other: "PatternCounts") -> None:
        """Add the counts of another scan, but not its traffic."""
        self.counts.add(other.counts)
        self._heavy_hitters.has_dropped |= other.is_approximate
        self._widen(other.width)
        for shape, more in other.shapes.items():
            self._occurrences(shape, more.example).merge(more, self.width // other.width)
        self._count_cells()
        self._fit_caps()

    def patterns(self) -> list[Pattern]:
        return mine({shape: seen.level >= WARNING for shape, seen in self.shapes.items()})

    def total_of(self, shapes: Iterable[Shape]) -> Occurrences:
        """The result must not be changed: for one shape it is the fold's own."""
        members = [self.shapes[shape] for shape in shapes]
        if len(members) == 1:
            return members[0]
        total = Occurrences(members[0].example)
        for member in members:
            total.merge(member)
        return total

    def _occurrences(self, shape: Shape, example: Example) -> Occurrences:
        if (seen := self.shapes.get(shape)) is None:
            seen = self.shapes[shape] = Occurrences(example)
            self._bytes += _bytes_of(shape)
        return seen

    def _widen(self, width: int) -> None:
        if width > self.width:
            self.width = widen((seen.buckets for seen in self.shapes.values()), self.width, width)
            self._count_cells()

    def _count_cells(self) -> None:
        self._cells = sum(len(seen.buckets) for seen in self.shapes.values())

    def _fit_caps(self) -> None:
        while len(self.shapes) > limits.SHAPES or self._bytes > limits.SHAPE_BYTES:
            # Each level has an equal share of the room, so that a flood of calm lines does not drown one error.
            by_level = split_by((seen.level for seen in self.shapes.values()), self.shapes.items())
            share = min(len(self.shapes), limits.SHAPES) // 2 // len(by_level)
            for shapes in by_level.values():
                for shape in self._heavy_hitters.lightest({shape: seen.count for shape, seen in shapes}, share):
                    del self.shapes[shape]
            self._bytes = sum(map(_bytes_of, self.shapes))
            self._count_cells()
        while self._cells > _MOST_CELLS and self.width < WIDTHS[-1]:
            self._widen(wider(self.width))


def _bytes_of(shape: Shape) -> int:
    return _BYTES_A_TOKEN * len(shape.texts) + len("".join(shape.texts))
