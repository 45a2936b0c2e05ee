"""Which rows of a block may be parts of one record."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

from loglens import limits
from loglens.formats.reader import Reader
from loglens.scan.rows import Rows, set_cells, without
from loglens.scan.whole_block.envelopes import Layer
from loglens.scan.whole_block.split_text import SplitText
from loglens.scan.whole_block.tables import at

_LONGEST_TRACE = limits.EVENT_BYTES // 2
_FURTHEST_NEIGHBOUR = 1024  # in lines, which is further than a line of the same stream can be and still join


class Joins:
    """A *bare* row is a record by itself, with no time or level of its own. A *loose* row may be joined to others.

    `Splitter.bare_lines` tells which rows stand alone or are passive. A passive row is bare or loose, by its neighbour.
    """

    def __init__(self, reader: Reader, lines: SplitText, starts: Sequence[int], layers: Sequence[Layer]) -> None:
        self._reader, self._lines, self._starts, self._layers = reader, lines, starts, layers
        self._has_streams = any(envelope.stream for envelope in reader.dialect.envelopes)
        self._is_head = bytearray(len(lines) + 1)  # The last cell stands for the row before the first.
        self._spans: list[tuple[int, int]] = []  # These hold whole records, which only the reader can tell apart.
        self.traces: dict[int, int] = {}  # For a row whose record goes on below it, the row after its last.
        self.bare_rows: Rows = ()

    def find(self, heads: Iterable[Rows], other_rows: Rows, odd: set[int]) -> None:
        """`heads` begin text events, `other_rows` are in no format, and `odd` rows do not fit their envelope."""
        if not (other_rows or odd):
            return
        for rows in heads:
            set_cells(self._is_head, rows, 1)
        alone, passive = self._reader.bare_lines(at(self._lines, other_rows))
        # A line that ends in this word takes the next one in, whatever that is.
        if (alone or passive) and self._lines.holds("Causes:"):
            alone = passive = []
        alone_rows, passive_rows = set(at(other_rows, alone)), at(other_rows, passive)
        loose = odd.union(without(other_rows, alone_rows.union(passive_rows)))
        for row in passive_rows:
            if self._may_be_open(self._neighbour(row, -1), loose, alone_rows):
                loose.add(row)
        self.bare_rows = without(other_rows, loose)
        self._follow(sorted(loose), odd, alone_rows)

    def rows_for_the_reader(self, suspects: Iterable[int]) -> set[int]:
        """A trace that any of them touches goes with them, whole, and leaves `traces`."""
        taken = set(suspects).union(*(range(*span) for span in self._spans))
        for head, stop in list(self.traces.items()):
            if not taken.isdisjoint(range(head, stop)):
                taken.update(range(head, self.traces.pop(head)))
        return taken

    def _may_be_open(self, row: int, loose: Collection[int], alone: Collection[int]) -> bool:
        """Whether this row's record might take in the next line of its stream."""
        return bool(self._is_head[row]) or row in loose or (row in alone and self._neighbour(row, -1) in loose)

    def _follow(self, loose: list[int], odd: set[int], alone: Collection[int]) -> None:
        """A loose row may belong to the line before it in its stream, or take in the line after it."""
        partial = set(chain.from_iterable(layer.partial_rows for layer in self._layers))
        for first, stop in _runs(loose):
            head = first - 1
            if self._is_head[head] and odd.isdisjoint(range(head, stop)) and self._is_trace(head, stop):
                self.traces[head] = stop
                ends = [stop - 1]
            else:
                ends = list(range(first, stop))
                self._spans += ((self._neighbour(row, -1), row + 1) for row in ends)
            for row in ends:
                following = self._neighbour(row, 1)
                if following > row and (row in partial or following in alone):
                    self._spans.append((row, following + 1))

    def _is_trace(self, head: int, stop: int) -> bool:
        if self._starts[stop] - self._starts[head] > _LONGEST_TRACE:
            return False
        if self._has_streams and len(set(map(self._stream_of, range(head, stop)))) > 1:
            return False
        return self._reader.is_continued_by(self._lines[head], tuple(self._lines[head + 1 : stop]))

    def _stream_of(self, row: int) -> tuple[object, ...]:
        return tuple(layer.stream_of(row) for layer in self._layers)

    def _neighbour(self, row: int, step: int) -> int:
        """The nearest row of the same stream in this direction, or the row itself."""
        if not self._has_streams:
            return row + step if 0 <= row + step < len(self._lines) else row
        stream = self._stream_of(row)
        others = range(row + step, len(self._lines) if step > 0 else -1, step)[:_FURTHEST_NEIGHBOUR]
        return next((other for other in others if self._stream_of(other) == stream), row)


def _runs(rows: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The first row of each unbroken run of sorted rows, and the row after its last."""
    start = 0
    for position in range(1, len(rows) + 1):
        if position == len(rows) or rows[position] != rows[position - 1] + 1:
            yield rows[start], rows[position - 1] + 1
            start = position
