"""Secrets that only another line gives away: a value below its name, or a line of a private key."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate

from loglens import limits
from loglens.masking.echoes import secret
from loglens.masking.finder import CONTEXT, Finder
from loglens.masking.key_ranges import key_ranges
from loglens.masking.rules.multiline import CONTEXT_HINTS
from loglens.regexes import ByteRegex

Range = tuple[int, int]

# The journal writes a coloured message as an array of byte values, in which no hint can be seen.
_BYTE_VALUES = r'"MESSAGE" *: *\['
HINT = "|".join(f"(?:{hint})" for hint in (*CONTEXT_HINTS, _BYTE_VALUES))
# On patterns as long as these RE2 scans as fast as Hyperscan, which would take a second to compile them.
_HINT = ByteRegex(HINT)
_SEARCHED_AHEAD = 8 * limits.KIB
_JOURNAL_SIGN = b'"__REALTIME_TIMESTAMP"'
_LONG_RUN = 8 * limits.NEIGHBOUR_BYTES  # the next hint begins another, which bounds the memory for short lines
_LINES_BELOW = re.compile(rb"(?:[^\n]*+\n){0,%d}" % (limits.NEIGHBOUR_LINES + 1))


class Windows:
    """Where in and around the raw lines data[start:end] a line may be masked for what another one says."""

    def __init__(self, data: bytes, start: int, end: int, delimiter: bytes) -> None:
        is_journal = data.find(_JOURNAL_SIGN, start, start + limits.NEIGHBOUR_BYTES) >= 0
        self._reach = limits.WIDE_NEIGHBOUR_BYTES if is_journal else limits.NEIGHBOUR_BYTES
        self._data, self._start, self._end = data, start, end
        # Most hints must end a line, and a line that was put in a table ends with its cell.
        self._in_cells = data.replace(delimiter, b"\n") if delimiter else None
        self._free_of_hints: Range = (0, 0)
        self.key_ranges = key_ranges(data, 0, len(data), self._reach)  # where the lines of a private key may lie

    def runs(self, suspects: Sequence[Range] | None = None) -> list[Range]:
        """Sorted ranges of whole lines that are worth reading together. Two long runs may overlap.

        `suspects` are the sorted lines that the screen named in these very bytes, which spares a search of the others.
        """
        low, high = max(0, self._start - self._reach), min(len(self._data), self._end + self._reach)
        spans = [(low, high)] if suspects is None else [(low, self._start), *suspects, (self._end, high)]
        return _runs(self._data, sorted(set(self._hinted_lines(spans))), self._reach)

    def may_be_in_a_run(self, start: int, end: int) -> bool:
        """Far quicker than `runs` for a few records. Those that come in order share their searches."""
        low, high = max(start - self._reach - 1, 0), min(end + self._reach + 1, len(self._data))
        free_low, free_high = self._free_of_hints
        if free_low <= low and high <= free_high:
            return False
        low = self._data.rfind(b"\n", 0, max(low - _SEARCHED_AHEAD, 0)) + 1
        high = self._data.find(b"\n", high + _SEARCHED_AHEAD) + 1 or len(self._data)
        if high < free_low or low > free_high:
            free_low = free_high = low
        if any(self._hinted_lines([(low, free_low), (free_high, high)])):
            return True
        self._free_of_hints = min(low, free_low), max(high, free_high)
        return False

    def _hinted_lines(self, spans: Sequence[Range]) -> Iterator[Range]:
        for searched in filter(None, (self._data, self._in_cells)):
            for span in spans:
                yield from _hinted_lines(self._data, searched, *span)


def _hinted_lines(data: bytes, searched: bytes, start: int, end: int) -> Iterator[Range]:
    while start < end and (hint := _HINT.span(searched, start, end)):
        start = data.find(b"\n", hint[0]) + 1 or len(data)
        yield data.rfind(b"\n", 0, hint[0]) + 1, start


def _runs(data: bytes, hinted_lines: Iterable[Range], reach: int) -> list[Range]:
    runs: list[Range] = []
    for start, hinted_end in hinted_lines:
        is_open = bool(runs) and runs[-1][1] - runs[-1][0] < _LONG_RUN
        taken = runs[-1][1] if is_open else 0
        floor = max(taken, start - reach)
        for _ in range(limits.NEIGHBOUR_LINES):
            if start <= floor:
                break
            start = data.rfind(b"\n", 0, start - 1) + 1
        below = _LINES_BELOW.match(data, hinted_end - 1, hinted_end + reach)
        assert below
        is_whole = data.count(b"\n", *below.span()) > limits.NEIGHBOUR_LINES
        end = below.end() if is_whole else data.find(b"\n", below.end()) + 1 or len(data)
        if is_open and start <= taken:
            start = runs.pop()[0]
        runs.append((start, max(end, taken)))
    return runs


def secrets_across(finder: Finder, lines: Sequence[str]) -> dict[int, set[str]]:
    text = "\n".join(lines)
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    secrets: dict[int, set[str]] = defaultdict(set)

    @cache
    def hidden_alone(index: int) -> set[Range]:
        return {(finding.start, finding.end) for finding in finder.findings(lines[index])}

    # Addresses need no neighbours, and a secret's repeats are sought only within its own record.
    for start, end, rank, category, plain in finder.findings(text) if len(lines) > 1 else ():
        first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
        for index in range(first, last + 1) if rank <= CONTEXT else ():
            low, high = max(start - starts[index], 0), min(end - starts[index], len(lines[index]))
            if (written := lines[index][low:high].strip()) and (low, high) not in hidden_alone(index):
                secrets[index] |= {secret(written, category), secret(plain if first == last else written, category)}
    return secrets
