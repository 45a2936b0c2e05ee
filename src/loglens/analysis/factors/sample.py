"""A random sample of the chosen events and one of the rest, with their fields. Of a small log it is every event.

Each row has a random sampling key between 0 and 1, and is in the sample while that is under its stratum's share. Rows
that count as one have the same key, so they are kept or dropped together.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, count
from typing import Any

from loglens import limits
from loglens.analysis.factors.choice import Choice
from loglens.analysis.values import Label, Location, label_of
from loglens.cells import pick
from loglens.query.funnel import Funnel
from loglens.query.names import Key, column_of, to_scan
from loglens.scan.batch import Batch, Column, Mask, both
from loglens.scan.columns import ColumnKey
from loglens.sources.snapshots import Source

_NEVER_SAMPLED = 2.0  # the sampling key of an event that lacks the field to join by
_NEGATED = bytes.maketrans(b"\0\1", b"\1\0")
_BYTES_A_TEXT, _BYTES_A_CELL, _BYTES_A_ROW = 60, 8, 100


@dataclass
class Stratum:
    cells: dict[str, list[Label | None]]  # by NAME
    most_rows: int
    share: float = 1.0
    events: int = 0  # in the population
    eligible_events: int = 0  # those of them that could have been chosen
    sampling_keys: list[float] = field(default_factory=list)
    files: list[tuple[str, int]] = field(default_factory=list)  # each row's source and its generation
    offsets: list[int] = field(default_factory=list)
    eligible: list[int] = field(default_factory=list)
    size: int = 0

    def location(self, row: int) -> Location:
        return Location(*self.files[row], self.offsets[row])

    def thin(self) -> None:
        while len(self.sampling_keys) > self.most_rows or self.size > limits.SAMPLE_BYTES:
            self.share, self.size = self.share / 2, self.size // 2
            kept = [key < self.share for key in self.sampling_keys]
            columns: list[list[Any]] = [self.sampling_keys, self.files, self.offsets, self.eligible]
            for cells in (*columns, *self.cells.values()):
                cells[:] = compress(cells, kept)


class ChosenIds:
    """The first of the two folds of a join: the sampling keys of the ids that a chosen event has."""

    def __init__(self, choice: Choice, by: Key, keys: Mapping[str, Key]) -> None:
        """`keys` are only asked for, so that the second fold finds them in the cache."""
        self._choice, self._by = choice, by
        self._columns = choice.columns() | to_scan(by, *keys.values())
        self.sampling_keys: set[float] = set()
        self.share, self.without_id = 1.0, 0
        self.funnel = Funnel()

    def columns(self) -> frozenset[ColumnKey]:
        return self._columns

    def add(self, source: Source, batch: Batch) -> None:
        if 1 not in (is_chosen := self._choice.mask(source, batch, self.funnel)):
            return
        chosen = list(compress(self.sampling_keys_in(source, batch).cells(), is_chosen))
        self.without_id += chosen.count(_NEVER_SAMPLED)
        self.sampling_keys.update(filter(self.share.__gt__, chosen))
        while len(self.sampling_keys) > limits.JOINED_EVENTS:
            self.share /= 2
            self.sampling_keys = set(filter(self.share.__gt__, self.sampling_keys))

    def sampling_keys_in(self, source: Source, batch: Batch) -> Column:
        """An id is the same in a file that writes it as a number and in one that writes it as text."""
        column = column_of(self._by, source, batch)
        labels = (label_of(value, self._choice.policy.pseudonyms) for value in column.values)
        keys = [_NEVER_SAMPLED if label in (None, "", "-") else hash(str(label)) / 2**64 + 0.5 for label in labels]
        return Column(keys, column.codes)


class EventSample:
    def __init__(self, choice: Choice, keys: Mapping[str, Key], ids: ChosenIds | None) -> None:
        self.choice, self.keys, self.ids = choice, keys, ids
        most_rows, share = (limits.JOINED_EVENTS, ids.share) if ids else (limits.SAMPLED_EVENTS, 1.0)
        self.chosen, self.baseline = (Stratum({name: [] for name in keys}, most_rows, share) for _ in range(2))
        self.funnel = ids.funnel if ids else Funnel()
        self._random = random.Random(0)

    def columns(self) -> frozenset[ColumnKey]:
        return (self.ids or self.choice).columns() | to_scan(*self.keys.values())

    def add(self, source: Source, batch: Batch) -> None:
        if self.ids:
            by_id = self.ids.sampling_keys_in(source, batch)
            is_chosen = by_id.mask(self.ids.sampling_keys.__contains__)
        else:
            by_id, is_chosen = None, self.choice.mask(source, batch, self.funnel)
        is_eligible = self.choice.eligible(source, batch)
        for stratum, is_member in ((self.chosen, is_chosen), (self.baseline, is_chosen.translate(_NEGATED))):
            stratum.events += is_member.count(1)
            stratum.eligible_events += both(is_member, is_eligible).count(1)
            if by_id:
                rows = list(compress(count(), both(is_member, by_id.mask(stratum.share.__gt__))))
                stratum.sampling_keys += by_id.taken(rows).cells()
            else:
                rows = self._drawn(is_member, stratum.share)
                stratum.sampling_keys += [self._random.random() * stratum.share for _ in rows]
            stratum.eligible += pick(is_eligible, rows)
            self._add_rows(stratum, source, batch, rows)

    def _drawn(self, is_member: Mask, share: float) -> list[int]:
        """One member at random from each run of 1/share, so that no rotation among hosts can bias the sample."""
        size, draw = len(is_member), self._random.random
        if share == 1:
            return list(compress(count(), is_member))
        rows = [int((run + draw()) / share) for run in range(int(size * share) + 1)]
        return [row for row in rows if row < size and is_member[row]]

    def _add_rows(self, stratum: Stratum, source: Source, batch: Batch, rows: Sequence[int]) -> None:
        stratum.files += [(source.id, source.generation)] * len(rows)
        stratum.offsets += map(batch.base.__add__, pick(batch.starts, rows))
        stratum.size += len(rows) * (_BYTES_A_ROW + _BYTES_A_CELL * len(self.keys))
        sees_tags = self.choice.policy.pseudonyms
        for name, key in self.keys.items():
            column = column_of(key, source, batch)
            codes = pick(column.codes, rows)
            labels = {code: label_of(column.values[code], sees_tags) for code in set(codes)}
            stratum.cells[name] += map(labels.__getitem__, codes)
            stratum.size += sum(_BYTES_A_TEXT + len(label) for label in labels.values() if isinstance(label, str))
        stratum.thin()
