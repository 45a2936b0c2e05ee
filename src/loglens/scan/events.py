"""The third stage: masked records as events. Every column, and every event that is shown, is read here."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import repeat
from operator import add
from typing import Any, NamedTuple

from loglens.cells import Rows, among, concatenated, first_present, holding, pick, replaced, where, without
from loglens.formats import exceptions
from loglens.formats.cutting import Cut, GroupsRead
from loglens.formats.detect.profile import Sample, ends
from loglens.formats.envelopes import PLAIN_MESSAGE
from loglens.formats.fields import Fields
from loglens.formats.frame import Framer
from loglens.formats.labels import Labels
from loglens.formats.records import Framed
from loglens.formats.text.records import TextRecords
from loglens.masking import Masker
from loglens.model import LEVELS, MISSING, Event, named_leaves
from loglens.scan.hiding import hidden
from loglens.scan.mask import MaskedFrame
from loglens.sources.blocks import Block, frame_of

Part = tuple[Rows, str, Sequence[Any]]  # the indexes of some events, the name of a part of them, and its values


class _Told(NamedTuple):
    messages: Sequence[str]
    longer: Rows
    exceptions: dict[int, dict[str, str]]


class Events:
    """The events of one group of masked records. An index is into the group.

    Addresses and random tokens still stand in the columns that it gives, since many questions need only a few
    of those texts. Whatever is made of them must go through `hidden` first.
    """

    def __init__(self, masked: MaskedFrame, group: Framed) -> None:
        self._masked, self._frame, self._group = masked, masked.frame, group
        self.masker, self.records, self.levels = masked.masker, group.records, group.levels

    def __len__(self) -> int:
        return len(self.records)

    def at(self, indexes: Rows) -> "Events":
        return self if len(indexes) == len(self) else Events(self._masked, self._group.at(indexes))

    def hidden(self, values: Sequence[Any], name: str = "") -> Sequence[Any]:
        return hidden(values, name, self.masker)

    @property
    def messages(self) -> Sequence[str]:
        """Without their traces."""
        return self._told.messages

    @property
    def longer(self) -> Rows:
        """The indexes of the messages that still have several lines."""
        return self._told.longer

    @property
    def exceptions(self) -> dict[int, dict[str, str]]:
        """By index. They are masked in full."""
        return self._told.exceptions

    @cached_property
    def loggers(self) -> Sequence[str] | None:
        outer, loggers = self._group.labels, self.records.loggers()
        return outer.around(Labels(outer.fields, loggers=loggers)).loggers if outer and outer.loggers else loggers

    @cached_property
    def fields(self) -> Fields:
        # `self.hidden` would make a cycle, which keeps the whole frame until the collector's rare next run.
        outer, fields = self._group.labels, self.records.fields(partial(hidden, name="", masker=self.masker))
        return (
            outer.around(Labels(fields, loggers=outer.loggers and self.records.loggers())).fields if outer else fields
        )

    def values(self, name: str) -> Sequence[Any] | None:
        """The value that a NAME stands for in each event, or MISSING. It may be None if no event has one."""
        if name == "level":
            return pick(LEVELS, self.levels)
        if name in ("logger", "message"):
            texts = self.messages if name == "message" else self.loggers
            return texts if not texts or all(texts) else [text or MISSING for text in texts]
        if _is_hidden(name, self.masker):  # A key of this name is hidden, and then stands for no field.
            return None
        found = first_present(map(self.fields.find, dict.fromkeys((name.removeprefix("fields."), name))))
        if name.startswith("exception.") and self.exceptions:
            parts = ((index, parts.get(name.removeprefix("exception."))) for index, parts in self.exceptions.items())
            return replaced(found or [MISSING] * len(self), {index: part for index, part in parts if part})
        return found

    def has(self, name: str) -> bool:
        return any(value is not MISSING for value in self.values(name) or ())

    def parts(self, done: Collection[int], *, in_full: bool, word: str = "") -> Iterator[Part]:
        """What a search sees of each event, in order. Later parts are not read of the events that are `done`.

        `in_full` is as in `Fields.columns`. A search for a `word` may be given a whole line before the line's fields.
        """
        yield range(len(self)), "", self.messages
        others = self.at(indexes := without(range(len(self)), done))
        if others.loggers:
            yield indexes, "", others.loggers
        if word and (lines := others._lines_without(word)):
            yield indexes, "", lines
        yield from ((indexes, *column) for column in others.fields.columns(in_full=in_full))
        for part in ("type", "message", "stack") if self.exceptions else ():
            yield list(self.exceptions), "", [parts.get(part, "") for parts in self.exceptions.values()]
        if others.lines and (rest := without(indexes, done)):
            yield rest, "", self.at(rest).written() or ()

    @property
    def lines(self) -> Sequence[str] | None:
        """The first lines of text events, with a system log's prefix. They hold all of `written`."""
        lines = self.records.groups.lines if isinstance(self.records, TextRecords) else None
        prefixes = self._group.labels and self._group.labels.prefixes
        return list(map(add, prefixes, lines)) if prefixes and lines else prefixes or lines

    def _lines_without(self, word: str) -> Sequence[str] | None:
        """The first lines, if they are as good as `written`, since no time or level in them holds this word."""
        records = self.records
        if isinstance(records, TextRecords) and isinstance(records.groups, Cut) and not records.format.is_logfmt:
            cells = concatenated(map(records.groups.texts, records.format.header_groups))
            return None if word.lower() in "\n".join(cells).lower() else records.groups.lines
        return None

    def written(self) -> Sequence[str] | None:
        """The first lines of text events around their times and levels, so that a search can span their parts."""
        records, written = self.records, self.records.written()
        if prefixes := self._group.labels and self._group.labels.prefixes:
            if isinstance(records, TextRecords) and records.format is PLAIN_MESSAGE:
                written = list(map(add, prefixes, records.first_lines()))
            else:
                written = list(map("{}\n{}".format, prefixes, written or repeat("")))
        as_folded = {}
        for index in among(records.rows, self._frame.folded):  # Such a line stays searchable as it was written.
            if opening := self._frame.lines.folds[records.rows[index]].opening:
                text, message = written[index] if written else "", self.messages[index]
                before, found, _ = text.rpartition(message) if message else ("", "", "")
                before = before if found else f"{text}\n"
                as_folded[index] = f"{before}{opening}{message}]"
        return replaced(written or [""] * len(self), as_folded) if as_folded else written

    def narrowed(self, test: Callable[[Sequence[str]], Rows], escapes: Sequence[str]) -> Rows:
        """The indexes of the events whose lines in the file pass a test, or may not show their parts as they are.

        `escapes` are the signs of a spelling that would deceive the test.
        """
        lines, rows = self._frame.lines, self.records.rows
        if self._group.is_composed or self.records.templates():
            return range(len(self))
        texts = (not lines.outer and self.lines) or pick(lines.file_texts, rows)
        odd = among(rows, {*self._frame.joined.below, *lines.more, *lines.split, *lines.encoded})
        odd += (index for sign in escapes for index in holding(texts, sign))
        return sorted({*test(texts), *odd}) if odd else test(texts)

    def field_names(self) -> Iterator[str]:
        """Dotted and masked, once for each event that has the field."""
        return (name for fields in self.hidden(self.fields.dicts()) for name, _ in named_leaves(fields))

    def whole(self) -> list[Event]:
        blank, lines, rows = [""] * len(self), self._frame.lines, self.records.rows
        events = list(
            map(
                Event,
                self._group.times,
                self.levels,
                map(add, pick(lines.starts, rows), repeat(self._masked.block.base)),
                self.hidden(self.messages),
                self.hidden(self.loggers or blank),
                self.hidden(self.fields.dicts()),
            )
        )
        for index, exception in self.exceptions.items():
            events[index].exception = exception
        for index in among(rows, self._frame.folded):
            events[index].repeats = lines.folds[rows[index]].repeats
        for index in where(self._group.inferred_levels or ()):
            events[index].inferred = ("level",)
        return events

    @cached_property
    def _told(self) -> _Told:
        """A trace is masked before it is taken apart, since that could cut an address in two."""
        (cells, whole), stated = self.records.message_lines(), self.records.exceptions()
        found = {
            index: exceptions.describe(parts.get("stack", "")) | parts
            for index, parts in zip(stated, self.hidden(list(stated.values())), strict=True)
        }
        traced = [index for index, text in whole.items() if index not in stated and exceptions.may_hold_trace(text)]
        for index, text in zip(traced, self.hidden([whole[index] for index in traced]), strict=True):
            whole[index], exception = exceptions.split(text)
            if exception:
                found[index] = exception
        messages = replaced(cells, {index: text for index, text in whole.items() if text != cells[index]})
        return _Told(messages, [index for index, text in whole.items() if "\n" in text], found)


@lru_cache(maxsize=1024)
def _is_hidden(name: str, masker: Masker) -> bool:
    return hidden([name], "", masker) != [name]


def masked_frame(
    block: Block, framer: Framer, masker: Masker, offsets: Iterable[int], groups_read: GroupsRead | None = None
) -> MaskedFrame:
    """The records of a block that hold these offsets in its file."""
    places = sorted(offset - block.base for offset in offsets if block.start <= offset - block.base < block.end)
    return MaskedFrame(frame_of(block, framer, places, groups_read), block, framer, masker)


def events_at_ends(sample: Sample, framer: Framer, masker: Masker, count: int) -> Iterator[Events]:
    """About `count` from each end of a file."""
    for frame in ends(framer, sample, count):
        block = Block(frame.lines.data, 0, 0, len(frame.lines.data))
        yield from events_of(MaskedFrame(frame, block, framer, masker, is_excerpt=True))


def events_of(masked: MaskedFrame) -> list[Events]:
    return [Events(masked, group) for group in masked.groups]


def whole_events(masked: MaskedFrame) -> Sequence[Event]:
    """In the order of the file."""
    return masked.interleaving(events.whole() for events in events_of(masked))
