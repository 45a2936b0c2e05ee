"""Framing a table: which lines make one row, and its cells under their columns' names.

A quoted cell may hold line ends, so no line can be known for a row's start by itself. A line with a time in the
time's column, and as many cells as the header or an open quote, is taken for one wherever it stands. So reading
can begin at any such line, and a quote that is never closed takes no later row with it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress, repeat
from operator import not_

from loglens import limits
from loglens.cells import Rows, first_true, holding, pick, split_by, where, without
from loglens.formats.cutting import Cut, GroupsRead
from loglens.formats.dialect import Dialect
from loglens.formats.envelopes import PLAIN_MESSAGE
from loglens.formats.frame.framer import Framer
from loglens.formats.frame.joining import Joined
from loglens.formats.frame.layouts import BLANK, Layouts
from loglens.formats.json.records import JsonRecords, frame_objects
from loglens.formats.json.structured import roles_of
from loglens.formats.records import Framed
from loglens.formats.text.records import levels_in

RAGGED = "has rows with more or fewer cells than its header, whose values may stand under the wrong names"
UNCLOSED = "has rows with a quote that is never closed, whose values may stand under the wrong names"
TIMELESS = "has rows with no time, such as totals or units, which count as events too"


class TableFramer(Framer):
    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect)
        assert dialect.table
        self._table = dialect.table
        # A message of digits is still the message.
        self._text_columns = {key for key, _ in roles_of(self._table.columns, dialect.keys).message}

    @cached_property
    def _closed_row(self) -> re.Pattern[str]:
        """It matches only lines whose quotes enclose whole cells, which `csv` can be given all at once."""
        delimiter = re.escape(self._table.delimiter)
        cell = rf' *+(?:"(?>(?:[^"\r]++|"")*)"|[^"\r{delimiter}]*+)'
        return re.compile(rf"{cell}(?>(?:{delimiter}{cell})*)\Z")

    def _classify(self, texts: Sequence[str], groups_read: GroupsRead) -> Layouts:
        layouts = Layouts(texts, range(len(texts)))
        layouts.take_blank()
        return layouts

    def _join(self, joined: Joined) -> None:
        table, texts, kinds = self._table, joined.lines.texts, joined.layouts.kinds
        for head in self._irregular(texts, holding(texts, '"')):
            is_open = head not in joined.head_of and not table.is_empty(texts[head]) and table.split(texts[head])[1]
            previous = head
            for row in range(head + 1, len(texts)) if is_open else ():
                if kinds[row] == BLANK:
                    continue
                if self._begins_a_row(texts[row]):
                    break
                joined.add(head, previous, row)
                head, previous = joined.head_of.get(row, row), row
                if '"' in texts[row] and not table.split(f'"{texts[row]}')[1]:
                    break
        empty = {
            *where(map(not_, map(str.strip, texts, repeat(table.blanks)))),
            *where(map(table.preamble.__contains__, texts)),
        }
        for row in without(sorted(empty), joined.head_of):
            kinds[row] = BLANK

    def _is_plain_cut(self, data: bytes, low: int, start: int, high: int) -> bool:
        line = self.lines(data, [(start, data.find(b"\n", start, high) + 1 or high)], GroupsRead()).texts
        return any(map(self._begins_a_row, line))

    def _begins_anywhere(self, joined: Joined, head: int) -> bool:
        return self._begins_a_row(joined.lines.texts[head])

    def _begins_a_row(self, line: str) -> bool:
        table = self._table
        cells, is_open = table.split(line)
        if table.time is None:
            return len(cells) == len(table.columns) and not is_open
        may_be_row = len(cells) <= len(table.columns) if is_open else len(cells) == len(table.columns)
        return may_be_row and self.dialect.time_parser.read(table.stamp(cells)) is not None

    def _irregular(self, texts: Sequence[str], rows: Rows) -> list[int]:
        return list(compress(rows, map(not_, map(self._closed_row.match, pick(texts, rows)))))

    def _groups(self, joined: Joined, chosen: set[int] | None, groups_read: GroupsRead) -> Iterator[Framed]:
        table, texts, width = self._table, joined.lines.texts, len(self._table.columns)
        heads = joined.heads if chosen is None else sorted(chosen)
        odd = {*self._irregular(texts, pick(heads, holding(pick(texts, heads), '"'))), *joined.overflowed}
        odd.update(pick(heads, holding(pick(texts, heads), "\r")))
        regular = without(heads, odd)
        rows = list(table.rows(pick(texts, regular)))
        if set(map(len, rows)) != {width}:
            rows = list(map(table.trimmed, rows))
            is_whole = list(map(width.__eq__, map(len, rows)))
            odd.update(compress(regular, map(not_, is_whole)))
            regular, rows = list(compress(regular, is_whole)), list(compress(rows, is_whole))
        yield from (self._checked(group, "", False) for group in self._framed(regular, rows))
        odd_heads = sorted(odd.intersection(heads))
        cut = [(*self._cells(joined.text(head)), head in joined.overflowed) for head in odd_heads]
        keys = ((len(cells), problem, is_split) for cells, problem, is_split in cut)
        for (_, problem, is_split), indexes in split_by(keys, range(len(cut))).items():
            for group in self._framed(pick(odd_heads, indexes), [cut[index][0] for index in indexes]):
                yield self._checked(replace(group, is_composed=True), problem, is_split)

    def _cells(self, text: str) -> tuple[list[str], str]:
        """Of a row that `csv` must be given alone, with what is wrong with it."""
        table, width = self._table, len(self._table.columns)
        cells, is_open = table.split(text)
        if is_open:  # The quote is taken for a slip, and the delimiters after it for real.
            cells[-1:] = cells[-1].split(table.delimiter)
        if len(cells) > limits.COLUMNS:
            cells[limits.COLUMNS :] = [table.delimiter.join(cells[limits.COLUMNS :])]
        return cells, UNCLOSED if is_open else RAGGED * (len(cells) < width or any(map(str.strip, cells[width:])))

    def _framed(self, heads: Rows, rows: Sequence[list[str]]) -> Iterator[Framed]:
        if rows:
            objects = self._table.objects(rows, self._text_columns)
            yield from frame_objects(heads, objects, self.dialect.keys, self.dialect.time_parser)

    def _checked(self, group: Framed, problem: str, is_damaged: bool) -> Framed:
        records = group.records
        assert isinstance(records, JsonRecords)
        if problem or is_damaged:
            records.possible_names = self._table.columns
        group.problem = problem or TIMELESS * (self._table.time is not None and None in group.times)
        if not all(group.levels):  # A message may open with a level.
            openings = [message.partition("\n")[0] for message in records.stated_messages()]
            group.levels = first_true((group.levels, levels_in(Cut(PLAIN_MESSAGE, openings, set())))) or ()
        return group
