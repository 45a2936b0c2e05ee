"""What a file's stamps say together that none says alone: the order of day and month, the year, the day or the zone."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from loglens.cells import map_distinct
from loglens.formats.time.shapes import LONGEST_STAMP, ZONE_ALONE, dissect, looks_iso, stamp_pattern
from loglens.formats.time.times import TimestampParser
from loglens.formats.time.zones import zone_stated
from loglens.model import DAY, HOUR
from loglens.regexes import deferred

DATE_ORDERS = {"mdy": "month/day/year", "dmy": "day/month/year", "ymd": "year/month/day"}
_ZONE_KEY = deferred(r"tz|(?:time[ _-]?)?zone|(?:tz|utc|gmt|time_?zone)[ _-]?offset", re.IGNORECASE)
# Other abbreviations, such as MSK and WEST, are as often the names of services and regions.
_ZONE_COLUMN = deferred(
    r"\S{1,60}+[ \t|;]++(?:(?![A-Za-z][a-z]++ )[^\s|;]{1,60}+[ \t|;]++){0,5}?[\[(]?"
    rf"(?=[+-]|\w++/|UTC|GMT|[CE]ES?T|[ECMP][SD]T|[JK]ST|AE[SD]T)({ZONE_ALONE})[\])]?[ \t|;]",
    re.ASCII,
)


def date_order(time_parser: TimestampParser, stamps: Sequence[str], *, knows_month_is_first: bool) -> tuple[str, bool]:
    """How a file orders dates such as 03/04/26, and whether another order would fit too.

    `knows_month_is_first` speaks of dates with no year, such as 03-04, whose order a named format fixes.
    """

    def is_open(parts: dict[str, str]) -> bool:
        return "last" in parts or ("month" in parts and "year" not in parts and not knows_month_is_first)

    # A file's style may change, and then the dates that are certain have a say on the others.
    others = [stamp for stamp in stamps if len(stamp) <= LONGEST_STAMP and not looks_iso(stamp)]
    if not (parts := next(filter(is_open, map(dissect, others[:1] + others[-1:])), None)):
        return "mdy", False
    usual = ["mdy", "dmy"] if parts.get("separator", "/") == "/" else ["dmy", "mdy"]
    fits = []
    for rank, order in enumerate(usual + ["ymd"] * (len(parts.get("last", "")) == 2)):
        times = list(map(replace(time_parser, order=order).read, stamps))
        read = [time for time in times if time is not None] or [0]
        age = time_parser.written_by - max(read)
        # Days follow each other more closely than months do, and a file ends near its last change.
        doubts = (max(read) - min(read)) // DAY, abs(age) > 4 * DAY, age < 0, abs(age) // (731 * DAY), rank
        fits.append((times.count(None), doubts, order, read))
    (unread, _, order, read), *rivals = sorted(fits)
    return order, any(rival[0] == unread and rival[3] != read for rival in rivals)


def anchored(time_parser: TimestampParser, first: str, last: str) -> TimestampParser:
    """A copy's time of change may fall amid lines that name no year, or no day. Then the last line dates them."""
    lacks = time_parser.assumptions(last)
    period, slack = (365 * DAY, 3 * DAY) if "year" in lacks else (DAY, HOUR)
    start, end = time_parser.read(first), time_parser.read(last)
    if lacks & {"year", "date"} and start is not None and end is not None and start - end > period // 2:
        return replace(time_parser, written_by=end + slack)
    return time_parser


def zone_in_header(line: str) -> dict[str, str]:
    """As a field, a zone among a line's first few words, unless a sentence has begun."""
    found = _ZONE_COLUMN.match(line)
    return {"zone": found[1]} if found else {}


def stated_zone(records: Sequence[dict[str, Any]], banner: Sequence[str]) -> tuple[str | None, str]:
    """The zone that the last record has under a key of its own, and that key. Or else the zone in the file's banner."""
    for key in filter(_ZONE_KEY.fullmatch, records[0] if records else ()):
        zones = [zone for record in records if (zone := zone_stated(str(record.get(key))))]
        # Places that differ from record to record are those of customers or the like, not the writer's.
        if len(zones) == len(records) and len({zone for zone in zones if "/" in zone}) < 2:
            return zones[-1], key
    named = re.search(rf"(?i:time ?zone): ({ZONE_ALONE})", "\n".join(banner), re.ASCII) if banner else None
    return named and zone_stated(named[1]), ""


def zones_in_lines(key: str, lines: Sequence[str]) -> list[str | None]:
    """The zone that each line of text has under the key that `stated_zone` gave."""
    pair = re.compile(rf'{re.escape(key)}=(?<![^\s,;|]{re.escape(key)}=)"?([^\s",;|]{{1,40}}+)')
    matches = (pair.search(line) or _ZONE_COLUMN.match(line) for line in lines)
    return map_distinct(zone_stated, [found[1] if found else "" for found in matches])


def in_offset(time_parser: TimestampParser, stated: object) -> TimestampParser:
    """For a record that names its zone apart from its time. An offset changes when the clocks do, and a place not."""
    zone = zone_stated(str(stated))
    return replace(time_parser, zone=zone) if zone and "/" not in zone else time_parser


def dated_by_banner(time_parser: TimestampParser, banner: Sequence[str], first: str) -> TimestampParser | None:
    """For lines with only a time of day: a full time above them gives the day, if it is about that of the first."""
    pattern = rf"(?<!\w){stamp_pattern('iso', 'day first', 'month first')}"
    for stamp in re.findall(pattern, "\n".join(line[:200] for line in banner), re.ASCII) if banner else ():
        if (start := time_parser.read(stamp)) is not None:
            dated = replace(time_parser, written_by=start + DAY - HOUR)
            if abs((dated.read(first) or 0) - start) < HOUR:
                return dated
    return None
