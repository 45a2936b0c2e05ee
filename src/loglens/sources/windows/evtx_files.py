"""An .evtx file as the XML of its events. It is a header and a ring of chunks, each of which can be read alone."""

import struct
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from loglens import limits
from loglens.sources.windows.renderer import render

SIGNATURE = b"ElfFile\0"
_HEADER_BYTES = 4096
_CHUNK_BYTES = 64 * limits.KIB
_FIRST_RECORD = 512
_HEADER = struct.Struct("<8xQ26xH")  # the number of the oldest chunk, and how many chunks there are
_CHUNK_HEADER = struct.Struct("<8s40xII")  # a signature, where the records end, and their checksum
_RECORD_HEADER = struct.Struct("<4sI")  # a signature and a size


def xml_of_evtx(file: Any) -> Iterator[bytes]:
    """A damaged chunk loses at most itself. The loss is reported at the end."""
    header = file.read(_HEADER_BYTES)
    if len(header) < _HEADER_BYTES:
        raise EOFError
    oldest, missing = _HEADER.unpack_from(header)
    is_whole, failures = True, 0
    for chunk in _chunks(file, oldest if oldest < missing else 0):
        missing -= 1
        if not chunk.strip(b"\0"):  # Windows allocates chunks before it needs them.
            continue
        chunk, count, is_intact = _whole_records(chunk)
        events = render(header + chunk) if count else []
        failures += events is None
        if failures > limits.EVTX_FAILURES:
            raise EOFError
        is_whole &= is_intact and len(events or ()) >= count
        if events:
            yield b"".join(events)
    if missing > 0 or not is_whole:
        raise EOFError


def _chunks(file: Any, oldest: int) -> Iterator[bytes]:
    """Oldest first: a log that is full overwrites its first chunks."""
    is_wrapped = oldest and file.seekable()
    next_chunk = partial(file.read, _CHUNK_BYTES)
    if is_wrapped:
        file.seek(_HEADER_BYTES + oldest * _CHUNK_BYTES)
    yield from iter(next_chunk, b"")
    if is_wrapped:
        file.seek(_HEADER_BYTES)
        yield from islice(iter(next_chunk, b""), oldest)


def _whole_records(chunk: bytes) -> tuple[bytes, int, bool]:
    """The chunk up to its first record that is cut or torn, how many records that leaves, and whether it is intact."""
    signature, end, checksum = _CHUNK_HEADER.unpack_from(chunk.ljust(_FIRST_RECORD))
    if signature != b"ElfChnk\0":
        return b"", 0, False
    start, count = _FIRST_RECORD, 0
    while start + _RECORD_HEADER.size <= min(end, len(chunk)):
        signature, size = _RECORD_HEADER.unpack_from(chunk, start)
        if signature != b"**\0\0" or size <= _RECORD_HEADER.size or start + size > len(chunk):
            break
        start, count = start + size, count + 1
    is_intact = start == end and zlib.crc32(chunk[_FIRST_RECORD:end]) == checksum
    return chunk[:start].ljust(_CHUNK_BYTES, b"\0"), count, is_intact
