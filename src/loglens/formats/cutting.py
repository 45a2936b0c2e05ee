"""Cutting lines into columns by a pattern's groups."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from operator import itemgetter, not_
from typing import Any

from loglens.cells import Rows, pick, where, without
from loglens.formats.text.lines import LineFormat
from loglens.split_text import one_text

REST = "_rest"  # stands for what follows the match in its line

_LINE, _MATCH, _UNFIT = "_line", "_match", "_unfit"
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
        cells = self[group]
        return cells if all(cells) else [cell or "" for cell in cells]

    def misfits(self) -> Rows:
        """The indexes of the lines that the pattern does not match. Call this before reading any group."""
        self._capture()
        unfit = self._known(_UNFIT)
        return where(map(not_, self.matches) if unfit is None else unfit)

    def sorted_out(self, rows: Rows) -> tuple["Cut", Rows, Rows]:
        """The lines that match, their `rows`, and the rows of the others."""
        if not (misfits := self.misfits()):
            return self, rows, []
        fits = without(range(len(self)), misfits)
        return self._with_only(fits, self._groups_read), pick(rows, fits), pick(rows, misfits)

    def unfit_lines(self, misfits: Rows) -> Sequence[str]:
        """They are taken from the cut where it has them, so that the others need not be split."""
        if (unfit := self._picked(_UNFIT, misfits)) is not None:
            return list(map(str.removesuffix, unfit, repeat("\n")))
        return self._picked(_LINE, misfits) or ()

    @classmethod
    def of_rows(cls, line_format: LineFormat, lines: Sequence[str], rows: Rows, groups_read: set[str]) -> "Cut":
        return cls(line_format, lines, groups_read)._with_only(rows, groups_read)

    def at(self, rows: Rows) -> "Cut":
        """A group that only a few lines need is not worth capturing in all."""
        return self._with_only(rows, self._groups_read if 4 * len(rows) > len(self) else set())

    def _capture(self) -> None:
        """One call that captures only the groups read so far is far quicker than a match for each line."""
        if self._whole and 8 * len(self) > 7 * len(self._whole[0]):  # To pick the lines out would cost more.
            self._whole[0]._capture()
        elif self._groups_read and len(self) >= _FEWEST_FOR_ONE_CALL and not self.format.from_operator:
            regex = _whole_lines(self.format, frozenset(self._groups_read))
            parts, stride = regex.split(one_text(self.lines)), regex.groups + 1
            if len(parts) == len(self) * stride + 1:  # Otherwise a torn string ran over the end of its line.
                self._columns |= {group: parts[number::stride] for group, number in regex.groupindex.items()}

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
    pattern = line_format.pattern_for(groups)
    if REST in groups or not pattern.endswith((">.*+)", r"\}$")):  # Those reach the line's end already.
        pattern += f"(?P<{REST}>.*+)"
    captured = re.sub(r"\(\?P<(\w+)>", lambda group: group[0] if group[1] in groups else "(?:", pattern)
    captured = _ESCAPE_OR_CLASS.sub(_with_ranges, captured)
    return re.compile(rf"(?:{captured})\n|(?P<{_UNFIT}>.*+\n)", re.ASCII | re.MULTILINE)


def _with_ranges(found: re.Match[str]) -> str:
    """`re` tests a range sooner than it tests for a digit or a letter."""
    members = re.sub(r"\\.", lambda escape: _RANGES.get(escape[0], escape[0]), found[0])
    return f"[{members}]" if found[0] in _RANGES else members
