"""The containers that text may be in, and for each a decoder whose memory is bounded."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from loglens import limits
from loglens.sources import json_arrays
from loglens.sources.windows.events import json_of_events
from loglens.sources.windows.evtx_files import xml_of_evtx

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["zstd"]  # Other modules take it from here, since where it comes from depends on the Python.

_STEP = 256 * limits.KIB


class Readable(Protocol):
    def read1(self, size: int, /) -> bytes: ...


class _Reader(NamedTuple):
    """A decoder that is only a function."""

    read1: Callable[[int], bytes]


class _Xz(io.RawIOBase):
    """`lzma.open` with a limit on memory, which it does not offer: a header may ask for gigabytes."""

    def __init__(self, inner: Any, header: bytes = b"") -> None:
        self._inner, self._header = inner, header
        self._decoder = lzma.LZMADecompressor(memlimit=limits.DECODER_BYTES + limits.MIB)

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
                self._decoder = lzma.LZMADecompressor(memlimit=limits.DECODER_BYTES + limits.MIB)
            elif self._decoder.needs_input and not (packed := self._inner.read(io.DEFAULT_BUFFER_SIZE)):
                raise EOFError
            data, self._header = self._decoder.decompress(self._header + packed, len(buffer)), b""
        buffer[: len(data)] = data
        return len(data)


# Containers that `contents.sniff` finds by other means than the table below.
CARRIAGE_RETURNS = "cr"
WINDOWS_EVENTS = "windows-events"
EVTX = "evtx"

# Leading bytes, and the container that they announce.
_LEADING_BYTES = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{b"%c\x2a\x4d\x18" % first: "zstd" for first in range(0x50, 0x60)},  # a skippable frame, as pzstd writes
    b"\xfd7zXZ\0": "xz",
    **{b"BZh%d" % size: "bz2" for size in range(1, 10)},
    b"\xff\xfe\0\0": "utf-32",
    b"\0\0\xfe\xff": "utf-32",
    b"\xff\xfe": "utf-16",
    b"\xfe\xff": "utf-16",
    "<Event".encode("utf-16-le"): "utf-16-le",  # wevtutil /uni:true
}
_DECOMPRESSORS: dict[str, Callable[[Any], Readable]] = {
    "gzip": gzip.open,
    "bz2": bz2.open,
    "xz": lambda file: io.BufferedReader(_Xz(file)),
    "zstd": lambda file: zstd.open(
        file, options={zstd.DecompressionParameter.window_log_max: limits.DECODER_BYTES.bit_length() - 1}
    ),
}
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, OSError, UnicodeError)


def container_of(leading: bytes) -> str | None:
    return next((name for start, name in _LEADING_BYTES.items() if leading.startswith(start)), None)


def is_compressed(container: str) -> bool:
    return container in _DECOMPRESSORS


def decoder_for(container: str, file: Any) -> Readable:
    if container.startswith(json_arrays.CONTAINER):
        return json_arrays.JsonArrays(file, container)
    if is_compressed(container):
        return _DECOMPRESSORS[container](file)
    if container == CARRIAGE_RETURNS:  # The file's lines end in a carriage return alone.
        return _Reader(lambda size: file.read1(size).replace(b"\r", b"\n"))
    if container in (EVTX, WINDOWS_EVENTS):
        pieces = xml_of_evtx(file) if container == EVTX else json_of_events(file)
        return _Reader(lambda _: next(pieces, b""))
    # Any other is an encoding in which a line end is not the byte for one.
    text = io.TextIOWrapper(file, container, "replace", newline="")
    return _Reader(lambda size: text.read(size).encode(errors="replace"))


class Zipped(NamedTuple):
    """How a member of a zip is packed. One that is cut short may lack a size and a checksum."""

    method: int
    size: int | None
    checksum: int

    @property
    def has_long_window(self) -> bool:
        return self.method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2)


class _Deflate:
    def __init__(self, inner: Any) -> None:
        self._inner = inner
        self._decoder = zlib.decompressobj(-zlib.MAX_WBITS)

    def read1(self, size: int) -> bytes:
        while not self._decoder.eof:
            packed = self._decoder.unconsumed_tail or self._inner.read(_STEP // 8)
            if (data := self._decoder.decompress(packed, size)) or not packed:
                return data
        return b""


def _zip_lzma(file: Any) -> Readable:
    """A zip has a version and a length before the five bytes of settings, where an .lzma file has a size after."""
    return io.BufferedReader(_Xz(file, file.read(9)[4:] + b"\xff" * 8))


# zipfile's own readers need the whole directory, and for bzip2 and LZMA unpack without limit in one read.
ZIP_METHODS: dict[int, Callable[[Any], Readable]] = {
    zipfile.ZIP_STORED: lambda file: file,
    zipfile.ZIP_DEFLATED: _Deflate,
    zipfile.ZIP_BZIP2: _DECOMPRESSORS["bz2"],
    zipfile.ZIP_LZMA: _zip_lzma,
    93: _DECOMPRESSORS["zstd"],
    95: _DECOMPRESSORS["xz"],
}


class _Unzipped(io.RawIOBase):
    """Gives all that a member holds before it reports a wrong checksum, and never more than its stated size."""

    def __init__(self, inner: Any, zipped: Zipped) -> None:
        self._inner, self._zipped = inner, zipped
        self._decoder: Readable | None = None
        self._left = sys.maxsize if zipped.size is None else zipped.size
        self._checksum = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._decoder = self._decoder or ZIP_METHODS[self._zipped.method](self._inner)
        data = self._decoder.read1(min(len(buffer), self._left)) if self._left else b""
        if not data and (self._left or self._checksum != self._zipped.checksum):
            raise EOFError
        self._left, self._checksum = self._left - len(data), zlib.crc32(data, self._checksum)
        buffer[: len(data)] = data
        return len(data)


def is_large_decoder(containers: tuple[str, ...], zipped: Zipped | None) -> bool:
    """Whether decoding these may take limits.DECODER_BYTES."""
    return not {"xz", "zstd"}.isdisjoint(containers) or bool(zipped and zipped.has_long_window)


def unzipped(file: Any, zipped: Zipped) -> Readable:
    return io.BufferedReader(_Unzipped(file, zipped))
