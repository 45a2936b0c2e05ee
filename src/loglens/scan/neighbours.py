"""What the lines in and around a block show of each other's secrets."""

from bisect import bisect_left, bisect_right
from collections import defaultdict

from loglens.formats.messages import messages_by_stream
from loglens.formats.reader import Reader, Record
from loglens.masking import NOTHING_KNOWN, Known, Masker
from loglens.sources.blocks import Block

Spans = list[tuple[int, int]]


class Neighbours:
    """Only the lines near a hint are read, and a block has none as a rule. Offsets are into the block's data."""

    def __init__(self, block: Block, reader: Reader, masker: Masker, suspects: Spans | None = None) -> None:
        """`suspects` is as in `Masker.context_windows`."""
        self._base = block.base
        delimiter = reader.dialect.table.delimiter.encode() if reader.dialect.table else b""
        runs, self._key_ranges = masker.context_windows(block.data, block.start, block.end, delimiter, suspects)
        self._secrets: dict[int, set[str]] = defaultdict(set)  # by the offset of their line
        spans = [*self._key_ranges]
        for start, end in runs:
            if start < block.end and end > block.start:
                for lines, texts in messages_by_stream(reader, block.data, start, end):
                    for index, secrets in masker.secrets_across(texts).items():
                        self._secrets[lines[index].offset] |= secrets
                        spans.append((lines[index].offset, lines[index].end))
        self._offsets = sorted(self._secrets)
        self.ranges = _merged(spans)

    def known(self, record: Record) -> Known:
        if not self.ranges:
            return NOTHING_KNOWN
        start, end = record.offset - self._base, record.end - self._base
        before = bisect_right(self._key_ranges, (end, 0))
        near_key = before > 0 and self._key_ranges[before - 1][1] > start
        offsets = [line.offset for line in record.lines]
        offsets = offsets or self._offsets[bisect_left(self._offsets, start) : bisect_left(self._offsets, end)]
        return Known(near_key, frozenset(secret for offset in offsets for secret in self._secrets.get(offset, ())))


def _merged(spans: Spans) -> Spans:
    merged: Spans = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged
