"""Who wrote an event, and what each writer said."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar

from loglens import limits
from loglens.analysis.services.lifecycle import statement_in
from loglens.analysis.values import Location, label_of
from loglens.cells import pick, split_by
from loglens.model import SECOND, WARNING
from loglens.scan.batch import NO_TIME, Batch, Column, MessageKind
from loglens.scan.columns import KINDS, ColumnKey
from loglens.sources.snapshots import Source

K = TypeVar("K")

_BYTES_A_SIGHTING, _BYTES_A_MOMENT = 500, 200
_LEAST_LIKENESS = 0.1  # A run that failed early has said little of what a whole one says.


class Service(NamedTuple):
    """It has the name that a field gives it, or else it is a family of files."""

    name: str = ""
    family: str = ""


class Moment(NamedTuple):
    """An event. Moments sort in the order in which things are taken to have happened."""

    latest: int  # A stamp in whole seconds stands for the end of its second, or an effect would precede its cause.
    place: Location
    time: int

    @classmethod
    def of(cls, source: Source, batch: Batch, row: int, tick: int) -> "Moment":
        return cls(batch.times[row] + tick, Location.of(source, batch, row), batch.times[row])


def tick_of(batch: Batch) -> int:
    """How much later than its stamp an event of this batch may have been."""
    return 0 if any(time % SECOND for time in batch.times if time != NO_TIME) else SECOND - 1


@dataclass(frozen=True)
class ServiceFields:
    """The field that names the service, for each family of files that has one."""

    keys: Mapping[str, ColumnKey] = field(default_factory=dict)

    def columns(self) -> frozenset[ColumnKey]:
        return frozenset(self.keys.values())

    def paired(self, source: Source, batch: Batch, column: Column) -> Column:
        """Each row's service, with its value in the column."""
        unnamed = Service(family=source.family)
        if source.family not in self.keys:
            return Column([(unnamed, value) for value in column.values], column.codes)
        names = batch.columns[self.keys[source.family]]
        services = [
            Service(name) if name and isinstance(name, str) else unnamed
            for name in (label_of(value, sees_tags=False) for value in names.values)
        ]
        pairs = Column.of_texts(zip(names.codes, column.codes, strict=True))
        return Column([(services[name], column.values[code]) for name, code in pairs.values], pairs.codes)


@dataclass(slots=True)
class Sighting:
    value: Any  # the first event's: its MessageKind, or its pid
    first: Moment
    last: Moment
    count: int
    level: int
    changes: list[Moment] | None = None  # the earliest events, if they tell of a process's start or end

    def joined(self, other: "Sighting") -> "Sighting":
        earlier = min(self, other, key=lambda one: one.first)
        changes = self.changes and sorted(self.changes + (other.changes or []))[: limits.PROCESS_CHANGES]
        count, level = self.count + other.count, max(self.level, other.level)
        return Sighting(earlier.value, earlier.first, max(self.last, other.last), count, level, changes)


class Sightings:
    """A fold: when each service first and last wrote each shape, or each value of another column."""

    def __init__(self, services: ServiceFields, key: ColumnKey = KINDS) -> None:
        self._services, self._key = services, key
        self.seen: dict[tuple[Service, Any], Sighting] = {}
        self._sizes = [0, 0]  # of calm kinds and of trouble, so that a flood of one leaves room for the other
        self.is_capped = False

    def columns(self) -> frozenset[ColumnKey]:
        return self._services.columns() | {self._key}

    def add(self, source: Source, batch: Batch) -> None:
        column, tick = self._services.paired(source, batch, batch.columns[self._key]), tick_of(batch)
        for code, rows in split_by(pick(column.codes, batch.rows_by_time), batch.rows_by_time).items():
            service, value = column.values[code]
            is_kind, level = isinstance(value, MessageKind), batch.levels[rows[0]]
            if (key := value.shape if is_kind else label_of(value, sees_tags=False)) is None:
                continue
            if (known := self.seen.get((service, key))) is None:
                if self._sizes[level >= WARNING] >= limits.SHAPE_BYTES // 2:
                    self.is_capped = True
                    continue
                self._sizes[level >= WARNING] += _BYTES_A_SIGHTING + (value.size if is_kind else len(str(key)))
            first, last = (Moment.of(source, batch, row, tick) for row in (rows[0], rows[-1]))
            seen = Sighting(value, first, last, len(rows), level)
            if known.changes if known else is_kind and statement_in("".join(value.shape.tokens)):
                seen.changes = [Moment.of(source, batch, row, tick) for row in rows[: limits.PROCESS_CHANGES]]
                self._sizes[level >= WARNING] += _BYTES_A_MOMENT * (0 if known else limits.PROCESS_CHANGES)
            self.seen[service, key] = known.joined(seen) if known else seen


def joined(sightings: Iterable[tuple[K, Sighting]]) -> dict[K, Sighting]:
    """One sighting for each key."""
    totals: dict[K, Sighting] = {}
    for key, seen in sightings:
        totals[key] = totals[key].joined(seen) if key in totals else seen
    return totals


def successors(baseline: Sightings, current: Sightings) -> dict[Service, Service]:
    """For each service that only the baseline has, the new one that says most nearly the same: its next run or pod."""
    before, after = _vocabularies(baseline), _vocabularies(current)
    newcomers = [service for service in after if service not in before][: limits.WATCHED_FAMILIES]

    def likeness(old: Service, new: Service) -> float:
        return len(before[old] & after[new]) / len(before[old] | after[new])

    gone = [service for service in before if service not in after][: limits.WATCHED_FAMILIES] if newcomers else []
    best = {old: max(newcomers, key=partial(likeness, old)) for old in gone}
    return {old: new for old, new in best.items() if likeness(old, new) >= _LEAST_LIKENESS}


def _vocabularies(sightings: Sightings) -> dict[Service, set[int]]:
    vocabularies = defaultdict(set)
    for service, shape in sightings.seen:
        vocabularies[service].add(hash(shape))
    return vocabularies
