"""The two linear-time regex engines. Each is imported on first use, which keeps start-up short."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any


def _options(*, latin1: bool) -> Any:
    import re2

    options = re2.Options()
    # RE2 would quote the pattern on stderr, and write there whenever a DFA runs out of memory.
    options.log_errors = False
    if latin1:
        options.encoding = re2.Options.Encoding.LATIN1
    return options


class ByteRegex:
    """An RE2 pattern for text of one byte a character, compiled on first use."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern.encode("ascii")

    @cached_property
    def _match(self) -> Callable[[bytes, int, int], list[tuple[int, int]]]:
        # The extension module itself: the Python wrapper triples the cost of a short search.
        from re2 import _re2

        regex = _re2.RE2(self._pattern, _options(latin1=True))
        if not regex.ok():
            raise ValueError(regex.error())
        return partial(regex.Match, _re2.RE2.Anchor.UNANCHORED)

    def search(self, data: bytes, position: int) -> list[tuple[int, int]] | None:
        """The spans of the next match and of its groups; (-1, -1) for a group that took no part."""
        spans = self._match(data, position, len(data))
        return spans if spans[0][0] >= 0 else None

    def matches(self, data: bytes) -> Iterator[list[tuple[int, int]]]:
        position = 0
        while spans := self.search(data, position):
            yield spans
            position = spans[0][1]


def utf8_regex(pattern: str) -> Any:
    """An RE2 pattern for UTF-8 bytes. Raises ValueError, which does not quote the pattern."""
    import re2

    try:
        return re2.compile(pattern.encode(), _options(latin1=False))
    except (re2.error, UnicodeEncodeError):
        raise ValueError("not an RE2 pattern") from None


class Gate:
    """Tells in one pass which of many patterns match."""

    def __init__(self, patterns: Sequence[str]) -> None:
        import re2

        self._everything = range(len(patterns))
        self._set = re2.Set.SearchSet(_options(latin1=True))
        # A Set that runs out of memory reports no match. The last pattern matches any text, so that
        # silence is known for a failure.
        for pattern in (*patterns, "^"):
            self._set.Add(pattern.encode("ascii"))
        self._set.Compile()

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
        import hyperscan

        expressions = [pattern.encode("ascii") for pattern in (*patterns, *alarms)]
        self._database = hyperscan.Database()
        self._database.compile(expressions=expressions, ids=[0] * len(patterns) + [1] * len(alarms))
        self._per_thread = threading.local()

    def match_ends(self, data: bytes, start: int, end: int) -> list[int]:
        """Where matches in data[start:end] end, as offsets into `data`, in no certain order. Raises Alarm."""
        import hyperscan

        if not hasattr(self._per_thread, "scratch"):
            self._per_thread.scratch = hyperscan.Scratch(self._database)
        ends: list[int] = []

        def note(is_alarm: int, _start: int, match_end: int, _flags: int, _context: object) -> bool:
            ends.append(start + match_end)
            return bool(is_alarm)

        view: Any = memoryview(data)[start:end]  # Hyperscan takes any buffer, though its stubs say bytes
        try:
            if view:
                self._database.scan(view, match_event_handler=note, scratch=self._per_thread.scratch)
        except hyperscan.ScanTerminated:
            raise Alarm from None
        return ends
