"""The fast path: cut a block into columns, and group its lines by the few values that a scan wants.

Lines of one group give events that are alike in all that is wanted, so one of them is parsed and masked
for all. A line that fits no layout, or that masking might change by more than an address, is left to
the plain path.
"""

import io
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from operator import itemgetter
from typing import Any, NamedTuple

from loglens.engine.filters import Filters
from loglens.engine.shapes import outline
from loglens.formats.layouts import Layout, Wanted, json_layout, text_layout
from loglens.formats.reader import Reader
from loglens.masking import Masker
from loglens.sources.blocks import Block

_MOST_LAYOUTS = 12
_WORTH_A_LAYOUT = 12  # lines
_MOST_LINES = 60_000  # a block is cut in one step that cannot be interrupted
_LEFT_OUT = object()


class Group(NamedTuple):
    key: Hashable
    rows: Sequence[int]  # its lines within the filters' window, by number in the block
    times: Sequence[int]  # theirs, sorted; empty for a format with none
    values: Sequence[str] | None  # theirs of the wanted value, if it has a column


@dataclass
class Table:
    block: Block
    groups: list[Group]
    outside: list[Group]  # the rest of each group that the window cuts, for the block's summary
    left: list[tuple[int, int]]  # runs of lines for the plain path; each begins a record

    @cached_property
    def offsets(self) -> list[int]:
        """Where each line begins in the block's data, and where the last one ends."""
        block = self.block
        return list(accumulate(map(len, io.BytesIO(block.data[block.start : block.end])), initial=block.start))


class _Pass(NamedTuple):
    layout: Layout
    rows: Sequence[int]
    parts: list[Any]
    unfit: list[int]  # places in `rows`

    def column(self, group: int) -> list[Any]:
        return self.parts[group :: self.layout.regex.groups + 1]


class Cutter:
    """Cuts the blocks of files of one dialect, learning their layouts as it goes."""

    def __init__(self, reader: Reader, wanted: Wanted, filters: Filters, masker: Masker) -> None:
        self._reader, self._wanted, self._filters, self._masker = reader, wanted, filters, masker
        dialect = reader.dialect
        self._learns = dialect.mostly_json and not (dialect.wrapper or any(f.from_operator for f in dialect.formats))
        self._layouts: list[Layout] = []
        if not dialect.mostly_json and not dialect.wrapper:
            # The reader takes the first format that fits, so a later one is of use only after all before it.
            for known in reader.formats:
                if not (layout := text_layout(known, wanted)):
                    break
                self._layouts.append(layout)

    def cut(self, block: Block) -> Table | None:
        if not (self._layouts or self._learns):
            return None
        text = self._reader.decode(block.data[block.start : block.end])
        passes, unfit, count = self._passes(text if text.endswith("\n") else text + "\n")
        if not passes or 2 * len(unfit) > count:
            return None
        # An unfit line may belong to the event above it.
        plain = {*unfit, *(row - 1 for row in unfit if row)}
        if self._wanted:
            plain |= self._suspects(text)
        table = Table(block, [], [], _runs(sorted(plain)))
        return table if all(self._group(one, plain, table) for one in passes) else None

    def _passes(self, text: str) -> tuple[list[_Pass], Sequence[int], int]:
        passes: list[_Pass] = []
        rows: Sequence[int] | None = None
        lines: list[str] = []
        count, learned = 0, 0
        pending = deque(self._layouts)
        while rows is None or len(rows) >= (_WORTH_A_LAYOUT if self._learns else 1):
            if not pending:
                sample = text.split("\n", 40)[:-1] if rows is None else [line[:-1] for line in lines]
                layout = self._learn(sample, learned) if self._learns and learned < 3 else None
                learned += 1
                if layout is None:
                    break
                pending.append(layout)
            layout = pending.popleft()
            width = layout.regex.groups + 1
            parts = layout.regex.split(text, _MOST_LINES)
            if rows is None:
                rows = range(count := len(parts) // width)
            rest = parts[width - 1 :: width]
            # A string that never closes could run over a line end. Then there are fewer rows than lines.
            if parts[-1] or len(rest) != len(rows) or (not passes and self._learns and text.count("\n") != count):
                return [], (), 0
            lines = list(filter(None, rest))
            unfit = _places_of(lines, rest)
            passes.append(_Pass(layout, rows, parts, unfit))
            rows, text = [rows[place] for place in unfit], "".join(lines)
        if self._learns:  # the most useful first, and the least useful forgotten
            useful = sorted(passes, key=lambda one: len(one.unfit) - len(one.rows))
            self._layouts = [*(one.layout for one in useful), *pending][:_MOST_LAYOUTS]
        return passes, rows or (), count

    def _learn(self, lines: list[str], attempt: int) -> Layout | None:
        sample = lines[attempt :: max(len(lines) // 5, 1)][:5]
        layout = json_layout(sample, self._reader.dialect, self._wanted)
        return None if layout in self._layouts else layout

    def _suspects(self, text: str) -> set[int]:
        data = text.encode()
        rows, row, position = set(), 0, 0
        for offset in self._masker.suspect_lines(data, 0, len(data)):
            row += data.count(b"\n", position, offset)
            rows.add(row)
            position = offset
        return rows

    def _group(self, one: _Pass, plain: set[int], table: Table) -> bool:
        """False if some stamp is not a time, which only the reader knows what to do about."""
        layout = one.layout
        if len(one.unfit) == len(one.rows):
            return True
        columns = [one.column(group) for group in layout.keys]
        if layout.message:
            messages = one.column(layout.message)
            for place in one.unfit:
                messages[place] = ""
            columns.append(outline("\n".join([message or "" for message in messages])).split("\n"))
        keys: list[Any] = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True)) or [()] * len(one.rows)
        for place in one.unfit:
            keys[place] = _LEFT_OUT
        for row in plain:
            place = row if isinstance(one.rows, range) else bisect_left(one.rows, row)
            if place < len(keys) and one.rows[place] == row:
                keys[place] = _LEFT_OUT
        places_by_key: dict[Any, list[int]] = defaultdict(list)
        deque(map(list.append, map(places_by_key.__getitem__, keys), range(len(keys))), maxlen=0)
        places_by_key.pop(_LEFT_OUT, None)

        clock, filters = self._reader.dialect.clock, self._filters
        stamps = one.column(layout.stamp) if layout.stamp else None
        values = one.column(layout.value) if layout.value else None

        def group(key: Any, places: list[int]) -> Group | None:
            pick = itemgetter(*places) if len(places) > 1 else lambda column: (column[places[0]],)
            own = pick(stamps) if stamps else ()
            times = None if None in own else clock.in_order(own, uniform=layout.uniform) if own else ()
            rows = places if isinstance(one.rows, range) else pick(one.rows)
            return None if times is None else Group((layout.regex.pattern, key), rows, times, values and pick(values))

        for key, places in places_by_key.items():
            if (whole := group(key, places)) is None:
                return False
            if not filters.has_window or (
                whole.times and all(map(filters.allows_time, (whole.times[0], whole.times[-1])))
            ):
                table.groups.append(whole)
            elif not (stamps and filters.overlaps(whole.times[0], whole.times[-1])):
                table.outside.append(whole)
            else:
                inside = [place for place in places if filters.allows_time(clock.read(stamps[place]))]
                table.groups += filter(None, [inside and group(key, inside)])
                table.outside += filter(None, [group(key, sorted(set(places).difference(inside)))])
        return True


def _places_of(found: list[str], column: list[str | None]) -> list[int]:
    places, place = [], -1
    for line in found:
        places.append(place := column.index(line, place + 1))
    return places


def _runs(rows: list[int]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for row in rows:
        if runs and runs[-1][1] == row:
            runs[-1] = runs[-1][0], row + 1
        else:
            runs.append((row, row + 1))
    return runs
