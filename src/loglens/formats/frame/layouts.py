"""Which layout each line is in. That depends on the line alone, so that reading can begin anywhere in a file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, repeat
from operator import not_

from loglens.cells import Rows, among, concatenated, pick, where, without
from loglens.formats.cutting import Cut, GroupsRead
from loglens.formats.dialect import Dialect
from loglens.formats.json import structured
from loglens.formats.text import catalog
from loglens.formats.text.lines import LineFormat
from loglens.formats.text.records import levels_in
from loglens.model import UNKNOWN
from loglens.split_text import characters_at, one_text

# What a line is, whatever came before it. A HEADER is a line in a text format.
OTHER, JSON, HEADER, DIRECTIVE, BLANK = range(5)

Header = tuple[LineFormat, re.Match[str]]

JSON_START = re.compile(r'[ \t]{0,16}+\{ ?"')
_MAY_OPEN_JSON = re.compile(r"[ \t{]++")  # among the first characters of lines
# A line in none of its file's formats is tried against the catalog only if it has a time or declares a level.
_MAY_BE_A_HEADER = re.compile(
    r"[A-Z]{4,8}+:[\w.]{1,200}+:|(?:dbug|info|warn|fail|crit|nginx): "
    r"|\S(?:.{1,161}:(?<=\d:)\d\d:\d\d|.{0,160}level=)",  # `re` steps back to a fixed character fastest.
    re.ASCII,
)


def is_json(line: str, operators: Sequence[LineFormat]) -> bool:
    """Whether a line begins as a JSON record does. An operator's format comes first."""
    return bool(JSON_START.match(line)) and not any(operator.regex.match(line) for operator in operators)


@dataclass
class Layouts:
    """The rows of some lines, by layout."""

    texts: Sequence[str]
    other: Rows  # While lines are being sorted, these are the ones that are left.
    indented: Rows = ()  # These of `other` begin with a space or a tab.
    json: Rows = ()
    formats: list[tuple[Rows, Cut]] = field(default_factory=list)
    directives: Rows = ()
    blank: Rows = ()

    @cached_property
    def kinds(self) -> bytearray:
        by_kind = [(self.other, OTHER), (self.json, JSON), (self.directives, DIRECTIVE), (self.blank, BLANK)]
        *fewer, (_, commonest) = sorted([*by_kind, *((rows, HEADER) for rows, _ in self.formats)], key=_size)
        kinds = bytearray([commonest]) * len(self.texts)
        for rows, kind in fewer:
            for row in rows if kind != commonest else ():
                kinds[row] = kind
        return kinds

    def others(self) -> Sequence[str]:
        return pick(self.texts, self.other)

    def untabbed_text(self) -> str:
        """Of the other lines, those that begin with no tab. Most of a trace's do."""
        return one_text([text for text in self.others() if text[:1] != "\t"])

    def take(self, rows: Rows) -> Rows:
        """Remove these rows from `other`, and return those that were there."""
        taken = pick(self.other, among(self.other, wanted := set(rows)))
        self.other = without(self.other, wanted)
        return taken

    def take_if(self, tests: Iterable[object]) -> Rows:
        """There is a test for each of `other`."""
        taken = list(compress(self.other, tests))
        self.other = without(self.other, set(taken))
        return taken

    def take_blank(self) -> None:
        self.blank = [*self.blank, *self.take_if(map(not_, map(str.strip, self.others())))]

    def take_indented(self) -> None:
        self.indented = [*self.indented, *self.take_if(map(str.startswith, self.others(), repeat((" ", "\t"))))]


def _size(of_kind: tuple[Rows, int]) -> int:
    return len(of_kind[0])


def _failing(rows: Rows, tests: Iterable[object]) -> list[int]:
    return list(compress(rows, map(not_, tests)))


class Classifier:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        keeps_level_words = dialect.absorbs or dialect.has_system_log
        self._fallbacks = [catalog.ANY_TIME] if keeps_level_words else [catalog.ANY_TIME, catalog.LEVEL_FIRST]
        heads = [line_format.head_only for line_format in dialect.formats if line_format.head_only]
        formats = dict.fromkeys([*dialect.formats, *heads])
        self._operators = [line_format for line_format in formats if line_format.from_operator]
        self._learned = [line_format for line_format in formats if not line_format.from_operator]
        self.details = [line_format.detail for line_format in dialect.formats if line_format.detail]
        self._directives = tuple(start for line_format in dialect.formats for start in line_format.directives)

    def classify(self, texts: Sequence[str], groups_read: GroupsRead) -> Layouts:
        """The first layout that fits a line wins. An operator's formats come first, and then JSON."""
        may_all_be_json = self._dialect.mostly_json and not self._operators
        if may_all_be_json and all(characters_at(texts, at).count(sign) == len(texts) for at, sign in enumerate('{"')):
            return Layouts(texts, (), json=range(len(texts)))
        layouts, set_aside = Layouts(texts, range(len(texts))), list[int]()
        if self._operators or self._dialect.has_indented_json:  # Otherwise nothing could take a blank line.
            layouts.take_blank()
        if self._dialect.has_indented_json:
            layouts.take_indented()
        for line_format in self._operators:
            self._take(layouts, line_format, groups_read)
        set_aside += self._take_json(layouts) if "{" in one_text(texts) else ()
        if self._directives:
            layouts.directives = layouts.take_if(map(str.startswith, layouts.others(), repeat(self._directives)))
        for line_format in self._learned:
            self._take(layouts, line_format, groups_read)
        if layouts.other:
            layouts.take_blank()
            for detail in self.details:
                set_aside += layouts.take_if(map(detail.regex.match, layouts.others()))
            layouts.take_indented()  # No format that is left lets a line begin so.
            for rows, cut in self._in_foreign_formats(texts, layouts.other):
                layouts.other = without(layouts.other, set(rows))
                self._add(layouts, rows, cut)
            for line_format in self._fallbacks:
                self._take(layouts, line_format, groups_read)
        layouts.other = sorted([*layouts.other, *layouts.indented, *set_aside])
        return layouts

    def header(self, line: str) -> Header | None:
        for first in (self._operators or self._learned)[:1]:  # Most headers are in this, and no other is then tried.
            if (found := first.regex.match(line)) and first.level(found):
                return first, found
        formats = self.classify([line], GroupsRead()).formats
        return (formats[0][1].format, formats[0][1].matches[0]) if formats else None

    def detail(self, line: str) -> LineFormat | None:
        """The format of a line that has a header, but goes on with the message above it."""
        return next((detail for detail in self.details if detail.regex.match(line)), None)

    def _take_json(self, layouts: Layouts) -> Rows:
        """Returns the objects with no time or level. Under a text event, each is that event's payload."""
        runs = _MAY_OPEN_JSON.finditer(characters_at(layouts.texts, 0))
        candidates = concatenated(range(*run.span()) for run in runs)
        plain = list(map(str.startswith, pick(layouts.texts, candidates), repeat('{"')))
        rest = _failing(candidates, plain)
        spaced = compress(rest, map(JSON_START.match, pick(layouts.texts, rest)))
        rows = layouts.take([*compress(candidates, plain), *spaced])
        keys, times = self._dialect.keys, self._dialect.time_parser
        headers = (structured.salvage_header(layouts.texts[row], keys, times) for row in rows if self._dialect.absorbs)
        payloads = list(compress(rows, map((None, UNKNOWN).__eq__, headers)))
        layouts.json = without(rows, set(payloads))
        return payloads

    def _take(self, layouts: Layouts, line_format: LineFormat, groups_read: GroupsRead) -> None:
        if not layouts.other or (line_format.is_rare and not line_format.has_sign(layouts.untabbed_text())):
            return
        # To pick nearly all the lines out would cost more than to try the few others too.
        left, texts = layouts.other, layouts.texts
        tried = range(len(texts)) if 8 * len(left) > 7 * len(texts) else left
        cut, fits, misfits = Cut(line_format, pick(texts, tried), groups_read.of(line_format)).sorted_out()
        rows, layouts.other = pick(tried, fits), pick(tried, misfits)
        if len(tried) > len(left):
            layouts.other = pick(left, among(left, set(layouts.other)))
        if len(rows) + len(layouts.other) > len(left):  # Some that fit were taken before.
            cut, rows = cut.at(kept := among(rows, set(left))), pick(rows, kept)
        # A learned format asks only for a time, so a line to which it gives no level may be in another.
        is_loose = line_format.name == "text" and "level" in line_format.groups and line_format in self._learned
        if rows and is_loose and not all(levels := levels_in(cut)):
            rows, cut = self._yield_to_rivals(layouts, rows, cut, _failing(rows, levels))
        self._add(layouts, rows, cut)

    def _yield_to_rivals(self, layouts: Layouts, rows: Rows, cut: Cut, unlevelled: Rows) -> tuple[Rows, Cut]:
        details = {row for row in unlevelled if self.detail(layouts.texts[row])} if self.details else set()
        lost, layouts.other = set(details), sorted([*layouts.other, *details])
        for rival_rows, rival in self._in_foreign_formats(layouts.texts, without(unlevelled, details)):
            levelled = where(levels_in(rival))
            lost.update(won := pick(rival_rows, levelled))
            self._add(layouts, won, rival.at(levelled))
        kept = where(row not in lost for row in rows) if lost else range(len(rows))
        return pick(rows, kept), cut.at(kept)

    def _in_foreign_formats(self, texts: Sequence[str], rows: Rows) -> Iterator[tuple[Rows, Cut]]:
        """The format may change in the middle of a file, where no sample shows it."""
        rows = list(compress(rows, map(_MAY_BE_A_HEADER.match, pick(texts, rows))))
        for line_format in catalog.signed_in(pick(texts, rows)) if rows else ():
            if not (line_format in self._learned or line_format.has_level_below):
                matching = compress(rows, map(line_format.regex.match, pick(texts, rows)))
                if found := [row for row in matching if line_format.has_sign(texts[row])]:
                    yield found, Cut(line_format, pick(texts, found), set())
                    rows = without(rows, set(found))

    def _add(self, layouts: Layouts, rows: Rows, cut: Cut) -> None:
        if rows:
            layouts.formats.append((rows, cut))
