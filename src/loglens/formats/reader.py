"""One file's reader: lines to records, and records to masked events."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from loglens import limits
from loglens.formats import catalog, structured, traces
from loglens.formats.jsontext import as_text, load_object
from loglens.formats.lines import LineFormat
from loglens.formats.pairs import fields_in
from loglens.formats.structured import JsonKeys, Roles
from loglens.formats.text import clean
from loglens.formats.times import Clock
from loglens.formats.wrappers import WRAPPERS, Fragment
from loglens.masking import Masker
from loglens.model import UNKNOWN, WARNING, Event

# What a line is, whatever came before it.
OTHER, JSON, HEADER, DIRECTIVE = range(4)

JSON_START = r'[ \t]{0,16}+\{ ?"'
_JSON_START = re.compile(JSON_START)
_LINE = re.compile(rb"[^\n]++")


@dataclass(frozen=True)
class Dialect:
    """All that is learned of a file from its first and last lines."""

    clock: Clock = field(default_factory=Clock)
    formats: tuple[LineFormat, ...] = ()
    keys: JsonKeys = field(default_factory=JsonKeys)
    mostly_json: bool = False
    absorbs: bool = False  # every line that begins no event belongs to the text event before it
    wrapper: str | None = None
    encoding: str = "utf-8"


class Part(NamedTuple):
    """A wrapper's line, and what it carries."""

    line: str
    fragment: Fragment


class Record(NamedTuple):
    offset: int  # unique in its file, and in file order
    end: int
    text: str
    overflowed: bool = False  # it would belong to the record before it, but for the size limit
    parts: Sequence[Part] = ()


@dataclass(slots=True)
class Draft:
    """A record whose time and level are read. Nothing else of it may be used before `Reader.event`."""

    record: Record
    time: int | None
    level: int
    stamp: object = None
    header: tuple[LineFormat, re.Match[str]] | None = None
    json: tuple[dict[str, Any], Roles, str] | None = None


class Reader:
    """Offsets given and returned are into `data`; a record's are moved by `base`, to be the file's."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.formats = (
            *dialect.formats,
            catalog.ANY_TIME,
            *([] if dialect.absorbs else [catalog.LEVEL_FIRST]),
        )
        self._operators = [known for known in dialect.formats if known.from_operator]
        self._has_directives = any(known.name == "w3c" for known in dialect.formats)

    def decode(self, data: bytes) -> str:
        return clean(data.decode(self.dialect.encoding, "replace"))

    def lines(self, data: bytes, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        for found in _LINE.finditer(data, start, end):
            line = self.decode(found[0])
            if line and not line.isspace():
                yield found.start(), found.end(), line

    def records(self, data: bytes, start: int, end: int, base: int = 0) -> Iterator[Record]:
        """The records of data[start:end], where `start` is a cut."""
        first = last = -1
        previous, previous_kind, head_kind, overflowed, several = "", OTHER, OTHER, False, False
        for line_start, line_end, line in self.lines(data, start, end):
            kind = self._kind(line)
            joins = not kind and first >= 0 and self._joins(previous, previous_kind, line, head_kind)
            if joins and line_end - first <= limits.EVENT_BYTES:
                several = True
            else:
                if first >= 0:
                    text = self.decode(data[first:last]) if several else previous
                    yield Record(base + first, base + last, text, overflowed)
                first, overflowed, several = -1 if kind == DIRECTIVE else line_start, joins, False
                head_kind = head_kind if joins else kind
            last, previous, previous_kind = line_end, line, kind
        if first >= 0:
            yield Record(base + first, base + last, self.decode(data[first:last]) if several else previous, overflowed)

    def cut(self, data: bytes, low: int, start: int, stop: int, high: int) -> int | None:
        """The first line in [start, stop) that begins a record wherever reading began.

        It depends on nothing outside data[low:high], which holds whole lines.
        """
        previous = self._line_before(data, low, start)[1] if not self.dialect.absorbs else ""
        for line_start, _, line in self.lines(data, start, high):
            if line_start >= stop:
                break
            if self._is_cut(previous, line):
                return line_start
            previous = line
        return None

    def records_at(self, data: bytes, start: int, end: int, base: int, places: Sequence[int]) -> Iterator[Record]:
        """At least the records that hold these sorted offsets, each once and in order."""
        done = start
        for place in places:
            if place < done:
                continue
            line_start = data.rfind(b"\n", done, place) + 1 or done
            line_end = data.find(b"\n", place, end) + 1 or end
            first, line = line_start, self.decode(data[line_start:line_end].removesuffix(b"\n"))
            while first > done and not (line.strip() and self._kind(line)):
                earlier, previous = self._line_before(data, done, first)
                if line.strip() and self._is_cut(previous, line):
                    break
                first, line = earlier, previous
            following = self.cut(data, first, line_end, end, end)
            done = end if following is None else following
            yield from self.records(data, first, done, base)

    def draft(self, record: Record) -> Draft:
        text, clock = record.text, self.dialect.clock
        first_line = text.partition("\n")[0]
        if self._is_json(first_line) or first_line == "{":
            # The comma is that of an array written one record to a line.
            if (tree := load_object(text.removesuffix(","))) is None:
                return Draft(record, *structured.salvage_header(text, self.dialect.keys, clock))
            roles = structured.roles_of(tree, self.dialect.keys)
            stamp = structured.peek(tree, roles.time[0]) if roles.time else None
            time, level, status = structured.take_header(tree, roles, clock)
            return Draft(record, time, level, stamp, None, (tree, roles, status))
        if header := self.header(first_line):
            known, found = header
            stamp = known.stamp(found)
            return Draft(record, clock.read(stamp), known.level(found), stamp, header)
        return Draft(record, None, traces.level_of_bare(text))

    def event(self, draft: Draft, masker: Masker, near_key: bool = False, found: set[str] | None = None) -> Event:
        """Mask a draft's content. It uses the draft up."""
        event = Event(draft.time, draft.level, draft.record.offset)
        if draft.json:
            tree, roles, event.status = draft.json
            structured.fill(event, tree, roles, self.dialect.keys.renders, masker, near_key, found)
        elif draft.header:
            known, header = draft.header
            known.fill(event, header, draft.record.text, masker, near_key)
        else:
            masked = masker.mask(draft.record.text, near_key=near_key)
            event.message, event.exception = traces.split(masked)
            event.fields = fields_in(masked.partition("\n")[0])
        return event

    def raw(self, record: Record, written: bytes, masker: Masker, near_key: bool) -> str:
        """A record as it was written, hiding all that its event hides."""
        found: set[str] = set()
        self.event(self.draft(record), masker, near_key, found)
        text = written.decode(self.dialect.encoding, "replace").removeprefix("\ufeff").removesuffix("\r")
        return masker.mask(text, near_key=near_key, also=found)

    def header(self, line: str) -> tuple[LineFormat, re.Match[str]] | None:
        for known in self.formats:
            if found := known.regex.match(line):
                return known, found
        return None

    def _is_json(self, line: str) -> bool:
        return bool(_JSON_START.match(line)) and not any(known.regex.match(line) for known in self._operators)

    def _kind(self, line: str) -> int:
        if self._is_json(line):
            # Under a text event, an object with no time or level is that event's payload.
            is_payload = self.dialect.absorbs and structured.salvage_header(
                line, self.dialect.keys, self.dialect.clock
            ) == (None, UNKNOWN)
            return OTHER if is_payload else JSON
        if self._has_directives and line.startswith(catalog.W3C_DIRECTIVES):
            return DIRECTIVE
        return HEADER if self.header(line) else OTHER

    def _joins(self, previous: str, previous_kind: int, line: str, head_kind: int) -> bool:
        if previous_kind in (JSON, DIRECTIVE):
            return False
        if head_kind == HEADER and self.dialect.absorbs:
            # A crash is no part of the calm line that happens to stand before it.
            header = self.header(previous) if previous_kind == HEADER and traces.is_crash(line) else None
            return not (header and header[0].level(header[1]) < WARNING)
        return traces.continues(previous, line, after_header=previous_kind == HEADER)

    def _is_cut(self, previous: str, line: str) -> bool:
        if self._kind(line):
            return True
        if self.dialect.absorbs or not previous:
            return False
        return not self._joins(previous, self._kind(previous), line, OTHER)

    def _line_before(self, data: bytes, low: int, start: int) -> tuple[int, str]:
        """The last line before `start` that is not blank, or an empty one at `low`."""
        while start > low:
            end = start
            while end - 64 > low and data[end - 64 : end].isspace():
                end -= 64
            start = data.rfind(b"\n", low, end - 1) + 1 or low
            line = self.decode(data[start : data.find(b"\n", start)])
            if line.strip():
                return start, line
        return low, ""


class WrappedReader(Reader):
    """Reads Docker's, Kubernetes' and the like. A record's lines may have another stream's between them."""

    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect)
        self.wrapper = WRAPPERS[dialect.wrapper or ""]
        self._outer_clock = Clock("UTC")

    def records(self, data: bytes, start: int, end: int, base: int = 0) -> Iterator[Record]:
        records: list[Record] = []
        latest: dict[str, tuple[int, str, int]] = {}  # by stream: its open record, last line and that line's kind
        for offset, line_end, line, parts in self._inner_lines(data, start, end):
            stream = parts[0].fragment.stream
            if not line.strip():
                continue
            kind = self._kind(line)
            index, previous, previous_kind = latest.get(stream, (-1, "", OTHER))
            joins = not kind and index >= 0 and self._joins(previous, previous_kind, line, OTHER)
            if joins and base + line_end - records[index].offset <= limits.EVENT_BYTES:
                before = records[index]
                records[index] = before._replace(
                    end=base + line_end, text=f"{before.text}\n{line}", parts=[*before.parts, *parts]
                )
            else:
                index = len(records)
                records.append(Record(base + offset, base + line_end, line, joins, parts))
            latest[stream] = index, line, kind
        return iter(records)

    def _inner_lines(self, data: bytes, start: int, end: int) -> Iterator[tuple[int, int, str, list[Part]]]:
        found: list[tuple[int, list[int], list[Part]]] = []
        unfinished: dict[str, tuple[int, list[int], list[Part]]] = {}
        for line_start, line_end, line in self.lines(data, start, end):
            fragments = self.wrapper.unwrap(line)
            # A line that holds several records gives each an offset of its own within it.
            for nth, fragment in enumerate([Fragment(line)] if fragments is None else fragments):
                inner = unfinished.pop(fragment.stream, None)
                if inner is None:
                    found.append(inner := (line_start + nth, [], []))
                inner[1].append(line_end)
                inner[2].append(Part(line, fragment))
                if fragment.partial:
                    unfinished[fragment.stream] = inner
        for offset, ends, parts in found:
            yield offset, ends[-1], "".join(part.fragment.text for part in parts), parts

    def cut(self, data: bytes, low: int, start: int, stop: int, high: int) -> int | None:
        reach = low
        for record in self.records(data, low, high):
            if record.offset >= stop:
                break
            if record.offset >= max(start, reach) and not record.overflowed:
                return record.offset
            # A part whose rest lies beyond `high` reaches past every line here.
            reach = max(reach, high if record.parts[-1].fragment.partial else record.end)
        return None

    def records_at(self, data: bytes, start: int, end: int, base: int, places: Sequence[int]) -> Iterator[Record]:
        index = 0
        for record in self.records(data, start, end, base) if places else ():
            while index < len(places) and base + places[index] < record.offset:
                index += 1
            if index < len(places) and base + places[index] <= record.end:
                yield record

    def draft(self, record: Record) -> Draft:
        draft = super().draft(record)
        if draft.time is None and (stamp := record.parts[0].fragment.stamp):
            draft.time, draft.stamp = self._outer_clock.read(stamp), stamp
        return draft

    def event(self, draft: Draft, masker: Masker, near_key: bool = False, found: set[str] | None = None) -> Event:
        event = super().event(draft, masker, near_key, found)
        if outer := draft.record.parts[0].fragment.fields:
            event.fields = masker.tree(outer, found=found) | event.fields
        return event

    def raw(self, record: Record, written: bytes, masker: Masker, near_key: bool) -> str:
        found: set[str] = set()
        self.event(self.draft(record), masker, near_key, found)
        if self.wrapper.doubts is None:  # the line holds other records too, whose secrets are not in `found`
            return masker.mask(record.text, near_key=near_key, also=found)
        # A secret may be split over two parts, or be known by the line before, so it is found in the joined text.
        inner_lines: list[list[Part]] = [[]]
        for part in record.parts:
            inner_lines[-1].append(part)
            if not part.fragment.partial:
                inner_lines.append([])
        inner_lines = [parts for parts in inner_lines if parts]
        spans, position = [], 0
        for parts in inner_lines:
            spans.append((position, position + sum(len(part.fragment.text) for part in parts)))
            position = spans[-1][1] + 1
        lines = []
        for parts, (low, high), piece in zip(
            inner_lines, spans, masker.slices(record.text, spans, near_key=near_key), strict=True
        ):
            masked = masker.mask(piece, also=found)
            unchanged = masked == record.text[low:high]
            lines += [part.line for part in parts] if unchanged else [self._rewrap(parts[-1], masked)]
        return masker.mask("\n".join(lines), near_key=near_key, also=found)

    def _rewrap(self, part: Part, text: str) -> str:
        line, fragment = part
        if not (self.wrapper.is_json and fragment.fields):
            return line[: len(line) - len(fragment.text)] + text
        return as_text({"log": text + "\n", **fragment.fields, "time": fragment.stamp})


@lru_cache(maxsize=256)
def reader_for(dialect: Dialect) -> Reader:
    return WrappedReader(dialect) if dialect.wrapper else Reader(dialect)
