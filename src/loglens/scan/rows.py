"""Sets of rows, and taking their cells from a column. The loops here run in C."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cache, partial, reduce
from itertools import filterfalse
from operator import iadd, itemgetter
from typing import Any, TypeVar

T = TypeVar("T")
Rows = Sequence[int]
Picker = Callable[[Any], Sequence[Any]]

_ROWS_WORTH_A_GAP = 5  # Stepping over one row costs as much as testing so many.
_SHORTEST_MEAN_RUN = 16  # Shorter runs are taken sooner a cell at a time than as slices.


class _Runs(list[int]):
    """Sorted rows with few gaps, as where a block's odd lines are left out. They must not be changed."""

    def __init__(self, slices: list[slice]) -> None:
        self.slices = slices
        reduce(iadd, map(_numbers(slices[-1].stop.bit_length()).__getitem__, slices), self)


@cache
def _numbers(bits: int) -> list[int]:
    """Sharing Python's integers is several times quicker than making them."""
    return list(range(1 << bits))


def joined_slices(slices: Iterable[slice], cells: Sequence[T]) -> list[T]:
    return reduce(iadd, map(cells.__getitem__, slices), list[T]())


def picker(rows: Rows) -> Picker:
    """Takes these rows from any number of columns. Making it costs more than using it."""
    if isinstance(rows, _Runs):
        return partial(joined_slices, rows.slices)
    return itemgetter(*rows) if len(rows) > 1 else lambda cells: [cells[row] for row in rows]


def pick(cells: Sequence[T], rows: Rows) -> Sequence[T]:
    return picker(rows)(cells)


def sorter(keys: Sequence[int], ordered: int) -> Picker:
    """Puts any column in the order of `keys`, whose first `ordered` are in order already."""
    if _SHORTEST_MEAN_RUN * 2 * (len(keys) - ordered) > ordered:
        return picker(sorted(range(len(keys)), key=keys.__getitem__))
    slices, start = list[slice](), 0
    for row in sorted(range(ordered, len(keys)), key=keys.__getitem__):
        slices += slice(start, start := bisect_left(keys, keys[row], start, ordered)), slice(row, row + 1)
    return partial(joined_slices, [*slices, slice(start, ordered)])


def without(rows: Rows, unwanted: Collection[int]) -> Rows:
    """`unwanted` must be quick to look a row up in. A range of rows must have no gaps."""
    if not unwanted:
        return rows
    runs = rows.slices if isinstance(rows, _Runs) else [slice(rows.start, rows.stop)] if isinstance(rows, range) else []
    if not runs or _ROWS_WORTH_A_GAP * len(unwanted) > len(rows):
        return list(filterfalse(unwanted.__contains__, rows))
    gaps, kept = sorted(unwanted), []
    for run in runs:
        start = run.start
        for gap in (*gaps[bisect_left(gaps, start) : bisect_left(gaps, run.stop)], run.stop):
            if start < gap:
                kept.append(slice(start, gap))
            start = gap + 1
    rows = _Runs(kept)
    return rows if _SHORTEST_MEAN_RUN * len(kept) <= len(rows) else list(rows)


def positions_among(rows: Rows, wanted: Iterable[int]) -> list[int]:
    """Where each of a few `wanted` rows stands in sorted `rows`, if it does."""
    return [at for row in wanted if (at := bisect_left(rows, row)) < len(rows) and rows[at] == row]


def set_cells(cells: bytearray, rows: Rows, value: int) -> None:
    if isinstance(rows, _Runs):
        for run in rows.slices:
            cells[run] = bytes([value]) * (run.stop - run.start)
    else:
        for row in rows:
            cells[row] = value


def split_by(keys: Iterable[Hashable], cells: Iterable[T]) -> dict[Any, list[T]]:
    """The cells of each key, in their order."""
    groups: dict[Hashable, list[T]] = defaultdict(list)
    deque(map(list.append, map(groups.__getitem__, keys), cells), maxlen=0)
    return groups
