"""The ways that logs write a time, as patterns."""

import re
from functools import cache, lru_cache

from loglens.formats.time.names import HALF_DAY, WEEKDAY
from loglens.formats.time.zones import COMMON_ABBREVIATION, zone_stated
from loglens.regexes import deferred

LONGEST_STAMP = 80

_HOURS = r"[+-](?:0\d|1[0-4])"
_LONG_OFFSET = rf"{_HOURS}:?(?:00|30|45)(?!\.?\d)"
_ZONE_NAME = rf"(?=[A-Z][A-Zh][A-Z])(?:{COMMON_ABBREVIATION})(?!\w)"
# After a space, "-12" may be a number of the message. It is an offset with a leading zero, or before more of a header.
_SHORT_OFFSET = (
    rf'(?<![ \xa0]){_HOURS}(?![\d-])|[+-]0\d(?![\w.%/-])|{_HOURS}(?=[\]:,"]| \[| 20\d\d| ++(?:INFO|WARN|ERROR|DEBUG)|$)'
)
_ZONE = (
    rf"(?:(?: ?(?:UTC|GMT))?[ \xa0]?(?P<offset>Z(?!\w)|{_LONG_OFFSET}|{_SHORT_OFFSET}"
    r"|(?<=UTC|GMT)[+-]\d(?::[034][05])?)"
    # Go goes on with the zone's name and its monotonic clock, and Java with the zone's place.
    rf"(?: (?:{_ZONE_NAME}|{_HOURS}(?:\d\d)?(?!\S))(?: m=[+-][\d.]{{1,24}}+)?|\[[A-Z][a-z]{{1,12}}+/[\w/]{{1,30}}+\])?"
    rf"|[ \xa0]?(?P<zone>{_ZONE_NAME}))?"
)
# A zone that is set off from its time, or stands before it.
ZONE_ALONE = (
    rf"(?:(?:UTC|GMT) ?[+-][01]?\d(?::?[034][05]|)(?!\d)|{_LONG_OFFSET}|{_ZONE_NAME}"
    r"|(?:A(?:frica|merica|sia|tlantic|ustralia)|Europe|Indian|Pacific|Etc)/[A-Z][\w/+-]{2,30}+)"
)
ZONE_GAP = r"""[\])"]?[ \t|,;]{0,3}+[\[("]?"""
_YEAR = r"(?P<year>(?:19|2\d)\d\d)"
_SPACE = r"[ \xa0\u202f]"
# Any word may be a month's name. Which month it is, if any, is looked up when the stamp is read.
MONTH_WORD = r"(?:[^\0-@\[-`{-\xbf\u202f]{2,12}+|\d\d?(?:月|월))"
_MONTH_NAME = rf"(?P<name>{MONTH_WORD})\.?"
_WEEKDAY = rf"(?:{WEEKDAY}\.?,?[ \xa0])?"
_FRACTION = r"(?:(?P<point>[.,:])(?P<fraction>\d{1,9})(?![\d:]\d))?"
_NOON = rf"(?:{_SPACE}?(?P<noon>[AaPp](?:[Mm]|\.[ \xa0]?[Mm]\.)|{HALF_DAY})(?!\w))?"
_EARLY_NOON = rf"(?:(?P<early_noon>{HALF_DAY}) ?)?"
_CLOCK = (
    r"(?P<hour>\d\d?)(?::|\.(?=\d\d\.\d\d))(?P<minute>\d\d?)"
    rf"(?:[:.](?P<second>\d\d?){_FRACTION}|(?=.?[AP]M)){_NOON}"
)
_LOOSE_CLOCK = rf"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d){_FRACTION})?{_NOON}"
_PACKED_CLOCK = rf"(?P<hour>[0-2]\d|(?<= )\d(?=:)):?(?P<minute>[0-5]\d):?(?P<second>[0-6]\d){_FRACTION}"
_BETWEEN = r'(?:[T_\t|:;\xa0\u202f-]|,[ \xa0]?| [-|] | {1,2}|\] ?\[|"[,;]"| time=)'  # a date and its time
_MONTH_DAY = r"(?P<month>0\d|1[0-2])(?P<day>[0-3]\d)"
_NUMERIC_DATE = r"(?P<first>\d\d?)(?P<separator>[/.-]) ?(?P<middle>\d\d?)[/.-] ?(?P<last>\d\d(?:\d\d)?)"
_CLOCK_FIRST = rf"(?=\d\d?:){_CLOCK}{_ZONE}(?:,? |\] ?\[| - )"

# The fullest shapes come first: the general reader prefers them when a line holds several.
SHAPES = {
    "iso": (
        rf"{_YEAR}(?:[-/.]|:(?=\d\d:\d\d[ T_-]))(?P<month>\d\d?)[-/.:](?P<day>\d\d?)"
        rf"(?:{_BETWEEN}| (?P<early_zone>[A-Z]{{1,4}}T|UTC|{_LONG_OFFSET}) ){_LOOSE_CLOCK}{_ZONE}"
    ),
    "day first": (
        rf"{_WEEKDAY}(?P<day>\d\d?)(?:\. | de |[/ .\xa0-]|(?=[A-Z]\w\w20)){_MONTH_NAME}"
        r"(?:(?: de |, |[/ \xa0-]|)(?P<year>\d{4}|(?<=[/-])\d\d)(?: \u0433\.)?)?"
        rf"(?:::| (?:at|à|um) |{_BETWEEN}){_CLOCK}{_ZONE}"
    ),
    "month first": (
        rf"{_WEEKDAY}{_MONTH_NAME}(?:[ \xa0]{{1,2}}|[/-])(?P<day>\d\d?)(?:st|nd|rd|th)?"
        rf"(?:(?:,?[ \xa0]|[/-]){_YEAR}|[/-](?P<short_year>\d\d))?"
        rf",?[ \xa0](?:@ |at )?{_CLOCK}{_ZONE}"
        rf"(?:(?: (?P<late_zone>[A-Z]{{1,4}}T|{_HOURS}))?[ \xa0](?P<late_year>(?:19|20)\d\d)(?![\w.-])"
        rf"(?: (?P<late_offset>{_LONG_OFFSET}))?)?"
    ),
    "year first": rf"{_YEAR}[ /-]{_MONTH_NAME}[ /-]{{1,2}}(?P<day>\d\d?) {_CLOCK}{_ZONE}",
    "east asian": (
        rf"{_YEAR}(?:[-/.]|年|년) ?(?P<month>\d\d?)(?:[-/.]|月|월) ?(?P<day>\d\d?)(?:\.|日|일| ) ?"
        rf"{_EARLY_NOON}{_CLOCK}{_ZONE}"
    ),
    "numeric": rf"{_NUMERIC_DATE}{_BETWEEN}{_LOOSE_CLOCK}{_ZONE}",
    "compact": rf"{_YEAR}{_MONTH_DAY}[T _-]{_CLOCK}{_ZONE}",
    "packed": rf"{_YEAR}{_MONTH_DAY}[T _-]?{_PACKED_CLOCK}{_ZONE}",
    "short": rf"(?P<year>\d\d){_MONTH_DAY} {{1,2}}{_PACKED_CLOCK}",
    "clock first": (
        rf"{_CLOCK_FIRST}(?:{_YEAR}[-/](?P<month>\d\d)[-/](?P<day>\d\d)|(?=[\d/.-]{{4,6}}20\d\d){_NUMERIC_DATE})(?!\.\d)"
    ),
    "clock before month": (
        rf"{_CLOCK_FIRST}{_WEEKDAY}(?:(?P<early_day>\d\d?)[ /-]|){_MONTH_NAME}(?: {{1,2}}(?P<day>\d\d?),?|)[ /-]{_YEAR}"
    ),
    # CMTrace's writers disagree on the sign of the minutes after the time, so those are no zone.
    "clock in quotes": rf'(?<![^"]){_CLOCK}[+-]{{0,2}}+\d{{0,3}}+" date="(?P<month>\d\d?)-(?P<day>\d\d?)-{_YEAR}',
    "epoch": r"(?P<epoch>[12](?:\d{9}(?:\d{3}){0,3}(?:\.\d{1,9})?|\.\d{1,18}e\+09))",
    # The day may come first: see `TimestampParser.order`.
    "no year": rf"(?P<month>[0-3]\d)[-/.]?(?P<day>[0-3]\d)[ |-](?=\d\d?:){_CLOCK}(?: (?P<offset>{_LONG_OFFSET}))?",
    "packed, no year": rf"{_MONTH_DAY}/{_PACKED_CLOCK}",
    "no date": rf"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?!:\w\w:){_FRACTION}|(?=[AP]M)){_NOON}",
}
# The commonest ways to write some shapes, where nothing that follows could be more of the time. Tried first,
# they match what the full shape would, several times faster.
_USUAL = {
    "iso": (
        r"20\d\d-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d\d\d(?= [IDWE][NEAR][FBR])|(?:[.,]\d{1,9}+|)(?:Z|[+-]0\d:?00|)"
        r'(?= (?:[\[|b-oq-z0-9 #<(]|INFO|DEBUG|WARN|ERROR|FATAL|TRACE|- |[A-Zap][a-gi-ln-z])|[\]\t|"]))'
    ),
    "day first": r"\d\d/[A-Z][a-z][a-z]/20\d\d:\d\d:\d\d:\d\d [+-]0\d00(?=\])",
    "month first": r"[A-Z][a-z][a-z] [ \d]\d \d\d:\d\d:\d\d(?= (?:[b-oq-z]|[A-Za-z][a-gi-ln-z]))",
    "no year": r"[01]\d-?[0-3]\d \d\d:\d\d:\d\d\.\d{3,6}+(?= [ \d])",
}
_COMPILED = [deferred(shape, re.ASCII) for shape in SHAPES.values()]
_NAMED_ZONE = re.compile(r"(.*\d(?: [AP]M)?) ([A-Z]{2,6}+|[A-Z][a-z]++/[\w/+-]++)")
_LEADING_WORD = re.compile(r"[^\s\d]{1,16}+ (.*)")


@cache
def stamp_pattern(*shapes: str) -> str:
    """A pattern for times of these shapes that captures nothing."""
    usual = "|".join(_USUAL[shape] for shape in shapes if shape in _USUAL)
    full = re.sub(r"\(\?P<\w+>", "(?:", "|".join(SHAPES[shape] for shape in shapes))
    # Where a line does not fit after a usual stamp, trying every shorter reading of it would cost ten times as much.
    return rf"(?:{usual}|(?!{usual})(?:{full})(?!\d))" if usual else rf"(?:{full})(?!\d)"


def looks_iso(stamp: str) -> bool:
    """Whether `datetime.fromisoformat` may read it. Pythons differ on a fraction after a colon and on the hour 24."""
    is_shaped = len(stamp) >= 16 and stamp[4] == stamp[7] == "-" and stamp[13] == ":"
    return is_shaped and stamp[19:20] != ":" and stamp[11:13] != "24"


@lru_cache(maxsize=512)
def dissect(stamp: str) -> dict[str, str]:
    """The parts of a text that is one stamp and nothing else, by the names of the groups in `SHAPES`."""
    if parts := _parts(stamp):
        return parts
    if zoned := re.fullmatch(rf"(.*?){ZONE_GAP}({ZONE_ALONE})|({ZONE_ALONE}){ZONE_GAP}(.*)", stamp, re.ASCII):
        zone, parts = zoned[2] or zoned[3], _parts(zoned[1] or zoned[4] or "")
        if parts:
            return parts | {"zone": zone if zone.isalpha() else zone_stated(zone) or "UNKNOWN"}
    # Since all of it is a stamp, a word at its end can only be a zone, and one at its start a weekday.
    if (zoned := _NAMED_ZONE.fullmatch(stamp)) and (parts := dissect(zoned[1])):
        return parts | {"zone": zoned[2]}
    parts = _parts(dated[1]) if (dated := _LEADING_WORD.fullmatch(stamp)) else {}
    return parts if "name" in parts else {}


def _parts(stamp: str) -> dict[str, str]:
    for shape in _COMPILED:
        if found := shape.fullmatch(stamp):
            # A part that a shape has in an unusual place goes by its usual name.
            return {name.rpartition("_")[2]: text for name, text in found.groupdict().items() if text}
    return {}
