"""The lines of a block, as one text for the calls that take them all and one by one for the others."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, count, repeat
from operator import contains
from typing import Any, overload

_FEW = 8  # One line in so many is sliced out of the text sooner than the text is split.


class SplitText(Sequence[str]):
    """Splitting costs half as much as cutting by a pattern, and most blocks are asked for only their odd lines."""

    def __init__(self, text: str, starts: Sequence[int] | None = None) -> None:
        """Every line of `text` has its line end. `starts` has where each begins and the last ends, from any origin."""
        self.text, self._starts, self._origin = text, starts, starts[0] if starts else 0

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
        if isinstance(rows, slice):
            return list(map(self.__getitem__, range(len(self))[rows]))
        return self.text[starts[rows] - self._origin : starts[rows + 1] - self._origin - 1]

    def for_reading(self, how_many: int) -> Sequence[str]:
        """Whichever is the quicker to take so many lines from."""
        return self if self._starts and _FEW * how_many < len(self) else self.all

    def rows_holding(self, part: str) -> list[int]:
        """`part` may hold no line end."""
        text, rows, starts = self.text, list[int](), self._starts
        position = text.find(part)
        while starts and position >= 0 and _FEW * len(rows) < len(starts):
            rows.append(bisect_right(starts, self._origin + position) - 1)
            position = text.find(part, starts[rows[-1] + 1] - self._origin)
        return rows if position < 0 else list(compress(count(), map(contains, self.all, repeat(part))))
