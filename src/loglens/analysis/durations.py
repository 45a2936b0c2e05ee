"""How long things took, by route or by kind of message: over time for detection, and as statistics for a result."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from operator import add
from typing import Any, NamedTuple

from loglens import limits
from loglens.analysis.sketch import Sketch
from loglens.analysis.timeline import WIDTHS, widen, wider
from loglens.analysis.values import Location
from loglens.cells import pick, split_by, where
from loglens.quantities import Quantity, quantity_in
from loglens.scan.batch import NO_TIME, Batch, Column
from loglens.scan.columns import KINDS, ROUTE, ColumnKey
from loglens.scan.shapes import Shape
from loglens.sources.snapshots import Source

# A duration is kept as one byte, its grade on a logarithmic scale, so that C can count and compare many at once.
GRADES_A_DOUBLING = 6
NO_DURATION, ZERO = 0, 1
_EDGES = [0.0, *(2 ** (step / GRADES_A_DOUBLING) for step in range(-66, 188))]
_MOST_CELLS, _MOST_SAMPLES = 200_000, 8_000_000
_LONGEST_VALUE = 64

Group = str | Shape | None  # a route, or else a message's shape; None stands for all the groups past the cap


class DurationFields(NamedTuple):
    """The columns that hold durations, by the name that a result gives each."""

    keys: dict[str, ColumnKey]
    has_routes: bool = False

    def columns(self) -> frozenset[ColumnKey]:
        return frozenset([KINDS, *self.keys.values(), *[ROUTE] * self.has_routes])


def duration_in(value: Any) -> Quantity | None:
    if isinstance(value, str):
        return _duration_in_text(value) if len(value) <= _LONGEST_VALUE else None
    return Quantity(value, "") if type(value) in (int, float) and 0 <= value < 1e18 else None


@lru_cache(maxsize=16384)
def _duration_in_text(text: str) -> Quantity | None:
    quantity = quantity_in(text)
    return quantity if quantity and quantity.unit != "bytes" and 0 <= quantity.number < 1e18 else None


def value_of(grade: int) -> float:
    return _EDGES[grade - 1]


def grades_of(column: Column) -> bytes:
    """Each row's grade. A negative number, which some servers write for none, has NO_DURATION."""

    def grade(value: Any) -> int:
        number = value if type(value) in (int, float) else found.number if (found := duration_in(value)) else -1
        return bisect_right(_EDGES, number)

    return column.mask(grade)


def above(grades: bytes, threshold: int) -> bytes:
    """A mask of the grades that are over the threshold."""
    return grades.translate(bytes(threshold + 1).ljust(256, b"\1"))


def quantile(ordered: Sequence[int], share: float) -> int:
    return ordered[min(int(share * len(ordered)), len(ordered) - 1)]


def slowing(usual: int, slow: int, grades: list[int]) -> float:
    """The ratio of two grades. Where `grades` reach down to their clock's tick, one tick more is not a doubling."""
    least = next((grade for grade in grades if grade > ZERO), slow)
    if grades[0] == ZERO or value_of(least) == 1:
        return value_of(slow) / (value_of(usual) + value_of(least) or 1)
    return float(2 ** ((slow - usual) / GRADES_A_DOUBLING))


def groups_of(batch: Batch, fields: DurationFields) -> Column:
    kinds = batch.columns[KINDS]
    shapes = Column([kind.shape for kind in kinds.values], kinds.codes)
    return batch.columns[ROUTE].or_else(shapes) if fields.has_routes else shapes


class DurationSamples:
    """The grades of each field and group in each bucket of time. Past a cap, the fullest buckets are thinned evenly."""

    def __init__(self, fields: DurationFields) -> None:
        self.fields, self.width = fields, WIDTHS[0]
        self.groups: dict[str, dict[Group, dict[int, bytes]]] = {name: {} for name in fields.keys}
        self._samples = 0

    def add(self, batch: Batch, least_width: int) -> None:
        self.width = widen(self._series(), self.width, least_width)
        if not self.groups:
            return
        order = batch.rows_by_time
        times = pick(batch.times, order)
        for name, key in self.fields.keys.items():
            grades = grades_of(batch.columns[key])
            if grades.count(NO_DURATION) < len(grades):
                groups = groups_of(batch, self.fields).taken(order)
                self._add(self.groups[name], times, groups, bytes(pick(grades, order)))
        self._fit_caps()

    def _add(self, known: dict[Group, dict[int, bytes]], times: Sequence[int], groups: Column, grades: bytes) -> None:
        by_code: dict[int, dict[int, bytes]] = {}
        start = bisect_right(times, NO_TIME)
        while start < len(times):
            bucket = times[start] // self.width
            stop = bisect_left(times, (bucket + 1) * self.width, start)
            cell = grades[start:stop]
            for code, found in split_by(compress(groups.codes[start:stop], cell), cell.replace(b"\0", b"")).items():
                if (cells := by_code.get(code)) is None:
                    cells = by_code[code] = known.setdefault(_capped(groups.values[code], known), {})
                cells[bucket] = cells.get(bucket, b"") + bytes(found)
            start = stop
        self._samples += len(grades)

    def _series(self) -> Iterator[dict[int, bytes]]:
        return (cells for groups in self.groups.values() for cells in groups.values())

    def _fit_caps(self) -> None:
        while sum(map(len, self._series())) > _MOST_CELLS and self.width < WIDTHS[-1]:
            self.width = widen(self._series(), self.width, wider(self.width))
        if self._samples > _MOST_SAMPLES:
            room = _MOST_SAMPLES // 2 // sum(map(len, self._series()), 1)
            for cells in self._series():
                cells.update({bucket: grades[:: len(grades) // room + 1] for bucket, grades in cells.items()})
            self._samples = sum(sum(map(len, cells.values())) for cells in self._series())


def _capped(group: Group, known: dict[Group, Any]) -> Group:
    is_small = not isinstance(group, str) or len(group) <= limits.FIELD_VALUE_CHARACTERS
    return group if group in known or (is_small and len(known) < limits.DURATION_GROUPS) else None


@dataclass(slots=True)
class Distribution:
    example: Location  # of the longest duration
    longest: float = -1
    unit: str = ""
    sketch: Sketch = field(default_factory=Sketch)
    histogram: list[int] = field(default_factory=lambda: [0] * 256)  # by grade

    def merge(self, other: "Distribution") -> None:
        if other.longest > self.longest:
            self.example, self.longest = other.example, other.longest
        self.unit = self.unit or other.unit
        self.sketch.merge(other.sketch)
        self.histogram = list(map(add, self.histogram, other.histogram))


class DurationStats:
    """The distribution of each field in each group, of every event, with a time or without."""

    def __init__(self, fields: DurationFields) -> None:
        self.fields = fields
        self.groups: dict[str, dict[Group, Distribution]] = {name: {} for name in fields.keys}

    def total_of(self, name: str, groups: Iterable[Group]) -> Distribution | None:
        members = [self.groups[name][group] for group in groups if group in self.groups[name]]
        if not members:
            return None
        total = Distribution(members[0].example)
        for member in members:
            total.merge(member)
        return total

    def add(self, source: Source, batch: Batch) -> None:
        for name, key in self.fields.keys.items():
            column, known = batch.columns[key], self.groups[name]
            quantities = list(map(duration_in, column.values))
            numbers = Column([quantity and quantity.number for quantity in quantities], column.codes).cells()
            grades, has_duration = grades_of(column), Column(quantities, column.codes).mask(bool)
            groups = groups_of(batch, self.fields)
            by_code = split_by(compress(groups.codes, has_duration), where(has_duration))
            for code, rows in by_code.items():
                slowest, group = max(rows, key=numbers.__getitem__), _capped(groups.values[code], known)
                example, quantity = Location.of(source, batch, slowest), quantities[column.codes[slowest]]
                if (seen := known.get(group)) is None:
                    seen = known[group] = Distribution(example)
                if quantity and quantity.number > seen.longest:
                    seen.example, seen.longest, seen.unit = example, quantity.number, quantity.unit
                seen.sketch.add(pick(numbers, rows))
                if len(seen.sketch) * len(known) > _MOST_CELLS:
                    seen.sketch.settle()
                if len(seen.sketch) * len(known) > _MOST_CELLS:
                    seen.sketch.coarsen()
                in_group = bytes(pick(grades, rows))
                for grade in set(in_group):
                    seen.histogram[grade] += in_group.count(grade)
