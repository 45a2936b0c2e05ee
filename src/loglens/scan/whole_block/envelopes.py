"""Peeling the envelopes off all the lines of a block at once."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat
from operator import contains, not_
from typing import Any

import orjson

from loglens.formats import levels
from loglens.formats.envelopes import Envelope, JsonEnvelope, TextEnvelope
from loglens.formats.json.jsontext import as_text, load_objects
from loglens.formats.text.cleaning import clean
from loglens.masking import Masker
from loglens.masking.address_columns import hinted_rows
from loglens.model import MISSING, follow
from loglens.scan.batch import Column
from loglens.scan.rows import Rows
from loglens.scan.whole_block.json_tables import leaf_texts, masked_values
from loglens.scan.whole_block.split_text import SplitText
from loglens.scan.whole_block.tables import Labelled, Search, Unsupported, at, cut, where
from loglens.scan.whole_block.text_tables import group_texts, group_value, levels_of, masked_column

_MOST_KEYS = 100


class Layer(Labelled):
    """One envelope of a block. Its columns are lists with a cell for every line."""

    is_system_log: bool
    lines: SplitText  # what the envelope holds
    odd_rows: list[int]  # These are not in the envelope, or hold something other than one line.
    partial_rows: list[int]  # The next line of its stream goes on with each of these.
    stamps: Sequence[Any] | None = None
    levels: bytes | None = None

    def stream_of(self, row: int) -> tuple[object, ...]:
        raise NotImplementedError

    def prefixes(self, rows: Rows) -> Sequence[str] | None:
        """The envelope's share of `Event.written`."""
        return None

    def to_screen(self, masker: Masker) -> bytes:
        """A line for each row, with all that the envelope adds to its event. Empty if none can hold a secret."""
        raise NotImplementedError


def peel(envelope: Envelope, lines: SplitText, *, needs_content: bool) -> Layer:
    if isinstance(envelope, TextEnvelope):
        return _TextLayer(envelope, lines, needs_content)
    if isinstance(envelope, JsonEnvelope):
        return _JsonLayer(envelope, lines.all)
    raise Unsupported


class _TextLayer(Layer):
    """This restates `TextEnvelope.unwrap` for columns."""

    def __init__(self, envelope: TextEnvelope, lines: SplitText, needs_content: bool) -> None:
        self.is_system_log, self._envelope, self._outer = envelope.is_system_log, envelope, lines
        prefix, rows = envelope.prefix, range(len(lines))
        groups = {"time", "partial", "_inner", *prefix.level_groups, *envelope.stream}
        groups |= prefix.groups.keys() if needs_content else set()
        self._groups, self.odd_rows, _ = cut(lines.text, rows, f"{prefix.pattern}(?P<_inner>.*+)", frozenset(groups))
        inner = list(at(self._groups["_inner"], rows))
        for row in self.odd_rows:
            inner[row] = ""
        self.lines = SplitText.of(inner)
        self.partial_rows = where(rows, at(self._groups["partial"], rows)) if "partial" in self._groups else []
        self.stamps = at(self._groups["time"], rows) if "time" in self._groups else None
        self.levels = levels_of(prefix, self._groups, rows) if prefix.level_groups else None

    def stream_of(self, row: int) -> tuple[object, ...]:
        is_in = self._groups["_inner"][row] is not None
        return tuple(self._groups[name][row] or "" for name in self._envelope.stream) if is_in else ()

    def loggers(self, rows: Rows) -> Sequence[str] | None:
        return [text or "" for text in at(self._groups["logger"], rows)] if "logger" in self._groups else None

    def prefixes(self, rows: Rows) -> Sequence[str] | None:
        if not self.is_system_log:
            return None
        cells = zip(at(self._outer, rows), at(self._groups["time"], rows), at(self.lines, rows), strict=True)
        return [
            line[line.find(stamp) + len(stamp) if stamp else 0 : len(line) - len(inner)] for line, stamp, inner in cells
        ]

    def field(self, name: str, rows: Rows, masker: Masker) -> Column | None:
        is_own = name in self._envelope.field_groups
        return masked_column(at(self._groups[name], rows), masker, group_value) if is_own else None

    def field_texts(self, rows: Rows, search: Search) -> Iterator[Sequence[str]]:
        return (group_texts(at(self._groups[name], rows)) for name in self._envelope.field_groups)

    def to_screen(self, masker: Masker) -> bytes:
        names, rows = self._envelope.field_groups, range(len(self.lines))
        if masker.hides_by_name(tuple(names)):
            raise Unsupported
        if prefixes := self.prefixes(rows):
            return "\n".join(prefixes).encode()
        distinct = "\n".join(text for name in names for text in set(at(self._groups[name], rows)) if text).encode()
        if masker.suspect_lines(distinct, 0, len(distinct)):
            raise Unsupported
        return b""


class _JsonLayer(Layer):
    """This restates `JsonEnvelope.unwrap` for columns."""

    def __init__(self, envelope: JsonEnvelope, lines: list[str]) -> None:
        self.is_system_log, self._envelope = envelope.is_system_log, envelope
        rows = range(len(lines))
        self._records = records = [record or {} for record in load_objects(lines)]
        texts: list[Any] = list(map(dict.pop, records, repeat(envelope.text), repeat(None)))
        self.stamps = list(map(dict.pop, records, repeat(envelope.time), repeat(None)))
        odd = set(where(rows, map(not_, map(contains, lines, repeat(f'"{envelope.sign}":')))))
        odd.update(_rows_not_of({str}, texts), _rows_not_of({str, int}, self.stamps))
        if envelope.sign != envelope.time:
            odd.update(where(rows, map(not_, map(contains, records, repeat(envelope.sign)))))
        if envelope.has_byte_values:
            odd.update(
                row
                for row in where(rows, map(contains, lines, repeat("[")))
                if list in map(type, records[row].values())
            )
        for row in odd:
            texts[row], self.stamps[row] = "\n" * envelope.ends_lines, None
        is_ended = list(map(str.endswith, texts, repeat("\n")))
        self.partial_rows = where(rows, map(not_, is_ended)) if envelope.ends_lines and not all(is_ended) else []
        texts = list(map(str.removesuffix, texts, repeat("\n")))
        self.lines = SplitText.of(texts)
        if self.lines.text.count("\n") > len(texts):
            odd.update(several := where(rows, map(contains, texts, repeat("\n"))))
            for row in several:
                texts[row] = ""
            self.lines = SplitText.of(texts)
        if (cleaned := clean(self.lines.text)) != self.lines.text:
            self.lines = SplitText(cleaned)
        self.odd_rows = sorted(odd)
        self._streams = [list(map(dict.get, records, repeat(key), repeat(""))) for key in envelope.stream]
        self.levels = self._take_levels() if envelope.level else None
        self._loggers = self._take_loggers() if envelope.loggers else None

    def _take_levels(self) -> bytes:
        key = self._envelope.level
        column = Column.of(list(map(dict.get, self._records, repeat(key))))
        found = bytes(Column([levels.level_of(value, levels.SYSLOG) for value in column.values], column.codes).cells())
        for record in at(self._records, where(range(len(found)), found)):
            del record[key]
        return found

    def _take_loggers(self) -> list[str]:
        loggers = [""] * len(self._records)
        for key in self._envelope.loggers:
            for row in where(range(len(loggers)), map(not_, loggers)):
                if type(logger := self._records[row].get(key)) is str and logger:
                    loggers[row] = self._records[row].pop(key)
        return loggers

    @cached_property
    def _keys(self) -> set[str]:
        return set().union(*self._records)

    def stream_of(self, row: int) -> tuple[object, ...]:
        return tuple(as_text(column[row]) for column in self._streams)

    def loggers(self, rows: Rows) -> Sequence[str] | None:
        return self._loggers and at(self._loggers, rows)

    def field(self, name: str, rows: Rows, masker: Masker) -> Column | None:
        if hinted_rows([name]):
            raise Unsupported  # The reader would have hidden such a key.
        if not any(map(name.startswith, self._keys)):
            return None
        records = at(self._records, rows)
        if "." in name:
            cells = list(map(follow, records, repeat(name)))
        else:
            cells = list(map(dict.get, records, repeat(name), repeat(MISSING)))
        return None if cells.count(MISSING) == len(cells) else masked_values(cells, masker)

    def field_texts(self, rows: Rows, search: Search) -> Iterator[Sequence[str]]:
        records = at(self._records, rows)
        if len(orders := set(map(tuple, records))) == 1 or max(map(len, orders)) > _MOST_KEYS:
            yield from leaf_texts(records, search)
            return
        for cells in zip(
            *(list(record.values()) + [""] * (max(map(len, orders)) - len(record)) for record in records), strict=True
        ):
            yield from leaf_texts(cells, search)

    def to_screen(self, masker: Masker) -> bytes:
        rests = zip(self._records, self._loggers, strict=True) if self._loggers else self._records
        return b"\n".join(map(orjson.dumps, rests))


def _rows_not_of(kinds: set[type], cells: Sequence[Any]) -> list[int]:
    types = list(map(type, cells))
    return [] if set(types) <= kinds else [row for row, kind in enumerate(types) if kind not in kinds]
