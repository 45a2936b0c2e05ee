"""Reads blocks of files into batches. The same code runs in the server and in its workers."""

from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeVar

from loglens import limits
from loglens.formats.detect.profile import FileProfile
from loglens.formats.dialect import Dialect
from loglens.formats.frame import framer_for
from loglens.masking import Mark, Masker, Policy
from loglens.scan import prefilter
from loglens.scan.batch import Batch, BlockInfo
from loglens.scan.builder import BatchBuilder
from loglens.scan.columns import ColumnKey
from loglens.scan.inherited_times import with_opening_time
from loglens.settings import Settings
from loglens.sources.blocks import Block, read_block
from loglens.sources.profiles import profile_of
from loglens.sources.roots import Roots
from loglens.sources.snapshots import Changed, Snapshot, Source, reading
from loglens.sources.streams import Interrupted

T = TypeVar("T")

# A block with this many candidates is worth a worker, since parsing them outweighs the search.
_FEW_CANDIDATES = 12
_BYTES_WORTH_A_PARSE = 4096
_ANY_DIALECT = Dialect()


@dataclass(frozen=True)
class Job:
    """What to put in each batch. A block, or a record, that cannot meet `requirements` may be left out."""

    settings: Settings
    policy: Policy
    columns: frozenset[ColumnKey]
    requirements: prefilter.Requirements


class Read(NamedTuple):
    source: Source
    profile: FileProfile | None  # None if it is yet to be learned
    blocks: Sequence[int]
    edits: Mapping[int, bytes]  # by block, from the cache


class Task(NamedTuple):
    job: Job
    reads: Sequence[Read]
    must_progress: bool = False  # Its first block is read even past the deadline, so that every call gets further.
    may_skip_profiles: bool = False  # A small file that cannot match need not be learned.


@dataclass
class ReadResult:
    """The batches of a read's first blocks. It has fewer if the file ends, or if time or room ran out."""

    profile: FileProfile | None
    batches: list[Batch] = field(default_factory=list)
    is_ruled_out: bool = False
    change: Changed | None = None  # If this is set, nothing else holds.


class Deadline(Protocol):
    def is_spent(self) -> bool: ...

    def is_cancelled(self) -> bool: ...


@lru_cache(maxsize=4)
def masker_for(policy: Policy) -> Masker:
    """A raw call has a masker of its own, so nothing that it caches can reach a masked one."""
    return Masker(policy)


class UnparsedBlock(NamedTuple):
    """A block with all that it takes to fill its batch, in any process."""

    job: Job
    dialect: Dialect
    block: Block
    info: BlockInfo
    candidates: list[int] | None
    edits: bytes | None
    must_progress: bool
    tells_progress: bool  # Its first time shows how far a search has come.
    is_newly_profiled: bool  # Its file's profile had to be learned.

    @property
    def is_costly(self) -> bool:
        return self.candidates is None or len(self.candidates) > _FEW_CANDIDATES

    def batch(self, deadline: Deadline) -> Batch | None:
        """None if time ran out."""
        builder = _scanner_for(self.job).builder
        should_stop = deadline.is_cancelled if self.must_progress else deadline.is_spent
        try:
            if should_stop():
                return None
            batch = builder.build(
                self.block, framer_for(self.dialect), self.info, self.candidates, should_stop, self.edits
            )
        except Interrupted:
            return None
        if self.tells_progress and not batch.is_whole:
            batch.opening_time = self.block.opening_time
        _ = batch.is_whole and batch.size  # It is computed here, off the server's core.
        return batch


def finished(result: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(result)
    return future


def parse_here(block: UnparsedBlock, deadline: Deadline) -> Future[Batch | None]:
    return finished(block.batch(deadline))


def run_task(
    task: Task, deadline: Deadline, parse: Callable[[UnparsedBlock, Deadline], Future[Batch | None]] = parse_here
) -> list[ReadResult]:
    """An outcome for each read. Each block goes to `parse`, and the next is read without waiting for its batch."""
    scanner, room = _scanner_for(task.job), limits.STEP_BYTES

    def must_stop() -> bool:
        return room <= 0 or deadline.is_spent()

    outcomes = [ReadResult(read.profile) for read in task.reads]
    parsing: list[list[Future[Batch | None]]] = [[] for _ in task.reads]
    for read, outcome, futures in zip(task.reads, outcomes, parsing, strict=True):
        must_progress = task.must_progress and read is task.reads[0]
        if not must_progress and must_stop():
            break
        try:
            if task.may_skip_profiles and not read.profile and scanner.rules_out(read.source.snapshot):
                outcome.is_ruled_out = True
                continue
            outcome.profile = read.profile or scanner.profile(read.source)
            with closing(scanner.blocks(read, outcome.profile, deadline, must_progress, must_stop)) as blocks:
                for block in blocks:
                    futures.append(future := parse(block, deadline))
                    if future.done() and (batch := future.result()) is not None and batch.is_whole:
                        room -= batch.size
        except Changed as change:
            outcome.change = change
    for outcome, futures in zip(outcomes, parsing, strict=True):
        for batch in [future.result() for future in futures]:
            if batch is None:
                break
            outcome.batches.append(batch)
    return outcomes


class _Scanner:
    """A job, compiled. Threads share it."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._roots = Roots(job.settings)
        self.masker = masker_for(job.policy)
        self.builder = BatchBuilder(job.columns, self.masker, masks_all=not job.settings.fast_paths)
        self._unknown_tags = job.requirements.pseudonyms()
        self._addresses: tuple[Mark, ...] = ()

    def rules_out(self, snapshot: Snapshot) -> bool:
        """Whether a small file's bytes show that it holds no match. That is far cheaper than learning its dialect."""
        is_too_small_for_a_notice = snapshot.size <= limits.EVENT_BYTES
        plan = self._prefilter(_ANY_DIALECT)
        if not (plan and is_too_small_for_a_notice and snapshot.is_plain_text and snapshot.encoding == "utf-8"):
            return False
        with reading(self._roots, snapshot) as stream:
            data = stream.read(0, snapshot.size + 1)  # Damage to a bundle's member shows only at its end.
            return len(data) == snapshot.size and not stream.problem and plan.rules_out(data)

    def profile(self, source: Source) -> FileProfile:
        return profile_of(self._roots, self._job.settings, source)

    def blocks(
        self, read: Read, profile: FileProfile, deadline: Deadline, must_progress: bool, must_stop: Callable[[], bool]
    ) -> Generator[UnparsedBlock, None, None]:
        """They end with the file, or at `must_stop`. Raises Changed, perhaps only after the last."""
        snapshot, size, dialect = read.source.snapshot, self._job.settings.block_bytes, profile.dialect
        framer, plan = framer_for(dialect), self._prefilter(dialect)
        with reading(self._roots, snapshot, deadline.is_spent) as stream, suppress(Interrupted):
            for number in read.blocks:
                is_first = number == read.blocks[0]
                is_due = must_progress and is_first
                if deadline.is_cancelled() if is_due else must_stop():
                    break
                block = read_block(stream, framer, number, size)
                info = BlockInfo(
                    number,
                    block.is_last,
                    stream.consumed((number + 1) * size),
                    None if block.is_settled else snapshot.size,
                    block.long_line is not None,
                    (block.problem,) if block.problem else (),
                )
                candidates = _candidates(plan, block, dialect)
                if is_first or candidates != []:
                    block = with_opening_time(block, number, stream, snapshot, profile, size)
                edits, is_new = read.edits.get(number), read.profile is None
                yield UnparsedBlock(self._job, dialect, block, info, candidates, edits, is_due, is_first, is_new)
                if self._learn_addresses():
                    plan = self._prefilter(dialect)
                if block.is_last and number + 1 in read.blocks[1:]:
                    break

    def _prefilter(self, dialect: Dialect) -> prefilter.Prefilter | None:
        if not self._job.settings.fast_paths:
            return None
        return prefilter.plan(self._job.requirements, dialect, self._addresses)

    def _learn_addresses(self) -> bool:
        """Once a pseudonym has been met, the prefilter can look for the address behind it."""
        known = len(self._addresses)
        for mark in self._unknown_tags:
            if address := self.masker.address_behind(mark):
                self._addresses += (mark._replace(address=address),)
                self._unknown_tags -= {mark}
        return len(self._addresses) > known


def _candidates(plan: prefilter.Prefilter | None, block: Block, dialect: Dialect) -> list[int] | None:
    """Offsets in the records that may match, or None if any may."""
    if not plan:
        return None
    if block.start == block.end:
        return []
    if not (dialect.encoding == "utf-8" or block.data.isascii()):  # The prefilter reads bytes as UTF-8.
        return None
    # Past this many, framing the whole block is as quick, and its batch can be cached.
    most = _FEW_CANDIDATES + (0 if dialect.envelopes else (block.end - block.start) // _BYTES_WORTH_A_PARSE)
    return plan.candidate_offsets(block, most=most)


_scanner_for = lru_cache(maxsize=limits.CONCURRENT_CALLS)(_Scanner)
