"""Matching events, a page at a time. Only the events of the page are ever built."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import accumulate, repeat, takewhile
from operator import attrgetter
from typing import Any, NamedTuple

from loglens import limits
from loglens.cells import split_by, where
from loglens.execute.budget import Budget
from loglens.execute.engine import Engine
from loglens.execute.executor import ScanExecutor
from loglens.execute.merge import Position, TimeMerge
from loglens.execute.ranges import ScanFacts
from loglens.formats.cutting import GroupsRead
from loglens.formats.frame import framer_for
from loglens.masking import Masker, Policy
from loglens.model import Event
from loglens.query.filters import Filters
from loglens.rows import FieldPath, shown_content
from loglens.scan.events import masked_frame, whole_events
from loglens.scan.scanner import masker_for
from loglens.scan.search import Literal
from loglens.sources.blocks import read_block
from loglens.sources.snapshots import Source
from loglens.sources.streams import Interrupted, Stream

_SECONDS_TO_LOOK_PAST_A_PAGE = 0.1
_LEAST_ROW_BYTES = 80
_EVENTS_AT_ONCE = 128
_Keep = Callable[[Sequence[Position], Sequence[Event], int], bool]  # The number is their size in the file.


class PagedEvent(NamedTuple):
    """An event, already shortened for a list: whole ones could fill the memory."""

    time: int | None
    level: int
    offset: int
    repeats: int
    inferred: tuple[str, ...]
    content: dict[str, Any]
    is_clipped: bool
    size: int  # less than it will take in a result


class Page(NamedTuple):
    hits: list[tuple[Source, PagedEvent]]
    is_cut_short: bool  # by the time limit
    may_have_more: bool


def hit_of(event: Event, fields: tuple[str, ...], masker: Masker) -> PagedEvent:
    shown = shown_content(event, _glob_test(fields, masker) if fields else None)
    return PagedEvent(event.time, event.level, event.offset, event.repeats, event.inferred, *shown)


@lru_cache(maxsize=16)
def _glob_test(globs: tuple[str, ...], masker: Masker) -> Callable[[FieldPath], bool]:
    """A field is wanted if a glob fits its dotted name, or that of an object around it."""
    if "*" in globs:
        return bool
    wanted = [Literal(glob.removeprefix("fields."), masker, case_sensitive=True, wildcard="*") for glob in globs]
    return lambda path: any(glob.is_all_of(name) for name in accumulate(path, "{}.{}".format) for glob in wanted)


class Pager:
    def __init__(
        self,
        engine: Engine,
        policy: Policy,
        filters: Filters,
        sources: list[Source],
        fields: tuple[str, ...],
        *,
        newest_first: bool,
    ) -> None:
        self.findings = ScanFacts()
        self._policy, self._filters, self._block_bytes = policy, filters, engine.settings.block_bytes
        self._fields = fields
        self._merge = TimeMerge(
            filters.worth_reading(sources), self.findings, self._block_bytes, newest_first=newest_first
        )
        self._groups_read = GroupsRead()
        self._next: dict[Position, PagedEvent | None] = {}  # the events to give next, in order; None until one is built

    def follow(self, events: Iterable[tuple[str, int, int, int | None]]) -> None:
        """Give just these events, in this order. Each is its file's id, its block, its offset and its time."""
        self._next = dict.fromkeys(self._merge.only(events))

    def assumed_in_order(self) -> list[Source]:
        """The files whose unread part could hold events that belong before those given."""
        return self._merge.assumed_in_order()

    def found_late(self) -> set[str]:
        """The ids of the files for which that assumption has proved wrong."""
        return self._merge.found_late

    def next_page(self, engine: Engine, budget: Budget, limit: int, max_bytes: int) -> Page:
        """To go on afterwards, call `keep`."""
        self.findings.long_lines = 0
        self.findings.problems.clear()
        wanted = min(limit, max_bytes // _LEAST_ROW_BYTES + 1)
        looks_until = cache(lambda: time.monotonic() + _SECONDS_TO_LOOK_PAST_A_PAGE)
        with ScanExecutor(engine, budget, self.findings, self._policy, self._filters) as executor:
            if len(self._next) < wanted:
                taken = self._merge.take(executor, wanted - len(self._next), lambda: time.monotonic() < looks_until())
                self._next |= dict.fromkeys(taken)
            self._build(executor, wanted, max_bytes)
        budget.check_cancelled()
        hits = self._built(wanted)
        is_full = len(hits) == wanted or sum(hit.size for _, hit in hits) > max_bytes
        has_more = len(hits) < len(self._next) or not self._merge.is_exhausted
        return Page(hits, has_more and not is_full and budget.is_spent(), has_more)

    def stream(self, engine: Engine, budget: Budget) -> Iterator[list[tuple[Source, Event]]]:
        """All the matching events, whole, a run at a time."""
        waiting: list[Position] = []
        count, most = _EVENTS_AT_ONCE, limits.STREAMED_EVENTS
        with ScanExecutor(engine, budget, self.findings, self._policy, self._filters) as executor:
            while waiting := waiting or self._merge.take(executor, count, bool):
                if (run := self._whole_run(executor, waiting[:count])) is None:
                    most = count = max(min(count, len(waiting)) // 2, 1)
                    continue
                yield run
                waiting, count = waiting[count:], min(8 * count, most)
                most = min(most + most // 8 + 1, limits.STREAMED_EVENTS)

    def _whole_run(self, executor: ScanExecutor, positions: list[Position]) -> list[tuple[Source, Event]] | None:
        """None if there are several, and they are too large to hold together."""
        built, room = dict[Position, tuple[Source, Event]](), limits.STREAMED_BYTES

        def keep(wanted: Sequence[Position], events: Sequence[Event], size: int) -> bool:
            nonlocal room
            built.update(
                zip(wanted, zip(repeat(self._merge.sources[wanted[0].rank]), events, strict=False), strict=True)
            )
            room -= size
            return room > 0 or len(positions) == 1

        for rank, of_file in self._by_file(positions):
            if room > 0 and not self._read(executor, rank, of_file, keep):
                built = {position: pair for position, pair in built.items() if position.rank != rank}
        return list(filter(None, map(built.get, positions))) if room > 0 or len(positions) == 1 else None

    def keep(self, count: int) -> None:
        """Only the first `count` events of the page were given."""
        self._next = dict(list(self._next.items())[count:])

    def _built(self, wanted: int) -> list[tuple[Source, PagedEvent]]:
        pairs = takewhile(lambda pair: pair[1], list(self._next.items())[:wanted])
        return [(self._merge.sources[position.rank], hit) for position, hit in pairs if hit]

    def _build(self, executor: ScanExecutor, wanted: int, max_bytes: int) -> None:
        """Build the next events until they fill the page. Some are built even past the time limit.

        Going back in an archive means decoding it again, so one pass builds all of its events.
        """
        while unbuilt := [position for position in list(self._next)[:wanted] if not self._next[position]]:
            if sum(hit.size for _, hit in self._built(wanted)) > max_bytes:
                return
            soonest, later = unbuilt[:_EVENTS_AT_ONCE], unbuilt[_EVENTS_AT_ONCE:]
            archives = set(filter(self._is_archive, {position.rank for position in soonest}))
            for rank, of_file in self._by_file(soonest + [position for position in later if position.rank in archives]):
                self._build_from(executor, rank, of_file)
                if executor.is_spent():
                    return

    def _is_archive(self, rank: int) -> bool:
        return self._merge.sources[rank].snapshot.decoder_key is not None

    def _by_file(self, positions: list[Position]) -> Iterator[tuple[int, list[Position]]]:
        """Each file's rank and positions, in an order in which no decoder goes back."""
        by_rank = split_by(map(attrgetter("rank"), positions), positions)
        for rank in sorted(by_rank, key=lambda rank: self._merge.sources[rank].snapshot.decoder_order):
            yield rank, sorted(by_rank[rank], key=attrgetter("offset")) if self._is_archive(rank) else by_rank[rank]

    def _build_from(self, executor: ScanExecutor, rank: int, positions: Sequence[Position]) -> None:
        masker, hits = masker_for(self._policy), dict[Position, PagedEvent]()

        def keep(built: Sequence[Position], events: Sequence[Event], _size: int) -> bool:
            hits.update(zip(built, (hit_of(event, self._fields, masker) for event in events), strict=True))
            return not executor.is_spent()

        if self._read(executor, rank, positions, keep):
            self._next |= hits
        else:
            self._next = {position: hit for position, hit in self._next.items() if hit or position.rank != rank}

    def _read(self, executor: ScanExecutor, rank: int, positions: Sequence[Position], keep: _Keep) -> bool:
        """Give `keep` a file's events, a block at a time, while it asks for more. False if the file is lost."""
        source = self._merge.sources[rank]
        framer, masker = framer_for(self.findings.profiles[source.id].dialect), masker_for(self._policy)

        def read(stream: Stream) -> bool:
            with suppress(Interrupted):
                for number, wanted in split_by(map(attrgetter("block"), positions), positions).items():
                    offsets = [abs(position.key[2]) for position in wanted]
                    block = read_block(stream, framer, number, self._block_bytes)
                    masked = masked_frame(block, framer, masker, offsets, self._groups_read)
                    found = whole_events(masked)
                    events = list(map({event.offset: event for event in found}.__getitem__, offsets))
                    for index in where(event.time is None for event in events):
                        events[index] = events[index].taking(wanted[index].time)
                    if not keep(wanted, events, masked.frame.size()):
                        break
            return True

        if not (is_there := executor.with_stream(source, read)):
            self._merge.forget(rank)
        return bool(is_there)
