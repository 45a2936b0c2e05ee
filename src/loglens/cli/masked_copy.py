"""A masked copy of a log, which is decoded and read as a served file is, in blocks of whole records."""

import re
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from io import SEEK_END, BufferedIOBase
from itertools import count

from loglens import limits
from loglens.errors import Refusal
from loglens.formats.cutting import GroupsRead
from loglens.formats.detect.profile import profile
from loglens.formats.dialect import Dialect
from loglens.formats.frame import Framer, framer_for
from loglens.formats.frame.lines import Lines
from loglens.formats.text.cleaning import decoded
from loglens.masking import NOTHING_KNOWN, Masker
from loglens.model import SECOND
from loglens.scan.mask import MaskedFrame
from loglens.scan.written import masked_lines, masked_texts
from loglens.sources.blocks import HOLE, Block, read_block
from loglens.sources.contents import FileType, sniff
from loglens.sources.journal.export import Journal
from loglens.sources.json_arrays import JsonArrays
from loglens.sources.roots import NotServed
from loglens.sources.samples import take_sample
from loglens.sources.streams import DecodedStream, PagedStream, Slice, Stream
from loglens.sources.windows import evtx_files

_PIPED_BLOCK_BYTES = 128 * limits.KIB  # small, so that output begins while the input is still being written
_PIECE_BYTES = 64 * limits.KIB
_KEPT_BEHIND = 2 * limits.LINE_BYTES  # more than a block is ever read with
_SEPARATORS = re.compile(r"[\s,]*+")
_REACH = 2 * limits.NEIGHBOUR_LINES  # in records and the gaps between them


class _Forwards:
    """A Stream of the pieces that a function gives, which keeps only the latest."""

    problem: str | None = None

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._kept, self._kept_from = bytearray(), 0

    def read(self, offset: int, count: int) -> bytes:
        if (surplus := min(offset - _KEPT_BEHIND - self._kept_from, len(self._kept))) > 0:
            del self._kept[:surplus]
            self._kept_from += surplus
        start = offset - self._kept_from
        assert start >= 0
        while len(self._kept) < start + count and (piece := next(self._pieces, None)) is not None:
            self._kept += piece
        return bytes(memoryview(self._kept)[start : start + count])

    def consumed(self, offset: int) -> int:
        return offset


class _Seekable:
    """A file's bytes from where it stands, read without moving it on."""

    def __init__(self, file: BufferedIOBase) -> None:
        self._file, self._start = file, file.tell()
        self.size = file.seek(0, SEEK_END) - self._start
        file.seek(self._start)

    def read(self, offset: int, count: int) -> bytes:
        position = self._file.tell()
        self._file.seek(self._start + offset)
        data = self._file.read(count)
        self._file.seek(position)
        return data


class MaskedCopy:
    """Its lines are the input's, one for one, and JSON stays valid. A binary log is copied as lines of JSON."""

    def __init__(self, file: BufferedIOBase, masker: Masker, encoding: str = "utf-8") -> None:
        self.counts: Counter[str] = Counter()
        self.long_lines = 0  # They are dropped, not masked in parts, since a secret could lie across two.
        self.problems: set[str] = set()
        self._masker, self._block_bytes = masker, limits.BLOCK_BYTES if file.seekable() else _PIPED_BLOCK_BYTES
        self._file = _Seekable(file) if file.seekable() else None
        self._decoded: Stream = _Forwards(iter(lambda: file.read1(limits.MIB), b""))
        self._array: JsonArrays | None = None
        if self._decoded.read(0, len(evtx_files.SIGNATURE)) == evtx_files.SIGNATURE:  # Its oldest chunk may be any.
            self._decoded = Slice(self._file, 0, self._file.size) if self._file else PagedStream(self._decoded, ())
        try:
            contents = sniff(self._decoded, encoding, may_be_a_key=True)
        except NotServed:
            contents = None
        if not contents or contents.kind in (FileType.TAR, FileType.ZIP):
            raise Refusal(
                "The input is a bundle, or binary, or UTF-16 or UTF-32 with no byte order mark, so secrets in it "
                "would pass unseen",
                "give one log, and name its encoding if need be, as in --encoding utf-16-le",
            )
        self._encoding, self._is_journal = contents.encoding, contents.kind is FileType.JOURNAL
        self._can_seek = bool(self._file and self._file.size and not contents.containers)
        if contents.containers or self._is_journal:
            decoder = (PagedStream if self._is_journal else DecodedStream)(self._decoded, contents.containers)
            self._decoded = decoder
            if isinstance(decoder.innermost, JsonArrays):
                self._array = decoder.innermost
                self._array.as_written = deque()

    def __iter__(self) -> Iterator[str]:
        stream = Journal(self._decoded) if self._is_journal else _Forwards(self._without_holes())
        framer, groups_read = self._framer(stream), GroupsRead()
        for index in count():
            block = read_block(stream, framer, index, self._block_bytes)
            self.long_lines += block.long_line is not None
            self.problems.update(filter(None, (block.problem, self._decoded.problem)))
            if block.start < block.end:
                yield self._masker.render(self._copy(block, framer, groups_read), self.counts)
            if block.is_last:
                break
        if self._array:
            yield self._masker.render(self._with_gaps([self._array.written_up_to(None)], [""]), self.counts)

    def _without_holes(self) -> Iterator[bytes]:
        for offset in count(0, _PIECE_BYTES):
            if not (piece := self._decoded.read(offset, _PIECE_BYTES)):
                return
            yield HOLE.sub(b"", piece) if 0 in piece and not self._array else piece

    def _framer(self, stream: Stream) -> Framer:
        size = self._file.size if self._file else 0
        if self._file and self._can_seek and not self._is_journal:
            stream = Slice(self._file, 0, size)
        sample, now = take_sample(stream, size, self._can_seek), int(time.time()) * SECOND
        return framer_for(profile(sample, Dialect(encoding=self._encoding), now).dialect)

    def _copy(self, block: Block, framer: Framer, groups_read: GroupsRead) -> str:
        # The parts of a split line are masked together, whichever blocks they are in.
        frame = framer.frame(block.data, block.reach or (block.start, block.end), groups_read)
        masked, span = MaskedFrame(frame, block, framer, self._masker), (block.start, block.end)
        file = Lines.of_file(block.data, [span], self._encoding) if block.reach else frame.lines.outermost
        if self._array:
            pieces = [self._array.written_up_to(block.base + start) for start in file.starts]
            records = masked_texts(masked, file, [decoded(record, self._encoding) for _, record in pieces])
            if block.is_last:
                pieces, records = [*pieces, self._array.written_up_to(None)], [*records, ""]
            return self._with_gaps(pieces, records)
        written = file.texts if file.verbatim_span and not file.folds else self._written(block)
        return "\n".join([*masked_texts(masked, file, written), *[""] * block.data.endswith(b"\n", 0, block.end)])

    def _with_gaps(self, pieces: Sequence[tuple[bytes, bytes]], records: Sequence[str]) -> str:
        """Masked records, each after what an array's wrapper holds before it. Either may give the other away."""
        written, masker = [decoded(text, self._encoding) for piece in pieces for text in piece], self._masker
        masked, stretches = written.copy(), set[int]()
        masked[1::2] = records
        for index in range(0, len(written), 2):
            if not _SEPARATORS.fullmatch(written[index]):
                masked[index] = masker.mask(written[index])
                stretches.add(index // _REACH)
        for stretch in sorted(stretches):
            first = max(stretch - 1, 0) * _REACH
            for index, secrets in masker.secrets_across(written[first : (stretch + 2) * _REACH]).items():
                [masked[first + index]] = masked_lines([masked[first + index]], NOTHING_KNOWN.adding(secrets), masker)
        return "".join(masked)

    def _written(self, block: Block) -> Sequence[str]:
        lines = block.data[block.start : block.end].removesuffix(b"\n").split(b"\n")
        texts = [decoded(line, self._encoding) for line in lines]
        return texts if block.base + block.start else [texts[0].removeprefix("\ufeff"), *texts[1:]]
