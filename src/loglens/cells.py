"""Columns of cells, and sets of their rows. The loops here run in C.

A column that is passed around must not be changed, since these functions return their argument where they can.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import reduce
from itertools import chain, compress, count, filterfalse, repeat
from operator import add, contains, iadd, itemgetter
from typing import Any, TypeVar, cast

from loglens.model import MISSING
from loglens.regexes import holds
from loglens.split_text import SplitText, indexable

T = TypeVar("T")
H = TypeVar("H", bound=Hashable)
Rows = Sequence[int]  # indexes into a column
Picker = Callable[[Sequence[Any]], Sequence[Any]]

_ROWS_WORTH_A_SEARCH = 12  # Testing so many rows costs what finding one does.
_MOST_INSERTED = 256  # Each insertion shifts the tail of a column, so more rows than this are sorted in.
_NUMBER_TYPES = frozenset({int, float, bool})
_ROW_NUMBERS = list(range(1 << 14))  # Rows that are taken from here need not be made and freed.


def picker(rows: Rows) -> Picker:
    """Takes these rows from any number of columns. Making it costs more than using it."""
    if isinstance(rows, range) and rows.step == 1:
        return lambda cells: cells if len(rows) == len(cells) else cells[rows.start : rows.stop]
    chosen = itemgetter(*rows) if len(rows) > 1 else lambda cells: [cells[row] for row in rows]
    return lambda cells: chosen(indexable(cells, len(rows)))


def pick(cells: Sequence[T], rows: Rows) -> Sequence[T]:
    return cast("Sequence[T]", rows) if cells == range(len(cells)) else picker(rows)(cells)


def where(tests: Iterable[object]) -> list[int]:
    """The rows whose test is true."""
    return list(compress(chain(_ROW_NUMBERS, count(len(_ROW_NUMBERS))), tests))


def holding(texts: Sequence[str], part: str) -> list[int]:
    text = texts.text if isinstance(texts, SplitText) and part != "\n" else "".join(texts)
    return where(map(contains, texts, repeat(part))) if holds(text, part) else []


def without(rows: Rows, unwanted: Collection[int]) -> Rows:
    """Unless these are all the rows of a column, `unwanted` must be quick to look a row up in."""
    if not unwanted:
        return rows
    if rows != range(len(rows)):
        return list(filterfalse(unwanted.__contains__, rows))
    is_kept = bytearray([True]) * (size := len(rows))
    for row in unwanted:
        if 0 <= row < size:
            is_kept[row] = False
    return where(is_kept)


def among(rows: Rows, wanted: Collection[int]) -> list[int]:
    """The sorted indexes at which the `wanted` rows, a set or a dict, stand in sorted `rows`."""
    if _ROWS_WORTH_A_SEARCH * len(wanted) > len(rows):
        return where(map(wanted.__contains__, rows))
    return sorted(index for row in wanted if (index := bisect_left(rows, row)) < len(rows) and rows[index] == row)


def replaced(cells: Sequence[T], by_row: dict[int, T]) -> Sequence[T]:
    if not by_row:
        return cells
    copy = list(cells)
    for row, cell in by_row.items():
        copy[row] = cell
    return copy


def concatenated(columns: Iterable[Iterable[T]]) -> list[T]:
    return reduce(iadd, columns, list[T]())


def split_by(keys: Iterable[Hashable], cells: Iterable[T]) -> dict[Any, list[T]]:
    """The cells of each key, in their order."""
    groups: dict[Hashable, list[T]] = defaultdict(list)
    deque(map(list.append, map(groups.__getitem__, keys), cells), maxlen=0)
    return groups


def coded(cells: Iterable[H]) -> tuple[list[H], list[int]]:
    """The distinct cells in the order of their first rows, and for each row the index of its cell among them."""
    code_of: dict[H, int] = defaultdict(count().__next__)
    codes = list(map(code_of.__getitem__, cells))
    return list(code_of), codes


def map_distinct(function: Callable[[Any], T], cells: Sequence[Hashable]) -> list[T]:
    """`function` of each cell, called once for all the cells that are equal."""
    return _mapped(function, cells, set(cells))


def map_values(function: Callable[[Any], T], values: Sequence[Any]) -> list[T]:
    """`map_distinct` for values of JSON, of which Python cannot hash some, and holds 1, 1.0 and true equal."""
    try:
        distinct = set(values)
    except TypeError:
        return list(map(function, values))
    if _NUMBER_TYPES.isdisjoint(map(type, distinct)) or len(_NUMBER_TYPES.intersection(map(type, values))) == 1:
        return _mapped(function, values, distinct)
    return list(map(function, values))


def _mapped(function: Callable[[Any], T], cells: Sequence[Any], distinct: set[Any]) -> list[T]:
    if len(distinct) < 2:
        return list(map(function, distinct)) * len(cells)
    return list(itemgetter(*cells)(dict(zip(distinct, map(function, distinct), strict=True))))


def first_true(columns: Iterable[Sequence[T] | None]) -> Sequence[T] | None:
    """In each row, the first true cell of these columns, or else the last. They are taken only as they are needed."""
    found = None
    for column in filter(None, columns):
        found = column if found is None or not any(found) else [a or b for a, b in zip(found, column, strict=True)]
        if all(found):
            break
    return found


def first_present(columns: Iterable[Sequence[Any] | None]) -> Sequence[Any] | None:
    """In each row, the first cell of these columns that is not MISSING."""
    found = None
    for column in filter(None, columns):
        found = column if found is None else [b if a is MISSING else a for a, b in zip(found, column, strict=True)]
        if MISSING not in found:
            break
    return found


class Interleaving:
    """Puts the columns of several groups of rows together, in the order of the rows. No row is in two groups.

    As a rule one group has nearly all the rows, and the cells of the others are inserted into its column.
    """

    def __init__(self, groups: Sequence[Rows]) -> None:
        self._sizes = sizes = list(map(len, groups))
        has_main = sizes and sum(sizes) - max(sizes) <= _MOST_INSERTED
        self._main = sizes.index(max(sizes)) if has_main else len(groups)
        others = concatenated(rows for number, rows in enumerate(groups) if number != self._main)
        self._in_order = picker(sorted(range(len(others)), key=others.__getitem__))
        self._places: Rows = ()
        if self._main < len(groups):
            self._places = list(map(add, map(bisect_left, repeat(groups[self._main]), self._in_order(others)), count()))
        self.rows = self(groups)

    def __call__(self, columns: Iterable[Sequence[T] | None], blank: Any = None) -> Sequence[T]:
        """A group with no column has `blank` in each row."""
        filled = [column or [blank] * size for column, size in zip(columns, self._sizes, strict=True)]
        if self._main == len(filled):
            return self._in_order(concatenated(filled))
        main = filled.pop(self._main)
        if not self._places:
            return main
        are_bytes = isinstance(main, bytes) and all(isinstance(column, bytes) for column in filled)
        cells: Any = bytearray(cast("bytes", main)) if are_bytes else list(main)
        deque(map(cells.insert, self._places, self._in_order(concatenated(filled))), maxlen=0)
        return cast("Sequence[T]", bytes(cells) if are_bytes else cells)
