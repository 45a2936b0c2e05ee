"""What a file or a bundle's member holds, told from its first bytes. Its name plays no part."""

import re
import sys
import zlib
from enum import Enum
from typing import NamedTuple

from loglens.sources import json_arrays
from loglens.sources.bundles import tars
from loglens.sources.decoders import CARRIAGE_RETURNS, EVTX, WINDOWS_EVENTS, Zipped, container_of, is_compressed
from loglens.sources.journal import objects
from loglens.sources.roots import NotServed, Reason
from loglens.sources.streams import DecodedStream, Stream
from loglens.sources.windows import events as windows_events
from loglens.sources.windows import evtx_files

SNIFF_BYTES = 4096
_OPENING_BYTES = 256
_CONTROL = re.compile(rb"\0++|[\x02-\x06\x0e-\x1a\x1c-\x1f]")
_NO_CONTROL = _CONTROL.sub(b"", bytes(range(256)))
_BINARY_STARTS = (
    b"\x7fELF",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"%PDF-",
    b"SQLite format",
    b"PK\5\6",  # an empty zip
    b"\0\5\x16\7",  # the attributes that macOS packs beside each file
)
_KEY_FILE = re.compile(rb"\s*+-----BEGIN [A-Z ]{0,40}PRIVATE KEY|PuTTY-User-Key-File")


class FileType(Enum):
    TEXT = "text"
    JOURNAL = "journal"
    TAR = "tar"
    ZIP = "zip"

    @property
    def is_bundle(self) -> bool:
        return self in (FileType.TAR, FileType.ZIP)


class Contents(NamedTuple):
    kind: FileType
    containers: tuple[str, ...]  # outermost first
    encoding: str
    opening: int  # a checksum of the first line, which files that repeat each other share


def sniff(stored: Stream, encoding: str, zipped: Zipped | None = None, *, may_be_a_key: bool = False) -> Contents:
    """Raises NotServed for what is neither a log nor a bundle."""
    containers: tuple[str, ...] = ()

    def enter(*inner: str) -> bytes:
        nonlocal containers
        containers += inner
        stream = DecodedStream(stored, containers, zipped) if containers or zipped else stored
        return stream.read(0, SNIFF_BYTES)

    start = enter()
    container = container_of(start)
    if container and is_compressed(container):
        start = enter(container)
        container = container_of(start)
    if kind := _binary_kind(start, stored.consumed(sys.maxsize)):
        return Contents(kind, containers, "utf-8", zlib.crc32(start[:_OPENING_BYTES]))

    if start.startswith(evtx_files.SIGNATURE):
        start, encoding = enter(EVTX, WINDOWS_EVENTS), "utf-8"
    elif container and not is_compressed(container):
        start, encoding = enter(container), "utf-8"
    elif start.startswith(b"\xef\xbb\xbf"):
        encoding = "utf-8"
    elif "\n{".encode(encoding) != b"\n{" or (encoding != "utf-8" and windows_events.EXPORT_START.match(start)):
        start, encoding = enter(encoding), "utf-8"
    if windows_events.EXPORT_START.match(start):
        start = enter(WINDOWS_EVENTS)
    elif _ends_lines_with_cr(start):
        start = enter(CARRIAGE_RETURNS)
    if arrays := json_arrays.container_of(start):
        start = enter(arrays)

    if _KEY_FILE.match(start) and not may_be_a_key:
        raise NotServed(Reason.SECRET)
    if start.startswith(_BINARY_STARTS) or container_of(start) or not _is_text(start):
        raise NotServed(Reason.BINARY)
    return Contents(FileType.TEXT, containers, encoding, zlib.crc32(start[:_OPENING_BYTES].partition(b"\n")[0]))


def _ends_lines_with_cr(start: bytes) -> bool:
    """A table's quoted cells may hold line feeds all the same. A last CR may be the first half of a CRLF."""
    unquoted = b'"'.join(start.split(b'"')[::2]) if b"\n" in start and b"\r" in start else start
    return b"\n" not in unquoted and b"\r" in unquoted.rstrip(b"\r")


def _binary_kind(start: bytes, stored_size: int) -> FileType | None:
    if start.startswith(objects.SIGNATURE):
        if not objects.is_readable(start):
            raise NotServed(Reason.UNKNOWN_JOURNAL)
        return FileType.JOURNAL
    if start.startswith(b"PK\3\4"):
        return FileType.ZIP
    return FileType.TAR if tars.is_tar(start, stored_size) else None


def _is_text(start: bytes) -> bool:
    text = start.lstrip(b"\0")  # the hole that copytruncate leaves
    if not text.translate(None, _NO_CONTROL):
        return True
    controls, lines = _CONTROL.findall(text), text.count(b"\n")
    few = 2 + 2 * lines + (len(text) > 1024) * 8
    if len(controls) <= few:
        return True
    # A device's framing bytes may be many, but unlike binary data they come in lines, among valid characters.
    strays = sum(control[0] == 0 for control in controls) + text.decode(errors="replace").count("\ufffd")
    return lines > 0 and strays <= few and 4 * len(controls) <= len(text)
