"""A file's text as bytes at offsets, whatever container it is in."""

import bz2
import gzip
import io
import lzma
import sys
import threading
import zlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Protocol

from loglens import limits
from loglens.sources.roots import Handle

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_STEP = 256 * limits.KIB
_DECODER_BYTES = 64 * limits.MIB  # what xz -9 needs
_KEPT_BEHIND = 2 * limits.BLOCK_BYTES + limits.LINE_BYTES + _STEP  # enough to read the block before again


class Readable(Protocol):
    def read1(self, size: int, /) -> bytes: ...


class _Transcoder:
    """UTF-8 from an encoding in which a line end is not the byte for one."""

    def __init__(self, inner: Any, encoding: str) -> None:
        self._text = io.TextIOWrapper(inner, encoding, "replace", newline="")

    def read1(self, size: int) -> bytes:
        return self._text.read(size).encode(errors="replace")


class _Xz(io.RawIOBase):
    """`lzma.open` with a limit on memory, which it does not offer: a header may ask for gigabytes."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner
        self._decoder = lzma.LZMADecompressor(memlimit=_DECODER_BYTES + limits.MIB)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._decoder.eof:  # another stream may follow, after padding
                packed = self._decoder.unused_data.lstrip(b"\0")
                while not packed and (more := self._inner.read(_STEP)):
                    packed = more.lstrip(b"\0")
                if not packed:
                    return 0
                self._decoder = lzma.LZMADecompressor(memlimit=_DECODER_BYTES + limits.MIB)
            elif self._decoder.needs_input and not (packed := self._inner.read(io.DEFAULT_BUFFER_SIZE)):
                raise EOFError
            data = self._decoder.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)


class _LineFeeds:
    """For a file whose lines end in a carriage return alone."""

    def __init__(self, inner: Readable) -> None:
        self._inner = inner

    def read1(self, size: int) -> bytes:
        return self._inner.read1(size).replace(b"\r", b"\n")


CARRIAGE_RETURNS = "cr"  # the container that no leading bytes announce

# Leading bytes, and the container that they announce.
_LEADING_BYTES = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # pzstd begins with a skippable frame
    b"\xfd7zXZ\0": "xz",
    **{b"BZh%d" % size: "bz2" for size in range(1, 10)},
    b"\xff\xfe\0\0": "utf-32",
    b"\0\0\xfe\xff": "utf-32",
    b"\xff\xfe": "utf-16",
    b"\xfe\xff": "utf-16",
}
_DECOMPRESSORS: dict[str, Callable[[Any], Readable]] = {
    "gzip": gzip.open,
    "bz2": bz2.open,
    "xz": lambda file: io.BufferedReader(_Xz(file)),
    "zstd": lambda file: zstd.open(
        file, options={zstd.DecompressionParameter.window_log_max: _DECODER_BYTES.bit_length() - 1}
    ),
}
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, OSError, UnicodeError)


def container_of(leading: bytes) -> str | None:
    return next((name for start, name in _LEADING_BYTES.items() if leading.startswith(start)), None)


def is_compressed(container: str) -> bool:
    return container in _DECOMPRESSORS


def decoder_for(container: str, file: Any) -> Readable:
    if container == CARRIAGE_RETURNS:
        return _LineFeeds(file)
    return _DECOMPRESSORS[container](file) if is_compressed(container) else _Transcoder(file, container)


class Interrupted(Exception):
    """Time ran out on the way to an offset. The stream keeps its place, so the next try gets further."""


class Stream(Protocol):
    problem: str | None  # why the text ends early

    def read(self, offset: int, count: int) -> bytes:
        """Fewer than `count` bytes only at the end."""

    def consumed(self, offset: int) -> int:
        """About how many of the file's own bytes lie before `offset`."""


class FileStream:
    problem: str | None = None

    def __init__(self, handle: Handle, size: int) -> None:
        self._handle, self._size = handle, size

    def read(self, offset: int, count: int) -> bytes:
        return self._handle.read(offset, min(count, self._size - offset)) if offset < self._size else b""

    def consumed(self, offset: int) -> int:
        return min(offset, self._size)


class _Relay(io.RawIOBase):
    """Lets a decoder outlive the handle that it reads from: no handle is held between calls."""

    def __init__(self, size: int) -> None:
        self.handle: Handle | None = None
        self.position = 0
        self._size = size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        assert self.handle is not None
        data = self.handle.read(self.position, min(len(buffer), self._size - self.position))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


class DecodedStream:
    """Runs forwards only. Going back past what it has kept starts again from the top."""

    def __init__(self, containers: tuple[str, ...], size: int) -> None:
        self._containers, self._size = containers, size
        self.may_be_large = containers[0] in ("xz", "zstd")  # its decoder may hold _DECODER_BYTES
        self._should_stop: Callable[[], bool] = bool
        self._restart(None)

    def attach(self, handle: Handle | None, should_stop: Callable[[], bool] = bool) -> None:
        self._relay.handle, self._should_stop = handle, should_stop

    def _restart(self, handle: Handle | None) -> None:
        self._relay = _Relay(self._size)
        self._relay.handle = handle
        decoder: Any = io.BufferedReader(self._relay)
        for name in self._containers:
            decoder = decoder_for(name, decoder)
        self._decoder: Readable = decoder
        self._kept = bytearray()
        self._kept_from = self._cost = 0
        self._ended = False
        self.problem: str | None = None

    def read(self, offset: int, count: int) -> bytes:
        if offset < self._kept_from:
            self._restart(self._relay.handle)
        while not self._ended and self.produced < offset + count:
            self._kept += self._decode()
            surplus = min(offset - _KEPT_BEHIND - self._kept_from, len(self._kept))
            if surplus > 0:
                del self._kept[:surplus]
                self._kept_from += surplus
                if not self._kept and self._should_stop():
                    raise Interrupted
        start = offset - self._kept_from
        return bytes(memoryview(self._kept)[start : start + count])

    @property
    def produced(self) -> int:
        return self._kept_from + len(self._kept)

    def consumed(self, offset: int) -> int:
        return self._relay.position * min(offset, self.produced) // max(self.produced, 1)

    def _decode(self) -> bytes:
        if self._cost > limits.INFLATION_FLOOR + limits.INFLATION_RATIO * self._relay.position:
            self.problem = (
                f"expands more than {limits.INFLATION_RATIO} times, which is the limit, so the rest was not read"
            )
        else:
            try:
                data = self._decoder.read1(_STEP)
            except DAMAGE as error:
                is_greedy = "memory" in str(error).lower()
                fault = "needs over 64 MiB of memory to unpack" if is_greedy else "is cut short or damaged"
                self.problem = f"{fault}, so only the part before that was read"
            else:
                # A line costs time however short it is, so lines of under 32 bytes count for more than their size.
                self._cost += max(len(data), (32 * data.count(b"\n")) ** 2 // max(len(data), 1))
                self._ended = not data
                return data
        self._ended = True
        return b""


class Parking:
    """Decoders that a later read may go on with, so that paging through an archive is linear."""

    def __init__(self) -> None:
        self._streams: OrderedDict[Hashable, DecodedStream] = OrderedDict()
        self._lock = threading.Lock()

    def take(self, key: Hashable) -> DecodedStream | None:
        with self._lock:
            return self._streams.pop(key, None)

    def leave(self, key: Hashable, stream: DecodedStream) -> None:
        stream.attach(None)
        if stream.produced < 2 * limits.BLOCK_BYTES:  # starting again costs little
            return
        with self._lock:
            if stream.may_be_large:
                self._streams = OrderedDict(item for item in self._streams.items() if not item[1].may_be_large)
            self._streams[key] = stream
            while len(self._streams) > limits.PARKED_ARCHIVES:
                self._streams.popitem(last=False)
