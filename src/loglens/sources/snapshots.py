"""A file as it was at one moment, and reading it only while it still is that file."""

import hashlib
import math
import os
import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from loglens import limits
from loglens.sources.contents import SNIFF_BYTES, FileType, sniff
from loglens.sources.decoders import Zipped, is_large_decoder
from loglens.sources.journal.export import Journal
from loglens.sources.journal.objects import FILE_ID, JournalFile
from loglens.sources.roots import Handle, NotServed, Roots
from loglens.sources.streams import CUT_SHORT, WORTH_PARKING, Bytes, DecodedStream, PagedStream, Parking, Slice, Stream

_PROBES = 8  # places in a file, besides its ends, that its seal covers
_CHECKSUM_STEP = 256 * limits.KIB
_QUICK_TO_UNZIP = limits.MIB  # so short a member is unpacked again for each read, as if it could be read anywhere
_parking = Parking()


class Changed(Exception):
    """The file is no longer the one in the snapshot, grown at most."""

    def __init__(self, moved: bool) -> None:
        super().__init__(moved)
        self.moved = moved  # its path leads elsewhere or nowhere; else its own bytes changed


class Member(NamedTuple):
    """Where a source lies in a bundle."""

    bundle_size: int
    compression: tuple[str, ...]  # of a tar as a whole; with any, `start` counts decoded bytes
    start: int
    length: int
    zipped: Zipped | None = None
    is_cut: bool = False
    allowance: float = math.inf  # its share of what the bundle may expand to


@dataclass(frozen=True, slots=True)
class Snapshot:
    path: str
    identity: tuple[int, int]
    size: int  # without the space that a preallocated file reserves; for a member, what it would be if extracted
    seal: bytes  # inode numbers are reused and files are rewritten in place, so the bytes have a say too
    kind: FileType
    containers: tuple[str, ...]  # outermost first; with any, offsets count decoded bytes
    encoding: str
    opening: int  # a checksum of the first line
    member: Member | None = None  # with one, `path`, `identity` and `seal` are its bundle's

    @property
    def shares_decoder(self) -> bool:
        """Whether it is a member of a compressed tar."""
        return bool(self.member and self.member.compression)

    @property
    def decoder_key(self) -> Hashable | None:
        """Equal for sources that share one forward decoder. None for one that can be read anywhere."""
        if self.shares_decoder:
            return self.identity
        zipped = self.member and self.member.zipped
        is_quick_to_unzip = zipped and self.is_plain_text and zipped.size is not None and zipped.size <= _QUICK_TO_UNZIP
        return (self.identity, self.decoder_order) if self.containers or (zipped and not is_quick_to_unzip) else None

    @property
    def may_have_large_decoder(self) -> bool:
        """Whether reading it may take limits.DECODER_BYTES. A process parks only one such decoder."""
        if self.member and is_large_decoder(self.member.compression, self.member.zipped):
            return True
        return is_large_decoder(self.containers, None) or self.kind is FileType.JOURNAL

    @property
    def decoder_order(self) -> int:
        """Its place in that decoder's output."""
        return self.member.start if self.member else 0

    @property
    def is_plain_text(self) -> bool:
        """Whether its own bytes are its lines, however a bundle packs them."""
        return self.kind is FileType.TEXT and not self.containers

    @property
    def has_ordered_blocks(self) -> bool:
        """Whether its ends tell its span: journald begins a new file when the clock steps back."""
        return self.kind is FileType.JOURNAL and self.decoder_key is None

    @property
    def is_sealed_whole(self) -> bool:
        return self.size <= SNIFF_BYTES

    @property
    def is_plain_journal(self) -> bool:
        """Whether the file itself is a journal, whose header and tables change in place as it grows."""
        return self.kind is FileType.JOURNAL and not (self.containers or self.member)


@dataclass(frozen=True, slots=True)
class Source:
    id: str
    family: str
    name: str
    root: int
    modified: int
    generation: int  # changes whenever bytes already seen may have, which voids offsets and caches
    snapshot: Snapshot


def identity_of(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def seal_of(data: Bytes, size: int, is_journal: bool) -> bytes:
    if is_journal:  # the end of its last entry, which is never written again
        spans = [FILE_ID, (max(size - 64, 0), min(size, 64))]
    elif size <= SNIFF_BYTES:
        spans = [(0, size)]
    else:
        probes = [(size * nth // (_PROBES + 1), 128) for nth in range(1, _PROBES + 1)]
        spans = [(0, 1024), *probes, (size - 256, 256)]
    return hashlib.blake2b(b"".join(data.read(*span) for span in spans), digest_size=12).digest()


def checksum_of(data: Bytes, size: int) -> int:
    checksum = 0
    for offset in range(0, size, _CHECKSUM_STEP):
        checksum = zlib.crc32(data.read(offset, min(_CHECKSUM_STEP, size - offset)), checksum)
    return checksum


def _unpadded_size(handle: Handle) -> int:
    """Where the text of a preallocated file ends. Its writer overwrites the NULs after that, as if it appended."""
    size = end = handle.status.st_size
    step = 1
    while end and size - end <= limits.PADDING_BYTES:
        start = max(end - step, 0)
        data = handle.read(start, end - start)
        if data != bytes(len(data)):
            return start + len(data.rstrip(b"\0"))
        end, step = start, min(16 * step, limits.MIB)
    return size if end else 0


def still_holds(handle: Handle, snapshot: Snapshot) -> bool:
    size = snapshot.member.bundle_size if snapshot.member else snapshot.size
    is_same_file = identity_of(handle.status) == snapshot.identity
    return is_same_file and seal_of(handle, size, snapshot.is_plain_journal) == snapshot.seal


def take_snapshot(handle: Handle, encoding: str) -> Snapshot:
    """Raises NotServed for a file that is neither a log nor a bundle."""
    size = handle.status.st_size
    contents = sniff(stored := Slice(handle, 0, size), encoding)
    is_plain_journal = contents.kind is FileType.JOURNAL and not contents.containers
    if is_plain_journal:
        end = JournalFile(stored).end_of_entries()
        size = size if end is None else end
    elif contents.kind is FileType.TEXT and not contents.containers:
        size = _unpadded_size(handle)
    return Snapshot(handle.path, identity_of(handle.status), size, seal_of(handle, size, is_plain_journal), *contents)


@contextmanager
def reading(roots: Roots, snapshot: Snapshot, should_stop: Callable[[], bool] = bool) -> Iterator[Stream]:
    """The snapshot's bytes. On leaving, raises Changed if what was read may be another file's."""
    try:
        with roots.open(snapshot.path) as handle:
            if not still_holds(handle, snapshot):
                raise Changed(moved=identity_of(handle.status) != snapshot.identity)
            with ExitStack() as parked:
                yield _open(handle, snapshot, should_stop, parked)
            if not still_holds(handle, snapshot):
                raise Changed(moved=False)
    except NotServed:
        raise Changed(moved=True) from None


def _open(handle: Handle, snapshot: Snapshot, should_stop: Callable[[], bool], parked: ExitStack) -> Stream:
    if snapshot.is_plain_journal:
        return Journal(Slice(handle, 0, handle.status.st_size), snapshot.size)
    member = snapshot.member
    size = member.bundle_size if member else snapshot.size
    # The time tells a rewrite that the seal misses from the text that a parked decoder has kept.
    file_key = snapshot.identity, size, snapshot.seal, handle.status.st_size == size and handle.status.st_mtime_ns
    stream: Stream = Slice(handle, 0, size)

    def resume(key: Hashable, fresh: DecodedStream, stored: Stream, *, is_shared: bool) -> Stream:
        """A large decoder makes the others that are parked give way, so that a process holds few at once."""
        decoder = _parking.take(key) or fresh
        if decoder is fresh and decoder.may_be_large and (is_shared or snapshot.size > limits.MIB // 4):
            _parking.drop_large()

        def park() -> None:
            decoder.attach(None)
            if is_shared or decoder.produced >= WORTH_PARKING:
                if decoder.may_be_large and not is_shared:
                    _parking.drop_large()
                _parking.leave(key, decoder)

        decoder.attach(stored, should_stop)
        parked.callback(park)
        return decoder

    if member and member.compression:
        tar = DecodedStream(stream, member.compression)
        tar.floor = math.inf  # the listing held it to the limit, on its way to the member
        stream = resume((file_key, None), tar, stream, is_shared=True)
    if member:
        stream = Slice(stream, member.start, member.length, CUT_SHORT if member.is_cut else None)
    if decoder := decoder_of(snapshot, stream):
        stream = resume((file_key, snapshot.decoder_order), decoder, stream, is_shared=False)
    return text_of(snapshot, stream)


def decoder_of(snapshot: Snapshot, stored: Stream) -> DecodedStream | None:
    """What a source's own stored bytes must pass through, if anything."""
    zipped, allowance = (snapshot.member.zipped, snapshot.member.allowance) if snapshot.member else (None, math.inf)
    if snapshot.kind is FileType.JOURNAL and snapshot.decoder_key is not None:
        return PagedStream(stored, snapshot.containers, zipped, allowance)
    return DecodedStream(stored, snapshot.containers, zipped, allowance) if snapshot.containers or zipped else None


def text_of(snapshot: Snapshot, decoded: Stream) -> Stream:
    return Journal(decoded) if snapshot.kind is FileType.JOURNAL else decoded
