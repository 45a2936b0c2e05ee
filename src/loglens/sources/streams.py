"""A file's text as bytes at offsets, whatever container it is in."""

import io
import math
import sys
import threading
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, Protocol

from loglens import limits
from loglens.sources.decoders import DAMAGE, Readable, Zipped, decoder_for, is_large_decoder, unzipped, zstd

_LEAST_STEP = 16 * limits.KIB
_STEP = 256 * limits.KIB
# A scan that met its time limit reads again the blocks that were decoded but not parsed.
_KEPT_BEHIND = (limits.BLOCKS_DECODED_AHEAD - 1) * limits.BLOCK_BYTES + limits.LINE_BYTES + _STEP
_PAGE = 32 * limits.KIB
_PAGES_UNPACKED = 128
_SHORTEST_LINE = 8  # on average, in a log

WORTH_PARKING = 2 * limits.BLOCK_BYTES  # a decoder that has produced less costs little to start again
CUT_SHORT = "is cut short or damaged, so a part of it was not read"
EXPANDS = "expands more than a log does, so the rest was not read; unpack it if it is one"
_GREEDY = f"needs over {limits.DECODER_BYTES // limits.MIB} MiB of memory to unpack, so the rest was not read"


class Interrupted(Exception):
    """Time ran out on the way to an offset. The stream keeps its place, so the next try gets further."""


class Bytes(Protocol):
    def read(self, offset: int, count: int) -> bytes:
        """Fewer than `count` bytes only at the end."""


class Stream(Bytes, Protocol):
    problem: str | None  # why the text ends early

    def consumed(self, offset: int) -> int:
        """About how many of the file's own bytes lie before `offset`."""


class Slice:
    """A file up to its snapshot's size, or a member of a bundle."""

    def __init__(self, whole: Bytes, start: int, size: int, problem: str | None = None) -> None:
        self.whole, self._start, self._size = whole, start, size
        self.problem = problem

    def read(self, offset: int, count: int) -> bytes:
        return self.whole.read(self._start + offset, min(count, self._size - offset)) if offset < self._size else b""

    def consumed(self, offset: int) -> int:
        return min(offset, self._size)


class TooMuchRead(Exception):
    pass


class StreamFile(io.RawIOBase):
    """A file for the standard library's readers. It may be given another `stream` of the same bytes between reads."""

    def __init__(self, stream: Stream | None, budget: float = math.inf) -> None:
        """`budget` is in bytes. Those readers would hold a header or a directory of any size."""
        self.stream, self._budget = stream, budget
        self.position = 0
        self.taken = 0  # how many bytes were read

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self.position, self._size())[whence]
        if position < 0:
            raise OSError
        self.position = position
        return position

    def read(self, count: int = -1) -> bytes:
        assert self.stream
        count = self._size() - self.position if count == -1 else count
        if not 0 <= count <= self._budget - self.taken:
            raise TooMuchRead
        data = self.stream.read(self.position, count)
        self.position += len(data)
        self.taken += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _size(self) -> int:
        """It is known only of a stream that is not decoded, which is all that zipfile is given."""
        return self.stream.consumed(sys.maxsize) if self.stream else 0


class DecodedStream:
    """Runs forwards only. Going back past what it has kept starts again from the top."""

    def __init__(
        self, stored: Stream, containers: tuple[str, ...], zipped: Zipped | None = None, ceiling: float = math.inf
    ) -> None:
        self._containers, self._zipped, self._ceiling = containers, zipped, ceiling
        self.floor: float = limits.INFLATION_FLOOR  # the output that is allowed however little the input is
        self._should_stop: Callable[[], bool] = bool
        self._restart(stored)

    @property
    def may_be_large(self) -> bool:
        """Whether it may hold limits.DECODER_BYTES."""
        return is_large_decoder(self._containers, self._zipped)

    def attach(self, stored: Stream | None, should_stop: Callable[[], bool] = bool) -> None:
        """A decoder outlives the handle that it reads from, since no handle is held between calls."""
        self._file.stream, self._should_stop = stored, should_stop

    def _restart(self, stored: Stream | None) -> None:
        self._file = StreamFile(stored)
        decoder: Any = io.BufferedReader(self._file)
        if self._zipped:
            decoder = unzipped(decoder, self._zipped)
        for name in self._containers:
            decoder = decoder_for(name, decoder)
        self.innermost: Readable = decoder
        self._kept = bytearray()
        self._kept_from = self._filler = 0
        self._ended = False
        self.problem: str | None = None

    def read(self, offset: int, count: int) -> bytes:
        if offset < self._kept_from:
            self._restart(self._file.stream)
        if self._file.stream and not self._ended and self.produced < offset + count:
            # The way to a member of a compressed tar may be interrupted, which no decoder would survive.
            self._file.stream.read(self._file.position, 0)
        may_stop_at = self.produced + WORTH_PARKING  # so that what an interrupted read has done is kept
        while not self._ended and self.produced < offset + count:
            self._kept += self._decode(min(max(offset + count - self.produced, _LEAST_STEP), _STEP))
            surplus = min(offset - _KEPT_BEHIND - self._kept_from, len(self._kept))
            if surplus > 0:
                del self._kept[:surplus]
                self._kept_from += surplus
                if not self._kept and self.produced >= may_stop_at and self._should_stop():
                    raise Interrupted
        start = offset - self._kept_from
        return bytes(memoryview(self._kept)[start : start + count])

    @property
    def produced(self) -> int:
        return self._kept_from + len(self._kept)

    def consumed(self, offset: int) -> int:
        return self._file.taken * min(offset, self.produced) // max(self.produced, 1)

    def _decode(self, size: int) -> bytes:
        if self._is_over(self.produced, limits.INFLATION_RATIO) or self._is_over(self._filler, limits.FILLER_RATIO):
            self.problem = EXPANDS
        else:
            try:
                data = self.innermost.read1(size)
            except DAMAGE as error:
                self.problem = _GREEDY if "memory" in str(error).lower() else CUT_SHORT
            else:
                self._filler += _filler_in(data)
                if data:
                    return data
                self.problem = self._file.stream.problem if self._file.stream else None
        self._ended = True
        return b""

    def _is_over(self, output: int, ratio: int) -> bool:
        return output > min(self.floor + ratio * self._file.taken, self._ceiling)


def _filler_in(data: bytes) -> int:
    """Bytes that are not lines of a log. A line costs time however short it is, so tiny ones count for more."""
    lines = data.count(b"\n")
    if 0 < lines * _SHORTEST_LINE <= len(data):
        return 0
    return max(len(data), (32 * lines) ** 2 // max(len(data), 1))


class PagedStream(DecodedStream):
    """Can be read anywhere, as a journal must be: it keeps all that it has decoded, in pages packed again."""

    @property
    def may_be_large(self) -> bool:
        return super().may_be_large or self._room < limits.PACKED_JOURNAL_BYTES * 3 // 4

    def _restart(self, stored: Stream | None) -> None:
        super()._restart(stored)
        self._pages: list[bytes] = []
        self._unpacked = lru_cache(_PAGES_UNPACKED)(zstd.decompress)
        self._room = limits.PACKED_JOURNAL_BYTES
        self._packer = zstd.ZstdCompressor(level=1)
        self._has_all = False

    def read(self, offset: int, count: int) -> bytes:
        first, start = divmod(offset, _PAGE)
        stop = -(-(offset + count) // _PAGE)
        while len(self._pages) < stop and not self._has_all:
            self._add_page()
            if len(self._pages) % _PAGES_UNPACKED == 0 and self._should_stop():
                raise Interrupted
        return b"".join(map(self._unpacked, self._pages[first:stop]))[start : start + count]

    def _add_page(self) -> None:
        page = super().read(len(self._pages) * _PAGE, _PAGE)
        self._pages.append(self._packer.compress(page, zstd.ZstdCompressor.FLUSH_FRAME))
        self._room -= len(self._pages[-1])
        self._has_all = len(page) < _PAGE or self._room < 0
        if self._room < 0:
            self.problem = "is a journal too large to read while it is compressed, so the rest was not read; unpack it"


class Parking:
    """Decoders that a later read may go on with, so that paging through an archive is linear."""

    def __init__(self) -> None:
        self._streams: dict[Hashable, DecodedStream] = {}  # the oldest first
        self._lock = threading.Lock()

    def take(self, key: Hashable) -> DecodedStream | None:
        with self._lock:
            return self._streams.pop(key, None)

    def drop_large(self) -> None:
        with self._lock:
            self._streams = {key: stream for key, stream in self._streams.items() if not stream.may_be_large}

    def leave(self, key: Hashable, stream: DecodedStream) -> None:
        with self._lock:
            self._streams[key] = stream
            if len(self._streams) > limits.PARKED_ARCHIVES:
                del self._streams[next(iter(self._streams))]
