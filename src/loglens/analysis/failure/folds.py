"""Gather the lines of runs, and the outlines of good ones, from batches in any order and in bounded memory."""

from collections import defaultdict
from typing import NamedTuple

from loglens import limits
from loglens.analysis.failure.programs import PROGRAMS
from loglens.analysis.failure.runners import RUNNERS
from loglens.analysis.failure.scoring import ERROR_LINE
from loglens.analysis.failure.transcript import RunLine, Text, Transcript
from loglens.cells import pick
from loglens.scan.batch import Batch
from loglens.scan.columns import ColumnKey
from loglens.scan.lines import LINES, BlockLines, packed
from loglens.scan.shapes import outlines
from loglens.sources.snapshots import Source

_BYTES_A_LINE = 150  # what Python spends on one, beyond its text
_LINES_AROUND = 6
_FRAME = "|".join(
    filter(
        None,
        [
            *(pattern for one in RUNNERS for pattern in (one.signature, one.step, one.failed, one.cleanup, one.title)),
            *(pattern for one in RUNNERS for pattern in (one.command, one.script, one.passed, one.lost, one.ended)),
            *(pattern for one in RUNNERS for pattern in (one.cache_saved, one.cache_not_saved)),
            *(program.failed for program in PROGRAMS),
        ],
    )
)
_ERRORS = "|".join([ERROR_LINE, *(pattern for program in PROGRAMS for pattern in program.evidence)])
# What is left of a block after each thinning: errors and the frame of steps and verdicts, the frame alone, nothing.
_KEPT = ((_FRAME, _ERRORS), (_FRAME,), ())
_SHARES = (0.6, 0.3, 0.1)  # of a file's memory, for its blocks that are whole, thinned once and thinned twice
_LAST_LINES = 100  # A block may be the file's last, so these outlast its first thinning.


class _KeptLines(NamedTuple):
    lines: BlockLines
    thinnings: int = 0
    after_gaps: frozenset[int] = frozenset()  # the indexes of lines whose predecessors were dropped

    @property
    def size(self) -> int:
        return len(self.lines.data) + _BYTES_A_LINE * len(self.lines.indexes)

    def thinned(self) -> "_KeptLines":
        lines, text = self.lines, Text(self.lines.texts())
        around, kept = (0, set()) if self.thinnings else (_LINES_AROUND, set(text.rows[-_LAST_LINES:]))
        for pattern in _KEPT[self.thinnings]:
            for hit in text.find(pattern):
                kept.update(text.rows[max(hit.row - around, 0) : hit.last_row + around + 1])
        rows = sorted(kept)
        left = BlockLines(
            packed(pick(text.texts, rows)),
            pick(lines.indexes, rows),
            pick(lines.offsets, rows),
            pick(lines.steps, rows),
            lines.line_count,
        )
        after_gaps = self.after_gaps.union(lines.indexes[row] for row in rows if row - 1 not in kept)
        return _KeptLines(left, self.thinnings + 1, after_gaps.intersection(left.indexes))

    def numbered(self, first_number: int) -> list[RunLine]:
        lines = self.lines
        return [
            RunLine(first_number + index, offset, text, step, index in self.after_gaps)
            for text, index, offset, step in zip(lines.texts(), lines.indexes, lines.offsets, lines.steps, strict=True)
        ]


class RunLines:
    """Each file's lines. Past the cap, the blocks furthest from a file's end are thinned first."""

    def __init__(self, files: int) -> None:
        self._blocks: dict[str, dict[int, _KeptLines]] = defaultdict(dict)
        self._bytes_a_file = limits.RUN_BYTES // max(files, 1)

    def columns(self) -> frozenset[ColumnKey]:
        return frozenset([LINES])

    def add(self, source: Source, batch: Batch) -> None:
        blocks = self._blocks[source.id]
        blocks[batch.block.number] = _KeptLines(batch.columns[LINES].values[0])
        for thinnings, share in enumerate(_SHARES):
            numbers = sorted(number for number, block in blocks.items() if block.thinnings == thinnings)
            excess = sum(blocks[number].size for number in numbers) - self._bytes_a_file * share
            for number in numbers:
                if excess > 0:
                    excess -= blocks[number].size
                    blocks[number] = blocks[number].thinned()

    def is_thinned(self, source: Source) -> bool:
        return any(block.thinnings for block in self._blocks[source.id].values())

    def transcript(self, source: Source) -> tuple[Transcript, int]:
        """The file's lines, and the last number that is surely the file's own: a missing block hides its lines."""
        blocks, lines = self._blocks[source.id], list[RunLine]()
        before = last_sure_number = 0
        for expected, (number, block) in enumerate(sorted(blocks.items())):
            numbered = block.numbered(before + 1)
            if numbered and number and (number - 1 not in blocks or blocks[number - 1].thinnings):
                numbered[0] = numbered[0]._replace(follows_gap=True)
            lines += numbered
            before += block.lines.line_count
            last_sure_number = before + 1 if number == expected else last_sure_number
        return Transcript(lines), last_sure_number


class GoodRunOutlines:
    def __init__(self) -> None:
        self.hashes: set[int] = set()  # They mean something only in this process, as a token does.
        self.is_capped = False

    def columns(self) -> frozenset[ColumnKey]:
        return frozenset([LINES])

    def add(self, source: Source, batch: Batch) -> None:
        self.is_capped |= len(self.hashes) >= limits.GOOD_RUN_LINES
        if not self.is_capped:
            self.hashes.update(map(hash, outlines(batch.columns[LINES].values[0].texts())))
