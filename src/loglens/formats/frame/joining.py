"""Which lines make one record.

Whether a line begins a record depends only on that line and the one before it in its stream that is not blank, so
reading can begin anywhere in a file. Where a text event takes in all that follows it, the event's first line has a say
too, and reading begins at a header.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, filterfalse, repeat, takewhile
from typing import Any

from loglens import limits
from loglens.cells import Rows, holding, pick, where
from loglens.formats import traces
from loglens.formats.frame.layouts import BLANK, DIRECTIVE, HEADER, JSON, OTHER, Layouts
from loglens.formats.frame.lines import Lines
from loglens.split_text import indexable, joined_lines

# No line joins one that ended further back than this, so a record can be found from the lines near it.
WIDEST_GAP = 8 * limits.KIB
_MOST_FRAMES = 64  # that are joined at once, which keeps time linear in a record that has no room for them
_BEGINS = bytes(kind in (OTHER, JSON, HEADER) for kind in range(256))

# Whether a line of no kind goes on with a record, given the line before it, that line's kind, and the record's header.
Joins = Callable[[str, int, str, str], bool]


@dataclass
class Joined:
    """A record's head is the row of its first line."""

    lines: Lines
    layouts: Layouts
    below: dict[int, list[int]] = field(default_factory=dict)  # by head, the rows of its further lines
    head_of: dict[int, int] = field(default_factory=dict)  # by row, for those further lines
    overflowed: set[int] = field(default_factory=set)  # They would go on with a record, but for the size limit.
    blank_heads: list[int] = field(default_factory=list)

    @cached_property
    def heads(self) -> list[int]:
        begins = self.layouts.kinds.translate(_BEGINS)
        for row in self.head_of:
            begins[row] = False
        return sorted(where(begins) + self.blank_heads)

    @cached_property
    def previous(self) -> Sequence[int]:
        """For each row, the last one before it in its stream that is not blank, or -1."""
        lines, kinds = self.lines, self.layouts.kinds
        if not (lines.streams or BLANK in kinds):
            return range(-1, len(lines) - 1)
        previous, latest = [], dict[Any, int]()
        for row, stream in enumerate(lines.stream_keys()):
            previous.append(latest.get(stream, -1))
            if kinds[row] != BLANK:
                latest[stream] = row
        return previous

    def near_previous(self, row: int) -> int:
        """`previous`, if that is near enough to be joined."""
        previous, lines = self.previous[row], self.lines
        is_far = lines.outer and previous >= 0 and lines.starts[row] - lines.starts[previous] > WIDEST_GAP
        return -1 if is_far and lines.starts[row] - lines.end(previous) > WIDEST_GAP else previous

    def rows_of(self, head: int) -> list[int]:
        return [head, *self.below.get(head, ())]

    def end(self, head: int) -> int:
        return self.lines.end(self.below[head][-1] if head in self.below else head)

    def text_below(self, head: int) -> str:
        lines = self.lines
        if not lines.outer:
            return joined_lines(lines.texts, head + 1, self.below[head][-1]) if head in self.below else ""
        return "\n".join(map(lines.whole, self.rows_of(head))).partition("\n")[2]

    def text(self, head: int) -> str:
        return "\n".join(map(self.lines.whole, self.rows_of(head)))

    def has_room(self, head: int, row: int) -> bool:
        lines = self.lines
        return lines.starts[row] + len(lines.texts[row]) - lines.starts[head] <= limits.EVENT_BYTES

    def add(self, head: int, previous: int, row: int) -> None:
        """Let a row go on with a record, unless that would be too large. Outside an envelope, so do those between."""
        if self.has_room(head, row):
            self.below.setdefault(head, []).extend(rows := range(row if self.lines.outer else previous + 1, row + 1))
            self.head_of.update(zip(rows, repeat(head), strict=False))
        else:
            self.overflowed.add(row)


def join(joined: Joined, rows: Rows, joins: Joins, is_header: Callable[[str], object] | None = None) -> None:
    """Let each of these rows go on with the record before it, if it does. They have no kind.

    With `is_header`, one that does not may be a header after all.
    """
    texts, indented = indexable(joined.lines.texts, len(rows)), () if joined.lines.outer else joined.layouts.indented
    kinds, head_of = joined.layouts.kinds, joined.head_of
    headers: dict[int, str] = {}  # of the records that the size limit began
    frames = set(indented).difference(pick(indented, holding(pick(texts, indented), traces.INDENTED_START)))
    for row in filterfalse(head_of.__contains__, rows):
        previous = joined.near_previous(row)
        if previous >= 0 and kinds[previous] not in (JSON, DIRECTIVE):
            head = head_of.get(previous, previous)
            header = texts[head] if kinds[head] == HEADER else headers.get(head, "")
            if _takes_more(joined, head) and joins(texts[previous], kinds[previous], texts[row], header):
                joined.add(head, previous, _last_frame(joined, head, row, frames) if row + 1 in frames else row)
                if row not in head_of:
                    headers[row] = header
                continue
        if is_header and is_header(texts[row]):
            kinds[row] = HEADER
    if joined.lines.outer and BLANK in kinds:
        _find_blank_heads(joined)


def _last_frame(joined: Joined, head: int, row: int, frames: set[int]) -> int:
    """Most lines of a trace are frames, which go on with any line that went on with a record, if it has room."""
    last = row + len(list(takewhile(frames.__contains__, range(row + 1, row + _MOST_FRAMES))))
    return last if joined.has_room(head, last) else row


def near_traces(joined: Joined) -> Rows:
    """At least those rows of no kind that could go on with a trace or with a logger's line."""
    rows, texts, kinds = joined.layouts.other, joined.lines.texts, joined.layouts.kinds
    if not rows:
        return rows
    marked, previous = set(compress(rows, map(traces.MAY_BE_IN_A_TRACE.match, pick(texts, rows)))), joined.previous
    return [row for row in rows if row in marked or previous[row] in marked or kinds[previous[row]] == HEADER]


def _takes_more(joined: Joined, head: int) -> bool:
    """In some envelopes each line is an event, unless it goes on with a logger's line, a trace or an object."""
    envelope = joined.lines.envelopes[head] if joined.lines.outer else None
    if not (envelope and envelope.is_line_by_line) or head in joined.below or head in joined.overflowed:
        return True
    text = joined.lines.texts[head]
    return joined.layouts.kinds[head] == HEADER or (text == "{" and envelope.is_system_log) or traces.begins_trace(text)


def _find_blank_heads(joined: Joined) -> None:
    for row in where(map(BLANK.__eq__, joined.layouts.kinds)):
        envelope = joined.lines.envelopes[row]
        # Only a line amid a record is passed over: one below its end may be in the next block, which cannot tell.
        head = joined.head_of.get(joined.near_previous(row))
        is_an_event = envelope and envelope.is_line_by_line and (head is None or joined.below[head][-1] < row)
        if is_an_event or joined.lines.more.get(row, "").strip():
            joined.blank_heads.append(row)
