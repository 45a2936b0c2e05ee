"""Reads a block's column of stamps with a few calls into C, where `read` takes a Python call for each.

In microseconds, a stamp's time ends with the very digits that follow its tens of seconds. Stamps of one width, joined,
have those at one stride, so slices lift them out of all at once. What remains is a few distinct minutes.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress, count, repeat
from operator import is_not, mul, ne
from typing import Any

import orjson

from loglens.formats.time.epochs import from_epochs

StampReader = Callable[[Any], int | None]
Times = list[int | None]

_FEWEST = 16  # fewer stamps are read one by one
_SAMPLE = 64
_WIDEST = 80
_SECONDS = re.compile(r"(?:^|(?<=[T ])|(?<=/\d{4}:))\d\d?:\d\d:(\d\d)(?:[.,](\d{1,9}+))?(?![\d:.,])", re.ASCII)
_EPOCH_OUTLINE = re.compile(rb"0{10}(?:000){0,3}(?:\.0{1,9})?\n")
_TO_OUTLINE = bytes.maketrans(b"123456789", b"000000000")
_TEN_SECONDS = 10_000_000
_CELL, _LIFTED_DIGITS = b"%10d0000000,", 7  # a time, given its tens of seconds


def read_column(read: StampReader, stamps: Sequence[Any]) -> Times:
    if len(stamps) < _FEWEST:
        return list(map(read, stamps))
    try:
        text = "\n".join(stamps)
    except TypeError:
        kinds = list(map(type, stamps))
        if set(kinds) <= {int, float}:
            return from_epochs(stamps)
        return _read_apart(read, stamps, kinds, is_not)
    sample = stamps[:_SAMPLE]
    if 3 * len(set(sample)) <= len(sample):
        distinct = list(dict.fromkeys(stamps))
        return list(map(dict(zip(distinct, read_column(read, distinct), strict=True)).__getitem__, stamps))
    stride = len(stamps[0]) + 1
    if len(text) + 1 != stride * len(stamps) or text[stride - 1 :: stride].strip("\n"):
        return _read_apart(read, stamps, list(map(len, stamps)), ne)
    if stride <= _WIDEST and text.isascii():
        rows = bytearray(text + "\n", "ascii")
        if times := _read_epochs(rows, stride) or _read_by_minute(read, rows, stride):
            return times
    return list(map(read, stamps))


def _read_apart(
    read: StampReader, stamps: Sequence[Any], kinds: list[Any], differs: Callable[[Any, Any], bool]
) -> Times:
    """Read the stamps of the commonest kind as one column, and the others as another."""
    usual = Counter(kinds[:: len(kinds) // _SAMPLE + 1]).most_common(1)[0][0]
    odd_rows = list(compress(count(), map(differs, kinds, repeat(usual))))
    if not 0 < len(odd_rows) < 0.75 * len(stamps):
        return list(map(read, stamps))
    alike, stand_in = list(stamps), stamps[kinds.index(usual)]
    for row in odd_rows:
        alike[row] = stand_in
    times = read_column(read, alike)
    for row, time in zip(odd_rows, read_column(read, [stamps[row] for row in odd_rows]), strict=True):
        times[row] = time
    return times


def _read_epochs(rows: bytearray, stride: int) -> Times | None:
    outline = rows[:stride].translate(_TO_OUTLINE)
    if not _EPOCH_OUTLINE.fullmatch(outline) or rows[::stride].translate(None, b"12"):
        return None
    if rows.translate(_TO_OUTLINE) != outline * (len(rows) // stride):
        return None
    return from_epochs(_numbers(rows.replace(b"\n", b",")))


def _read_by_minute(read: StampReader, rows: bytearray, stride: int) -> Times | None:
    """None unless every stamp has its seconds where the first has. It overwrites `rows`."""
    size = len(rows) // stride
    places = _places_of_seconds(rows[: stride - 1].decode())
    digits = [rows[place::stride] for place in places]
    if not (digits and all(map(bytearray.isdigit, digits))) or digits[0].translate(None, b"012345"):
        return None
    for place in places[1:]:
        rows[place::stride] = b"0" * size
    runs, tens = _runs_of_equal_rows(stride).split(rows.decode()), places[0]
    stamps, lengths = runs[2::3], [len(run) // stride for run in runs[1::3]]
    minutes = {stamp: f"{stamp[:tens]}0{stamp[tens + 1 :]}" for stamp in set(stamps)}
    starts = {minute: read(minute) for minute in set(minutes.values())}
    outlines = set("\n".join(starts).encode().translate(_TO_OUTLINE).decode().split("\n"))
    if sum(lengths) != size or any(_places_of_seconds(outline) != places for outline in outlines):
        return None
    bases = {minute: start // _TEN_SECONDS for minute, start in starts.items() if start and not start % _TEN_SECONDS}
    if len(bases) < len(starts) or min(bases.values()) < 0:
        return [None] * size if set(starts.values()) == {None} else None
    cell_of = {stamp: _CELL % (bases[minute] + int(stamp[tens])) for stamp, minute in minutes.items()}
    cells = bytearray().join(map(mul, map(cell_of.__getitem__, stamps), lengths))
    width = len(cells) // size
    for index, column in enumerate(digits[1 : 1 + _LIFTED_DIGITS], width - 1 - _LIFTED_DIGITS):
        cells[index::width] = column
    return _numbers(cells)


@cache
def _runs_of_equal_rows(stride: int) -> re.Pattern[str]:
    return re.compile(rf"((.{{{stride - 1}}})\n(?>(?:\2\n)*))")


def _places_of_seconds(stamp: str) -> list[int]:
    """Where the digits of the seconds and of their fraction stand."""
    found = _SECONDS.search(stamp)
    return [*range(*found.span(1)), *range(*found.span(2))] if found else []


def _numbers(cells: bytearray) -> list[Any]:
    """Numbers that each end in a comma. A JSON parser reads them all in one call."""
    numbers: list[Any] = orjson.loads(b"[" + cells[:-1] + b"]")
    return numbers
