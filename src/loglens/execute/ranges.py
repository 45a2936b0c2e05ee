"""What is left to read of a scan, and what the scan has learned so far. Both are kept behind tokens."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from loglens import limits
from loglens.formats.detect.profile import FileProfile
from loglens.query.funnel import Funnel
from loglens.scan.batch import Batch, BlockStats, EventCounts
from loglens.sources.blocks import block_count, block_index
from loglens.sources.snapshots import Source

ENDLESS = 1 << 60  # the blocks of an archive, whose end shows only when it is reached
_USUAL_INFLATION = 8


class BlockRange(NamedTuple):
    """Some blocks of a file, in the order in which to read them."""

    source: Source
    blocks: range
    stored_bytes_read: int = 0  # of an archive's own bytes, before these blocks

    @classmethod
    def of(cls, source: Source, block_bytes: int, *, newest_first: bool, start: int = 0) -> "BlockRange":
        """The blocks of a file that hold its records from an offset on. An archive can only be read forwards."""
        count = block_count(source.snapshot, block_bytes)
        first = max(block_index(source.snapshot, start, block_bytes) - 1, 0)
        return cls(
            source, range(first, ENDLESS) if count is None else range(first, count)[:: -1 if newest_first else 1]
        )

    @property
    def decoder_key(self) -> Hashable | None:
        return self.source.snapshot.decoder_key

    def stored_bytes(self, block_bytes: int) -> int:
        """About how many of the file's own bytes it covers."""
        size, count = self.source.snapshot.size, block_count(self.source.snapshot, block_bytes)
        return size - self.stored_bytes_read if count is None else size * len(self.blocks) // max(count, 1)

    def text_bytes(self, block_bytes: int) -> int:
        """About how much text it holds."""
        return self.stored_bytes(block_bytes) * (1 if self.decoder_key is None else _USUAL_INFLATION)


def in_decoder_order(ranges: Iterable[BlockRange]) -> deque[BlockRange]:
    """The members of one compressed bundle, together and as they are stored, so that it is decoded once."""
    by_decoder: dict[Hashable, list[BlockRange]] = defaultdict(list)
    for nth, one in enumerate(ranges):
        by_decoder[one.decoder_key or nth].append(one)
    for sharing in by_decoder.values():
        sharing.sort(key=lambda one: one.source.snapshot.decoder_order)
    return deque(chain.from_iterable(by_decoder.values()))


def small_enough_to_sort(ranges: Iterable[BlockRange], block_bytes: int) -> set[str]:
    """The ids of the first files that may be read whole just to learn the order of their times."""
    ids, room = set(), limits.SORTED_BYTES
    for whole in ranges:
        if whole.source.snapshot.has_ordered_blocks:
            continue
        size = min(whole.text_bytes(block_bytes), limits.SORTED_BYTES)
        if whole.stored_bytes(block_bytes) <= limits.SORTED_FILE_BYTES and (size <= room or size <= block_bytes):
            ids.add(whole.source.id)
            room -= size
    return ids


@dataclass
class ScanFacts:
    """What a scan learned of the files, apart from their matching events."""

    number: int | None = None  # the cache's, for this scan
    bytes_total: int = 0
    bytes_read: int = 0
    seen: EventCounts = field(default_factory=EventCounts)  # The span of these is what has been covered.
    long_lines: int = 0
    problems: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # source ids by sentence
    lost: set[str] = field(default_factory=set)  # the ids of files that changed under the scan
    profiles: dict[str, FileProfile] = field(default_factory=dict)
    funnel: Funnel = field(default_factory=Funnel)
    is_complete: bool = False  # Nothing is left to read.

    def count(self, block: Batch | BlockStats) -> None:
        if isinstance(block, BlockStats) or block.is_whole:
            self.seen.add(block.counts)
            return
        # Its rows were chosen by their unmasked bytes, so their times may not be told.
        self.seen.add(EventCounts(block.opening_time, block.opening_time))

    def progress(self) -> tuple[int, int]:
        return min(self.bytes_read, self.bytes_total), self.bytes_total
