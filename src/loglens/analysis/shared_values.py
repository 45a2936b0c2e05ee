"""The two folds behind `by` in query_logs: the values that matching events have, and then every event that has one."""

from collections.abc import Collection, Sequence
from itertools import compress, count
from typing import NamedTuple

from loglens import limits, marks
from loglens.query.names import Key, column_of, to_scan
from loglens.query.values import identities
from loglens.scan.batch import Batch, Column
from loglens.scan.columns import ColumnKey
from loglens.sources.snapshots import Source


class JoinedEvent(NamedTuple):
    """An event that has one of the values. Members sort in the order in which they are shown."""

    group: int  # the value's index
    time: int
    file_order: tuple[int, str]
    offset: int
    source: str
    block: int


class _ByValue:
    def __init__(self, key: Key, *, sees_tags: bool) -> None:
        self._key, self._sees_tags = key, sees_tags

    def columns(self) -> frozenset[ColumnKey]:
        return to_scan(self._key)

    def _values(self, source: Source, batch: Batch) -> Column:
        column = column_of(self._key, source, batch)
        return column._replace(values=identities(column.values, sees_tags=self._sees_tags))


class LeadingValues(_ByValue):
    """The values whose matching events are the newest, or the oldest."""

    def __init__(self, key: Key, passed_over: Collection[str], *, sees_tags: bool, newest_first: bool) -> None:
        super().__init__(key, sees_tags=sees_tags)
        self._passed_over, self._sign = passed_over, -1 if newest_first else 1
        self._best: dict[str, tuple[int, int, int]] = {}
        self.without_value = 0

    def add(self, source: Source, batch: Batch) -> None:
        column, sign, rows = self._values(source, batch), self._sign, batch.rows_by_time[:: self._sign]
        self.without_value += column.mask(_joins_nothing).count(1)
        for code, position in column.taken(rows).first_rows().items():
            if not _joins_nothing(value := column.values[code]) and value not in self._passed_over:
                row = rows[position]
                key = sign * batch.times[row], sign * source.modified, sign * (batch.base + batch.starts[row])
                self._best[value] = min(key, self._best.get(value, key))
        if len(self._best) > 4 * limits.ROWS:  # A value that is dropped can come back only with a better event.
            self._best = {value: self._best[value] for value in self.values()[: limits.ROWS + 1]}

    def values(self) -> list[str]:
        """Best first. More than a page can hold are kept, so that it is known whether there are others."""
        return sorted(self._best, key=lambda value: (self._best[value], value))


def _joins_nothing(value: str | None) -> bool:
    return value is None or value in ("", "-") or marks.is_anonymous(value)


class Members(_ByValue):
    """The first events that have these values, past those that were shown."""

    def __init__(self, key: Key, values: Sequence[str], shown: JoinedEvent | None, *, sees_tags: bool) -> None:
        super().__init__(key, sees_tags=sees_tags)
        self._groups, self._shown = {value: group for group, value in enumerate(values)}, shown
        self.members: list[JoinedEvent] = []  # in order
        self.has_more = False

    def add(self, source: Source, batch: Batch) -> None:
        column, file_order, found = self._values(source, batch), (source.modified, source.name), []
        for row in compress(count(), column.mask(self._groups.__contains__)):
            group, offset = self._groups[column.values[column.codes[row]]], batch.base + batch.starts[row]
            member = JoinedEvent(group, batch.times[row], file_order, offset, source.id, batch.block.number)
            if self._shown is None or member > self._shown:
                found.append(member)
        if found:
            self.has_more |= len(self.members) + len(found) > limits.MEMBERS
            self.members = sorted([*self.members, *found])[: limits.MEMBERS]
