"""Whether a line in none of its file's layouts goes on with the record above it."""

import re
from functools import lru_cache

from loglens.formats import failures, traces
from loglens.formats.cutting import Cut
from loglens.formats.dialect import Dialect
from loglens.formats.frame.layouts import HEADER, Classifier, Header
from loglens.formats.text import catalog
from loglens.formats.text.lines import LineFormat
from loglens.formats.text.records import TextRecords
from loglens.model import DEBUG, ERROR, FATAL, INFO, UNKNOWN

# A logger that prints a traceback below a harmless level has caught it, and as a rule says so.
_ANNOUNCES_TRACE = re.compile(r"exception|error|fail|traceback|retry|ignor|could not|unable|:$", re.IGNORECASE)
# A line of YAML, such as `debug: true` or `error: null`, opens with no level.
_SETTING = re.compile(r"[a-z]++: \S++$|(?:info|debug|trace|verbose|notice|alert): ")
_LONGEST_REMEMBERED = 512


class Continuations:
    def __init__(self, dialect: Dialect, classifier: Classifier) -> None:
        self._absorbs, self._classifier = dialect.absorbs, classifier
        # The frames of traces repeat.
        self._continues_remembered = lru_cache(maxsize=4096)(traces.continues)
        self._may_break_away_remembered = lru_cache(maxsize=1024)(self._may_break_away)

    def joins(self, previous: str, previous_kind: int, line: str, head: str) -> bool:
        """`head` is the header that began the record of `previous`, if that is known."""
        if self._classifier.details and self._classifier.detail(line):
            return True
        if head and self._absorbs:
            return not self._breaks_away(head, previous, line)
        if previous_kind == HEADER:
            return traces.continues(previous, line, after_header=True) and not self._breaks_away(
                previous, previous, line
            )
        is_short = len(previous) + len(line) < _LONGEST_REMEMBERED
        return (self._continues_remembered if is_short else traces.continues)(previous, line, after_header=False)

    def is_unstamped_header(self, line: str) -> bool:
        return self._unstamped_header(line) is not None

    def stray_format(self, line: str) -> LineFormat | None:
        """The format of such a line, where it begins a record after all."""
        return self._classifier.detail(line) or (catalog.LEVEL_FIRST if self._unstamped_header(line) else None)

    def _unstamped_header(self, line: str) -> Header | None:
        """For a line that opens with a level, in a file where that alone begins no event."""
        found = catalog.LEVEL_FIRST.regex.match(line) if self._absorbs else None
        return (catalog.LEVEL_FIRST, found) if found and not _SETTING.match(line) else None

    def _breaks_away(self, head: str, previous: str, line: str) -> bool:
        """Whether `line` is a crash, a failure or another logger's line, and so no part of a calm record above it."""
        if line[0] in " \t" and not (previous == head and traces.begins_trace(line)):
            return False
        if not (self._may_break_away_remembered if len(line) < _LONGEST_REMEMBERED else self._may_break_away)(line):
            return False
        if previous != head and traces.continues(previous, line, after_header=False) and not traces.is_crash(line):
            return False
        header = self._classifier.header(head)
        if header is None and self._unstamped_header(line):
            return True
        header = header or self._unstamped_header(head)
        if header and header[0].has_header_last and not header[1]["time"]:
            return False
        if header is None or header[0].has_level_below or header[0].has_outcome_below:
            return traces.is_crash(line)
        if (level := header[0].level(header[1])) >= ERROR:
            return False
        if not (message := _message_of(*header)) and not header[0].is_logfmt:  # The lines below are its message.
            return traces.is_crash(line)
        if (level := level or failures.level_of(message)) >= ERROR:
            return False
        if traces.is_crash(line) or failures.level_of(line) == FATAL:
            return True
        if self._unstamped_header(line):
            return level <= INFO or not head.endswith(":")
        if traces.begins_trace(line):
            # Java and .NET, whose exceptions have dotted names, often log a harmless one for debugging.
            is_debugging = UNKNOWN < level <= DEBUG and "." in line.partition(":")[0]
            return level <= INFO and not is_debugging and not _ANNOUNCES_TRACE.search(head[-500:])
        return not (head.endswith(":") or traces.continues(previous, line, after_header=previous == head))

    def _may_break_away(self, line: str) -> bool:
        return bool(traces.begins_trace(line) or self._unstamped_header(line) or failures.level_of(line))


def _message_of(line_format: LineFormat, header: re.Match[str]) -> str:
    return TextRecords([0], Cut(line_format, [header.string], set()), None).messages()[0]
