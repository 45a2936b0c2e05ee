"""Cutting lines into columns by a pattern's groups."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count, repeat
from operator import add, itemgetter, not_
from typing import Any

from loglens.cells import Interleaving, Rows, pick, where, without
from loglens.formats.text.lines import LineFormat
from loglens.split_text import SplitText, one_text

REST = "_rest"  # stands for what follows the match in its line

_LINE, _MATCH = "_line", "_match"
_FEWEST_FOR_ONE_CALL = 64
_MOST_PATTERNS = 256
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?+\]?+(?:\\.|[^\]\\])*+\]")
_RANGES = {r"\d": "0-9", r"\w": "0-9A-Z_a-z"}


class GroupsRead:
    """By pattern, the groups that a scan has read so far, which are those that its next block will need."""

    def __init__(self) -> None:
        self._by_pattern: dict[str, set[str]] = defaultdict(set)

    def of(self, line_format: LineFormat) -> set[str]:
        if len(self._by_pattern) > _MOST_PATTERNS:
            self._by_pattern.clear()
        return self._by_pattern[line_format.pattern]


class Cut:
    """Lines as a column for each group of a pattern. A cell is None where its group or its whole line did not match."""

    def __init__(self, line_format: LineFormat, lines: Sequence[str], groups_read: set[str]) -> None:
        self.format, self._groups_read, self._size = line_format, groups_read, len(lines)
        self._columns: dict[str, Sequence[Any]] = {_LINE: lines}
        self._texts: dict[str, Sequence[str]] = {}
        # In a cut of some of another's lines, a column is not picked out of the other's until it is read.
        self._whole: tuple[Cut, Rows] | None = None

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, group: str) -> Sequence[Any]:
        self._groups_read.add(group)
        if (cells := self._known(group)) is None:
            cells = self._columns[group] = _group_of(self.matches, group)
        return cells

    @property
    def lines(self) -> Sequence[str]:
        return self._known(_LINE) or ()

    @property
    def matches(self) -> Sequence[Any]:
        if (matches := self._known(_MATCH)) is None:
            matches = self._columns[_MATCH] = list(map(self.format.regex.match, self.lines))
        return matches

    def texts(self, group: str) -> Sequence[str]:
        if group not in self._texts:
            self._texts[group] = cells if all(cells := self[group]) else [cell or "" for cell in cells]
        return self._texts[group]

    def at(self, rows: Rows) -> "Cut":
        """A group that only a few lines need is not worth capturing in all."""
        return self._with_only(rows, self._groups_read if 4 * len(rows) > len(self) else set())

    def sorted_out(self) -> tuple["Cut", Rows, Rows]:
        """A cut of the lines that match, their indexes, and those of the others. Call this before reading any group."""
        columns, misfits = self._captured() or ({}, where(map(not_, self.matches)))
        cut = self._with_only(fits := without(range(len(self)), misfits), self._groups_read)
        cut._columns = columns
        return cut, fits, misfits

    def misfits(self) -> Rows:
        """As in `sorted_out`, where they are to stay among the others."""
        cut, fits, misfits = self.sorted_out()
        together = Interleaving([fits, misfits])
        self._columns |= {group: together([cells, None]) for group, cells in cut._columns.items()}
        return misfits

    def _captured(self) -> tuple[dict[str, Sequence[Any]], Rows] | None:
        """One call that captures only the groups read so far is far quicker than a match for each line."""
        if not self._groups_read or len(self) < _FEWEST_FOR_ONE_CALL or self.format.from_operator:
            return None
        regex = _whole_lines(self.format, frozenset(self._groups_read))
        parts, stride = regex.split("\n" + one_text(self.lines)[:-1]), regex.groups + 1
        between = parts[::stride]
        gaps = pick(between, places := where(between))
        sizes = map(str.count, gaps, repeat("\n"))
        misfits = list(map(add, chain.from_iterable(map(repeat, places, sizes)), count()))
        if len(between) - 1 + len(misfits) != len(self):  # A torn string ran over the end of its line.
            return None
        if isinstance(self.lines, SplitText):
            self.lines.remember(misfits, "".join(gaps).split("\n")[1:])
        return {name: parts[number::stride] for name, number in regex.groupindex.items()}, misfits

    def _with_only(self, rows: Rows, groups_read: set[str]) -> "Cut":
        cut = Cut(self.format, (), groups_read)
        cut._size, cut._columns, cut._whole = len(rows), {}, (self, rows)
        return cut

    def _known(self, name: str) -> Sequence[Any] | None:
        if name not in self._columns and (cells := self._picked(name, range(len(self)))) is not None:
            self._columns[name] = cells
        return self._columns.get(name)

    def _picked(self, name: str, rows: Rows) -> Sequence[Any] | None:
        if name in self._columns:
            return pick(self._columns[name], rows)
        return self._whole and self._whole[0]._picked(name, pick(self._whole[1], rows))


def _group_of(matches: Sequence[Any], group: str) -> list[Any]:
    if group == REST:
        return [found and found.string[found.end() :] for found in matches]
    return list(map(itemgetter(group), matches)) if all(matches) else [found and found[group] for found in matches]


@lru_cache(maxsize=128)
def _whole_lines(line_format: LineFormat, groups: frozenset[str]) -> re.Pattern[str]:
    """It matches a line with the line end before it, from one of which to the next `re` skips quickly."""
    pattern = line_format.pattern_for(groups)
    if REST in groups or not pattern.endswith((">.*+)", r"\}$")):  # Those reach the line's end already.
        pattern += f"(?P<{REST}>.*+)"
    captured = re.sub(r"\(\?P<(\w+)>", lambda group: group[0] if group[1] in groups else "(?:", pattern)
    captured = _ESCAPE_OR_CLASS.sub(_with_ranges, captured)
    return re.compile(rf"\n(?:{captured})$", re.ASCII | re.MULTILINE)


def _with_ranges(found: re.Match[str]) -> str:
    """`re` tests a range sooner than it tests for a digit or a letter."""
    members = re.sub(r"\\.", lambda escape: _RANGES.get(escape[0], escape[0]), found[0])
    return f"[{members}]" if found[0] in _RANGES else members
