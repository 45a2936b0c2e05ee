"""Records of text: those whose first line is in a format, and those in none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from operator import itemgetter
from textwrap import dedent
from typing import Any, Self

from loglens.cells import Rows, first_true, holding, map_distinct, pick, picker, replaced, where
from loglens.formats.cutting import REST, Cut
from loglens.formats.fields import ColumnObjects, Fields, Overlay, RowObjects
from loglens.formats.json.jsontext import unescape
from loglens.formats.records import Hide, Records
from loglens.formats.text.lines import LineFormat, bare
from loglens.formats.text.pairs import Pairs, typed
from loglens.formats.text.pieces import regex
from loglens.memo import Memo
from loglens.model import MISSING, Content, MaskedContent
from loglens.quantities import duration_ms


@dataclass
class _MaskedGroups:
    """A masked line may no longer match its format, so its groups are kept as they were masked."""

    format: LineFormat
    lines: Sequence[str]  # without their times and levels
    columns: dict[str, Sequence[str]]

    def __len__(self) -> int:
        return len(self.lines)

    def texts(self, group: str) -> Sequence[str]:
        return self.columns[group]

    def at(self, rows: Rows) -> "_MaskedGroups":
        chosen = picker(rows)
        columns = {group: chosen(cells) for group, cells in self.columns.items()}
        return _MaskedGroups(self.format, chosen(self.lines), columns)


HeaderGroups = Cut | _MaskedGroups  # the first lines of some records, and what each group of their format holds


@dataclass
class TextRecords(Records):
    groups: HeaderGroups
    below: Sequence[str] | None  # each record's further lines, or an empty string

    @property
    def format(self) -> LineFormat:
        return self.groups.format

    def at(self, indexes: Rows) -> Self:
        below = self.below and pick(self.below, indexes)
        return replace(self, rows=pick(self.rows, indexes), groups=self.groups.at(indexes), below=below)

    def contents(self) -> list[Content]:
        """The spans are the named groups, the message if it is none of them, the lines below, and `written`."""
        assert isinstance(self.groups, Cut)
        line_format, contents = self.format, []
        names = tuple(line_format.content_groups)
        numbers = [line_format.groups[group] for group in line_format.content_groups.values()]
        for header, below in zip(self.groups.matches, self.below or repeat(""), strict=False):
            line, spans = header.string, [(max(start, 0), max(end, 0)) for start, end in map(header.span, numbers)]
            if "message" not in line_format.groups:
                spans.append((header.end() if header.end() < len(line) else 0, len(line)))
            text = f"{line}\n{below}" if below else line
            written = line_format.around_time_and_level(header)
            spans += [(len(text) - len(below), len(text)), *written]
            contents.append(Content(text, spans, names, in_place=0 if line_format.is_logfmt else len(written)))
        return contents

    def masked(self, contents: Sequence[MaskedContent]) -> "TextRecords":
        groups = [*self.format.content_groups.values(), *[REST] * ("message" not in self.format.groups)]
        *columns, below = zip(*(content.pieces[: len(groups) + 1] for content in contents), strict=True)
        written = ["\n".join(content.pieces[len(groups) + 1 :]) for content in contents]
        masked = _MaskedGroups(self.format, written, dict(zip(groups, columns, strict=True)))
        return TextRecords(self.rows, masked, below)

    def first_lines(self) -> Sequence[str]:
        """Of the messages, as far as they stand in the records' first lines."""
        if self.format.has_level_below:
            return [""] * len(self)
        if "message" not in self.format.groups:
            return first_true((self.groups.texts(REST), self.groups.lines)) or ()
        texts = self.groups.texts("message")
        escaped = holding(texts, "\\") if self.format.is_logfmt else ()
        return replaced(texts, {row: unescape(texts[row]) for row in escaped})

    def messages(self) -> Sequence[str]:
        return replaced(*self.message_lines())

    def message_lines(self) -> tuple[Sequence[str], dict[int, str]]:
        firsts = self.first_lines()
        whole = {index: firsts[index] for index in holding(firsts, "\n")} if self.format.is_logfmt else {}
        for index, below in self._continuations():
            whole[index] = f"{firsts[index]}\n{below}" if firsts[index] else dedent(below)
        return firsts, whole

    def loggers(self) -> Sequence[str] | None:
        return list(map(str.strip, self.groups.texts("logger"))) if "logger" in self.format.groups else None

    def statuses(self) -> Sequence[str] | None:
        return self.groups.texts("status") if self.format.is_access_log else None

    def written(self) -> Sequence[str]:
        if not isinstance(self.groups, Cut):
            return self.groups.lines
        around = self.format.around_time_and_level
        return ["\n".join([found.string[start:end] for start, end in around(found)]) for found in self.groups.matches]

    def fields(self, hide: Hide) -> Fields:
        line_format = self.format
        fields: Fields = group_fields(self.groups, leaving_out=("logger", "message"))
        if pairs := self._pairs(hide):
            fields = Overlay(fields, pairs, first_wins=True)
        if line_format.trailer and self.below and any(self.below):
            matches = map(regex(line_format.trailer).match, hide([text.rpartition("\n")[2] for text in self.below]))
            named = (found.groupdict().items() if found else () for found in matches)
            trailing = [{name: _value(text) for name, text in groups if text} for groups in named]
            fields = Overlay(fields, RowObjects(trailing), first_wins=True)
        if line_format.duration:
            took = ColumnObjects({"duration_ms": partial(_durations, *line_format.duration)}, self.groups)
            fields = Overlay(fields, took, first_wins=False)
        return fields

    def _pairs(self, hide: Hide) -> Pairs | None:
        if self.format.is_logfmt:
            return Pairs(lambda: self.groups.lines, len(self), hide, self._written_at, self.format.pattern)
        if not self.format.is_access_log:
            return Pairs(self._openings, len(self), hide)
        return Pairs(partial(self.groups.texts, "extra"), len(self), hide) if "extra" in self.format.groups else None

    def _written_at(self, indexes: Rows) -> Sequence[str]:
        return self.at(indexes).written()

    def _openings(self) -> Sequence[str]:
        """The first line of each message, which may be the one below the header."""
        firsts = self.first_lines()
        if not self.below or all(firsts):
            return firsts
        return replaced(
            firsts, {row: text.partition("\n")[0] for row, text in self._continuations() if not firsts[row]}
        )

    def _continuations(self) -> list[tuple[int, str]]:
        belows = self.below or ()
        texts = ((index, self.format.continuation(belows[index])) for index in where(belows))
        return [(index, text) for index, text in texts if text]


@dataclass
class BareRecords(Records):
    """Each is in no format, and is its own message."""

    texts: Sequence[str]

    def at(self, indexes: Rows) -> Self:
        return replace(self, rows=pick(self.rows, indexes), texts=pick(self.texts, indexes))

    def contents(self) -> list[Content]:
        return list(map(Content, self.texts))

    def masked(self, contents: Sequence[MaskedContent]) -> "BareRecords":
        return BareRecords(self.rows, [content.pieces[0] for content in contents])

    def messages(self) -> Sequence[str]:
        return self.texts

    def fields(self, hide: Hide) -> Fields:
        return Pairs(lambda: list(map(itemgetter(0), map(str.partition, self.texts, repeat("\n")))), len(self), hide)


def levels_in(cut: Cut, below: Sequence[str] | None = None) -> Sequence[int]:
    line_format = cut.format
    columns = filter(any, map(cut.__getitem__, line_format.level_groups))
    spelled = (bytes(list(map(line_format.levels_by_spelling.__getitem__, column))) for column in columns)
    found = first_true(spelled) or bytes(len(cut))
    if not (below and line_format.is_judged_below):
        return found
    return [level or line_format.level_below(text) for level, text in zip(found, below, strict=True)]


def group_fields(groups: HeaderGroups, leaving_out: Collection[str]) -> ColumnObjects:
    named = groups.format.content_groups.items()
    return ColumnObjects({name: partial(_values, group) for name, group in named if group not in leaving_out}, groups)


def _values(group: str, groups: HeaderGroups) -> list[Any]:
    return list(map(_remembered_values.__getitem__, groups.texts(group)))


def _value(text: str) -> Any:
    return MISSING if (value := bare(text)) in ("", "-") else typed(value)


_remembered_values = Memo(_value, 16_384)  # Clients and sizes come again in block after block.


def _durations(group: str, factor: float, groups: HeaderGroups) -> list[Any]:
    return map_distinct(
        lambda text: MISSING if (took := duration_ms(text, factor)) is None else took, groups.texts(group)
    )
