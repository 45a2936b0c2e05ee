"""Which formats a sample's lines of text are in: named ones where they fit, and learned ones for the rest."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse

from loglens.formats.detect import general
from loglens.formats.detect.placement import STAMP_START
from loglens.formats.levels import UPPER_CASE
from loglens.formats.text import catalog
from loglens.formats.text.lines import CLOCK, HEAD_END, LEVEL_BELOW, LineFormat
from loglens.formats.time.times import TimestampParser
from loglens.model import INFO, UNKNOWN

_LEARNED_PER_FILE = 3
_FORMATS_PER_FILE = 8
_NUMERIC_DATE = re.compile(r"\[?\d{1,4}+[-/.:]\d\d?[-/.:]\d{1,4}+[ ,T_-]{1,3}+\d\d?[:.]\d\d", re.ASCII)
# What may stand before a record in its line. A progress bar is redrawn after each carriage return. A worker's tag is in
# brackets. After a numbered name, or text that was left without a line end, a level must show that a record follows.
_INTERRUPTED = (
    r"(?!\t)(?>(?:[^\r\n]*+\r)*)(?=.{{1,420}}:(?<=\d:)\d\d:\d\d)"
    r"(?:(?<=\r).{{0,300}}?|(?P<{tags}>(?:[\[(][^\])\n]{{1,100}}+[\])](?:<std\w\w\w>|):? ?){{1,3}}?)"
    r"|(?:(?=[a-zA-Z_-]*+\d)[\w./-]{{1,80}}+(?::| ++\||) "
    r"|.{{1,300}}?(?:(?<=[^\s\"'=:,;/_(\[{{<|.-])|(?<=\.\.)|(?<=^\.)|(?<=\.\.\. )))"
    r"(?={opening})(?=.{{0,120}}?(?<!\w)(?:{level}(?!\w)|[IWEF]\d{{4}} )))"
    r"(?={opening})(?:(?<!\d)|(?=\d{{4}}[-/]))"
)


def without_digits(line: str) -> bytes:
    return line[:160].encode().translate(None, b"0123456789")


def variants_of(main: LineFormat, lines: Sequence[str]) -> list[LineFormat]:
    """Formats for the odd lines of a file's main writer, which are too rare for a sample to show."""
    if main.is_access_log:
        return [general.ANY_REQUEST] if "time" in main.groups else []
    header = next(filter(None, map(main.regex.match, lines)), None)
    stamp = header and header.groupdict().get("time")
    if main.from_operator or not (header and stamp and header.start("time") <= 5) or ":" in stamp[:3]:
        return []
    first = header.string[0]
    opening = r"\d" if first.isdigit() else "[A-Z]" if first.isupper() else r"[\[(<]" if first in "[(<" else ""
    before = _INTERRUPTED.format(tags="tag" if "prefix" in main.groups else "prefix", opening=opening, level=UPPER_CASE)
    pattern = before + main.pattern.replace(HEAD_END, "").replace(STAMP_START, "")
    return [replace(main, pattern=pattern, samples={}, detail=None, sign=CLOCK, is_rare=True)] if opening else []


def vote(
    lines: list[str], total: int, preferred: Sequence[LineFormat], time_parser: TimestampParser
) -> dict[LineFormat, int]:
    """The formats that these lines are in, narrowest first, with how many of a sample's `total` each has."""
    matched, rest = _sort_by_format(lines, [*preferred, *catalog.signed_in(lines)])
    for named in [named for named in matched if named.has_level_below]:
        others = [line for line in rest if not LEVEL_BELOW.match("\n" + line)]
        # With no second lines, the first ones were only a time and a short sentence.
        rest = others if len(others) < len(rest) else rest + matched.pop(named)

    learned: dict[LineFormat, int] = {}
    while rest and len(learned) < _LEARNED_PER_FILE:
        has_dates = any(_NUMERIC_DATE.match(line) and not catalog.ANY_TIME.regex.match(line) for line in rest)
        if 10 * len(rest) < len(lines) and not has_dates:
            break
        known = general.learn(rest, total, time_parser)
        fitting = [line for line in rest if known.regex.match(line)] if known else []
        if not (known and fitting):
            break
        rest = [line for line in rest if not known.regex.match(line)] if len(fitting) < len(rest) else []
        # A few lines may fit a named format by chance. One reader for all of them is more even.
        for named, few in list(matched.items()):
            is_alike = named not in preferred and without_digits(few[0])[:6] == without_digits(fitting[0])[:6]
            if is_alike and 2 * len(few) < len(fitting) and _reads_alike(known, named, few):
                fitting += matched.pop(named)
        learned[known] = len(fitting)

    kept = sorted(matched, key=lambda named: -len(matched[named]))[:_FORMATS_PER_FILE]
    votes = {named: len(fitting) for named, fitting in matched.items() if named in kept} | learned
    # "ERROR: no such file" may be a message's second line, but with "INFO: ready" about, it is another writer's.
    level_first = [found for line in rest if (found := catalog.LEVEL_FIRST.regex.match(line))]
    if votes and any(catalog.LEVEL_FIRST.level(found) <= INFO for found in level_first):
        votes[catalog.LEVEL_FIRST] = len(level_first)
    return votes


def _sort_by_format(lines: list[str], formats: list[LineFormat]) -> tuple[dict[LineFormat, list[str]], list[str]]:
    """The lines of each format, as the first that fits takes them, and the lines of none."""
    matched = {}
    for known in formats:
        if lines and (fitting := list(filter(known.regex.match, lines))):
            matched[known], lines = fitting, list(filterfalse(known.regex.match, lines))
    return matched, lines


def _reads_alike(learned: LineFormat, named: LineFormat, lines: list[str]) -> bool:
    if named.is_access_log:  # the sampled requests may all have succeeded
        return False
    pairs = ((learned.regex.match(line), named.regex.match(line)) for line in lines)
    return all(ours and theirs and named.level(theirs) in (UNKNOWN, learned.level(ours)) for ours, theirs in pairs)
