"""The event: what every format is read into, and what every filter and tool sees."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from enum import Enum
from itertools import accumulate
from typing import Any, NamedTuple

# A level is an index into LEVELS, so that levels compare as numbers.
LEVELS = ("unknown", "trace", "debug", "info", "warning", "error", "fatal")
UNKNOWN, TRACE, DEBUG, INFO, WARNING, ERROR, FATAL = range(len(LEVELS))

# A time is an integer: microseconds since the epoch.
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


class _Missing(Enum):
    """An enum, so that it is still itself after passing from a worker."""

    MISSING = 0
    __hash__ = object.__hash__  # An enum's own is written in Python, and a column may hold this in every row.


MISSING: Any = _Missing.MISSING


class Numeral(str):
    """A number that a log wrote without quotes, kept as text since a number would lose its spelling: 1.50, 007."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Numeral({super().__repr__()})"


def iso_time(time: int) -> str:
    return (EPOCH + time * MICROSECOND).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(slots=True)
class Content:
    """All that a record says, with every name that it is said under. It is masked whole, before any part has a role."""

    text: str = ""  # a record of text, or the message that a structured record's template gives
    spans: Sequence[tuple[int, int]] = ()  # the parts of `text` to show; with none, all of it is shown
    names: tuple[str, ...] = ()  # of the first spans
    members: dict[str, Any] | None = None  # a JSON record, or a row by its columns' names
    known_names: Collection[str] = ()  # keys of `members` that are loglens's own words, and so hold no secret
    possible_names: tuple[str, ...] = ()  # in a damaged row, any member may belong under any of these
    envelope: dict[str, Any] | None = None
    in_place: int = 0  # So many of the last spans are only searched, as parts of the text that `raw` shows.

    def pieces(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans] or [self.text]


class MaskedContent(NamedTuple):
    pieces: Sequence[str]  # one for each span, or else the whole text
    members: dict[str, Any] | None
    envelope: dict[str, Any] | None


@dataclass(slots=True)
class Event:
    """One log record. All its text is already masked: hidden values stand in it as marks."""

    time: int | None
    level: int
    offset: int = 0
    message: str = ""
    logger: str = ""
    fields: dict[str, Any] = field(default_factory=dict)
    # The keys are type, message, top_frame and stack, and for the root of a chain cause_type and cause_message.
    exception: dict[str, str] = field(default_factory=dict)
    repeats: int = 0  # where syslog folded a message's repeats into this one line, how many it stands for
    inferred: tuple[str, ...] = ()  # "time" and "level", where the record does not state them

    def taking(self, time: int | None) -> "Event":
        """The event, with a neighbour's time if it has none of its own."""
        if self.time is not None or time is None:
            return self
        return replace(self, time=time, inferred=("time", *self.inferred))


def follow(tree: dict[str, Any], path: str) -> Any:
    """Find `a.b` as a dotted key, a nested one, or any mix of the two."""
    if path in tree:
        return tree[path]
    dot = path.find(".")
    while dot >= 0:
        branch = tree.get(path[:dot])
        if isinstance(branch, dict) and (found := follow(branch, path[dot + 1 :])) is not MISSING:
            return found
        dot = path.find(".", dot + 1)
    return MISSING


def openings_of(path: str) -> list[str]:
    """The keys of which a tree must have one for `follow` to find `path` in it."""
    return list(accumulate(path.split("."), "{}.{}".format))


def named_leaves(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value that is no object with members, under its dotted name."""
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from named_leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def unused_key(key: str, taken: dict[str, Any]) -> str:
    """Keys that mask alike are told apart by their place in the object."""
    unused, number = key, len(taken)
    while unused in taken:
        number += 1
        unused = f"{key} ({number})"
    return unused
