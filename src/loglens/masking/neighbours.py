"""Secrets that only another line gives away: a value below its name, a repeat, or a line of a private key."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, islice, pairwise

from loglens import limits
from loglens.masking.echoes import secret
from loglens.masking.finder import CONTEXT, ECHO, Context, Finder, Finding
from loglens.masking.key_ranges import key_ranges
from loglens.masking.rules.multiline import CONTEXT_HINTS
from loglens.masking.rules.values import is_repeatable
from loglens.masking.views import last_layer, narrow
from loglens.raw_lines import Span, line_at
from loglens.regexes import ByteRegex, alternation

Screen = Callable[[bytes, int, int], list[int]]
# Where a line lies, and what it says. That is not its bytes if it was split, or if its values have names elsewhere.
LineAsRead = tuple[int, int, bytes]
LineReader = Callable[[Span], Iterable[LineAsRead]]  # It gives a span's lines that do not read as their bytes do.

# The journal writes a coloured message as an array of byte values, in which no hint can be seen.
_BYTE_VALUES = r'"MESSAGE" *: *\['
HINTS = (*CONTEXT_HINTS, _BYTE_VALUES)  # The screen has them all, so only the lines that it names need be searched.
# On patterns as long as these RE2 scans as fast as Hyperscan, which would take a second to compile them.
_HINT = ByteRegex(alternation(HINTS))
_JOURNAL_SIGN = b'"__REALTIME_TIMESTAMP"'
_LONG_RUN = 8 * limits.NEIGHBOUR_BYTES  # the next hint begins another, which bounds the memory for short lines
_ALPHANUMERIC = re.compile(r"[A-Za-z0-9]++")
_ONLY_SECRETS = Context(seeks_addresses=False)  # An address needs no neighbours.
_LINES_BELOW = re.compile(rb"(?:[^\n]*+\n){0,%d}" % (limits.NEIGHBOUR_LINES + 1))


class Windows:
    """Where in and around the raw lines data[start:end] a line may be masked for what another one says."""

    def __init__(self, data: bytes, start: int, end: int, delimiter: bytes, finder: Finder, screen: Screen) -> None:
        is_journal = data.find(_JOURNAL_SIGN, start, start + limits.NEIGHBOUR_BYTES) >= 0
        self._reach = limits.WIDE_NEIGHBOUR_BYTES if is_journal else limits.NEIGHBOUR_BYTES
        self._data, self._start, self._end = data, start, end
        self._finder, self._screen = finder, screen
        # Most hints must end a line, and a line that was put in a table ends with its cell.
        self._in_cells = data.replace(delimiter, b"\n") if delimiter else None
        self.key_ranges = key_ranges(data, 0, len(data), self._reach)  # where the lines of a private key may lie

    def runs(self, suspects: Sequence[Span] | None = None) -> list[Span]:
        """Sorted ranges of whole lines that are worth reading together. Two long runs may overlap.

        `suspects` are the sorted lines that the screen named in these very bytes, which spares a search of the others.
        """
        return _runs(self._data, sorted(set(self._hinted_lines(self._spans(suspects)))), self._reach)

    def repeats(self, read: LineReader, suspects: Sequence[Span] | None = None) -> dict[Span, set[str]]:
        """By line, without its line end, the generated-looking secrets that a line within reach gives away."""
        unscreened = self._spans(None if suspects is None else ())
        near = self._within_reach(self._start, self._end)
        low, high = self._within_reach(*near)  # A split line may begin further off.
        as_read = {line for span in pairwise((low, self._start, self._end, high)) for line in read(span)}
        return self._repeats({*self._suspects(unscreened), *(suspects or ())}, sorted(as_read))

    def may_bear_on(self, read: LineReader, records: Iterable[Span]) -> bool:
        """Whether `runs` or `repeats` may touch one of these sorted records. Only what is near them is searched."""
        spans: list[Span] = []
        for start, end in records:
            low, high = self._within_reach(start - 1, end + 1)
            if spans and low <= spans[-1][1]:
                low, high = spans[-1][0], max(high, spans.pop()[1])
            spans.append((low, high))
        suspects = list(self._suspects(spans))
        if any(self._hinted_lines(spans if self._in_cells else suspects)):
            return True
        as_read = {line for span in spans for line in read(self._within_reach(*span))}
        return bool(self._repeats(suspects, sorted(as_read)))

    def _spans(self, suspects: Sequence[Span] | None) -> list[Span]:
        """The block's suspects, or all of it if they are not known, and the whole lines within reach of it."""
        low, high = self._within_reach(self._start, self._end)
        return [(low, high)] if suspects is None else [(low, self._start), *suspects, (self._end, high)]

    def _within_reach(self, start: int, end: int) -> Span:
        return line_at(self._data, max(0, start - self._reach))[0], line_at(self._data, end + self._reach)[1]

    def _suspects(self, spans: Sequence[Span]) -> Iterator[Span]:
        offsets = (offset for low, high in spans if low < high for offset in self._screen(self._data, low, high))
        return iter(dict.fromkeys(line_at(self._data, offset) for offset in offsets))

    def _repeats(self, suspects: Iterable[Span], as_read: Sequence[LineAsRead]) -> dict[Span, set[str]]:
        data, sources = self._data, defaultdict[tuple[str, bytes], list[Span]](list)
        secrets_of = cache(partial(self._repeated_secrets, as_read))
        for line in sorted([*((start, end, data[start:end]) for start, end in suspects), *as_read]):
            for repeated in secrets_of(line):
                sources[repeated].append(line[:2])
        repeats: dict[Span, set[str]] = defaultdict(set)
        for (found, probe), lines in sources.items():
            for run in _runs(data, lines, self._reach):
                for start, end, text in (*_raw_lines_with(probe, data, *run), *_lines_with(probe, as_read, *run)):
                    # A line that gives the secret away needs no neighbour, unless it has more records, as a batch has.
                    if text.count(probe) > 1 or (found, probe) not in secrets_of((start, end, text)):
                        repeats[start, end - data.endswith(b"\n", start, end)].add(found)
        return repeats

    def _repeated_secrets(self, as_read: Sequence[LineAsRead], line: LineAsRead) -> list[tuple[str, bytes]]:
        """Those of a line's secrets that seem to recur nearby, each with its probe."""
        data, (start, end, text) = self._data, line
        findings = self._finder.findings(text.decode(errors="replace").rstrip("\r\n"), _ONLY_SECRETS)
        if not (secrets := list(islice(dict.fromkeys(_repeatable(findings)), limits.REPEATED_SECRETS))):
            return []
        low, high = self._within_reach(start, end)
        below = data.find(b"\n", start) + 1 or end  # Other lines may stand between the parts of a split one.

        def recurs(part: bytes) -> bool:
            if text.count(part) > 1 or data.find(part, below, high) >= 0 or data.find(part, low, start) >= 0:
                return True
            return bool(as_read) and any(other[0] != start for other in _lines_with(part, as_read, low, high))

        return [(found, probe) for found in secrets if recurs(probe := _probe(found))]

    def _hinted_lines(self, spans: Sequence[Span]) -> Iterator[Span]:
        for searched in filter(None, (self._data, self._in_cells)):
            for span in spans:
                yield from (line_at(self._data, start) for start, _ in _HINT.lines(searched, *span))


def _repeatable(findings: Iterable[Finding]) -> Iterator[str]:
    """Each secret that is unlike a word, as it was found and with its escapes undone."""
    for _, _, rank, category, plain in findings:
        if rank == CONTEXT and is_repeatable(narrow(plain)):
            yield from (secret(spelling, category) for spelling in (plain, last_layer(plain).text))


def _probe(found: str) -> bytes:
    """A part of a secret that no escape would change."""
    return max(_ALPHANUMERIC.findall(found), key=len, default=found).encode(errors="replace")


def _raw_lines_with(part: bytes, data: bytes, position: int, end: int) -> Iterator[LineAsRead]:
    while (at := data.find(part, position, end)) >= 0:
        start, position = line_at(data, at)
        yield start, position, data[start:position]


def _lines_with(part: bytes, lines: Sequence[LineAsRead], low: int, high: int) -> Iterator[LineAsRead]:
    """Among the sorted lines that touch a range. Each of two streams may have begun one before it."""
    near = lines[max(bisect_left(lines, (low,)) - 2, 0) : bisect_left(lines, (high,))]
    return (line for line in near if line[1] > low and part in line[2])


def _runs(data: bytes, hinted_lines: Iterable[Span], reach: int) -> list[Span]:
    runs: list[Span] = []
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


def secrets_across(finder: Finder, lines: Sequence[str], *, are_parts: bool) -> dict[int, set[str]]:
    """If they `are_parts` of one line, a cut may also have gone through an address or a random token."""
    joint, secrets = "" if are_parts else "\n", defaultdict[int, set[str]](set)
    starts = [0, *accumulate(len(line) + len(joint) for line in lines)]

    def findings(text: str) -> list[Finding]:
        return finder.findings(text) + finder.random_tokens(text) if are_parts else finder.findings(text, _ONLY_SECRETS)

    @cache
    def hidden_alone(index: int) -> set[Span]:
        return {(finding.start, finding.end) for finding in findings(lines[index])}

    # A secret that could be a word is not sought beyond its own record.
    for start, end, rank, category, plain in findings(joint.join(lines)) if len(lines) > 1 else ():
        first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
        is_secret = rank <= CONTEXT or (rank == ECHO and is_repeatable(narrow(plain))) or (are_parts and first < last)
        for index in range(first, last + 1) if is_secret else ():
            low, high = max(start - starts[index], 0), min(end - starts[index], len(lines[index]))
            if (written := lines[index][low:high].strip()) and (low, high) not in hidden_alone(index):
                secrets[index] |= {secret(written, category), secret(plain if first == last else written, category)}
    return secrets
