"""Lines that were split, and that framing does not join. A secret may lie across their parts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from loglens import limits
from loglens.cells import holding, pick, split_by
from loglens.formats.cutting import GroupsRead
from loglens.formats.envelopes import CRI, DOCKER
from loglens.formats.frame.framer import Framer
from loglens.formats.frame.lines import Lines
from loglens.raw_lines import lines_within
from loglens.regexes import block_scanner, deferred
from loglens.spelling import SIGN_OF_COLOUR

SplitLine = tuple[Sequence[int], Sequence[str]]  # where the line of each begins, and its text

# Docker and containerd split a line after so many, and journald after three times that.
_BUFFER_BYTES = 16 * limits.KIB
_DROPPED = deferred(rf"{SIGN_OF_COLOUR}|\xef\xbb\xbf|\\u(?:001b|feff)|27, ?91".encode())  # What a text loses when read.
_CRI_PART, _DOCKER_LINE = " std(?:out|err) P", r'stream\\*" *: *\\*"std'
_LONGEST_PREFIX = 800
_ENVELOPE_START = deferred(rf'{CRI.prefix.pattern}|\{{ ?"')
_CLOCK = deferred(r"\d:\d\d:\d\d\S*+")  # What follows the last in a prefix tells who wrote the line.


def unjoined_parts(framer: Framer, data: bytes) -> Iterator[SplitLine]:
    is_dockers = any(envelope.name.startswith("docker") for envelope in framer.dialect.envelopes)
    signs = (_CRI_PART,) if is_dockers else (_CRI_PART, _DOCKER_LINE)
    if block_scanner(signs).match_ends(data, 0, len(data), 1) or _has_a_long_part(framer, data):
        lines = framer.lines(data, [(0, len(data))], GroupsRead())
        yield from _after_full_buffers(lines)
        yield from _in_stray_envelopes(lines)


def _has_a_long_part(framer: Framer, data: bytes) -> bool:
    step = _BUFFER_BYTES // 2
    places = (start for start in range(0, len(data) - step, step) if data.find(b"\n", start, start + step) < 0)
    if not (spans := lines_within(data, (0, len(data)), dict.fromkeys(places, 0))):
        return False
    lines = framer.lines(data, spans, GroupsRead())
    return any(_may_fill_a_buffer(lines, row) or '"std' in lines.texts[row] for row in range(len(lines)))


def _after_full_buffers(lines: Lines) -> Iterator[SplitLine]:
    """Where a shipper or a journal passed the parts on as lines, only their length shows what they are."""
    for rows in split_by(lines.stream_keys(), range(len(lines))).values():
        for pair in pairwise(rows):
            if _may_fill_a_buffer(lines, pair[0]):
                yield pick(lines.starts, pair), list(map(lines.whole, pair))


def _may_fill_a_buffer(lines: Lines, row: int) -> bool:
    start, end, text = lines.starts[row], lines.end(row), lines.whole(row)
    if end - start < _BUFFER_BYTES or row in lines.split:
        return False
    buffers, more = divmod(len(text.encode(errors="replace")), _BUFFER_BYTES)
    # Each byte of a character that was cut in two is replaced by three.
    return (buffers > 0 and more <= 2 * text.count("\ufffd")) or bool(_DROPPED.search(lines.data, start, end))


def _in_stray_envelopes(lines: Lines) -> Iterator[SplitLine]:
    """The samples of a file that was joined from several may show neither an envelope nor the prefix before it."""
    searched = holding(lines.texts, "std")
    found = {row: start for row in searched if (start := _ENVELOPE_START.search(lines.texts[row], 0, _LONGEST_PREFIX))}
    rows, texts = list(found), [start.string[start.start() :] for start in found.values()]
    writers = [_CLOCK.split(start.string[: start.start()])[-1] for start in found.values()]
    outer = Lines(
        lines.data, texts, pick(lines.starts, rows), texts, streams=[pick(lines.stream_keys(), rows), writers]
    )
    for envelope in (CRI, DOCKER) if rows else ():
        inner = outer.peeled(envelope, GroupsRead())
        for row in sorted(inner.split):
            parts = envelope.unwrap(pick(texts, inner.parts(row)), GroupsRead()).texts
            # Some shippers drop the line end that tells Docker's whole lines from its parts.
            if envelope is CRI or row not in inner.unfinished or max(map(len, parts)) >= _BUFFER_BYTES // 4:
                yield pick(outer.starts, inner.parts(row)), parts
