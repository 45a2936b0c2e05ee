"""Records: the rows of a block that are laid out alike, as columns of named parts.

Framing makes them, masking replaces those that hold secrets, and only then are their parts given roles. A record's
row is the index of its first line in the block.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from loglens.cells import Rows, holding, picker
from loglens.formats.fields import Fields
from loglens.formats.labels import Labels
from loglens.model import Content, MaskedContent

Hide = Callable[[Sequence[str]], Sequence[str]]  # It gives texts with marks for their addresses and random tokens.


@dataclass
class Records:
    rows: Rows

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, indexes: Rows) -> Self:
        raise NotImplementedError

    def contents(self) -> list[Content]:
        """Each record as the masker is to see it."""
        raise NotImplementedError

    def masked(self, contents: Sequence[MaskedContent]) -> "Records":
        """The same records, with the masked parts of their `contents`."""
        raise NotImplementedError

    def messages(self) -> Sequence[str]:
        """With the lines below them, traces included."""
        raise NotImplementedError

    def message_lines(self) -> tuple[Sequence[str], dict[int, str]]:
        """A cell for each message, and by index those of several lines, whose cells may hold only their first."""
        messages = self.messages()
        return messages, {index: messages[index] for index in holding(messages, "\n")}

    def stated_messages(self) -> Sequence[str]:
        """Without those that are put together from other parts."""
        return self.messages()

    def fields(self, hide: Hide) -> Fields:
        raise NotImplementedError

    def loggers(self) -> Sequence[str] | None:
        return None

    def templates(self) -> Sequence[str] | None:
        """The logger's own."""
        return None

    def statuses(self) -> Sequence[str] | None:
        """An access log's, which tell one kind of request from another."""
        return None

    def exceptions(self) -> dict[int, dict[str, str]]:
        """By its index, the exception of each record that states one apart from its message."""
        return {}

    def written(self) -> Sequence[str] | None:
        """A line of text around its time and level, so that a search can span its parts."""
        return None


@dataclass
class Framed:
    """Records with their times and levels, which are read before masking, since an operator's rule may hide them."""

    records: Records
    times: Sequence[int | None]
    levels: Sequence[int]
    stamps: Sequence[Any] | None = None  # the times as they are written
    problem: str = ""  # what is wrong with these records, as the end of a sentence about the file
    labels: Labels | None = None
    inferred_levels: Sequence[int] | None = None  # the levels of those that state none
    is_composed: bool = False  # Their parts do not stand in their lines as they are.

    def at(self, indexes: Rows) -> "Framed":
        chosen = picker(indexes)
        return replace(
            self,
            records=self.records.at(indexes),
            times=chosen(self.times),
            levels=chosen(self.levels),
            stamps=None,
            labels=self.labels and self.labels.at(indexes),
            inferred_levels=self.inferred_levels and chosen(self.inferred_levels),
        )
