"""The lines of a block, as one text for the calls that take them all and one by one for the others."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import compress, count, repeat
from operator import contains
from typing import Any, overload

from loglens.regexes import BlockScanner
from loglens.scan.rows import Rows, pick

_FEW = 4  # One line in so many is sliced out of the text sooner than the text is split.


@cache
def _scanner(part: str) -> BlockScanner:
    return BlockScanner([re.escape(part)])


class SplitText(Sequence[str]):
    """Splitting costs half as much as cutting by a pattern, and most blocks are asked for only their odd lines."""

    def __init__(self, text: str, starts: Sequence[int] | None = None) -> None:
        """Every line of `text` has its line end. `starts` has where each begins and the last ends, from any origin."""
        self.text, self._starts, self._origin = text, starts, starts[0] if starts else 0
        self._holds: dict[str, bool] = {}

    @classmethod
    def of(cls, lines: list[str]) -> "SplitText":
        """No line may hold a line end."""
        joined = cls("\n".join([*lines, ""]))
        joined.all = lines
        return joined

    @cached_property
    def all(self) -> list[str]:
        self._starts = None
        lines = self.text.split("\n")
        lines.pop()
        return lines

    @cached_property
    def encoded(self) -> bytes:
        return self.text.encode()

    def __len__(self) -> int:
        return len(self._starts) - 1 if self._starts else len(self.all)

    def __iter__(self) -> Iterator[str]:
        return iter(self.all)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice) -> list[str]: ...
    def __getitem__(self, rows: Any) -> Any:
        if not (starts := self._starts):
            return self.all[rows]
        own = range(len(starts) - 1)[rows]
        if isinstance(own, int):
            return self.text[starts[own] - self._origin : starts[own + 1] - self._origin - 1]
        if own.step != 1 or not own:
            return list(self.at(own))
        return self.text[starts[own.start] - self._origin : starts[own.stop] - self._origin - 1].split("\n")

    def at(self, rows: Rows) -> Sequence[str]:
        if not self._starts or _FEW * len(rows) > len(self):
            return self.all if len(rows) == len(self) else pick(self.all, rows)
        starts, origin = self._starts, self._origin
        return [self.text[starts[row] - origin : starts[row + 1] - origin - 1] for row in rows]

    def holds(self, part: str) -> bool:
        """`part` is ASCII, with no line end. Most blocks lack it, which Hyperscan tells fastest."""
        if part not in self._holds:
            self._holds[part] = bool(_scanner(part).match_ends(self.encoded, 0, len(self.encoded), most=1))
        return self._holds[part]

    def rows_holding(self, part: str) -> list[int]:
        if not self.holds(part):
            return []
        text, rows, starts = self.text, list[int](), self._starts
        position = text.find(part)
        while starts and position >= 0 and _FEW * len(rows) < len(starts):
            rows.append(bisect_right(starts, self._origin + position) - 1)
            position = text.find(part, starts[rows[-1] + 1] - self._origin)
        return rows if position < 0 else list(compress(count(), map(contains, self.all, repeat(part))))
