"""A fold over every matching event of some files, which can stop at the time limit and go on later."""

from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import Generic, TypeVar

from loglens.analysis.fold import Fold
from loglens.execute.budget import Budget
from loglens.execute.engine import Engine
from loglens.execute.executor import ScanExecutor, start_workers
from loglens.execute.ranges import BlockRange, ScanFacts, in_decoder_order
from loglens.masking import Policy
from loglens.query.filters import Filters
from loglens.sources.snapshots import Source

F = TypeVar("F", bound=Fold)

_BLOCKS_IN_A_SEGMENT = 128


class FullScan(Generic[F]):
    """Reads the newest data first, so that a scan which is cut short has the part that most questions are about."""

    def __init__(self, policy: Policy, filters: Filters, sources: list[Source], fold: F) -> None:
        self.filters, self.sources, self.fold = filters, filters.worth_reading(sources), fold
        self.findings = ScanFacts()
        self._policy = policy
        self._unread: deque[BlockRange] | None = None
        self._columns = fold.columns()

    @property
    def is_complete(self) -> bool:
        return self.findings.is_complete

    def unfinished(self) -> set[str]:
        """The ids of the files that were not read to their end, for want of time or because they changed."""
        return {one.source.id for one in self._unread or ()} | self.findings.lost

    def advance(self, engine: Engine, budget: Budget) -> None:
        if self.is_complete:
            return
        if self._unread is None:
            start_workers(engine, budget, self.filters, self.sources)
        with ScanExecutor(engine, budget, self.findings, self._policy, self.filters, self._columns) as executor:
            if self._unread is None:
                segments = self._segments(executor, engine.settings.block_bytes)
                self._unread = in_decoder_order(segment for _, segment in sorted(segments, key=lambda pair: -pair[0]))
            for source, batch in chain.from_iterable(executor.read(self._unread)):
                if chosen := batch.select(executor.row_filter.mask(source, batch, self.findings.funnel), self._columns):
                    self.fold.add(source, chosen)
        self.findings.is_complete = not self._unread

    def _segments(self, executor: ScanExecutor, block_bytes: int) -> Iterator[tuple[int, BlockRange]]:
        """Large files in parts, each with about the time at which it ends, so that several files are read abreast."""
        for source in self.sources:
            whole = BlockRange.of(source, block_bytes, newest_first=True, start=self.filters.start_in(source))
            self.findings.bytes_total += whole.stored_bytes(block_bytes)
            is_large = whole.decoder_key is None and whole.blocks[_BLOCKS_IN_A_SEGMENT:]
            profile = executor.profile(source) if is_large else None
            if not profile or profile.first_time is None or profile.last_time is None:
                yield source.modified, whole
                continue
            span, count = max(profile.last_time - profile.first_time, 0), whole.blocks[0] + 1
            for start in range(0, len(whole.blocks), _BLOCKS_IN_A_SEGMENT):
                blocks = whole.blocks[start : start + _BLOCKS_IN_A_SEGMENT]
                yield profile.last_time - span * start // count, whole._replace(blocks=blocks)
