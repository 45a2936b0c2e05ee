"""What aggregate_logs can say of a set of events besides its count: repeats, a share, statistics, distinct values."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple, TypeVar

from loglens.analysis.distinct import CELLS_OF_AN_ESTIMATE, DistinctCount
from loglens.analysis.sketch import Sketch
from loglens.cells import split_by
from loglens.model import MISSING
from loglens.quantities import quantity_in
from loglens.scan.batch import Column, Mask

T = TypeVar("T")


class PresentValues(NamedTuple):
    """The values of the rows that have one."""

    values: Sequence[Any]
    mask: Mask | None  # the rows that have a value, or None if all do

    @classmethod
    def of(cls, values: Sequence[Any], codes: Sequence[int]) -> "PresentValues":
        """In the dictionary `values`, None stands for no value."""
        column = Column(values, codes)
        if None not in values:
            return cls(column.cells(), None)
        mask = column.mask(lambda value: value is not None)
        return cls(list(compress(column.cells(), mask)), mask)

    def by_key(self, keys: Column) -> Iterable[tuple[Hashable, Sequence[Any]]]:
        if len(keys.values) == 1:
            return [(keys.values[0], self.values)] if self.values else []
        parts = split_by(keys.codes if self.mask is None else compress(keys.codes, self.mask), self.values)
        return zip(map(keys.values.__getitem__, parts), parts.values(), strict=True)


class Readings(NamedTuple):
    """What one batch gives to the measures. It is worked out once, and serves both groups and buckets."""

    in_share: Mask | None
    outside_share_base: Mask | None
    numbers: dict[str, PresentValues]  # by unit
    hashes: PresentValues | None
    repeated: dict[int, int]  # as in Batch


def numbers_of(column: Column) -> tuple[dict[str, PresentValues], int]:
    """A column's quantities by unit, and how many of its rows hold something else."""
    if set(map(type, column.values)) <= {int, float}:
        return {"": PresentValues(column.cells(), None)}, 0
    quantities = list(map(quantity_in, column.values))
    numbers = {
        unit: PresentValues.of(
            [found.number if found and found.unit == unit else None for found in quantities], column.codes
        )
        for unit in sorted({found.unit for found in quantities if found})
    }
    absent = column.mask(lambda value: value is MISSING or value is None).count(1)
    return numbers, len(column.codes) - absent - sum(len(cells.values) for cells in numbers.values())


class Unit(NamedTuple):
    """The one unit in which a result gives its statistics."""

    name: str = ""
    bare_scale: float | None = None  # turns bare numbers into it, if they can be


class Measures:
    """The measures of each key, which is a group or a bucket."""

    def __init__(self) -> None:
        self.shares: Counter[Hashable] = Counter()
        self.outside_share_base: Counter[Hashable] = Counter()
        self.repeated: Counter[Hashable] = Counter()
        self.sketches: dict[str, dict[Hashable, Sketch]] = defaultdict(partial(defaultdict, Sketch))  # by unit
        self.distinct: dict[Hashable, DistinctCount] = defaultdict(DistinctCount)
        # Upper bounds, since counting the cells of every key after every batch would cost more than filling them.
        self._sketch_cells = self._distinct_cells = 0

    def add(self, keys: Column, readings: Readings) -> None:
        for counts, rows in ((self.shares, readings.in_share), (self.outside_share_base, readings.outside_share_base)):
            if rows and 1 in rows:
                for code, count in Counter(compress(keys.codes, rows)).items():
                    counts[keys.values[code]] += count
        for row, more in readings.repeated.items():
            self.repeated[keys.values[keys.codes[row]]] += more
        for unit, cells in readings.numbers.items():
            sketches = self.sketches[unit]
            self._sketch_cells += len(cells.values)
            for key, values in cells.by_key(keys):
                sketches[key].add(values)
        if readings.hashes:
            self._distinct_cells += len(readings.hashes.values)
            for key, hashes in readings.hashes.by_key(keys):
                if key is not None:
                    self.distinct[key].add(hashes)

    def _counters(self) -> tuple[Counter[Hashable], ...]:
        return self.shares, self.outside_share_base, self.repeated

    def measured_keys(self) -> set[Hashable]:
        return set().union(*self._counters(), self.distinct, *self.sketches.values())

    def move(self, keys: Sequence[Hashable], other: "Measures", other_key: Hashable) -> None:
        """Add these keys' measures to another's, and forget them here. The key None has no distinct count."""
        for counts, other_counts in zip(self._counters(), other._counters(), strict=True):
            if moved_counts := _popped(counts, keys):
                other_counts[other_key] += sum(moved_counts)
        for unit, sketches in self.sketches.items():
            if moved := _popped(sketches, keys):
                total = other.sketches[unit][other_key]
                for sketch in moved:
                    total.merge(sketch)
                other._sketch_cells += len(total)
        for distinct in _popped(self.distinct, keys):
            if other_key is not None:
                other.distinct[other_key].merge(distinct)
                other._distinct_cells += len(distinct)

    def sketches_fit(self, most_cells: int, *, may_coarsen: bool = False) -> bool:
        """Whether they take so few cells, or can be made to."""
        if self._sketch_cells > most_cells:
            sketches = [sketch for by_key in self.sketches.values() for sketch in by_key.values()]
            if sum(map(len, sketches)) > most_cells:
                for sketch in sketches:
                    sketch.coarsen() if may_coarsen else sketch.settle()
            self._sketch_cells = sum(map(len, sketches))
        return self._sketch_cells <= most_cells

    def distinct_counts_fit(self, most_cells: int) -> bool:
        """Whether they take so few cells, once the largest counts have become estimates."""
        if self._distinct_cells > most_cells:
            self._distinct_cells = sum(map(len, self.distinct.values()))
            for distinct in sorted(self.distinct.values(), key=len, reverse=True):
                if self._distinct_cells <= most_cells or len(distinct) <= CELLS_OF_AN_ESTIMATE:
                    break
                self._distinct_cells -= len(distinct) - CELLS_OF_AN_ESTIMATE
                distinct.compact()
        return self._distinct_cells <= most_cells

    def stats(self, keys: Iterable[Hashable], unit: Unit) -> dict[str, Any]:
        """The statistics of all these keys together."""
        scales = {unit.name: 1.0} | ({"": unit.bare_scale} if unit.bare_scale else {})
        total = Sketch()
        for key in keys:
            for name, scale in scales.items():
                if (sketch := self.sketches.get(name, {}).get(key)) is not None:
                    total.merge(sketch, scale)
        return total.stats() | ({"unit": unit.name} if unit.name else {})


def _popped(by_key: dict[Hashable, T], keys: Sequence[Hashable]) -> list[T]:
    return list(map(by_key.pop, filter(by_key.__contains__, keys))) if by_key else []
