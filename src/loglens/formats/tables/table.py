"""A table's columns, and the cells of its rows as the standard library reads them."""

import csv
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, islice
from operator import itemgetter
from typing import Any

from loglens import limits
from loglens.cells import Rows, map_distinct, pick
from loglens.formats.fields import ColumnObjects
from loglens.formats.tables.numbers import plain_number, serial_time
from loglens.formats.text.pairs import typed
from loglens.model import MISSING

# The limit is the process's. Records are bounded before the module sees them.
csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))

_PLAIN = ".0123456789"


@dataclass(frozen=True)
class Table:
    name: str
    delimiter: str
    columns: tuple[str, ...]
    time: int | None = None  # the index of the column that holds the event's time
    date: int | None = None  # and of its date, where the two are apart
    counts_days: bool = False  # its times are a spreadsheet's serial numbers
    preamble: frozenset[str] = frozenset()  # the header and any title above it, which are no events
    decimal_marks: tuple[tuple[int, str], ...] = ()  # the columns of numbers, each with its "." or ","
    assumed: frozenset[str] = frozenset()  # "thousands", if a column's numbers could be read in two ways

    @property
    def blanks(self) -> str:
        """The characters of an empty row."""
        return f'{self.delimiter}" \t'

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        rows = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        return map(self._with_plain_numbers, rows) if self.decimal_marks or self.counts_days else rows

    def _with_plain_numbers(self, cells: list[str]) -> list[str]:
        for index, mark in self.decimal_marks if len(cells) >= len(self.columns) else ():
            if cells[index].lstrip(_PLAIN if mark == "." else _PLAIN[1:]):
                cells[index] = plain_number(cells[index], mark) or cells[index]
        if self.counts_days and self.time is not None and self.time < len(cells):
            cells[self.time] = serial_time(cells[self.time]) or cells[self.time]
        return cells

    def split(self, text: str) -> tuple[list[str], bool]:
        """The cells of one row, and whether it ends inside quotes."""
        if '"' not in text:
            return self.trimmed(self._with_plain_numbers(text.split(self.delimiter))), False
        following = iter((text, ""))
        try:
            cells = next(self.rows(following))
        except csv.Error:  # a carriage return outside quotes
            return text.split(self.delimiter), False
        return (cells, True) if next(following, None) is None else (self.trimmed(cells), False)

    def written_cells(self, text: str) -> list[str]:
        """The cells of one row with their quotes and spaces, so that the delimiter joins them to `text` again."""
        if '"' not in text:
            return text.split(self.delimiter, limits.COLUMNS)
        delimiter = re.escape(self.delimiter)
        cells = re.findall(rf'{delimiter}((?: *+"(?>(?:[^"]++|"")*)")?[^{delimiter}]*+)', self.delimiter + text)
        if len(cells) > limits.COLUMNS:
            cells[limits.COLUMNS :] = [self.delimiter.join(cells[limits.COLUMNS :])]
        return cells

    def names(self, width: int) -> tuple[str, ...]:
        """Of the cells in a row that may be longer or shorter than the header."""
        spare = (name for number in count(len(self.columns) + 1) if (name := f"column{number}") not in self.columns)
        return tuple(islice(chain(self.columns, spare), width))

    def trimmed(self, cells: list[str]) -> list[str]:
        """Some writers end each row with a delimiter."""
        return cells[:-1] if len(cells) == len(self.columns) + 1 and not cells[-1].strip() else cells

    def stamp(self, cells: list[str]) -> str | None:
        if self.time is None or max(self.time, self.date or 0) >= len(cells):
            return None
        time = cells[self.time].strip()
        return time if self.date is None else f"{cells[self.date].strip()} {time}"

    def objects(self, rows: Sequence[list[str]], text_columns: Container[str] = ()) -> ColumnObjects:
        """Rows of one length by their columns' names, without their empty cells. The date joins the time.

        A number is a number, except in `text_columns`.
        """
        length = len(rows[0])
        names = self.names(length)
        tree: dict[str, Any] = {name: partial(_values, index, name in text_columns) for index, name in enumerate(names)}
        if self.time is not None and self.date is not None and max(self.time, self.date) < length:
            tree[names[self.time]] = lambda source: list(map(self.stamp, source.rows))
            del tree[names[self.date]]
        return ColumnObjects(tree, _CellRows(rows))

    def members(self, cells: list[str]) -> dict[str, Any]:
        return self.objects([cells]).dicts()[0]

    def is_empty(self, line: str) -> bool:
        """Whether a line is a header, a title or a row with nothing in it."""
        return line in self.preamble or not line.strip(self.blanks)


@dataclass
class _CellRows:
    rows: Sequence[list[str]]

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, rows: Rows) -> "_CellRows":
        return _CellRows(pick(self.rows, rows))


def _values(index: int, is_text: bool, source: _CellRows) -> list[Any]:
    def value(cell: str) -> Any:
        return MISSING if not (text := cell.strip()) else text if is_text else typed(text)

    return map_distinct(value, list(map(itemgetter(index), source.rows)))


# PostgreSQL's csvlog has no header. Versions 13 and 14 added the last three columns.
POSTGRESQL_COLUMNS = (
    "log_time", "user_name", "database_name", "process_id", "connection_from", "session_id", "session_line_num",
    "command_tag", "session_start_time", "virtual_transaction_id", "transaction_id", "error_severity",
    "sql_state_code", "message", "detail", "hint", "internal_query", "internal_query_pos", "context", "query",
    "query_pos", "location", "application_name", "backend_type", "leader_pid", "query_id",
)  # fmt: skip
