"""A batch: the events of one block, as masked columns. Every filter and analysis works on this one kind of chunk."""

import pickle
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import add
from typing import Any, NamedTuple

from loglens.cells import coded, pick, picker, split_by, where
from loglens.model import LEVELS, MISSING, Numeral
from loglens.scan.shapes import Shape

Mask = bytes  # one byte a row: 1 if it is chosen, else 0

NO_TIME = -(1 << 62)  # sorts before every time
_BYTES_A_VALUE = 80  # what Python spends on an object, beyond its content
_BYTES_A_KIND = 320
_BYTES_A_BATCH = 1500


def both(first: Mask, second: Mask) -> Mask:
    return (int.from_bytes(first) & int.from_bytes(second)).to_bytes(len(first))


def either(first: Mask, second: Mask) -> Mask:
    return (int.from_bytes(first) | int.from_bytes(second)).to_bytes(len(first))


@dataclass(frozen=True, slots=True)
class MessageKind:
    """What the events of one shape and level share. `marked` is the `marked_line` of the first in their block."""

    shape: Shape
    level: int
    marked: str = field(default="", compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle's own ways with a dataclass and a named tuple are several times slower."""
        return _message_kind, (tuple(self.shape), self.level, self.marked)

    @property
    def size(self) -> int:
        """With all that it holds, roughly. Most tokens are shared with other kinds."""
        texts = (*self.shape.texts, self.marked)
        return _BYTES_A_KIND + 8 * len(texts) + 2 * len("".join(texts))


def _message_kind(shape: tuple[Any, ...], level: int, marked: str) -> MessageKind:
    return MessageKind(tuple.__new__(Shape, shape), level, marked)


class Column(NamedTuple):
    """A value for each row, as a code into a dictionary. After `Batch.select` some values may belong to no row."""

    values: Sequence[Any]
    codes: Sequence[int]
    problem: str = ""  # why some rows lack their value, as the end of a sentence about the file

    @classmethod
    def of(cls, cells: Sequence[Any]) -> "Column":
        """Values are listed in the order of their first rows."""
        kinds = set(map(type, cells))
        # Python holds 1, 1.0 and True equal, as it does a Numeral and its text, and cannot hash a list or an object.
        has_lookalikes = len(kinds & {int, float, bool}) > 1 or kinds >= {str, Numeral}
        if has_lookalikes or any(issubclass(kind, list | dict) for kind in kinds):
            spellings = list(map(repr, cells))
            column, by_spelling = cls.of_texts(spellings), dict(zip(spellings, cells, strict=True))
            return cls(list(by_spelling.values()), column.codes)
        return cls.of_texts(cells)

    @classmethod
    def of_texts(cls, cells: Iterable[Hashable]) -> "Column":
        """A quicker `of`, for cells that can be hashed and are equal only if they are the same."""
        return cls(*coded(cells))

    @classmethod
    def constant(cls, value: Any, rows: int) -> "Column":
        return cls([value], bytes(rows))

    def cells(self) -> Sequence[Any]:
        return pick(self.values, self.codes)

    def mask(self, test: Callable[[Any], int]) -> Mask:
        """The rows whose value passes, or any other byte that `test` gives. Each distinct value is tested once."""
        passes = bytes(map(test, self.values))
        if isinstance(self.codes, bytes):
            return self.codes.translate(passes.ljust(256))
        return bytes(map(passes.__getitem__, self.codes))

    def first_rows(self) -> dict[int, int]:
        """The first row of each code that some row has."""
        codes = self.codes
        if isinstance(codes, bytes):
            return {code: row for code in range(len(self.values)) if (row := codes.find(code)) >= 0}
        return dict(zip(reversed(codes), range(len(codes) - 1, -1, -1), strict=True))

    def or_else(self, other: "Column") -> "Column":
        """The other column's value in each row where this one has MISSING."""
        if MISSING not in self.values:
            return self
        if self.values.count(MISSING) == len(self.values):
            return other
        is_missing, offset = [value is MISSING for value in self.values], len(self.values)
        pairs = zip(self.codes, other.codes, strict=True)
        codes = [offset + more if is_missing[code] else code for code, more in pairs]
        return Column([*self.values, *other.values], codes)

    def taken(self, row_indexes: Sequence[int]) -> "Column":
        return self._replace(codes=pick(self.codes, row_indexes)).packed()

    def packed(self) -> "Column":
        size = len(self.values)
        return self._replace(codes=bytes(self.codes) if size <= 256 else array("HI"[size > 65536], self.codes))


@dataclass(slots=True)
class EventCounts:
    first: int | None = None  # the least and the greatest time, since lines may be out of order
    last: int | None = None
    levels: list[int] = field(default_factory=lambda: [0] * len(LEVELS))
    untimed: int = 0
    repeated: int = 0  # the occurrences that folded lines stand for, beyond one each

    @property
    def total(self) -> int:
        return sum(self.levels)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A token holds one for each file, and by default pickle builds and keeps a dict for each."""
        return EventCounts, (self.first, self.last, self.levels, self.untimed, self.repeated)

    def add(self, other: "EventCounts") -> None:
        self.levels = list(map(add, self.levels, other.levels))
        self.untimed += other.untimed
        self.repeated += other.repeated
        if other.first is not None and (self.first is None or other.first < self.first):
            self.first = other.first
        if other.last is not None and (self.last is None or other.last > self.last):
            self.last = other.last


class BlockInfo(NamedTuple):
    """What reading a block showed, apart from its events. It is kept with them, so that notices repeat."""

    number: int
    is_last: bool
    stored_bytes_read: int  # of the file as it is on disk, up to the block's end
    file_size: int | None  # set if the block may change as the file grows: it then holds for this size only
    has_long_line: bool
    problems: tuple[str, ...]  # ends of sentences about the file
    record_problems: tuple[str, ...] = ()  # the same, from the records that were parsed


class BlockStats(NamedTuple):
    """Enough to tell that a block holds no match, in far less memory than its batch."""

    block: BlockInfo
    counts: EventCounts


@dataclass
class Batch:
    """Rows are in file order. A batch is never changed once it is built, since the cache shares it between calls."""

    block: BlockInfo
    base: int
    starts: Sequence[int]  # each record's offset in the file, less `base`
    times: Sequence[int]  # NO_TIME for a record that has none and can take none
    levels: bytes
    columns: dict[Any, Column]  # by the keys of scan/columns.py
    is_whole: bool = True  # False if it has only the rows that a prefilter or a filter chose
    repeated: dict[int, int] = field(default_factory=dict)  # by row, as in EventCounts, for the few that have any
    opening_time: int | None = None  # of the block's first record, in some of the batches that a prefilter chose
    edits: bytes | None = None  # of a whole batch that was masked; see `MaskedFrame.edits`

    def __len__(self) -> int:
        return len(self.levels)

    @cached_property
    def counts(self) -> EventCounts:
        return self.counted(sorted(self.times))  # They are nearly in order, so this is quicker than `min` and `max`.

    def counted(self, times: Sequence[int]) -> EventCounts:
        """Given its times in order."""
        untimed = bisect_right(times, NO_TIME)
        first, last = (times[untimed], times[-1]) if untimed < len(times) else (None, None)
        levels = list(map(self.levels.count, range(len(LEVELS))))
        return EventCounts(first, last, levels, untimed, sum(self.repeated.values()))

    @cached_property
    def rows_by_time(self) -> Sequence[int]:
        """A range if the rows are in order of time already. Those with no time come first."""
        times = list(self.times)
        rows = range(len(times))
        return rows if times == sorted(times) else array("I", sorted(rows, key=times.__getitem__))

    @cached_property
    def size(self) -> int:
        """About how many bytes of memory it takes. A text that holds a mark takes two bytes a character."""
        size = _BYTES_A_BATCH + 17 * len(self) + _BYTES_A_VALUE * len(self.repeated) + len(self.edits or b"")
        for values, codes, _ in self.columns.values():
            # Marks and kinds are slow to pickle.
            by_type = split_by(map(type, values), values)
            texts, kinds, others = by_type.pop(str, ()), by_type.pop(MessageKind, ()), list(by_type.values())
            size += sum(kind.size for kind in kinds)
            size += 2 * (sum(map(len, texts)) + len(pickle.dumps(others))) + _BYTES_A_VALUE * len(values)
            size += memoryview(codes).nbytes  # type: ignore[arg-type]
        return size

    def select(self, mask: Mask | None, keys: Collection[Any]) -> "Batch":
        """The chosen rows, with at least these columns. None chooses all."""
        if mask is None or 0 not in mask:
            return self
        rows = where(mask) if 1 in mask else []
        chosen = picker(rows)
        return replace(
            self,
            starts=chosen(self.starts),
            times=chosen(self.times),
            levels=bytes(chosen(self.levels)),
            columns={key: self.columns[key].taken(rows) for key in keys if key in self.columns},
            is_whole=False,
            repeated={bisect_left(rows, row): more for row, more in self.repeated.items() if mask[row]},
        )
