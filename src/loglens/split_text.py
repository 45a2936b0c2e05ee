"""A column of lines that is held as one text.

Most blocks are cut into columns whole, and are asked for only a few of their lines. To split such a block would
cost a third as much as to cut it.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, count, repeat
from operator import add, itemgetter
from typing import Any, TypeVar

T = TypeVar("T")

_LINES_WORTH_A_SLICE = 4  # To split off so many lines costs what slicing out one does.


class _SlicedLines(dict[int, str]):
    """By row, each line from when it is first asked for."""

    def __init__(self, text: str, starts: Sequence[int]) -> None:
        self._text, self._starts = text, starts

    def __missing__(self, row: int) -> str:
        start = self._starts[row] - self._starts[0]
        line = self[row] = self._text[start : self._text.index("\n", start)]
        return line


class SplitText(Sequence[str]):
    def __init__(self, text: str, data: bytes, starts: Sequence[int]) -> None:
        """`text` is ASCII, and is what `data` holds from the first of `starts` on. It has more than one line."""
        self.text, self.data, self.starts = text if text.endswith("\n") else f"{text}\n", data, starts
        self._lines: _SlicedLines | list[str] = _SlicedLines(self.text, starts)

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._split())

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            rows = range(len(self))[row]
            return list(map(self.by_row(len(rows)).__getitem__, rows))
        return self._lines[row]

    def remember(self, rows: Iterable[int], lines: Iterable[str]) -> None:
        if isinstance(self._lines, _SlicedLines):
            self._lines.update(zip(rows, lines, strict=True))

    def by_row(self, wanted: int) -> Any:
        return self._split() if _LINES_WORTH_A_SLICE * (wanted - len(self._lines)) > len(self) else self._lines

    def _split(self) -> list[str]:
        if isinstance(self._lines, _SlicedLines):
            self._lines = self.text.split("\n")
            self._lines.pop()
        return self._lines


def indexable(cells: Sequence[T], wanted: int) -> Sequence[T]:
    """What gives so many of the cells soonest. It can only be indexed."""
    return cells.by_row(wanted) if type(cells) is SplitText else cells


def one_text(texts: Sequence[str]) -> str:
    """The texts, each followed by a line end."""
    return texts.text if isinstance(texts, SplitText) else "\n".join([*texts, ""])


def rows_at(texts: Sequence[str], offsets: Iterable[int]) -> list[int]:
    """The sorted rows that hold these offsets into their `one_text`."""
    if isinstance(texts, SplitText):
        starts = texts.starts
    else:
        starts = list(map(add, accumulate(map(len, texts), initial=0), count()))
    places = map(starts[0].__add__, offsets)
    return sorted(set(map((-1).__add__, map(bisect_right, repeat(starts), places))))


def joined_lines(texts: Sequence[str], first: int, last: int) -> str:
    """These lines and those between them, with a line end between each two."""
    if not isinstance(texts, SplitText):
        return "\n".join(texts[first : last + 1])
    origin, text = texts.starts[0], texts.text
    return text[texts.starts[first] - origin : text.index("\n", texts.starts[last] - origin)]


def characters_at(texts: Sequence[str], index: int) -> str:
    """That character of each text. A text must be at least `index` long, and one that ends there gives a line end."""
    if isinstance(texts, SplitText) and texts.starts[-1] + index < len(texts.data):
        return bytes(itemgetter(*texts.starts)(texts.data[index:])).decode()
    characters = list(map(itemgetter(slice(index, index + 1)), texts))
    return "".join(characters if all(characters) else (character or "\n" for character in characters))
