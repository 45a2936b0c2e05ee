"""What the lines in and around a block show of each other's secrets."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from loglens.cells import among
from loglens.formats.frame import Frame, Framer
from loglens.formats.frame.lines import Lines
from loglens.formats.frame.parts import unjoined_parts
from loglens.formats.frame.writers import messages_by_writer
from loglens.formats.json.jsontext import as_text
from loglens.formats.text import catalog
from loglens.masking import NOTHING_KNOWN, Known, Masker
from loglens.raw_lines import Span, line_at
from loglens.regexes import block_scanner
from loglens.scan.screen import suspect_rows
from loglens.sources.blocks import Block

_MOST_APART = 256  # The surroundings of more records than this are as good as the whole block.


class Neighbours:
    """Only the lines near a hint are read, and a block has none as a rule. Offsets are into the block's data."""

    def __init__(self, frame: Frame, block: Block, framer: Framer, masker: Masker) -> None:
        self._frame, self._block, self._framer, self._masker = frame, block, framer, masker
        lines, table = frame.lines, framer.dialect.table
        self._windows = masker.context_windows(
            block.data, block.start, block.end, table.delimiter.encode() if table else b""
        )
        added = (known for known in framer.dialect.formats if known not in catalog.FORMATS)
        names = tuple(name for known in added for name in known.content_groups)
        # In a row's bytes, a secret has no name, or runs on into the next cell.
        self._reads_by_column = bool(table) or masker.hides_by_name(names)
        self._unjoined = list(unjoined_parts(framer, block.data)) if masker.policy.enabled else []
        self._secrets: dict[int, set[str]] = defaultdict(set)  # by the start of their line
        # The rows that the screen names, and those that a neighbour may give away.
        self.suspect_rows = suspect_rows(frame, masker, is_table=bool(table))
        for start, end in [*self._windows.key_ranges, *self._find_secrets()]:
            first = bisect_left(lines.starts, line_at(block.data, start)[0])
            self.suspect_rows.update(range(first, bisect_right(lines.starts, end)))

    def known(self, line_starts: Iterable[int], span: Span) -> Known:
        """Of a record, given where each of its lines begins."""
        key_ranges = self._windows.key_ranges
        if not (self._secrets or key_ranges):
            return NOTHING_KNOWN
        before = bisect_right(key_ranges, (span[1], 0))
        near_key = before > 0 and key_ranges[before - 1][1] > span[0]
        return Known(near_key, frozenset(secret for start in line_starts for secret in self._secrets.get(start, ())))

    def _find_secrets(self) -> list[Span]:
        """Where the lines are that have secrets by their neighbours."""
        frame, lines, block, windows = self._frame, self._frame.lines, self._block, self._windows
        suspects, spans = None, list[Span]()

        def take(starts: Sequence[int], found: dict[int, set[str]]) -> None:
            for index, secrets in found.items():
                self._secrets[starts[index]] |= secrets
                spans.append((starts[index], starts[index]))

        for starts, parts in self._unjoined:
            take(starts, self._masker.secrets_across(parts, are_parts=True))
        if not frame.is_whole:
            records = ((lines.starts[head], frame.joined.end(head)) for head in frame.heads)
            is_dense = len(frame.heads) > _MOST_APART
            if not windows.may_bear_on(self._as_read, [(block.start, block.end)] if is_dense else records):
                return spans
        elif not self._framer.dialect.table:  # Only a line that the screen names can give another's secret away.
            starts = sorted({start for row in self.suspect_rows | lines.encoded for start in lines.file_starts(row)})
            suspects = [(start, line_at(block.data, start)[1]) for start in starts]
        for run in (run for run in windows.runs(suspects) if run[0] < block.end and run[1] > block.start):
            for starts, texts in messages_by_writer(self._framer, block.data, run):
                take(starts, self._masker.secrets_across(texts))
        for line, secrets in windows.repeats(self._as_read, suspects).items():
            self._secrets[line[0]] |= secrets
            spans.append(line)
        return spans

    def _as_read(self, span: Span) -> Iterator[tuple[int, int, bytes]]:
        """The lines of a span that are split or encoded, as their text, and its suspect rows, with their names."""
        block, dialect = self._block, self._framer.dialect
        for starts, parts in self._unjoined:
            if starts[0] < span[1] and starts[-1] >= span[0]:
                yield starts[0], line_at(block.data, starts[-1])[1], "".join(parts).encode(errors="replace")
        if self._frame.is_whole and span == (block.start, block.end):
            frame, suspects = self._frame, self.suspect_rows
        elif self._reads_by_column:
            frame = self._framer.frame(block.data, span)
            suspects = suspect_rows(frame, self._masker, is_table=bool(dialect.table))
        elif dialect.doubts and block_scanner(dialect.doubts).match_ends(block.data, *span, 1):
            frame, suspects = self._framer.frame(block.data, span, beyond=block.reach), set()
        else:
            return
        lines = frame.lines
        found = [(row, lines.end(row), _decoded(lines, row)) for row in lines.split | lines.encoded if dialect.doubts]
        for group in frame.groups if self._reads_by_column else ():
            if indexes := among(group.records.rows, suspects):
                records = group.at(indexes).records
                for row, content in zip(records.rows, records.contents(), strict=True):
                    members = content.members or dict(zip(content.names, content.pieces(), strict=False))
                    found.append((row, frame.joined.end(row), as_text(members)))
        for row, end, text in found:
            yield lines.starts[row], min(end + 1, len(block.data)), text.encode(errors="replace")


def _decoded(lines: Lines, row: int) -> str:
    """A line with its parts joined. Any field of its envelope may be byte values too, and is then given as text."""
    text = lines.whole(row)
    return "".join(line or "" for _, line in lines.rewrapped(row, text)) if row in lines.encoded else text
