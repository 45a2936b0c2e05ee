"""A journal's entries as the lines of `journalctl --all -o json`, one cell of the file at a time.

Unlike there, a value that is not printable is text, not an array of byte values, so that masking can see it.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import orjson

from loglens import limits
from loglens.sources.journal.objects import Entry, JournalFile
from loglens.sources.journal.payloads import Damaged, unpack
from loglens.sources.streams import Stream

_LEAST_ENTRY_BYTES = 64
_SMALL_FIELD = 512
_COST_OF_A_DECODER = 1024
_SHORT_VALUE = 140  # an entry with no longer value always fits in a line
_NAME = re.compile(rb"([A-Z0-9_]{1,64}+)=")
_LAYOUT = orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE  # one order of keys gives the lines few layouts

_DAMAGED = "is a journal that is cut short or damaged, so some of its entries or fields were not read"
_TOO_LONG = "has journal fields over 512 KiB, or entries over 1 MiB, whose long values were left out"
_TOO_DENSE = "is a journal whose entries expand past the limit, so some of them were not read"

NameAndValue = tuple[str, str | None]
_NO_FIELD: NameAndValue = ("__CURSOR", None)  # stands for a damaged field, under a name that every entry overwrites


class Cell(NamedTuple):
    before: bytes
    lines: bytes
    after: bytes
    is_last: bool
    is_settled: bool
    problem: str | None


class _OverBudget(Exception):
    pass


class _FieldCache(dict[int, NameAndValue]):
    """Fields by offset. Entries share most of theirs, so each is decoded once.

    A small, plain field is free and is kept. Any other is charged to the budget once in each run of entries, so
    what a run yields does not depend on which runs came before it.
    """

    def __init__(self, file: JournalFile) -> None:
        self._file = file
        self._charged: list[int] = []
        self._budget = 0
        self.problem: str | None = None

    def begin_run(self, budget: int) -> None:
        self._budget, self.problem = budget, None
        while self._charged:
            del self[self._charged.pop()]
        if len(self) > limits.KEPT_JOURNAL_FIELDS:
            self.clear()

    def __missing__(self, offset: int) -> NameAndValue:
        most, cost = limits.JOURNAL_FIELD_BYTES, _SMALL_FIELD
        try:
            compression, payload = self._file.payload(offset)
            cost = len(payload)
            if compression:
                cost = _COST_OF_A_DECODER + 4 * cost + most  # what a failure may have cost
                payload = unpack(compression, payload, most + 1)
                cost += len(payload) - most
            if not (name := _NAME.match(payload)):
                raise Damaged
        except Damaged:
            self.problem = _DAMAGED
            return self._charge(offset, _NO_FIELD, max(cost, _SMALL_FIELD))
        if len(payload) > most:
            self.problem = self.problem or _TOO_LONG
            return self._charge(offset, (name[1].decode(), None), cost)
        field = name[1].decode(), payload[name.end() :].decode(errors="replace")
        if cost > _SMALL_FIELD:  # escapes make a value up to six times as long
            return self._charge(offset, field, max(cost, len(orjson.dumps(field))))
        self[offset] = field
        return field

    def _charge(self, offset: int, field: NameAndValue, cost: int) -> NameAndValue:
        self._budget -= cost
        if self._budget < 0:
            raise _OverBudget
        self._charged.append(offset)
        self[offset] = field
        return field


class Journal:
    """As a Stream it gives the file's own bytes. Its text comes from `cell`, `head` and `tail`."""

    problem: str | None = None  # each cell has its own

    def __init__(self, stream: Stream, size: int | None = None) -> None:
        """Entries from `size` on are newer than the snapshot. The arrays that list older ones may lie there too."""
        self._stream, self._size = stream, size

    def read(self, offset: int, count: int) -> bytes:
        return self._stream.read(offset, count if self._size is None else max(min(count, self._size - offset), 0))

    def consumed(self, offset: int) -> int:
        return self._stream.consumed(offset)

    @cached_property
    def _file(self) -> JournalFile:
        return JournalFile(self._stream)

    @cached_property
    def _fields(self) -> _FieldCache:
        return _FieldCache(self._file)

    @cached_property
    def _count(self) -> int:
        return self._file.count() if self._size is None else self._file.first_from(self._size)

    def head(self, count: int) -> bytes:
        stop = count if self._size is None else min(count, self._count)
        return b"".join(self._lines(self._file.offsets(0, stop), limits.LINE_BYTES))

    def tail(self, count: int, *, skipped: int) -> bytes:
        """The last entries, but none of the first `skipped`."""
        return self._before(self._count, min(count, self._count - skipped), limits.LINE_BYTES)

    def cell(self, start: int, size: int) -> Cell:
        """The entries that begin in a range of the file. As the file grows, `lines` is only added to."""
        file, end = self._file, start + size
        first, stop = (min(file.first_from(edge), self._count) for edge in (start, end))
        is_last = not self.read(end, 1)
        before = lines = after = b""
        problem = None
        if first < stop:
            file.hold(start, size)
            offsets = file.offsets(first, min(stop, first + size // _LEAST_ENTRY_BYTES + 1))
            in_cell = self._lines(offsets, limits.JOURNAL_BLOCK_BYTES, range(start, end))
            lines = b"".join(in_cell)
            problem = self._fields.problem or (_DAMAGED if len(in_cell) < stop - first else None)
            before = self._before(first, limits.NEIGHBOUR_LINES, limits.WIDE_NEIGHBOUR_BYTES)
            following = file.offsets(stop, min(stop + limits.NEIGHBOUR_LINES, self._count))
            after = b"".join(self._lines(following, limits.WIDE_NEIGHBOUR_BYTES))
        if is_last:
            problem = self._stream.problem or (_DAMAGED if file.end_of_entries() is None else problem)
        is_settled = not (is_last or problem) and stop + limits.NEIGHBOUR_LINES < self._count
        return Cell(before, lines, after, is_last, is_settled, problem)

    def _before(self, stop: int, count: int, budget: int) -> bytes:
        return b"".join(self._lines(self._file.offsets(max(stop - count, 0), stop)[::-1], budget)[::-1])

    def _lines(self, offsets: Sequence[int], budget: int, cell: range | None = None) -> list[bytes]:
        """As many as the budget allows, less those that are damaged. In a cell, entries may not overlap."""
        self._fields.begin_run(2 * budget)
        lines: list[bytes] = []
        previous_end = 0
        for offset in offsets:
            if cell and (offset not in cell or offset < previous_end):
                continue
            try:
                entry = self._file.entry(offset)
                lines.append(line := self._line(entry))
                previous_end, budget = entry.end, budget - len(line)
                if budget < 0:
                    raise _OverBudget
            except Damaged:
                continue
            except _OverBudget:
                self._fields.problem = _TOO_DENSE
                break
        return lines

    def _line(self, entry: Entry) -> bytes:
        record: dict[str, Any] = dict(map(self._fields.__getitem__, entry.fields))
        if len(record) < len(entry.fields):  # a name that is there several times has a list of values
            values: dict[str, list[str | None]] = {}
            for name, value in map(self._fields.__getitem__, dict.fromkeys(entry.fields)):
                values.setdefault(name, []).append(value)
            record |= {name: several for name, several in values.items() if len(several) > 1}
        record["_BOOT_ID"] = boot = entry.boot_id.hex()
        record["__REALTIME_TIMESTAMP"] = str(entry.realtime)
        record["__MONOTONIC_TIMESTAMP"] = str(entry.monotonic)
        record["__CURSOR"] = (
            f"s={self._file.sequence_id.hex()};i={entry.sequence:x};b={boot};"
            f"m={entry.monotonic:x};t={entry.realtime:x};x={entry.xor_hash:x}"
        )
        if len(line := orjson.dumps(record, option=_LAYOUT)) <= limits.LINE_BYTES:
            return line
        self._fields.problem = self._fields.problem or _TOO_LONG
        short = {name: value for name, value in record.items() if isinstance(value, str) and len(value) <= _SHORT_VALUE}
        return orjson.dumps(short, option=_LAYOUT)
