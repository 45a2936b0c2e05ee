"""Framing a file's lines, wherever reading begins."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import compress
from operator import not_

from loglens import limits
from loglens.cells import Rows, among, first_true, holding, pick, replaced, split_by, where, without
from loglens.formats import failures, levels, traces
from loglens.formats.cutting import Cut, GroupsRead
from loglens.formats.dialect import Dialect
from loglens.formats.envelopes import PLAIN_MESSAGE, JsonEnvelope
from loglens.formats.fields import RowObjects
from loglens.formats.frame.continuations import Continuations
from loglens.formats.frame.frame import Frame
from loglens.formats.frame.joining import WIDEST_GAP, Joined, join, near_traces
from loglens.formats.frame.layouts import BLANK, DIRECTIVE, HEADER, JSON, JSON_START, OTHER, Classifier, Layouts
from loglens.formats.frame.lines import Lines
from loglens.formats.json import structured
from loglens.formats.json.jsontext import load_object
from loglens.formats.json.layouts import read_objects
from loglens.formats.json.records import frame_objects
from loglens.formats.records import Framed
from loglens.formats.text.cleaning import clean, decoded
from loglens.formats.text.records import BareRecords, TextRecords, levels_in
from loglens.formats.time.calendar import in_offset, zones_in_lines
from loglens.formats.time.times import TimestampParser
from loglens.raw_lines import Span, lines_within
from loglens.regexes import block_scanner

TORN = "has JSON records that are torn or malformed, which were read as text"
INTERRUPTED = "has JSON records that begin in the middle of a line; the text before each is in its field prefix"

# In an envelope, a record depends on no line further from it than this, which is more than the longest part of a line.
_MARGIN = 20 * limits.KIB
_GROWTH = 16
_BYTES_WORTH_A_SEARCH = 2 * limits.KIB  # With a place in every so many bytes, it is quicker to frame them all.


class Framer:
    """Offsets are into the `data` that is given, and spans hold whole lines."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._classifier = Classifier(dialect)
        self._continuations = Continuations(dialect, self._classifier)
        self._margin = _MARGIN if dialect.envelopes else 0
        self._has_whole_lines = dialect.mostly_json and not dialect.envelopes  # A line of JSON is a record by itself.
        self._read_at_edges = GroupsRead()

    def frame(
        self, data: bytes, span: Span, groups_read: GroupsRead | None = None, beyond: Span | None = None
    ) -> Frame:
        """The records of a span. With `beyond`, the parts of a split line are sought in all of that."""
        groups_read = groups_read or GroupsRead()
        return self._whole(self._joined(data, [beyond or span], groups_read, beyond and span), groups_read, beyond)

    def frame_part(self, data: bytes, span: Span, part: slice) -> Frame:
        joined = self._joined(data, [span], groups_read := GroupsRead())
        return self._frame(joined, set(joined.heads[part]), groups_read)

    def frame_lines(self, data: bytes, span: Span) -> Frame:
        """Each line as if it were a record."""
        lines, groups_read = self.lines(data, [span], GroupsRead()), GroupsRead()
        return self._frame(Joined(lines, self._classify(lines.texts, groups_read)), None, groups_read)

    def frame_at(
        self, data: bytes, span: Span, places: Sequence[int], groups_read: GroupsRead, beyond: Span | None = None
    ) -> Frame:
        """The records of a span that hold these sorted offsets. If it will do, only the lines around them are read."""
        reaches = dict.fromkeys(places, 2 * self._margin + (not self._has_whole_lines))
        while not beyond and _BYTES_WORTH_A_SEARCH * len(places) + sum(reaches.values()) < span[1] - span[0]:
            windows = lines_within(data, span, reaches)
            joined = self._joined(data, windows, groups_read)
            holders = _holders(joined, places)
            unsure = [
                place
                for place, heads in holders.items()
                if not self._is_sure(joined, heads, windows[bisect_right(windows, (place, span[1] + 1)) - 1], span)
            ]
            if not unsure:
                return self._frame(joined, set().union(*holders.values()), groups_read)
            reaches |= {place: _GROWTH * max(reaches[place], 128) for place in unsure}
        joined = self._joined(data, [beyond or span], groups_read, beyond and span)
        heads = set(pick(joined.heads, among(pick(joined.lines.starts, joined.heads), (wanted := set(places)))))
        if len(heads) == len(joined.heads):
            return self._whole(joined, groups_read, beyond)
        inside = wanted.difference(pick(joined.lines.starts, list(heads)))
        return self._frame(joined, heads.union(*_holders(joined, inside).values()), groups_read)

    def cut(self, data: bytes, low: int, start: int, stop: int, high: int) -> int | None:
        """The first line in [start, stop) that begins a record wherever reading began.

        It depends on nothing outside data[low:high], which holds whole lines.
        """
        if start >= min(stop, high):
            return None
        if self._is_plain_cut(data, low, start, high):
            return start
        reach = stop + 2 * _MARGIN - start if self._margin else 1024
        while True:
            [(first, last)] = lines_within(data, (low, high), {start: reach})
            has_text_above, cut = self._cut_in(data[first:last], start - first, stop - first)
            if (first == low or has_text_above) and (cut is not None or last >= min(stop, high)):
                return None if cut is None else first + cut
            reach *= _GROWTH

    def lines(self, data: bytes, spans: Sequence[Span], groups_read: GroupsRead) -> Lines:
        """With every envelope peeled off."""
        lines = Lines.of_file(data, spans, self.dialect.encoding)
        for envelope in self.dialect.envelopes if lines else ():
            lines = lines.peeled(envelope, groups_read)
        lines.unfold()
        return lines

    def _classify(self, texts: Sequence[str], groups_read: GroupsRead) -> Layouts:
        return self._classifier.classify(texts, groups_read)

    def _join(self, joined: Joined) -> None:
        joins, others = self._joins, joined.layouts.other
        if self.dialect.absorbs:
            join(joined, others, joins, self._continuations.is_unstamped_header)
        else:
            join(joined, others if self._classifier.details else near_traces(joined), joins)

    def _joins(self, previous: str, previous_kind: int, line: str, head: str) -> bool:
        return self._continuations.joins(previous, previous_kind, line, head)

    def _begins_anywhere(self, joined: Joined, head: int) -> bool:
        """Whether a head is one whatever stands further up than the line before it."""
        kinds, texts, previous = joined.layouts.kinds, joined.lines.texts, joined.near_previous(head)
        if kinds[head] == JSON or (kinds[head] == HEADER and not among(joined.layouts.other, {head})):
            return True
        if self.dialect.absorbs or kinds[head] == BLANK or not (previous >= 0 or self._margin):
            return False
        if previous < 0 or kinds[previous] in (JSON, DIRECTIVE):
            return True
        return not self._joins(texts[previous], kinds[previous], texts[head], "")

    def _joined(self, data: bytes, spans: Sequence[Span], groups_read: GroupsRead, only: Span | None = None) -> Joined:
        lines = self.lines(data, spans, groups_read)
        joined = Joined(lines, self._classify(lines.texts, groups_read))
        if only:  # The other lines are another block's, and were read only for their parts.
            first, stop = (bisect_left(lines.starts, edge) for edge in only)
            kinds = joined.layouts.kinds
            kinds[:first], kinds[stop:] = bytes([DIRECTIVE]) * first, bytes([DIRECTIVE]) * (len(lines) - stop)
            joined.layouts.other = [row for row in joined.layouts.other if first <= row < stop]
        self._join(joined)
        return joined

    def _is_plain_cut(self, data: bytes, low: int, start: int, high: int) -> bool:
        """Whether no line near `start` is split, and each that could join an earlier one begins a record instead."""
        if self._has_whole_lines and not self.dialect.absorbs and data.startswith(b'{"', start):
            return True
        end = data.find(b"\n", start + WIDEST_GAP * bool(self._margin), high) + 1 or high
        doubts, envelopes = self.dialect.doubts, self.dialect.envelopes
        # The bytes may not show a split line, as where JSON escapes an inner envelope.
        if envelopes and (doubts is None or sum(isinstance(envelope, JsonEnvelope) for envelope in envelopes) > 1):
            return False
        if doubts and block_scanner(doubts).match_ends(data, low, end, 1):
            return False
        return self._all_begin_records(data[start:end])

    @lru_cache(maxsize=8)  # noqa: B019  Two blocks share each edge, and a framer is kept anyway.
    def _all_begin_records(self, data: bytes) -> bool:
        if self.dialect.absorbs and self._classifier.header(clean(decoded(data, self.dialect.encoding)).rstrip("\n")):
            return True  # Such a file has no envelope, so this is its one line.
        texts = self.lines(data, [(0, len(data))], self._read_at_edges).texts
        kinds = self._classify(texts, self._read_at_edges).kinds
        return bool(kinds) and OTHER not in kinds and BLANK not in kinds

    @lru_cache(maxsize=4)  # noqa: B019
    def _cut_in(self, data: bytes, start: int, stop: int) -> tuple[bool, int | None]:
        """Whether any line above `start` is not blank, and the first cut from there."""
        joined = self._joined(data, [(0, len(data))], GroupsRead())
        above = joined.layouts.kinds[: bisect_left(joined.lines.starts, start)]
        return above.count(BLANK) < len(above), self._first_cut(joined, start, stop)

    def _first_cut(self, joined: Joined, start: int, stop: int) -> int | None:
        lines, reach = joined.lines, 0
        for head in joined.heads:
            if (offset := lines.starts[head]) >= stop:
                break
            if offset >= max(start, reach) and self._begins_anywhere(joined, head):
                return offset
            # A line whose rest lies beyond those that were read reaches past them all.
            reach = max(reach, stop if joined.rows_of(head)[-1] in lines.unfinished else joined.end(head))
        return None

    def _is_sure(self, joined: Joined, heads: Rows, window: Span, span: Span) -> bool:
        """Whether these records are what they would be if the whole span had been read."""
        starts, kinds = joined.lines.starts, joined.layouts.kinds
        if self._has_whole_lines and len(heads) == 1 and kinds[heads[0]] == JSON:
            return True
        first, stop = bisect_left(starts, window[0]), bisect_left(starts, window[1])
        for head in heads:
            last = joined.rows_of(head)[-1]
            if window[0] > span[0] and not (
                starts[head] >= window[0] + self._margin
                and kinds.count(BLANK, first, head) < head - first
                and self._begins_anywhere(joined, head)
            ):
                return False
            if window[1] < span[1] and not (
                joined.end(head) <= window[1] - self._margin and kinds.count(BLANK, last + 1, stop) < stop - last - 1
            ):
                return False
        return bool(heads) or window == span

    def _whole(self, joined: Joined, groups_read: GroupsRead, beyond: Span | None) -> Frame:
        return replace(self._frame(joined, set(joined.heads) if beyond else None, groups_read), is_whole=True)

    def _frame(self, joined: Joined, chosen: set[int] | None, groups_read: GroupsRead) -> Frame:
        groups = self._groups(joined, chosen, groups_read)
        return Frame(joined, [self._completed(joined, group) for group in groups], chosen is None)

    def _groups(self, joined: Joined, chosen: set[int] | None, groups_read: GroupsRead) -> Iterator[Framed]:
        lines, layouts = joined.lines, joined.layouts
        others = [
            *without(layouts.other, joined.head_of),
            *joined.blank_heads,
            *pick(layouts.json, among(layouts.json, lines.more)),
        ]
        for rows, cut in layouts.formats:
            for indexes, times in self._by_time_parser(joined, rows, chosen):
                for some, zoned in self._by_zone(cut.at(indexes), times):
                    yield _text_group(joined, pick(pick(rows, indexes), some), cut.at(pick(indexes, some)), zoned)
        for indexes, times in self._by_time_parser(joined, rows := without(layouts.json, lines.more), chosen):
            sets, torn = read_objects(pick(lines.texts, heads := pick(rows, indexes)), heads, groups_read)
            others += torn
            for heads, objects in sets:
                yield from frame_objects(heads, objects, self.dialect.keys, times)
        for indexes, times in self._by_time_parser(joined, rows := sorted(others), chosen):
            yield from self._strays(joined, pick(rows, indexes), times, groups_read)

    def _by_time_parser(
        self, joined: Joined, rows: Rows, chosen: set[int] | None
    ) -> Iterator[tuple[Rows, TimestampParser]]:
        """The indexes of the heads among `rows`. An envelope knows better than a time that names no zone."""
        indexes = range(len(rows)) if chosen is None else among(rows, chosen)
        stamps = joined.lines.labels and joined.lines.labels.stamps
        if indexes and (not stamps or all(stamps)):
            yield indexes, self._zoned_only if stamps else self.dialect.time_parser
        elif stamps:
            for is_stamped, some in split_by(map(bool, pick(stamps, pick(rows, indexes))), indexes).items():
                yield some, self._zoned_only if is_stamped else self.dialect.time_parser

    def _by_zone(self, cut: Cut, times: TimestampParser) -> Iterable[tuple[Rows, TimestampParser]]:
        if not (key := self.dialect.keys.zone):
            return [(range(len(cut)), times)]
        by_zone = split_by(zones_in_lines(key, cut.lines), range(len(cut)))
        return [(indexes, in_offset(times, zone)) for zone, indexes in by_zone.items()]

    @cached_property
    def _zoned_only(self) -> TimestampParser:
        return replace(self.dialect.time_parser, zoned_only=True)

    def _strays(self, joined: Joined, heads: Rows, times: TimestampParser, groups_read: GroupsRead) -> Iterator[Framed]:
        """The records whose first lines do not show their layouts, or have none."""
        lines, keys = joined.lines, self.dialect.keys
        braced = pick(heads, holding(pick(lines.texts, heads), "{"))
        opening = {head for head in braced if JSON_START.match(text := lines.texts[head]) or text.lstrip() == "{"}
        # The comma is an array's.
        whole = {
            head: found for head in opening if (found := load_object(joined.text(head).removesuffix(","))) is not None
        }
        interrupting = {
            head: found
            for head in without(braced if self.dialect.mostly_json else (), {*whole, *joined.below})
            if (found := structured.interrupting_record(lines.texts[head], keys, times))
        }
        for objects, problem in ((whole, ""), (interrupting, INTERRUPTED)):
            rows = sorted(objects)
            groups = frame_objects(rows, RowObjects([objects[row] for row in rows]), keys, times) if rows else ()
            yield from (replace(group, is_composed=True, problem=problem) for group in groups)
        if torn := sorted(opening.difference(whole, interrupting)):
            texts = list(map(joined.text, torn))
            found_times, found_levels = zip(
                *(structured.salvage_header(text, keys, times) for text in texts), strict=True
            )
            yield Framed(BareRecords(torn, texts), found_times, found_levels, None, TORN * self.dialect.mostly_json)
        heads = without(heads, opening.union(interrupting))
        by_format = {}
        if self._classifier.details or self.dialect.absorbs:
            by_format = split_by(map(self._continuations.stray_format, pick(lines.texts, heads)), heads)
            heads = by_format.pop(None, [])
        for line_format, rows in by_format.items():
            yield _text_group(joined, rows, Cut(line_format, pick(lines.texts, rows), set()), times)
        if heads:
            yield from self._bare(joined, heads, times, groups_read)

    def _bare(self, joined: Joined, heads: Rows, times: TimestampParser, groups_read: GroupsRead) -> Iterator[Framed]:
        """A trace outweighs an envelope's level, as a mere phrase does not."""
        lines, texts = joined.lines, _texts_of(joined, heads)
        outcomes = {index: levels.of_rails_outcome(texts[index]) for index in holding(texts, "Completed ")}
        traced = {
            index: max(level, failures.level_of(texts[index]))
            for index in {*holding(texts, "\n"), *traces.crash_suspects(texts)}
            if (level := failures.level_of_trace(texts[index]))
        }
        unknown = bytes(len(heads))
        group = Framed(BareRecords(heads, texts), [None] * len(heads), replaced(unknown, outcomes | traced))
        group.inferred_levels = replaced(unknown, traced)
        if self.dialect.has_system_log:
            plain: Rows = [
                head for head, level in zip(heads, group.levels, strict=True) if lines.envelopes[head] and not level
            ]
            cut, fits, _ = Cut(PLAIN_MESSAGE, pick(lines.texts, plain), groups_read.of(PLAIN_MESSAGE)).sorted_out()
            plain = pick(plain, fits)
            yield from [_text_group(joined, plain, cut, times)] if plain else ()
            group = group.at(where(map(not_, map(set(plain).__contains__, heads))))
        yield from [group] if group.records else ()

    def _completed(self, joined: Joined, group: Framed) -> Framed:
        """Where a record has no time or level, its envelope's. Where it still has no level, that of a failure."""
        if joined.lines.labels:
            group.labels = labels = joined.lines.labels.at(group.records.rows)
            if labels.stamps and not all(group.times):
                group.stamps = labels.stamps if not any(group.times) else group.stamps
                group.times = first_true((group.times, self.dialect.time_parser.read_all(labels.stamps))) or ()
            group.levels = first_true((group.levels, labels.levels)) or ()
        if not all(group.levels):
            unknown = where(map(not_, group.levels))
            found = failures.levels_of(pick(group.records.stated_messages(), unknown))
            if any(found):
                inferred = dict(compress(zip(unknown, found, strict=True), found))
                group.levels = replaced(group.levels, inferred)
                group.inferred_levels = replaced(group.inferred_levels or bytes(len(group.levels)), inferred)
        return group


def _text_group(joined: Joined, heads: Rows, cut: Cut, times: TimestampParser) -> Framed:
    below = None
    if longer := {*joined.below, *joined.lines.more}:
        below = replaced([""] * len(heads), {index: joined.text_below(heads[index]) for index in among(heads, longer)})
    stamps = cut["time"] if "time" in cut.format.groups else None
    if stamps and below and cut.format.has_header_last:
        stamps = first_true((stamps, [cut.format.stated_last(text, "time") for text in below]))
    found = times.read_all(stamps) if stamps else [None] * len(heads)
    return Framed(TextRecords(heads, cut, below), found, levels_in(cut, below), stamps)


def _texts_of(joined: Joined, heads: Rows) -> Sequence[str]:
    longer = among(heads, {*joined.below, *joined.lines.more})
    return replaced(pick(joined.lines.texts, heads), {index: joined.text(heads[index]) for index in longer})


def _holders(joined: Joined, places: Iterable[int]) -> dict[int, list[int]]:
    """For each place, the heads of the records that the line of the file around it carries."""
    lines, kinds, holders = joined.lines, joined.layouts.kinds, {}
    for place in places:
        heads = (joined.head_of.get(row, row) for row in lines.rows_at(place))
        holders[place] = [head for head in heads if kinds[head] < DIRECTIVE or among(joined.blank_heads, {head})]
    return holders
