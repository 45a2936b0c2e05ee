"""The positions of matching events, in order of time across files and within them.

An event may be given once nothing unread can come before it. So each file has a bound: the best key that its
unread blocks may hold. The bound is exact where statistics of those blocks are known. A small file with none is
read whole. Only a large one is taken to be written in order of time.
"""

import heapq
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import accumulate, chain, repeat
from typing import NamedTuple

from loglens import limits
from loglens.execute.executor import Batches, ScanExecutor
from loglens.execute.ranges import ENDLESS, BlockRange, ScanFacts, in_decoder_order, small_enough_to_sort
from loglens.model import DAY
from loglens.scan.batch import Batch
from loglens.sources.snapshots import Source

# A time, a file's rank by age, and an offset. For the newest first, each is negated.
SortKey = tuple[int, int, int]

_BEFORE_ALL: SortKey = -4 * ENDLESS, 0, 0
_UNKNOWN_BLOCKS = 4  # A growing file has no statistics for its last few blocks.
_FEW_MATCHES = 256  # So few are listed at once, since finding them again could mean decoding an archive again.


class Position(NamedTuple):
    """A matching event. Or, if `is_event` is false, the matches of a block from `key` on, to be listed when due."""

    key: SortKey
    is_event: bool
    block: int
    default_time: int  # This orders the block's matches that have no time.
    time: int | None = None  # the event's, which it may have taken from a neighbour

    @property
    def rank(self) -> int:
        return abs(self.key[1])

    @property
    def offset(self) -> int:
        return abs(self.key[2])


@dataclass
class _MergedFile:
    """A file that is read only as far as the pages need."""

    blocks: range  # all that are to be read, in that order
    unread: deque[BlockRange]
    bound: SortKey = _BEFORE_ALL
    next_bound: SortKey = _BEFORE_ALL  # Neighbouring blocks may overlap in time, so an assumed bound lags by one.
    bounds_by_rest: Sequence[int] = field(default_factory=list)  # the exact bound, by how many blocks are unread


class TimeMerge:
    def __init__(self, sources: list[Source], findings: ScanFacts, block_bytes: int, *, newest_first: bool) -> None:
        """`sources` has the most recently written first."""
        self.sources = sources[::-1]
        self._ranks = {source.id: rank for rank, source in enumerate(self.sources)}
        self._findings, self._block_bytes, self._sign = findings, block_bytes, -1 if newest_first else 1
        self._positions: list[Position] = []  # a heap
        self._to_sort: deque[BlockRange] | None = None  # These are read whole before anything is given.
        self._files: dict[int, _MergedFile] = {}
        self._bounds: list[tuple[SortKey, int]] = []  # a heap of those files' bounds, with their ranks
        self._last_times: dict[int, int] = {}  # by rank, of the last match read
        self._last_given = _BEFORE_ALL
        self.found_late: set[str] = set()  # the ids of files with events that belonged on an earlier page

    @property
    def is_exhausted(self) -> bool:
        return self._to_sort is not None and not (self._to_sort or self._positions or self._bounds)

    def assumed_in_order(self) -> list[Source]:
        return [
            self.sources[rank]
            for rank, file in self._files.items()
            if file.unread and not file.bounds_by_rest and not self._is_read_against_time(file)
            if not self._findings.profiles[self.sources[rank].id].lacks_times
            if not self.sources[rank].snapshot.has_ordered_blocks
        ]

    def only(self, events: Iterable[tuple[str, int, int, int | None]]) -> list[Position]:
        """The positions of events that are known already, as in `Pager.follow`. No others will be sought."""
        self._to_sort = deque()
        return [Position((0, self._ranks[id], offset), True, block, 0, time) for id, block, offset, time in events]

    def forget(self, rank: int) -> None:
        """Give nothing more of a file that is lost."""
        self._positions = sorted(position for position in self._positions if position.rank != rank)
        self._bounds = sorted(bound for bound in self._bounds if bound[1] != rank)

    def take(self, executor: ScanExecutor, count: int, looks_on: Callable[[], bool]) -> list[Position]:
        """The next `count` events, or fewer at the end or the time limit.

        After those it reads on while `looks_on`, until it is known whether there is another.
        """
        self._executor = executor
        self._most_listed = max(32, min(count + 1, max(count, 8000) // max(len(self.sources), 1)))
        taken: list[Position] = []
        readers: dict[int, Batches] = {}
        with ExitStack() as stack:
            stack.callback(delattr, self, "_executor")  # It serves one call, and the merge is kept behind a token.
            if self._to_sort is None:
                self._to_sort = self._plan()
            for source, batch in chain.from_iterable(executor.read(self._to_sort)):
                self._add(source, batch)
            while not self._to_sort and (self._positions or self._bounds):
                if len(taken) == count and (self._positions or not looks_on()):
                    break
                if self._bounds and not (self._positions and self._positions[0].key <= self._bounds[0][0]):
                    rank = self._bounds[0][1]
                    if rank not in readers:
                        reader = executor.read(self._files[rank].unread, lazily=True)
                        readers[rank] = stack.enter_context(closing(reader))
                    if not self._read_on(rank, readers[rank]):
                        break
                    # Only in a file that is out of order can an event turn up before one that was taken.
                    while taken and self._positions and self._positions[0].key < taken[-1].key:
                        heapq.heappush(self._positions, taken.pop())
                elif self._positions[0].is_event:
                    taken.append(heapq.heappop(self._positions))
                elif not self._list_best_block():
                    break
        self._findings.is_complete = not (self._to_sort or self._bounds)
        self.found_late.update(self.sources[position.rank].id for position in taken if position.key < self._last_given)
        self._last_given = max([self._last_given, *(position.key for position in taken[-1:])])
        return taken

    def _plan(self) -> deque[BlockRange]:
        """Give a bound to each file that can have one, and return the others."""
        to_sort = []
        newest_first = self._sign < 0
        start_in = self._executor.row_filter.filters.start_in
        ranges = [
            BlockRange.of(source, self._block_bytes, newest_first=newest_first, start=start_in(source))
            for source in self.sources
        ]
        self._findings.bytes_total = sum(whole.stored_bytes(self._block_bytes) for whole in ranges)
        small = small_enough_to_sort(ranges[:: self._sign], self._block_bytes)
        for rank, whole in list(enumerate(ranges))[:: self._sign]:
            file = _MergedFile(whole.blocks, deque([whole]))
            # Looking for statistics costs a profile, which a small file that is simply read may never need.
            if whole.source.id not in small or (whole.decoder_key is None and whole.blocks[2 * _UNKNOWN_BLOCKS :]):
                self._find_exact_bounds(file, whole.source)
            # Taking turns between the members of a compressed tar would decode it again at each turn.
            if (whole.source.id in small and not file.bounds_by_rest) or whole.source.snapshot.shares_decoder:
                to_sort.append(whole)
            elif profile := self._executor.profile(whole.source):
                first = profile.last_time if newest_first else profile.first_time
                if file.bounds_by_rest:
                    file.bound = file.bounds_by_rest[-1], -ENDLESS, 0
                elif first is not None:
                    file.bound = file.next_bound = self._sign * first, -ENDLESS, 0
                elif newest_first and (profile.first_time or ENDLESS) <= whole.source.modified:
                    # An archive's last event is no later than its last change, give or take a zone.
                    file.bound = -(whole.source.modified + DAY), 0, 0
                self._files[rank] = file
                heapq.heappush(self._bounds, (file.bound, rank))
        return in_decoder_order(to_sort)

    def _find_exact_bounds(self, file: _MergedFile, source: Source) -> None:
        """There are none unless earlier scans left the times of nearly all of the file's blocks."""
        if source.snapshot.shares_decoder or not (profile := self._executor.profile(source)):
            return
        cached, bounds, unknown = self._executor.cached(source, profile), [], 0
        if source.snapshot.decoder_key is not None:
            known = (cached.stats_of(source, number) for number in cached.stats.copy())
            ends = (stats.block.number for stats in known if stats and stats.block.is_last)
            if (last := min(ends, default=None)) is None:
                return
            file.blocks = range(file.blocks.start, last + 1)
        for number in reversed(file.blocks):
            stats = cached.stats_of(source, number)
            best = stats and (stats.counts.last if self._sign < 0 else stats.counts.first)
            is_unknown = best is None and not (stats and not stats.counts.total)
            if (unknown := unknown + is_unknown) > _UNKNOWN_BLOCKS:
                return
            bounds.append(_BEFORE_ALL[0] if is_unknown else ENDLESS if best is None else self._sign * best)
        file.bounds_by_rest = array("q", accumulate(bounds, min, initial=ENDLESS))

    def _is_read_against_time(self, file: _MergedFile) -> bool:
        return self._sign < 0 and file.unread[0].decoder_key is not None

    def _read_on(self, rank: int, reader: Batches) -> bool:
        """Read more of the file with the best bound. False at the time limit."""
        file = self._files[rank]
        step = next(reader, None)
        if step is None:
            if not file.unread:
                heapq.heappop(self._bounds)
            return not file.unread
        for source, batch in step:
            self._add(source, batch)
            if file.bounds_by_rest:
                rest = abs(file.blocks[-1] - batch.block.number)
                file.bound = file.bounds_by_rest[rest], -ENDLESS, 0
            elif self._sign < 0 and source.snapshot.decoder_key:
                file.bound = _BEFORE_ALL  # Its newest events come last, so once begun it is read to its end.
            else:
                file.bound = file.next_bound
                if batch:
                    file.next_bound = self._keys(rank, batch, self._default_time(rank))[0 if self._sign < 0 else -1]
                elif batch.opening_time is not None:
                    file.next_bound = self._sign * batch.opening_time, -ENDLESS, 0
        heapq.heapreplace(self._bounds, (file.bound, rank))
        return True

    def _add(self, source: Source, batch: Batch) -> None:
        rank = self._ranks[source.id]
        if not (matches := batch.select(self._executor.row_filter.mask(source, batch, self._findings.funnel), ())):
            return
        counts, default = matches.counts, self._default_time(rank)
        best, worst = (counts.last, counts.first) if self._sign < 0 else (counts.first, counts.last)
        key = self._sign * (default if best is None else best), self._sign * rank, -ENDLESS
        if worst is not None:
            self._last_times[rank] = worst
        position = Position(key, False, batch.block.number, default)
        if len(matches) <= _FEW_MATCHES and len(self._positions) < limits.LISTED_MATCHES:
            self._list(position, matches, _FEW_MATCHES)
        else:
            heapq.heappush(self._positions, position)

    def _list_best_block(self) -> bool:
        """False at the time limit."""
        position = self._positions[0]
        unread = deque([BlockRange(self.sources[position.rank], range(position.block, position.block + 1))])
        batches = self._executor.read_again(unread)
        if unread:
            return False
        heapq.heappop(self._positions)
        for source, batch in batches:
            self._list(position, batch.select(self._executor.row_filter.mask(source, batch), ()), self._most_listed)
        return True

    def _list(self, position: Position, matches: Batch, most: int) -> None:
        """Push the block's best events from `position` on, and one position for the others."""
        keys = sorted(filter(position.key.__le__, self._keys(position.rank, matches, position.default_time)))
        untimed = {matches.base + start for start in matches.starts[: matches.counts.untimed]}
        for nth, key in enumerate(keys[: most + 1]):
            time = None if abs(key[2]) in untimed else self._sign * key[0]
            heapq.heappush(self._positions, Position(key, nth < most, position.block, position.default_time, time))

    def _keys(self, rank: int, batch: Batch, default_time: int) -> list[SortKey]:
        """Events with no time are a block's first, since any later one takes a time from above."""
        times, sign = batch.times, self._sign
        if untimed := batch.counts.untimed:
            times = [*repeat(times[untimed] if untimed < len(times) else default_time, untimed), *times[untimed:]]
        return [
            (sign * time, sign * rank, sign * (batch.base + start))
            for time, start in zip(times, batch.starts, strict=True)
        ]

    def _default_time(self, rank: int) -> int:
        source = self.sources[rank]
        profile = self._findings.profiles[source.id]
        at_end = profile.last_time if self._sign < 0 else profile.first_time
        return self._last_times.get(rank) or at_end or source.modified
