"""The one scheduler. It turns ranges of blocks into batches, from the cache or from every core, in a fixed order.

The order depends on the ranges alone, never on what is cached or on which core is quicker. So a fold that has to
drop rare keys drops the same ones each time.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import NamedTuple, Self, TypeVar

from loglens import limits
from loglens.execute.budget import Budget
from loglens.execute.engine import Engine
from loglens.execute.ranges import BlockRange, ScanFacts
from loglens.execute.workers import CORES
from loglens.formats.detect.profile import FileProfile
from loglens.masking import Policy
from loglens.query.filters import Filters, RowFilter
from loglens.scan.batch import Batch, BlockStats
from loglens.scan.cache import CachedFile
from loglens.scan.columns import ColumnKey
from loglens.scan.scanner import (
    Deadline,
    Job,
    Read,
    ReadResult,
    Task,
    UnparsedBlock,
    finished,
    masker_for,
    parse_here,
    run_task,
)
from loglens.sources.blocks import block_count
from loglens.sources.profiles import with_shared_dialect
from loglens.sources.snapshots import Changed, Source, reading
from loglens.sources.streams import Stream

T = TypeVar("T")
Batches = Generator[list[tuple[Source, Batch]], None, None]

BYTES_WORTH_WORKERS = 4 * limits.MIB
_BYTES_WORTH_A_PIPE = 64 * limits.KIB
FEW_FILES = 100  # Each of so many is profiled even if it cannot match, so that an empty result can be explained.
# Long steps keep a worker from standing idle, but their batches wait in memory for their turn.
_BLOCKS_TO_PARSE, _BLOCKS_TO_SEARCH = 8, 32
_FEWEST_STEPS = 32  # Longer steps would leave a core with nothing to do at the end of a scan.
_FILES_WORTH_A_BLOCK = 32
_POLL_SECONDS = 0.05
_GONE = "was deleted, replaced or moved out of the roots, so the rest of it was not read"
_REWRITTEN = "was truncated or rewritten, so the rest of it was not read; its old lines may be in a rotated copy"


def start_workers(engine: Engine, budget: Budget, filters: Filters, sources: list[Source]) -> None:
    """Let the workers load while a scan that will need them is being planned. A search needs none as a rule."""
    size = sum(source.snapshot.size for source in filters.worth_reading(sources))
    if _is_worth_workers(engine, size) and not (filters.text or filters.regex or filters.where):
        engine.pool.start(budget)


def _is_worth_workers(engine: Engine, size: int) -> bool:
    return CORES > 1 and size >= BYTES_WORTH_WORKERS and engine.settings.stdin is None  # They could not open stdin.


class _Pace:
    """How many blocks each step takes: twice as many as the last, while their batches fit in STEP_BYTES."""

    def __init__(self, scan_blocks: int, is_search: bool) -> None:
        self._most_to_parse = min(max(scan_blocks // _FEWEST_STEPS, 2), _BLOCKS_TO_PARSE)
        self._trusts_sizes = is_search  # A file's last block is read first, and may be far shorter than the others.
        self.stride, self.longest = 1, _BLOCKS_TO_SEARCH if is_search else 1

    def take(self, is_archive: bool, is_search: bool) -> int:
        most = limits.BLOCKS_DECODED_AHEAD if is_archive else _BLOCKS_TO_SEARCH if is_search else self._most_to_parse
        count, self.stride = min(self.stride, most), min(2 * self.stride, self.longest)
        return count

    def learn(self, batches: Iterable[Batch]) -> None:
        if self._trusts_sizes:
            largest = max((batch.size for batch in batches if batch.is_whole), default=1)
            self.longest = min(max(limits.STEP_BYTES // largest, 1), _BLOCKS_TO_SEARCH)
        self.stride, self._trusts_sizes = min(self.stride, self.longest), True


class _NeedsWorker(Exception):
    """A search that was to run on a thread met too much to do in Python."""


@dataclass
class _Share:
    """One file's share of a step: the first `count` blocks of a range."""

    range: BlockRange
    count: int
    profile: FileProfile | None
    known: dict[int, Batch | BlockStats] = field(default_factory=dict)  # BlockStats stand for a block with no match.
    missing: list[int] = field(default_factory=list)
    edits: dict[int, bytes] = field(default_factory=dict)  # of the missing blocks that an earlier scan masked


class _Step(NamedTuple):
    parts: list[_Share]
    outcomes: Future[list[ReadResult]]  # one for each part that misses blocks

    @property
    def decoder_key(self) -> Hashable | None:
        return self.parts[0].range.decoder_key


class ScanExecutor:
    """Serves one scan during one call."""

    def __init__(
        self,
        engine: Engine,
        budget: Budget,
        findings: ScanFacts,
        policy: Policy,
        filters: Filters,
        columns: frozenset[ColumnKey] = frozenset(),
    ) -> None:
        if findings.number is None:
            findings.number = engine.cache.new_scan()
        self._engine, self._budget, self._findings, self._scan = engine, budget, findings, findings.number
        self._filters, self._block_bytes = filters, engine.settings.block_bytes
        self.row_filter = row_filter = RowFilter(filters, masker_for(policy))
        self._job = Job(engine.settings, policy, row_filter.columns | columns, row_filter.requirements())
        # A search spends its time in C, which lets go of Python's lock, so threads serve it and start at once.
        self._is_search = bool(self._job.requirements.texts)
        self._threads = ThreadPoolExecutor(CORES)
        self._futures: set[Future[list[ReadResult]]] = set()
        self._halted = threading.Event()
        self._has_begun = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Returns only when nothing is being read: no handle is held between calls."""
        self._halted.set()
        wait([future for future in self._futures if not future.cancel()])
        self._threads.shutdown()

    def is_spent(self) -> bool:
        return self._halted.is_set() or self._budget.is_spent()

    def is_cancelled(self) -> bool:
        return self._halted.is_set() or self._budget.is_cancelled()

    def read(self, unread: deque[BlockRange], *, lazily: bool = False) -> Batches:
        """The batches of these ranges, a step at a time, until none is left or time is up.

        Once it has ended or been closed, `unread` holds exactly what was not given. A caller that may want only
        the first few batches reads `lazily`, which starts no worker until it has asked for several.
        """
        size = sum(max(one.text_bytes(self._block_bytes), self._block_bytes // 128) for one in unread)
        is_large, has_many_files = _is_worth_workers(self._engine, size), len(unread) > FEW_FILES
        steps: deque[_Step] = deque()
        deferred: list[BlockRange] = []  # Steps left these unread. They come before whatever follows them.
        pace = _Pace(size // self._block_bytes, self._is_search)
        try:
            while True:
                if not steps:
                    unread.extendleft(reversed(deferred))
                    deferred.clear()
                is_parallel = is_large and not (lazily and (pace.stride < 4 or (unread and unread[0].decoder_key)))
                most_steps = (2 * CORES if pace.longest > 1 else CORES) if is_parallel else 1
                while unread and not deferred and len(steps) < most_steps and self._may_start(unread[0], steps):
                    if parts := self._take(unread, pace):
                        steps.append(_Step(parts, self._start(parts, is_parallel, has_many_files)))
                if not steps:
                    return
                outcomes = self._wait(steps[0].outcomes)
                batches = self._finish(steps.popleft(), outcomes, unread, deferred)
                pace.learn(batch for _, batch in batches)
                self._budget.check_cancelled()
                self._budget.report(*self._findings.progress())
                yield batches
        finally:
            unread.extendleft(reversed([*deferred, *(part.range for step in steps for part in step.parts)]))

    def read_again(self, unread: deque[BlockRange]) -> list[tuple[Source, Batch]]:
        """`read`, for blocks that this scan has already counted in its findings."""
        findings = self._findings
        counted = findings.bytes_read, findings.long_lines
        batches = [pair for step in self.read(unread, lazily=True) for pair in step]
        findings.bytes_read, findings.long_lines = counted
        return batches

    def profile(self, source: Source) -> FileProfile | None:
        """None if the file is gone, which is then noted."""
        if source.id not in self._findings.profiles:
            try:
                self._findings.profiles[source.id] = self._engine.catalog.profile(source)
            except Changed as change:
                self._note_loss(source, change)
        return self._findings.profiles.get(source.id)

    def cached(self, source: Source, profile: FileProfile) -> CachedFile:
        return self._engine.cache.file(source, profile.dialect, self._job.policy)

    def with_stream(self, source: Source, use: Callable[[Stream], T]) -> T | None:
        """What `use` makes of a file's bytes, following a rename. None if the file is lost, which is then noted."""

        def read(now: Source) -> T:
            with reading(self._engine.catalog.roots, now.snapshot, self.is_spent) as stream:
                return use(stream)

        try:
            return self._engine.catalog.following_renames(source, read)
        except Changed as change:
            self._note_loss(source, change)
            return None

    def _may_start(self, following: BlockRange, steps: deque[_Step]) -> bool:
        if self._has_begun and self.is_spent():
            return False
        if self._keeps_its_decoder(following) and self._would_evict_a_decoder(following, steps):
            return False
        # A decoder runs on one core, and a core keeps one decoder at work.
        decoders = [step.decoder_key for step in steps if step.decoder_key is not None]
        return following.decoder_key is None or (following.decoder_key not in decoders and len(decoders) < CORES)

    def _would_evict_a_decoder(self, following: BlockRange, steps: deque[_Step]) -> bool:
        """A decoder is parked between its steps. One that lost its place would start again from the top each time."""
        kept = list(filter(self._keeps_its_decoder, (step.parts[0].range for step in steps)))
        is_any_large = any(one.source.snapshot.may_have_large_decoder for one in kept)
        are_two_large = is_any_large and following.source.snapshot.may_have_large_decoder
        return are_two_large or len(kept) >= limits.DECODING_ARCHIVES

    def _take(self, unread: deque[BlockRange], pace: _Pace) -> list[_Share]:
        """The next step's parts: blocks of plain files, or of the members that share one decoder."""
        decoder_key = unread[0].decoder_key
        count = pace.take(decoder_key is not None, self._is_search)
        parts, room = [], count * self._block_bytes
        while unread and room > 0 and unread[0].decoder_key == decoder_key:
            taken, taken_count = unread.popleft(), count
            if decoder_key is None and len(taken.blocks) > count:
                taken_count += self._ruled_out_first(taken)
                if rest := taken.blocks[taken_count:]:
                    unread.appendleft(taken._replace(blocks=rest))
                taken, room = taken._replace(blocks=taken.blocks[:taken_count]), 0
            room -= max(taken.text_bytes(self._block_bytes), self._block_bytes // _FILES_WORTH_A_BLOCK)
            if part := self._look_up(taken, taken_count):
                parts.append(part)
        return parts

    def _ruled_out_first(self, taken: BlockRange) -> int:
        """How many blocks at the start of a range are known to hold no match. They cost a step nothing."""
        source, profile = taken.source, self._findings.profiles.get(taken.source.id)
        if not (profile and self._engine.settings.fast_paths):
            return 0
        known = map(partial(self.cached(source, profile).stats_of, source), taken.blocks[: limits.BLOCKS_PASSED_BY])
        return len(list(takewhile(lambda stats: stats and not self._filters.may_match(stats.counts), known)))

    def _look_up(self, taken: BlockRange, count: int) -> _Share | None:
        """Sort a range's first blocks into those that are known and those to read. None if the file is gone."""
        source = taken.source
        profile = self._findings.profiles.get(source.id) or self._engine.catalog.known_profile(source)
        # Several tasks share a large file's profile. A small file's or an archive's is learned where it is read.
        if not profile and (block_count(source.snapshot, self._block_bytes) or 1) > 1:
            if not (profile := self.profile(source)):
                return None
        elif not (profile or taken.blocks):
            profile = self.profile(source)
        part = _Share(taken, count, profile)
        file = profile and self._engine.settings.fast_paths and self.cached(source, profile)
        for number in taken.blocks[:count]:
            known = self._known_block(file, source, number) if file else None
            if known is None or (isinstance(known, Batch) and not known.columns.keys() >= self._job.columns):
                part.missing.append(number)
                part.edits |= {number: known.edits} if known is not None and known.edits else {}
                continue
            part.known[number] = known
            if known.block.is_last and taken.blocks.step > 0:
                break
        return part

    def _known_block(self, file: CachedFile, source: Source, number: int) -> Batch | BlockStats | None:
        stats = file.stats_of(source, number)
        if stats and not self._filters.may_match(stats.counts):
            return stats
        return self._engine.cache.get(file, source, number, self._scan)

    def _start(self, parts: list[_Share], is_parallel: bool, has_many_files: bool) -> Future[list[ReadResult]]:
        reads = [Read(part.range.source, part.profile, part.missing, part.edits) for part in parts if part.missing]
        task = Task(self._job, reads, must_progress=not self._has_begun, may_skip_profiles=has_many_files)
        self._has_begun = True
        if not reads or not is_parallel:
            return finished(run_task(task, self) if reads else [])
        if self._keeps_its_decoder(parts[0].range):  # Decoders let go of Python's lock, and one feeds several workers.
            future = self._threads.submit(run_task, task, self, self._parse_in_a_worker)
        elif self._is_search:
            future = self._threads.submit(self._search, task)
        else:
            future = self._engine.pool.submit(partial(run_task, task), self)
        self._futures = {future, *(other for other in self._futures if not other.done())}
        return future

    def _keeps_its_decoder(self, taken: BlockRange) -> bool:
        """Whether a later step is likely to go on where this one stops. If not, any worker can decode it."""
        is_long = taken.blocks.start > 0 or taken.text_bytes(self._block_bytes) > self._block_bytes
        return taken.decoder_key is not None and (is_long or taken.source.snapshot.shares_decoder)

    def _parse_in_a_worker(self, block: UnparsedBlock, deadline: Deadline) -> Future[Batch | None]:
        if block.is_costly and len(block.block.data) >= _BYTES_WORTH_A_PIPE:
            return self._engine.pool.submit(block.batch, deadline)
        return parse_here(block, deadline)

    def _search(self, task: Task) -> list[ReadResult]:
        """Once a search proves costly, this task and all later ones go to the workers."""

        def parse_if_cheap(block: UnparsedBlock, deadline: Deadline) -> Future[Batch | None]:
            if block.is_costly or block.is_newly_profiled:
                raise _NeedsWorker
            return parse_here(block, deadline)

        try:
            return run_task(task, self, parse_if_cheap)
        except _NeedsWorker:
            self._is_search = False
            return self._engine.pool.submit(partial(run_task, task), self).result()

    def _wait(self, future: Future[list[ReadResult]]) -> list[ReadResult]:
        while not (future.done() or wait([future], _POLL_SECONDS).done):
            self._budget.check_cancelled()
        return future.result()

    def _finish(
        self, step: _Step, outcomes: Iterable[ReadResult], unread: deque[BlockRange], deferred: list[BlockRange]
    ) -> list[tuple[Source, Batch]]:
        """A step's batches. What it left unread goes to `deferred`, or for an archive straight back to `unread`."""
        batches: list[tuple[Source, Batch]] = []
        rests: list[BlockRange] = []
        outcomes = iter(outcomes)
        for part in step.parts:
            outcome = next(outcomes) if part.missing else ReadResult(part.profile)
            source, rest = part.range.source, None
            self._keep(part, outcome)
            if outcome.change:
                rest = (moved := self._follow(source, outcome.change)) and part.range._replace(source=moved)
            elif rests if step.decoder_key else any(earlier.source.id == source.id for earlier in deferred):
                rest = part.range  # Blocks before these are still unread.
            elif not outcome.is_ruled_out:
                rest = self._give(part, batches)
            self._findings.bytes_read += part.range.stored_bytes(self._block_bytes)
            if rest:
                self._findings.bytes_read -= rest.stored_bytes(self._block_bytes)
                (rests if step.decoder_key else deferred).append(rest)
        unread.extendleft(reversed(rests))
        return batches

    def _keep(self, part: _Share, outcome: ReadResult) -> None:
        source = part.range.source
        if outcome.change or not outcome.profile:
            return
        profile = self._findings.profiles.setdefault(source.id, part.profile or with_shared_dialect(outcome.profile))
        if not part.profile:
            self._engine.catalog.remember_profile(source, profile)
        for batch in outcome.batches:
            part.known[batch.block.number] = batch
            if batch.is_whole:
                self._engine.cache.put(self.cached(source, profile), source, self._job.policy, batch, self._scan)

    def _give(self, part: _Share, batches: list[tuple[Source, Batch]]) -> BlockRange | None:
        """Add a part's batches up to the first that is missing, and return the range from there on."""
        findings, (source, blocks, stored_bytes_read) = self._findings, part.range
        given = 0
        while given < min(part.count, len(blocks)) and (known := part.known.get(blocks[given])) is not None:
            given, stored_bytes_read = given + 1, known.block.stored_bytes_read
            findings.count(known)
            findings.long_lines += known.block.has_long_line
            problems = set(known.block.problems)
            if not self._job.requirements.texts:  # A search parses records for their unmasked bytes.
                problems.update(known.block.record_problems)
            if isinstance(known, Batch):
                problems.update(known.columns[key].problem for key in self._job.columns)
                batches.append((source, known))
            for problem in filter(None, problems):
                findings.problems[problem].add(source.id)
            if known.block.is_last and blocks.step > 0:
                return None
        return BlockRange(source, blocks[given:], stored_bytes_read) if given < len(blocks) else None

    def _follow(self, source: Source, change: Changed) -> Source | None:
        """The same file under its new name. If it was not just renamed, its loss is noted."""
        moved = self._engine.catalog.relocate(source) if change.moved else None
        if moved and moved.snapshot.path != source.snapshot.path:
            return moved
        self._note_loss(source, change)
        return None

    def _note_loss(self, source: Source, change: Changed) -> None:
        self._findings.problems[_GONE if change.moved else _REWRITTEN].add(source.id)
        self._findings.lost.add(source.id)
