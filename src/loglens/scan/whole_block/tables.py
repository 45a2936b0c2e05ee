"""A table: lines of one block that are laid out alike, read a column at a time.

A row is a line's index in its block. A column of a table is a list or a dict that is indexed by row.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple

from loglens.masking import Masker
from loglens.scan.batch import Column
from loglens.scan.rows import Rows, pick
from loglens.scan.whole_block.split_text import SplitText

ByRow = Sequence[Any] | Mapping[int, Any]


class Unsupported(Exception):
    """A table cannot give a column, so its lines go to the reader."""


class Search(NamedTuple):
    """What a search could match, so that a table may leave out the texts in which it cannot."""

    masker: Masker
    numbers: bool  # the spelling of a number, a boolean or null
    edges: bool  # the start or the end of a text, so that a part of a line may match where the line does not
    captures: bool = False  # It matters which text holds the first match.


def at(column: ByRow, rows: Rows) -> Sequence[Any]:
    """A column's cells in these rows. The result must not be changed: it may be the column itself."""
    if isinstance(column, Mapping):
        return list(map(column.__getitem__, rows))
    if isinstance(column, SplitText):
        return column.at(rows)
    return column if len(rows) == len(column) else pick(column, rows)


def by_row(rows: Rows, cells: Sequence[Any]) -> ByRow:
    """`rows` is sorted, so if it has no gap the cells need no index."""
    return cells if not rows or rows[-1] == len(rows) - 1 else dict(zip(rows, cells, strict=True))


def where(rows: Rows, tests: Any) -> list[int]:
    return list(compress(rows, tests))


def has_none(cells: Sequence[Any]) -> bool:
    """`all` is several times quicker than `in`, which asks each cell to compare itself."""
    return not all(cells) and None in cells


def positions_of(cells: Sequence[Any], wanted: Any) -> list[int]:
    """Quick if few cells are `wanted`."""
    found, position = [], -1
    for _ in range(cells.count(wanted)):
        found.append(position := cells.index(wanted, position + 1))
    return found


@lru_cache(maxsize=128)
def _line_pattern(body: str, groups: frozenset[str]) -> re.Pattern[str]:
    captured = re.sub(r"\(\?P<(\w+)>", lambda group: group[0] if group[1] in groups else "(?:", body)
    return re.compile(rf"(?:{captured})\n|(?P<unfit>.*+\n)", re.ASCII | re.MULTILINE)


def cut(text: str, rows: Rows, body: str, groups: frozenset[str]) -> tuple[dict[str, ByRow], list[int], str]:
    """Cut the lines of `text`, which are these rows, with one call. `body` must match a line to its end.

    Returns the column of each of `groups`, and the rows and the text of the lines that did not match.
    """
    regex = _line_pattern(body, groups)
    parts, stride = regex.split(text), regex.groups + 1
    if len(parts) != len(rows) * stride + 1:
        raise Unsupported  # A pattern ran over a line's end.
    columns = {name: parts[number::stride] for name, number in regex.groupindex.items()}
    unfit = columns.pop("unfit")
    unfit_lines = list(filter(None, unfit))
    unfit_rows = where(rows, unfit) if unfit_lines else []
    return {name: by_row(rows, cells) for name, cells in columns.items()}, unfit_rows, "".join(unfit_lines)


class Labelled:
    """What both a table and an envelope say of a row. All text is as written, except where a method says masked."""

    def loggers(self, rows: Rows) -> Sequence[str] | None:
        return None

    def field(self, name: str, rows: Rows, masker: Masker) -> Column | None:
        """The masked values that `model.follow` finds in the fields. None if no row can have one."""
        raise NotImplementedError

    def field_texts(self, rows: Rows, search: Search) -> Iterator[Sequence[str]]:
        """The texts of the fields, in their order. A row that has fewer has empty ones."""
        raise NotImplementedError


class Table(Labelled):
    rows: Rows
    times: Sequence[int | None]  # These two are in the order of `rows`.
    levels: bytes
    is_written_as_text = True  # Its events have `written`, which holds the whole line but for its time and level.
    messages_below: Mapping[int, str] = {}  # by row, where a line is only a header and the next begins its message

    def messages(self, rows: Rows) -> Sequence[str]:
        raise NotImplementedError

    def body(self, row: int, message: str, below: str) -> str:
        """A row's message with the lines below it."""
        return f"{message}\n{below}"

    def written(self, rows: Rows) -> Sequence[str]:
        return [""] * len(rows)

    def exceptions(self, rows: Rows) -> dict[str, Sequence[str]]:
        """The parts of an exception that each row states apart from its message."""
        return {}

    def statuses(self, rows: Rows) -> Sequence[str] | None:
        return None

    def templates(self, rows: Rows) -> Sequence[str] | None:
        return None
