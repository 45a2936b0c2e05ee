"""The general reader: learns from a file's first lines where the time, the level and the logger stand."""

import re
from collections import Counter, defaultdict
from functools import cache

from loglens.formats.catalog import BRACKETED, MESSAGE, NAME, time_group
from loglens.formats.levels import ANY_CASE, SET_OFF, UPPER_CASE, WORD_END, level_of
from loglens.formats.lines import LineFormat
from loglens.formats.times import SHAPES, Clock, stamp_pattern
from loglens.model import INFO

_HEADER = 240  # a time further into a line than this is part of its message
_MOST_FIELDS = 8
_STAMP_START = r"(?<![\w.])(?<!\d[:/-])"
_AFTER_STAMP = r"""[\])>"']?[ \t|,;:]*+"""
_FIELD = rf"(?:\[{BRACKETED}\]|[^ \t|,;\[\n]{{1,200}}+)[ \t|,;:]*+"
_AFTER_LEVEL = r"""(?: *+[\]>)"])?[ \t|,;:]*+(?:- ++)?"""
# How a file may write its levels, surest first, with the share of lines that must agree.
_STYLES = (
    (UPPER_CASE, 0.6),
    (rf"(?<=[\[<=]){ANY_CASE}", 0.6),
    (ANY_CASE, 0.8),
    (r"[TVDIWEF]", 0.9),
)
_DOTTED = r"[A-Za-z_][\w$-]{0,100}+(?>(?:(?:\.|::)[A-Za-z_][\w$-]{0,100}+){1,20})"
_TAILS = (
    rf"\[(?P<thread>{BRACKETED})\] ++(?P<logger>{NAME})(?: *+[:-] )",
    rf"(?P<logger>{NAME}) ++\[(?P<thread>{BRACKETED})\]:? (?:- )?",
    rf"(?P<logger>{NAME})(?: ++- | *+: | *+\| ?|\] |\t)",
    rf"(?P<logger>{_DOTTED}) ",
    rf"\[ *+(?P<logger>{NAME}) *+\]:? (?:- )?",
    rf"\[(?P<thread>{BRACKETED})\]:? (?:- )?",
)
_THREAD_NAME = re.compile(r"(?i)main$|thread|[-_ #]\d")


@cache
def _regex(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def learn(lines: list[str], total: int, clock: Clock) -> LineFormat | None:
    """The format of the most lines that have their time in the same place, out of a sample of `total`."""
    place = _place_of_time([line[: _HEADER + 200] for line in lines], total, clock)
    if place is None:
        return None
    shape, stamps = place
    befores = [stamp.string[: stamp.start()] for stamp in stamps]
    afters = [stamp.string[stamp.end() :] for stamp in stamps]
    afters = [after[_skip(_AFTER_STAMP, after) :] for after in afters]

    level_ahead = _level_before_time(befores)
    start = _prefix(befores, level_ahead) + _STAMP_START + time_group(shape) + _AFTER_STAMP
    if level_ahead:
        start, level = level_ahead + start, r"(?:- ++)?"
    else:
        level = _level_after_time(afters)
    tail = _tail([after[_skip(level, after) :] for after in afters])
    if "logger" not in tail and "context" in level:
        contexts = [found["context"] for after in afters if (found := _regex(level).match(after)) and found["level"]]
        if all(_regex(NAME).fullmatch(context) for context in contexts):
            level = level.replace("<context>", "<logger>")
    return LineFormat("text", start + level + tail + MESSAGE)


def _skip(pattern: str, text: str) -> int:
    found = _regex(pattern).match(text)
    return found.end() if found else 0


def _place_of_time(lines: list[str], total: int, clock: Clock) -> tuple[str, list[re.Match[str]]] | None:
    best: tuple[float, str, list[re.Match[str]]] | None = None
    clocks = [clock, Clock(clock.zone, clock.written_by, "dmy"), Clock(clock.zone, clock.written_by, "ymd")]
    for shape in SHAPES:
        search = _regex(_STAMP_START + stamp_pattern(shape)).search
        found = [stamp for line in lines if (stamp := search(line)) and stamp.start() <= _HEADER]
        found = [stamp for stamp in found if any(clock.read(stamp[0]) is not None for clock in clocks)]
        by_words_before = defaultdict(list)
        for stamp in found:
            by_words_before[_words(stamp.string[: stamp.start()])].append(stamp)
        if not found:
            continue
        words, stamps = max(by_words_before.items(), key=lambda item: (len(item[1]), -item[0]))
        if words and len(found) >= 0.9 * len(lines):
            stamps = found  # nearly every line has one, behind a prefix of varying length
        # A time that most lines lack, and that is not their first word, belongs to their messages.
        sure_alone = words == 0 and shape not in ("epoch", "no date")
        if not sure_alone and len(stamps) < 0.5 * total:
            continue
        score = len(stamps) * (1.2 if words == 0 and shape != "no date" else 1)
        if best is None or score > best[0] * 1.1:
            best = score, shape, stamps
        if best[0] >= len(lines) * 1.1:
            break
    return best and best[1:]


def _words(before: str) -> int:
    """How many whole words come before a stamp."""
    return len((before + "x").split()) - 1


def _prefix(befores: list[str], level_ahead: str) -> str:
    indent = r"[ \t]{0,16}+" if any(before[:1] in (" ", "\t") for before in befores) else ""
    if all(before.lstrip() in ("", "[", "(", "<", '"') for before in befores):
        return indent + r"""[\[(<"]?"""
    counts = [_words(before) for before in befores]
    words = rf"(?:[^ \t\n]{{1,200}}+[ \t]++){{{min(counts)},{max(counts)}}}?[^ \t\n]{{0,120}}?"
    only_level = level_ahead and all(len(re.findall(r"\w++", before)) == 1 for before in befores)
    return indent + (words if only_level else f"(?P<prefix>{words})") + r"[\[(<]?"


def _level_before_time(befores: list[str]) -> str:
    for style, share in _STYLES:
        level = rf"(?<![\w./-])(?P<level>{style}){WORD_END}"
        places = [found.start() for before in befores if (found := _regex(level).search(before))]
        if len(places) >= share * len(befores):
            return rf"(?=(?:[^\n]{{0,{max(places) and max(places) + 16}}}?{level})?)"
    return ""


def _level_after_time(afters: list[str]) -> str:
    """Levels are looked for only in the place where most lines have one, so a message's words never count."""
    candidates = []
    for rank, (style, share) in enumerate(_STYLES):
        level = rf"""(?:[\[<("] *+|(?i:level|lvl|severity)=)?(?P<level>{style}){WORD_END}"""
        found = [place for after in afters if (place := _fields_before(level, after))]
        if len(found) < share * len(afters):
            continue
        places = Counter(count for count, _ in found)
        usual, lines = places.most_common(1)[0]
        # "Error" may begin a sentence. A log in which it is the level has calmer ones too.
        if style == ANY_CASE and len(found) < 5 and all(level_of(word) > INFO for _, word in found):
            continue
        if lines == len(found) or lines >= 0.95 * len(afters):
            # The place is certain, so any spelling that stands there is a level.
            either = level if style == _STYLES[-1][0] else level.replace(style, ANY_CASE)
            candidates.append((-lines, usual, rank, usual, either if lines == len(afters) else level))
        elif rank < 2 or lines >= share * len(afters):
            candidates.append((-len(found), min(places), rank, max(places), level))
    if not candidates:
        return rf"(?:- ++)?(?:{SET_OFF}{_AFTER_LEVEL})?"
    _, least, _, most, level = min(candidates)
    if most == 0:
        return rf"(?:{level}{_AFTER_LEVEL})?"
    fields = rf"(?:{_FIELD}){{{least},{most}}}?"
    return rf"(?:(?=(?:- ++)?(?P<context>[^\n]{{0,400}}?)[ \t|,;:-]{{0,16}}+{level.replace('?P<level>', '?:')}){fields}{level}{_AFTER_LEVEL})?"


def _fields_before(level: str, after: str) -> tuple[int, str] | None:
    position = 0
    for count in range(_MOST_FIELDS + 1):
        if found := _regex(level).match(after, position):
            return count, found["level"]
        if not (field := _regex(_FIELD).match(after, position)):
            break
        position = field.end()
    return None


def _tail(rests: list[str]) -> str:
    """What stands between the level and the message on nearly every line."""
    for tail in _TAILS:
        found = [match for rest in rests if (match := _regex(tail).match(rest))]
        if len(found) < 0.9 * len(rests):
            continue
        if tail == _TAILS[4] and any(_THREAD_NAME.search(match["logger"]) for match in found):
            continue
        return f"(?:{tail})?"
    return ""
