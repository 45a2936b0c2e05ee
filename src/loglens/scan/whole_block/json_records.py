"""The values of a block's JSON records, as columns.

A logger writes most of its records in a few layouts: the same keys in the same order, with values of the same kinds.
One regex call cuts all the lines of a layout, at a third of the cost of parsing them. The other lines are parsed.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress, repeat
from operator import itemgetter
from typing import Any, NamedTuple

import orjson

from loglens.formats.json import structured
from loglens.formats.json.jsontext import load_objects, unescape_all
from loglens.formats.json.structured import JsonKeys, Place
from loglens.model import MISSING
from loglens.scan.rows import Picker, Rows, picker, split_by, without
from loglens.scan.whole_block.json_values import MOST_LEAVES
from loglens.scan.whole_block.split_text import SplitText
from loglens.scan.whole_block.tables import ByRow, Unsupported, at, by_row, cut, where

Path = tuple[str, ...]
Outline = tuple[tuple[str, Any], ...]  # an object's keys, each with the pattern or the outline of its value

_SAMPLES = 16
_LEAST_STRIDE = 8
_ROWS_WORTH_A_PARSE = 3  # Passing over so many lines of other layouts costs what cutting one line saves.
_LONGEST_SAMPLE = 4096
_MOST_MEMBERS = 64
_MOST_PATHS_READ = 1024
_TEXT, _SOME_TEXT, _NO_TEXT = '[^"]*+', '[^"]++', ""
# In a block with escaped quotes, a string goes on past each quote that follows a backslash.
PAST_ESCAPED_QUOTES = r'(?>(?<!\\)|(?>(?:"[^"]*+(?<=\\))*)"[^"]*+)'
FALSE_ESCAPE = r'\\"'  # That backslash may itself be escaped, so the line must be parsed.
_MISLEADING_ESCAPES = (FALSE_ESCAPE, r"\u001")  # A colour code may be all of a string, which is then empty.
_NUMBER = r"(?:[1-9]\d{0,18}+|0|-[1-9]\d{0,17}+|-0(?=\.))(?:\.\d{1,24}+|)"
_LITERALS = {int: _NUMBER, float: _NUMBER, bool: "true|false", type(None): "null"}
_FLAT_ARRAY = rf'\[(?>(?:(?:"{_TEXT}"|{_NUMBER})(?:, ?(?!\])|(?=\]))){{0,32}})\]'
_SPACED = re.compile(r'\{"[^"]*+": ')


class Records:
    """The records of some rows. Each pass over them misses the processor's caches, so none is made twice."""

    is_one_layout = False
    may_share_a_table = False  # Records with different keys may be in one table.

    def __init__(self, rows: Rows) -> None:
        self._positions = by_row(rows, range(len(rows)))  # A range here means that each row is its own position.
        self._samples: dict[int, dict[str, Any]] = {}
        # These go by the id of some rows, which they keep, so that no other list can be given it.
        self._cells: dict[tuple[int, Path], tuple[Rows, Sequence[Any]]] = {}
        self._pickers: dict[int, tuple[Rows, Picker]] = {}

    def record(self, row: int) -> dict[str, Any]:
        """The result must not be changed."""
        if row not in self._samples:
            self._samples[row] = self._whole([row])[0]
        return self._samples[row]

    def by_keys(self, rows: Rows) -> Iterable[Rows]:
        """The rows of each order of keys."""
        return [rows] if self.is_one_layout else split_by(map(tuple, self.values_at(rows, ())), rows).values()

    def values_at(self, rows: Rows, path: Path) -> Sequence[Any]:
        """The result must not be changed."""
        if (id(rows), path) not in self._cells:
            self._cells[id(rows), path] = rows, self._members(rows, path) if path else self._whole(rows)
        return self._cells[id(rows), path][1]

    def peeked(self, rows: Rows, place: Place | None) -> Sequence[Any]:
        """`structured.peek` for rows that are alike."""
        path = place and structured.path_of(self.record(rows[0]), place)
        return [MISSING] * len(rows) if path is None else self.values_at(rows, path)

    def _whole(self, rows: Rows) -> Sequence[Any]:
        raise NotImplementedError

    def _members(self, rows: Rows, path: Path) -> Sequence[Any]:
        return list(map(itemgetter(path[-1]), self.values_at(rows, path[:-1])))

    def _picked(self, column: ByRow, rows: Rows) -> Sequence[Any]:
        """These rows of a column that has a cell for each record."""
        if id(rows) not in self._pickers:
            positions = rows if isinstance(self._positions, range) else at(self._positions, rows)
            self._pickers[id(rows)] = rows, picker(positions)
        return self._pickers[id(rows)][1](column)


class _ParsedRecords(Records):
    def __init__(self, objects: Sequence[Any], rows: Rows, *, may_share_a_table: bool) -> None:
        super().__init__(rows)
        self._objects, self.may_share_a_table = objects, may_share_a_table

    def _whole(self, rows: Rows) -> Sequence[Any]:
        return self._picked(self._objects, rows)


class _Layout(NamedTuple):
    pattern: str  # It matches only valid JSON with no repeated key.
    groups: dict[Path, str]  # of each value that is neither an object nor an array
    texts: frozenset[Path]


class _CutRecords(Records):
    """Lines of one layout. Under a key that has a role, its strings are also all empty or all not."""

    is_one_layout = True

    def __init__(self, layout: _Layout, lines: Sequence[str], paths_read: set[Path], text: str, rows: Rows) -> None:
        """`text` is those of the lines that are in `rows`. Raises Unsupported."""
        super().__init__(rows)
        self._layout, self._paths_read, self._lines, self._text = layout, paths_read, lines, text
        unfit, self.unfit_text = self._cut(group for path, group in layout.groups.items() if path in paths_read)
        self.unfit_rows = at(rows, unfit)

    def _cut(self, groups: Iterable[str]) -> tuple[list[int], str]:
        positions = range(len(self._positions))
        self._columns, unfit, unfit_text = cut(self._text, positions, self._layout.pattern, frozenset(groups))
        return unfit, unfit_text

    def _whole(self, rows: Rows) -> Sequence[Any]:
        return load_objects(at(self._lines, rows))

    def _members(self, rows: Rows, path: Path) -> Sequence[Any]:
        if (group := self._layout.groups.get(path)) is None:
            return super()._members(rows, path)
        self._paths_read.add(path)
        if group not in self._columns:
            self._cut(self._layout.groups.values())
        written = self._picked(self._columns[group], rows)
        if path in self._layout.texts:
            return unescape_all(written) if "\\" in self._text else written
        values: Sequence[Any] = orjson.loads(f"[{','.join(written)}]")
        return values


def read_records(lines: SplitText, keys: JsonKeys, paths_read: set[Path]) -> tuple[list[tuple[Records, Rows]], Rows]:
    """The records among the lines, each set of them with its rows, and the rows that hold none.

    `paths_read` lasts for a scan. It gains the paths that are read, which are then cut out of the next block at once.
    """
    if len(paths_read) > _MOST_PATHS_READ:
        paths_read.clear()
    rest: Rows = range(len(lines))
    text, backslashed = lines.text, "\n".join(at(lines, lines.rows_holding("\\")))
    escaped = {row for escape in _MISLEADING_ESCAPES if escape in backslashed for row in lines.rows_holding(escape)}
    found: list[tuple[Records, Rows]] = []
    for layout in _usual_layouts(lines, keys, has_escaped_quotes='\\"' in backslashed):
        with suppress(Unsupported):  # A torn string ran into the next line.
            records = _CutRecords(layout, lines, paths_read, text, rest)
            found.append((records, without(rest, escaped.union(records.unfit_rows))))
            rest, text = records.unfit_rows, records.unfit_text
    if found and escaped:
        rest = sorted(escaped.union(rest))
    is_json = list(map(str.startswith, others := at(lines, rest), repeat(('{"', '{ "'))))
    rows = rest if all(is_json) else where(rest, is_json)
    objects = load_objects(others := list(compress(others, is_json)))
    parsed = rows if all(objects) else where(rows, objects)
    # A record with too many values for a table must not take the records of other statements with it to the reader.
    wide = set(where(rows, map(MOST_LEAVES.__le__, map(str.count, others, repeat(",")))))
    found.append((_ParsedRecords(objects, rows, may_share_a_table=True), without(parsed, wide)))
    if wide:
        found.append((_ParsedRecords(objects, rows, may_share_a_table=False), sorted(wide.intersection(parsed))))
    return found, () if len(parsed) == len(rest) else without(rest, set(parsed))


def _usual_layouts(lines: Sequence[str], keys: JsonKeys, *, has_escaped_quotes: bool) -> list[_Layout]:
    """Those that are worth a pass over the lines that the ones before them leave, the commonest first."""
    spread = lines[:: max(len(lines) // _SAMPLES, _LEAST_STRIDE)]
    sample = [line for line in spread if line.startswith('{"') and len(line) < _LONGEST_SAMPLE]
    votes: Counter[tuple[Outline, bool]] = Counter()
    for line, record in zip(sample, load_objects(sample), strict=True):
        if record and line.count('":') <= _MOST_MEMBERS:
            votes[_outline(record, structured.roles_of(record, keys).keys), bool(_SPACED.match(line))] += 1
    layouts, left = [], len(spread)
    for outline, count in votes.most_common():
        if count < 2 or _ROWS_WORTH_A_PARSE * count < left:
            break
        layouts.append(_layout(*outline, has_escaped_quotes))
        left -= count
    return layouts


def _outline(members: dict[str, Any], keys_with_roles: Collection[str]) -> Outline:
    def kind(value: Any, has_role: bool) -> Any:
        if isinstance(value, str):
            return (_SOME_TEXT if value else _NO_TEXT) if has_role else _TEXT
        if isinstance(value, dict):
            return _outline(value, value if has_role else ())
        return _LITERALS.get(type(value), _FLAT_ARRAY)

    return tuple([(key, kind(value, key in keys_with_roles)) for key, value in members.items()])


def _quoted(key: str) -> str:
    return re.escape(orjson.dumps(key).decode())


@lru_cache(maxsize=64)
def _layout(outline: Outline, is_spaced: bool, has_escaped_quotes: bool) -> _Layout:
    groups, texts, space = dict[Path, str](), set[Path](), " " * is_spaced
    past_quotes = PAST_ESCAPED_QUOTES * has_escaped_quotes

    def pattern(kind: Outline | str, path: Path) -> str:
        if isinstance(kind, tuple):
            members = (f"{_quoted(key)}:{space}{pattern(own, (*path, key))}" for key, own in kind)
            return r"\{" + f",{space}".join(members) + r"\}"
        if kind == _FLAT_ARRAY:
            return kind.replace(_TEXT, _TEXT + past_quotes)
        group = groups[path] = f"value{len(groups)}"
        if kind in _LITERALS.values():
            return f"(?P<{group}>{kind})"
        texts.add(path)
        return f'"(?P<{group}>{kind}{kind and past_quotes})"'

    return _Layout(pattern(outline, ()), groups, frozenset(texts))
