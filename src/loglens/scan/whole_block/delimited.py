"""The one-line rows of CSV and TSV, cut by one `csv.reader` and then read as tables of JSON records are."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import compress, repeat
from operator import eq, itemgetter, not_
from typing import Any

import orjson

from loglens.formats.json import structured
from loglens.formats.tables.rows import TableReader
from loglens.formats.text.pairs import typed
from loglens.masking import Masker
from loglens.scan.rows import Rows, split_by, without
from loglens.scan.whole_block.json_records import Path, Records
from loglens.scan.whole_block.json_sorting import json_tables
from loglens.scan.whole_block.tables import Table, Unsupported, at, positions_of, where

_NUMBER_LINE = re.compile(r"\n([-+.\d][-+.\deE]*+)(?=\n)")  # It finds all that `typed` might change.


class DelimitedRows:
    """The lines of a block that have every cell. This restates `Table.members` for columns. Raises Unsupported."""

    def __init__(self, reader: TableReader, lines: list[str]) -> None:
        self._reader, self._table = reader, reader.table
        self._time_column = None if self._table.time is None else self._table.columns[self._table.time]
        self._rows, self._cells = self._cut(lines)
        self._texts: dict[str, list[str]] = {}
        joined_date = None if self._table.date is None else self._table.columns[self._table.date]
        self._names = [name for name in self._table.columns if name != joined_date]

    def suspects(self, masker: Masker, screen: Callable[[bytes], Iterable[int]]) -> Iterator[int]:
        """The rows that may hide more than plain addresses. `screen` gives the indexes of such lines of a text."""
        if masker.hides_by_name(self._table.columns) or any(True for _ in screen("\n".join(self._names).encode())):
            rows = zip(*map(self._column, self._names), strict=True)
            lines = b"\n".join(map(orjson.dumps, map(dict, map(zip, repeat(self._names), rows))))
            yield from map(self._rows.__getitem__, screen(lines))
            return
        # With no telling name, each cell is masked as it would be alone. A time is taken out before that.
        for column in (self._column(name) for name in self._names if name != self._time_column):
            distinct = list(set(column))
            if flagged := set(map(distinct.__getitem__, screen("\n".join(distinct).encode()))):
                yield from compress(self._rows, map(flagged.__contains__, column))

    def tables(self, fields: Collection[str] | None, suspects: set[int]) -> Iterator[Table]:
        """Their records have only the columns that have roles, and `fields`."""
        reader, rows = self._reader, without(self._rows, suspects)
        names = [name for name in self._names if name in reader.role_columns or name in (fields or ())]
        columns = {
            name: self._column(name) if name in reader.text_columns else _typed(self._column(name)) for name in names
        }
        records = _Columns(columns, self._rows)
        parser, keys = reader.dialect.time_parser, reader.dialect.keys
        for table in json_tables(records, rows, keys, parser, needs_content=fields is not None) if rows else ():
            # A line with no time may be a part of a quoted cell, and gets a notice if it is not.
            if self._time_column not in (None, table.time_key):
                continue
            roles = structured.roles_of(records.record(table.rows[0]), keys)
            if not roles.level:
                stated = zip(table.levels, records.values_at(table.rows, ()), strict=True)
                table.levels = bytes(level or reader.opening_level(record, roles) for level, record in stated)
            yield table

    def _cut(self, lines: list[str]) -> tuple[Rows, list[list[str]]]:
        table, width = self._table, len(self._table.columns)
        rows: Rows = range(len(lines))
        odd = set(where(rows, map((1).__and__, map(str.count, lines, repeat('"')))))
        odd.update(where(rows, map(not_, map(str.lstrip, lines, repeat(table.blanks)))))
        odd.update(row for line in table.preamble for row in positions_of(lines, line))
        rows = without(rows, odd)
        try:
            *cells, _ = table.rows([*at(lines, rows), ""])
        except csv.Error:
            raise Unsupported from None
        if len(cells) != len(rows):
            raise Unsupported  # A quote stayed open though its line has an even number of them.
        if set(map(len, cells)) != {width}:
            cells = list(map(table.trimmed, cells))
            is_whole = list(map(width.__eq__, map(len, cells)))
            rows, cells = where(rows, is_whole), list(compress(cells, is_whole))
        return rows, cells

    def _column(self, name: str) -> list[str]:
        if name not in self._texts:
            if name == self._time_column and self._table.date is not None:
                self._texts[name] = [self._table.stamp(cells) or "" for cells in self._cells]
            else:
                self._texts[name] = list(map(str.strip, map(itemgetter(self._table.columns.index(name)), self._cells)))
        return self._texts[name]


class _Columns(Records):
    """A record has no member for an empty cell."""

    def __init__(self, columns: dict[str, Sequence[Any]], rows: Rows) -> None:
        """The columns are in the order of `rows`."""
        super().__init__(rows)
        self._columns = columns

    def by_keys(self, rows: Rows) -> Iterable[Rows]:
        has_gaps = (self.values_at(rows, (name,)) for name, cells in self._columns.items() if "" in cells)
        is_empty = [map(eq, cells, repeat("")) for cells in has_gaps]
        return split_by(zip(*is_empty, strict=True), rows).values() if is_empty else [rows]

    def _whole(self, rows: Rows) -> Sequence[Any]:
        records: list[dict[str, Any]] = [{} for _ in rows]
        for name in self._columns:
            for record, cell in zip(records, self._members(rows, (name,)), strict=True):
                if cell != "":
                    record[name] = cell
        return records

    def _members(self, rows: Rows, path: Path) -> Sequence[Any]:
        return self._picked(self._columns[path[0]], rows)


def _typed(texts: list[str]) -> Sequence[Any]:
    numbers = {text: typed(text) for text in set(_NUMBER_LINE.findall("\n".join(["", *texts, ""])))}
    return list(map(numbers.get, texts, texts)) if numbers else texts
