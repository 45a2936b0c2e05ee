"""The groups of aggregate_logs: each row's group, and each group's count, times and example."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from loglens.cells import pick
from loglens.query.values import identities, shown
from loglens.scan.batch import NO_TIME, Batch, Column
from loglens.sources.snapshots import Source

NEVER = -NO_TIME  # the first time of a group that has none, whose last is NO_TIME
_FEW_GROUPS = 24  # For so few, a pass over the codes for each is quicker than one that counts them all.


class FileByAge(NamedTuple):
    """Files compare by age, which settles a group's example if several events share its earliest time."""

    modified: int
    name: str
    id: str
    generation: int


class Group(NamedTuple):
    events: int
    first: int
    last: int
    file: FileByAge
    offset: int
    values: tuple[Any, ...]


class Keys(NamedTuple):
    column: Column  # each row's group, or None if it has none of the values to group by
    values_of: Callable[[int], tuple[Any, ...]]  # by code, as a result shows them

    @classmethod
    def of(cls, columns: Sequence[Column], *, sees_tags: bool) -> "Keys":
        texts = [identities(column.values, sees_tags=sees_tags) for column in columns]
        if len(columns) == 1:
            values = columns[0].values
            if texts[0] is values:  # They are all short texts.
                return cls(columns[0], lambda code: (values[code],))
            return cls(Column(texts[0], columns[0].codes), lambda code: (shown(values[code]),))
        combined = Column.of_texts(zip(*(column.codes for column in columns), strict=True)).packed()
        parts = map(pick, texts, zip(*combined.values, strict=True))
        keys = [key if key.count(None) < len(key) else None for key in zip(*parts, strict=True)]

        def values_of(code: int) -> tuple[Any, ...]:
            return tuple(shown(column.values[at]) for column, at in zip(columns, combined.values[code], strict=True))

        return cls(Column(keys, combined.codes), values_of)


class Groups:
    def __init__(self) -> None:
        self.characters = 0  # in all the keys together
        # The fields of Group, in plain tuples, which are several times quicker to make and to pickle.
        self._groups: dict[Hashable, tuple[int, int, int, FileByAge, int, tuple[Any, ...]]] = {}

    def __len__(self) -> int:
        return len(self._groups)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._groups)

    def __getitem__(self, key: Hashable) -> Group:
        return Group._make(self._groups[key])

    def counts(self) -> dict[Hashable, int]:
        return {key: group[0] for key, group in self._groups.items()}

    def remove(self, keys: Sequence[Hashable]) -> None:
        deque(map(self._groups.pop, keys), maxlen=0)  # This loop runs in C.
        self.characters -= sum(map(len, map(str, keys)))

    def add(self, source: Source, batch: Batch, keys: Keys) -> None:
        groups, names, starts, times, base = self._groups, keys.column.values, batch.starts, batch.times, batch.base
        file = FileByAge(source.modified, source.name, source.id, source.generation)
        for code, count, first_row, last_row in _spans(keys.column, batch):
            if (key := names[code]) is None:
                continue
            first, last, offset = times[first_row], times[last_row], base + starts[first_row]
            if first == NO_TIME:
                first = NEVER
            if (known := groups.get(key)) is None:
                groups[key] = count, first, last, file, offset, keys.values_of(code)
                self.characters += len(str(key))
                continue
            events, earliest, latest, its_file, its_offset, values = known
            if first < earliest or (first == earliest and (file, offset) < (its_file, its_offset)):
                earliest, its_file, its_offset = first, file, offset
            groups[key] = events + count, earliest, last if last > latest else latest, its_file, its_offset, values


def _spans(keys: Column, batch: Batch) -> Iterator[tuple[int, int, int, int]]:
    """For each code that some row has: its count, and its earliest and latest row, with a time if any has one."""
    rows, untimed = batch.rows_by_time, batch.counts.untimed
    codes = keys.taken(rows).codes
    firsts = Column(keys.values, codes).first_rows()
    if untimed:
        firsts |= {code: untimed + at for code, at in Column(keys.values, codes[untimed:]).first_rows().items()}
    if isinstance(codes, bytes):
        count_of = codes.count if len(firsts) <= _FEW_GROUPS else Counter(codes).__getitem__
        lasts: Iterable[int] = map(codes.rfind, firsts)
    else:
        count_of = Counter(codes).__getitem__
        lasts = map(dict(zip(codes, range(len(codes)), strict=True)).__getitem__, firsts)
    earliest, latest = pick(rows, list(firsts.values())), pick(rows, list(lasts))
    return zip(firsts, map(count_of, firsts), earliest, latest, strict=True)
