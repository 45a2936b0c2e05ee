"""The ways that logs spell a level."""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter

from loglens.cells import map_values
from loglens.model import DEBUG, ERROR, FATAL, INFO, TRACE, UNKNOWN, WARNING
from loglens.spelling import RAILS_TAGS

Scale = Callable[[float], int]


def by_word(words_by_level: Mapping[int, str]) -> dict[str, int]:
    return {word: level for level, words in words_by_level.items() for word in words.split()}


_SPELLINGS = {
    TRACE: "trace trc trce verbose vrb finest finer silly",
    DEBUG: "debug dbg dbug debu fine",
    INFO: "info inf information informational notice note success config",
    WARNING: "warning warn wrn warni",
    ERROR: "error err erro eror fail failure severe exception",
    FATAL: "fatal ftl fata critical crit crt alert emerg emergency panic dpanic pnc",
}
# Words that are levels wherever a level may stand.
WORDS = by_word(_SPELLINGS)
# A column that holds only these tells of outcomes or of subjects, and not of levels.
OUTCOMES = {"config", "success", "note", "fail", "failure"}
# Words that are levels only where the format says that one must stand.
_DECLARED = WORDS | {"t": TRACE, "v": TRACE, "d": DEBUG, "i": INFO, "n": INFO, "w": WARNING, "e": ERROR}
_DECLARED |= {"f": FATAL, "c": FATAL, "a": FATAL, "log": INFO, "system": INFO, "http": INFO, "timing": DEBUG}
_DECLARED |= {"fault": FATAL}  # macOS
# With `lc_messages`, PostgreSQL translates its severities.
POSTGRESQL_WORDS = by_word({
    INFO: "HINWEIS NOTIFICA",
    WARNING: "WARNUNG ATTENTION ATTENZIONE",
    ERROR: "FEHLER ERREUR ERRORE",
    FATAL: "PANIK PANIQUE FATALE",
})  # fmt: skip
_DECLARED |= {word.lower(): level for word, level in POSTGRESQL_WORDS.items()}

_LEADING_WORD = re.compile(r" {0,8}+([A-Za-z]{1,16}+)")  # "ERROR+2", "trace3" and "D1" have a suffix
_NUMBER = re.compile(r"-?[0-9]{1,6}+(?:\.[0-9]{1,6}+)?")


class _Steps(tuple[tuple[int, int], ...]):
    """A scale on which each level begins at a number and lasts to the next."""

    def __call__(self, number: float) -> int:
        passed = bisect_right(self, number, key=itemgetter(0))
        return self[passed - 1][1] if passed else UNKNOWN


SYSLOG = _Steps([(0, FATAL), (3, ERROR), (4, WARNING), (5, INFO), (7, DEBUG), (8, UNKNOWN)])
PINO = _Steps([(10, TRACE), (20, DEBUG), (30, INFO), (40, WARNING), (50, ERROR), (60, FATAL)])
PYTHON = _Steps([(1, TRACE), (10, DEBUG), (20, INFO), (30, WARNING), (40, ERROR), (50, FATAL)])
MONOLOG = _Steps([(100, DEBUG), (200, INFO), (300, WARNING), (400, ERROR), (500, FATAL), (601, UNKNOWN)])
GCP = _Steps([(100, DEBUG), (200, INFO), (400, WARNING), (500, ERROR), (600, FATAL), (801, UNKNOWN)])
OTEL = _Steps([(1, TRACE), (5, DEBUG), (9, INFO), (13, WARNING), (17, ERROR), (21, FATAL)])
RANK = _Steps([(0, TRACE), (1, DEBUG), (2, INFO), (3, WARNING), (4, ERROR), (5, FATAL)])
SQL_SERVER = _Steps([(0, INFO), (11, ERROR), (20, FATAL)])
APPLICATION_INSIGHTS = _Steps([(0, TRACE), (1, INFO), (2, WARNING), (3, ERROR), (4, FATAL), (5, UNKNOWN)])
HTTP_STATUS = _Steps([(0, INFO), (400, WARNING), (500, ERROR), (600, INFO)])
# For a file whose small numbers are not syslog's. Loggers number their levels in too many ways to guess.
LARGE = _Steps(PINO + MONOLOG)
USUAL = _Steps(SYSLOG + LARGE)  # for a key that names no scale: the usual ones do not overlap
DOTNET = _Steps([*RANK, (6, UNKNOWN), *LARGE])
WINDOWS = _Steps([(0, INFO), (1, FATAL), (2, ERROR), (3, WARNING), (4, INFO), (5, DEBUG), (6, UNKNOWN), *LARGE])
SEVERITY = _Steps([*SYSLOG[:-1], *OTEL[2:], (25, UNKNOWN), *GCP])
# Envoy's flags for a request with no status. Any other is a failure of the upstream or of routing.
ENVOY_FLAGS = {"-": INFO, **dict.fromkeys(("DC", "DI", "DR", "DPE", "SI"), WARNING)}


def syslog_priority(number: float) -> int:
    return SYSLOG(number % 8)


def of_envoy_flags(flags: object) -> int:
    return ENVOY_FLAGS.get(flags.partition(",")[0], ERROR) if isinstance(flags, str) and flags else INFO


def level_of(value: object, scale: Scale = USUAL) -> int:
    """The level that a declared value names, or UNKNOWN."""
    if isinstance(value, str):
        return _spelled(value[:32], scale)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return scale(value)
    return UNKNOWN


def stated_levels(scale: Scale, values: Sequence[object]) -> list[int | None]:
    return map_values(lambda value: level_of(value, scale) or None, values)


@lru_cache(maxsize=1024)
def _spelled(text: str, scale: Scale) -> int:
    text = unicodedata.normalize("NFKC", text)  # for full-width letters and no-break spaces
    if text.lower().startswith("level(-"):  # zap's name for a level below debug
        return DEBUG
    if word := _LEADING_WORD.match(text):
        return _DECLARED.get(word[1].lower(), UNKNOWN)
    return scale(float(text)) if _NUMBER.fullmatch(text) else UNKNOWN


def spellings_from(least: int) -> list[str]:
    return [word for word, level in _DECLARED.items() if level >= least]


def _any_of(words: list[str]) -> str:
    """The first letter is tried once, rather than once for each word."""
    endings = defaultdict(list)
    for word in sorted(words, key=len, reverse=True):
        endings[word[0]].append(word[1:])
    return "(?:" + "|".join(f"{first}(?:{'|'.join(rests)})" for first, rests in endings.items()) + ")"


# Pieces for line formats. None captures.
ANY_CASE = f"(?i:{_any_of(list(WORDS))})"
_PLAIN_WORDS = [word for word in WORDS if word not in (*OUTCOMES, "exception")]
UPPER_CASE = _any_of([word.upper() for word in _PLAIN_WORDS])
FACILITY = r"(?:kern|user|mail|daemon|auth|authpriv|cron|syslog|ftp|lpr|news|uucp|local\d)"
WORD_END = r"(?![\w/=']|[.-]\w)"
# What stands before the level in the marks of GitHub Actions, Azure Pipelines and TeamCity.
CI_MARK = (
    r"(?:##\[(?=(?:error|warning|notice|debug)\])|::(?=(?:error|warning|notice|debug)(?:::| \w{1,20}+=))"
    r"|##vso\[task\.(?:log)?issue (?:[^\]\n]{0,300}?;)?type=|##teamcity\[message [^\n]{0,4096}?\bstatus='(?=[EWF]))"
)
_LOWER_CASE = _any_of([word for word in _PLAIN_WORDS if word != "panic"])
# Where nothing says that a level stands here, a word is one only if it is set off from the sentence.
# A mark that begins with "##" is not consumed: people search for it.
SET_OFF = (
    rf"(?=(?:[\[<]|(?=[#:]){CI_MARK}|)(?P<level>{UPPER_CASE}{WORD_END}|(?<=[\[<]){ANY_CASE}(?= *+[\]>])"
    rf"|{_LOWER_CASE}(?=: )|(?<=::|e=|=')(?:error|warning|notice|debug|ERROR|WARNING|FAILURE)\b))"
    r"(?:(?:[\[<]|::|)[A-Za-z]++(?: *+[\]>]|)|)"
)
STRAY_LEVEL = SET_OFF.replace("<level>", "<stray_level>")  # for a pattern that has a `level` elsewhere


# With no logger's prefix, this line is all that says how a Rails request went.
RAILS_OUTCOME = re.compile(
    "^" + RAILS_TAGS + r"Completed (\d\d\d) [A-Z][A-Za-z -]{1,40}+(?<= in )[\d.]++ms",
    re.ASCII | re.MULTILINE,
)


def of_rails_outcome(text: str) -> int:
    found = RAILS_OUTCOME.search(text, text.rfind("\n", 0, at) + 1) if (at := text.find("Completed ")) >= 0 else None
    return HTTP_STATUS(int(found[1])) if found else UNKNOWN
