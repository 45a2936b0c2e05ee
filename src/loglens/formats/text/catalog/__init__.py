"""The named text formats. To add one, add an entry to its family: its samples are its tests.

A sample maps a line to its time (read in UTC, written by the end of 2026), level, logger and message.
The first entry that matches a line wins, so narrow formats come before wide ones.
"""

from collections.abc import Iterable

from loglens.formats.levels import CI_MARK, SET_OFF
from loglens.formats.text.catalog import access, builds, cloud, databases, libraries, logfmt, proxies, servers, systems
from loglens.formats.text.lines import LineFormat
from loglens.formats.text.pieces import LATE_LEVEL_TAGS, MESSAGE, time_group
from loglens.regexes import Gate

_FAMILIES = (proxies, access, cloud, servers, databases, builds, libraries, systems, logfmt)
FORMATS = tuple(known for family in _FAMILIES for known in family.FORMATS)
_SIGNS = Gate([known.sign for known in FORMATS])

# Any word has the shape of a month's name. In a stray line, such as "Step 3 12:00:00", only an English one counts.
_SURE_DATE = r"(?=\d{4}|(?:[A-Z][a-z]++,? |)(?:\d\d?[ /-]|)(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"

# Tried after a file's own formats, so that a stray line with a time or a CI system's mark still begins an event.
ANY_TIME = LineFormat(
    "text",
    rf"(?:\[?{_SURE_DATE}{time_group('iso', 'day first', 'month first')}\]?[ \t|:,-]*+|(?={CI_MARK}))"
    rf"(?:{LATE_LEVEL_TAGS}{SET_OFF}[ \t|:-]*+)?{MESSAGE}",
    sign=rf"^\[?{_SURE_DATE}|^##|^::",
    is_rare=True,
)
LEVEL_FIRST = LineFormat("text", rf"{SET_OFF}[ \t|:-]*+{MESSAGE}")


def signed_in(lines: Iterable[str]) -> list[LineFormat]:
    """In their order, at least those FORMATS whose sign is in one of these lines."""
    return [FORMATS[index] for index in sorted(_SIGNS.matching("\n".join(lines).encode(errors="replace")))]
