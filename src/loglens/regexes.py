"""The regex engines. Each is imported, and each pattern compiled, on first use."""

import re
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, AnyStr, cast

from loglens.raw_lines import Span, line_at

# By their patterns, Hyperscan's databases that the server compiled at launch. It hands them to its workers.
COMPILED_AHEAD: dict[tuple[bytes, ...], bytes] = {}
_LEAST_TO_SCAN, _LONGEST_LITERAL = 64 << 10, 256  # in characters


def alternation(patterns: Iterable[str]) -> str:
    """A pattern that matches what any of these does. A flag that one of them sets ends with it."""
    return "(?:" + "|".join(f"(?:{pattern})" for pattern in patterns) + ")"


def deferred(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Stands for `re.compile(pattern, flags)`, for a fixed pattern that most runs never use."""
    return cast("re.Pattern[AnyStr]", _Deferred(pattern, flags))


class _Deferred:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, value := getattr(re.compile(self.pattern, self._flags), name))
        return value


def _options(*, latin1: bool = False, case_sensitive: bool = True, mebibytes: int = 16) -> Any:
    import re2

    options = re2.Options()
    # RE2 would quote the pattern on stderr, and write there whenever a DFA runs out of memory.
    options.log_errors = False
    options.case_sensitive = case_sensitive
    if latin1:
        options.encoding = re2.Options.Encoding.LATIN1
        # Built-in patterns are large. A DFA takes this memory only as it needs it, and is slow once it runs out.
        options.max_mem = mebibytes << 20
    return options


def compile_pattern(pattern: str, *, case_sensitive: bool = True) -> Any:
    """A caller's or operator's RE2 pattern, for str or UTF-8 bytes. Its ValueError does not quote the pattern."""
    import re2

    try:
        return re2.compile(pattern, _options(case_sensitive=case_sensitive))
    except UnicodeEncodeError:
        raise ValueError("invalid UTF-8") from None
    except re2.error as error:
        # RE2 gives its reason as bytes, and puts the offending part of the pattern after a colon.
        raise ValueError(error.args[0].partition(b":")[0].decode()) from None


class ByteRegex:
    """An RE2 pattern for text of one byte a character, compiled on first use."""

    def __init__(self, pattern: str, *, mebibytes: int = 16) -> None:
        """A third of `mebibytes` is for the states of its DFA."""
        self._pattern, self._mebibytes = pattern.encode("ascii"), mebibytes

    @cached_property
    def _regex(self) -> Any:
        import re2

        return re2.compile(self._pattern, _options(latin1=True, mebibytes=self._mebibytes))

    @cached_property
    def _groups(self) -> range:
        return range(self._regex.groups + 1)

    def search(self, data: bytes, position: int) -> list[Span] | None:
        """The spans of the next match and of its groups; (-1, -1) for a group that took no part."""
        match = self._regex.search(data, position)
        return match and [match.span(group) for group in self._groups]

    def span(self, data: bytes, start: int, end: int) -> Span | None:
        """The first match in data[start:end]."""
        match = self._regex.search(data, start, end)
        span: Span | None = match and match.span()
        return span

    def lines(self, data: bytes, start: int, end: int) -> Iterator[Span]:
        """Those in which a match in data[start:end] begins."""
        while start < end and (match := self.span(data, start, end)):
            yield (line := line_at(data, match[0]))
            start = line[1]

    def matches(self, data: bytes) -> Iterator[list[Span]]:
        return ([match.span(group) for group in self._groups] for match in self._regex.finditer(data))


class Gate:
    """Tells in one pass which of many patterns match."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns, self._everything = patterns, range(len(patterns))

    @cached_property
    def _set(self) -> Any:
        import re2

        compiled = re2.Set.SearchSet(_options(latin1=True))
        # A Set that runs out of memory reports no match. The last pattern matches any text, so that
        # silence is known for a failure.
        for pattern in (*self._patterns, "^"):
            compiled.Add(pattern.encode("ascii"))
        compiled.Compile()
        return compiled

    def matching(self, data: bytes) -> Sequence[int]:
        numbers: list[int] | None = self._set.Match(data)
        if not numbers:
            return self._everything
        numbers.remove(len(self._everything))
        return numbers


class Alarm(Exception):
    """A scan met one of its alarms."""


class BlockScanner:
    """Finds short patterns in large buffers with SIMD instructions. An alarm is a pattern that ends the scan."""

    def __init__(self, patterns: Sequence[str], alarms: Sequence[str] = ()) -> None:
        self.expressions = tuple(pattern.encode("ascii") for pattern in (*patterns, *alarms))
        self._first_alarm = len(patterns)
        self._per_thread = threading.local()

    @cached_property
    def _database(self) -> Any:
        import hyperscan

        if self.expressions in COMPILED_AHEAD:
            return hyperscan.loadb(COMPILED_AHEAD[self.expressions], hyperscan.HS_MODE_BLOCK)
        database = hyperscan.Database()
        database.compile(expressions=self.expressions, ids=list(range(len(self.expressions))))
        return database

    def compile_ahead(self) -> None:
        import hyperscan

        COMPILED_AHEAD[self.expressions] = hyperscan.dumpb(self._database)

    def match_ends(self, data: bytes, start: int, end: int, most: int = sys.maxsize) -> list[int]:
        """Where the first `most` matches in data[start:end] end, as offsets into `data`, in no certain order.

        Raises Alarm.
        """
        return [match_end for match_end, _ in self.matches(data, start, end, most)]

    def matches(self, data: bytes, start: int, end: int, most: int = sys.maxsize) -> list[tuple[int, int]]:
        """As `match_ends`, each with the number of its pattern."""
        import hyperscan

        if not hasattr(self._per_thread, "scratch"):
            self._per_thread.scratch = hyperscan.Scratch(self._database)
        found: list[tuple[int, int]] = []
        is_alarmed = False

        def note(number: int, _start: int, match_end: int, _flags: int, _context: object) -> bool:
            nonlocal is_alarmed
            found.append((start + match_end, number))
            is_alarmed = number >= self._first_alarm
            return is_alarmed or len(found) >= most

        view: Any = memoryview(data)[start:end]  # Hyperscan takes any buffer, though its stubs say bytes
        try:
            if view:
                self._database.scan(view, match_event_handler=note, scratch=self._per_thread.scratch)
        except hyperscan.ScanTerminated:
            if is_alarmed:
                raise Alarm from None
        return found


@lru_cache(maxsize=256)
def block_scanner(patterns: tuple[str, ...]) -> BlockScanner:
    """For patterns that are known only at run time. Those who ask for the same ones share one compilation."""
    return BlockScanner(patterns)


def holds(text: str, part: str) -> bool:
    """`part in text`. Python finds one character fastest, but Hyperscan finds several ten times as fast."""
    if part[:1] not in text:
        return False
    if not 1 < len(part) <= _LONGEST_LITERAL or len(text) < _LEAST_TO_SCAN or not (text.isascii() and part.isascii()):
        return part in text
    literal = "".join(f"\\x{byte:02x}" for byte in part.encode())
    return bool(block_scanner((literal,)).match_ends(text.encode(), 0, len(text), 1))


class GatedScanner:
    """A BlockScanner for patterns that RE2 reads too, and that Hyperscan is slow to compile.

    Unless they were compiled ahead, a Gate tells which of them occur, and only those are compiled, until much has been
    scanned. A span as long as a block is much, since a scan is then under way; the surroundings of a page are not.
    """

    def __init__(self, patterns: Sequence[str], gated_bytes: int = 8 << 20) -> None:
        self._gate, self._gated_bytes = Gate(patterns), gated_bytes
        self._all, self._each = BlockScanner(patterns), [BlockScanner([pattern]) for pattern in patterns]

    def compile_ahead(self) -> None:
        self._all.compile_ahead()

    def matches(self, data: bytes, start: int, end: int) -> list[tuple[int, int]]:
        self._gated_bytes = -1 if end - start > 512 << 10 else self._gated_bytes - (end - start)
        if self._gated_bytes < 0 or self._all.expressions in COMPILED_AHEAD:
            return self._all.matches(data, start, end)
        return [
            (match_end, number)
            for number in self._gate.matching(data[start:end])
            for match_end in self._each[number].match_ends(data, start, end)
        ]
