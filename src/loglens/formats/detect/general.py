"""The general reader: learns from a file's first lines where the time, the level and the logger stand.

Only the time is required of a line, so one that is unlike the sample still begins an event. In doubt, text
stays in the message. A learned pattern is made of the fixed pieces here and of counts, never of log text.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from http import HTTPStatus

from loglens.formats.detect import delimited
from loglens.formats.detect.placement import STAMP_START, Stamps, place_of_time, words_before
from loglens.formats.levels import ANY_CASE, FACILITY, OUTCOMES, SET_OFF, STRAY_LEVEL, UPPER_CASE, WORD_END, level_of
from loglens.formats.text.lines import LineFormat
from loglens.formats.text.pieces import (
    BRACKETED,
    DOTTED_NAME,
    INNER_LEVEL,
    LATE_LEVEL_TAGS,
    MESSAGE,
    METHOD,
    NAME,
    REQUEST,
    names_loggers,
    regex,
    time_group,
)
from loglens.formats.time.shapes import ZONE_ALONE, ZONE_GAP, stamp_pattern
from loglens.formats.time.times import TimestampParser
from loglens.model import INFO

_MOST_FIELDS = 10
_GAP = r"[ \t\xa0|,;:]*+(?:--?+[ \xa0]++(?:: |)|)"
_AFTER_STAMP = r"""(?: *+[\])>]|["']|)""" + _GAP
_FIELD = rf"(?>\[{BRACKETED}\]|[^ \t\xa0|,;\[\n]{{1,200}}+){_GAP}"
_BEFORE_LEVEL = rf"""(?:[\[<("*] *+|\[[^\]/\n]{{1,60}}+/|(?i:level|lvl|severity)=|{FACILITY}\.|)"""
_AFTER_LEVEL = r"""[\]>)"*!]| error(?=:)"""
_PADDED_CLOSER = r" *+[\]>)]"  # It is sought only where most levels have one, since a message may begin so.
_ANY_WORD = rf"(?:{ANY_CASE}|LOG|(?:http|timing)(?= ))"  # the last two are npm's
_LETTER = "[TVDINWEF]"
_FULL_WIDTH = UPPER_CASE.translate({letter: letter + 0xFEE0 for letter in range(ord("A"), ord("Z") + 1)})
# How a file may write its levels, surest first, with the share of lines that must agree.
_STYLES = ((UPPER_CASE, 0.6), (rf"(?<=[\[<=]){ANY_CASE}", 0.6), (_ANY_WORD, 0.8), (_LETTER, 0.9), (_FULL_WIDTH, 0.6))
_BY_WORDS = r"(?:\S{0,60}+ ){1,4}?"
_PROSE = re.compile(r"(?<!\S)[A-Za-z][a-z]{0,30}+ [a-z]{1,30}+:? ")
# An access log in a layout of its operator's own: somewhere after the time, a request line and its status.
_REQUEST_LINE = rf'(?="{METHOD} \S++ HTTP/){REQUEST}'
_STATUS = r"(?<![\w.:/-])(?P<status>[1-5]\d\d)(?![\w.:/%]| (?:ms|[kK]?B|bytes)\b)"
# With no quotes around it, a scheme and a host may stand between the method and the path.
_BARE_REQUEST = (
    rf'(?<![\w/])(?P<message>(?P<method>{METHOD})"?[ \t|,;]++(?:https?[ \t]++[\w.-]++[ \t]++|)'
    r'(?="?(?:https?://[^\s/"]++|)(?P<path>/[^\s?",;|]*+))(?>"[^\s"]++"|[^\s",;|]++(?: HTTP/[\d.]++|)))"?'
)
_TOOK = r"(?=.{0,40}?(?<![\w.])(?P<took>\d{1,9}+(?:\.\d{1,9}+|) ?[mµun]?s)(?!\w)|)"
_CONTEXT, _EXTRA = r"(?P<context>.{0,400}?)", r"(?P<extra>.*+)"
_QUOTED_REQUEST = rf"{_CONTEXT}{_REQUEST_LINE}[ \t|]++{_STATUS}{_EXTRA}"
_ANSWERED_REQUESTS = (
    rf"{_STATUS}[ \t|]++{_REQUEST_LINE}{_EXTRA}",  # here a number after the request is its size
    _QUOTED_REQUEST,
    rf"{_CONTEXT}{_STATUS}[\]) \t|,;-]++{_BARE_REQUEST}{_TOOK}{_EXTRA}",
    rf"{_CONTEXT}{_BARE_REQUEST}[ \t|,;:=>(\[-]++(?:status[=:] ?|){_STATUS}{_TOOK}{_EXTRA}",
    rf"{_CONTEXT}{_STATUS}{_TOOK}(?P<aside>.{{1,80}}?){_BARE_REQUEST}{_EXTRA}",
)
_KNOWN_STATUSES = {*map(str, map(int, HTTPStatus)), "444", "499"}
_access_log = partial(LineFormat, "access", is_access_log=True, is_one_line=True)
ANY_REQUEST = _access_log(rf"(?P<prefix>[^\[\n]{{0,200}}+)\[{time_group('day first', 'iso')}\] {_QUOTED_REQUEST}")

# What may stand between the level and the logger: a thread, a process, a request.
_ASIDE = rf"(?>\[{BRACKETED}\]|\([^()\n]{{1,100}}+\)|<[\d.]{{1,30}}+>|\d{{1,10}}+(?= )){_GAP}"
_LOGGERS = (
    rf"\[ *+(?P<logger>{DOTTED_NAME}) *+\]:? *+(?:- |)",
    rf"(?P<logger>{NAME})\[(?P<pid>\d{{1,10}}+)\]: ",
    rf"(?P<logger>{NAME}) ++\[(?P<detail>{BRACKETED})\](?::| -) ",
    rf"(?P<logger>{NAME})(?:[ \xa0]++--?[ \xa0]| *+:[ \xa0]| *+\| ?|\] |\t|  ++)",
    rf"(?P<logger>{DOTTED_NAME})[ \xa0](?:- |)",
    rf"\[ *+(?P<logger>{NAME}) *+\]:? *+(?:- |)",
)
_LOGGER_BETWEEN_COLONS = r"(?<=[A-Z]:)(?P<logger>[A-Za-z_][\w.-]{0,200}+):(?!:|//)"  # as in Python's `INFO:root:ready`
_THREAD = rf"\[ *+(?P<thread>{BRACKETED})\]{_GAP}"
# After a time and a logger, "Warning: " is no longer the first word of a sentence or of a trace.
_OPENING_LEVEL = INNER_LEVEL.replace("(?:", rf"(?:(?={ANY_CASE}: |{UPPER_CASE} )|(?=\[{ANY_CASE}\])\[|", 1)
_THREAD_NAME = re.compile(r"(?i)^main$|thread|pool|worker|exec-")


def learn(lines: list[str], total: int, time_parser: TimestampParser) -> LineFormat | None:
    """The format of the most lines that have their time in the same place, out of a sample of `total`."""
    lines = [line[:600] for line in lines]
    if (place := place_of_time(lines, total, time_parser)) is None:
        return _without_times(lines) if 2 * len(lines) > total else None
    stamps, time = _with_zone(place.stamps, stamp_pattern(place.shape))
    befores = [stamp.string[: stamp.start()] for stamp in stamps]
    afters = [stamp.string[stamp.end() :] for stamp in stamps]
    if 2 * len(lines) < total and all('{"' in before for before in befores):  # Stray text stands before a record.
        return None
    level_ahead = _level_before_time(befores, afters)
    prefix = _prefix(befores)
    time = STAMP_START * bool(prefix) + f"(?P<time>{time})"

    ends_with_time = 2 * sum(len(after) < 3 for after in afters) > len(afters)
    if any(befores) and (ends_with_time or 2 * sum(bool(_PROSE.search(text)) for text in befores) > len(befores)):
        return LineFormat("text", f"{level_ahead}(?={prefix}{time}){MESSAGE}")
    if any(len(regex(r"\w++").findall(before)) > bool(level_ahead) for before in befores if before):
        prefix = f"(?P<prefix>{prefix})"
    start = level_ahead + prefix + r"""[\[(<"]?""" + time
    columns = delimited.learn(afters, seeks_level=not level_ahead)
    if columns and ("<level>" in columns or not _requests(start, _past(_AFTER_STAMP, afters))):
        return LineFormat("text", start + columns)
    if place.echo:
        start += rf"(?:(?P<origin>{_BY_WORDS}|[^\n]{{1,120}}?){STAMP_START}{stamp_pattern(place.echo)}|)"
        afters = _past(rf"[^\n]{{1,120}}?{STAMP_START}{stamp_pattern(place.echo)}", afters) or afters
    afters = _past(_AFTER_STAMP, afters)
    level = "" if level_ahead else _level_after_time(afters)
    if not (level or level_ahead) and (access := _requests(start + _AFTER_STAMP, afters)):
        return access
    header = _with_logger(level, afters)
    if not level_ahead:  # a line from another writer may have its level elsewhere
        stray = LATE_LEVEL_TAGS + STRAY_LEVEL
        header = f"{header}|{stray}{_GAP}" if level else f"{SET_OFF}{_GAP}|{header}{_OPENING_LEVEL}"
    return LineFormat("text", f"{start}{_AFTER_STAMP}(?:{header}|){MESSAGE}")


def _with_zone(stamps: Stamps, time: str) -> tuple[Stamps, str]:
    """The stamps and their pattern, with a zone that nearly all have beside them."""
    befores, afters = zip(*((one.string[: one.start()], one.string[one.end() :]) for one in stamps), strict=True)
    if _most_of(regex(rf"(?<!\w){ZONE_ALONE}{ZONE_GAP}$").search, list(befores), 0.9):
        time = f"(?:{ZONE_ALONE}{ZONE_GAP}|){time}"
    elif _most_of(regex(ZONE_GAP + ZONE_ALONE).match, list(afters), 0.9):
        time = f"{time}(?:{ZONE_GAP}{ZONE_ALONE}|)"
    else:
        return stamps, time
    return [found for stamp in stamps if (found := regex(STAMP_START + time).search(stamp.string))], time


def _requests(start: str, afters: list[str]) -> LineFormat | None:
    """An access log, if nearly all of these texts, which follow `start`, have a request and its status."""
    for request in _ANSWERED_REQUESTS if _most_of(regex(METHOD).search, afters, 0.9) else ():
        found = _most_of(regex(request).match, afters, 0.9)
        if 2 * sum(match["status"] in _KNOWN_STATUSES for match in found) > len(found):
            return _access_log(start + request, duration=("took", 1) if _TOOK in request else None)
    return None


def _without_times(lines: list[str]) -> LineFormat | None:
    if not (level := _level_after_time(lines)):
        return _requests("", lines)
    return LineFormat("text", f"(?!panic: |fatal error: ){_with_logger(level, lines)}{MESSAGE}", is_one_line=True)


def _past(pattern: str, texts: list[str]) -> list[str]:
    """What follows the pattern, in the texts that begin with it."""
    return [found.string[found.end() :] for found in map(regex(pattern).match, texts) if found]


def _prefix(befores: list[str]) -> str:
    indent = r"[ \t]{0,16}+" if any(before[:1] in (" ", "\t") for before in befores) else ""
    if all(before.lstrip() in ("", "[", "(", "<", '"') for before in befores):
        return indent
    counts = [words_before(before) for before in befores]
    # A thread's name may hold spaces, though none in the sample does.
    most = max(counts) + 4 * (len(set(counts)) > 1 or any("]" in before for before in befores))
    words = rf"(?:\S{{1,200}}+[ \t]++){{{min(counts)},{most}}}?"
    if most > min(counts) and all(before.rstrip("[")[-1:] in ("", " ", "\t") for before in befores):
        return rf"{indent}(?:{words}\[??|{words}\S{{0,120}}?)"  # trying each word is quicker than each character
    return rf"{indent}{words}\S{{0,120}}?"


def _level_before_time(befores: list[str], afters: list[str]) -> str:
    for style, share in _STYLES if any(befores) else ():
        level = rf"(?<![\w./-])(?P<level>{style}){WORD_END}"
        found = _most_of(regex(level).search, befores, share)
        if found and _are_levels(found) and not (_is_constant(found) and _varying_level(_past(_AFTER_STAMP, afters))):
            reach = max(match.start() for match in found)
            # A round number, so that files of one writer share a compiled pattern.
            return rf"(?=(?:[^\n]{{0,{reach and (reach // 16 + 2) * 16}}}?{level}|))"
    return ""


def _is_constant(found: list[re.Match[str]]) -> bool:
    return len({match["level"] for match in found}) == 1


def _varying_level(texts: list[str], skipped: int = 0) -> bool:
    """Whether a column of several levels follows the first `skipped` fields. It wins over a word that never changes."""
    seek = regex(rf"(?:{_FIELD}){{{skipped},{skipped + 3}}}?{_BEFORE_LEVEL}(?P<level>{ANY_CASE}){WORD_END}").match
    found = _most_of(seek, texts, 1)
    return bool(found) and not _is_constant(found) and _are_levels(found)


def _are_levels(found: list[re.Match[str]]) -> bool:
    """Whether these words are a column of levels, rather than words of sentences that are alike."""
    words = {match["level"] for match in found}
    levels = {level_of(word) for word in words}
    if words <= {*OUTCOMES, "exception"} or all(map(_is_markup, found)):
        return False
    if len(levels) > 1 and min(levels) <= INFO:
        return True
    nexts = [match.string[match.end("level") : match.end("level") + 16] for match in found]
    if all(text.lstrip(" ")[:1] in ("]", ">", "|", "!") for text in nexts):
        return True
    if all(match.string[: match.start("level")] == "[" and len(match["level"]) == 1 for match in found):
        return True
    if any(_PROSE.search(match.string, 0, match.start("level")) for match in found):
        return False
    # "I", "Error" and "Trace" begin sentences too.
    is_odd_for_a_sentence = all(len(word) > 1 and (word.isupper() or word.lower() == "info") for word in words)
    return is_odd_for_a_sentence or len(levels) > 1 or all(text[:2] in (": ", "  ") for text in nexts)


def _is_markup(found: re.Match[str]) -> bool:
    """Whether the word opens a section, as in `<![LOG[`."""
    return found.string.endswith("![", 0, found.start("level"))


def _level_after_time(afters: list[str], skipped: int = 0) -> str:
    """Levels are looked for only in the place where most lines have one, so a message's words never count."""
    candidates = []
    for rank, (style, share) in enumerate(_STYLES[: -1 if all(map(str.isascii, afters)) else None]):
        level = rf"{_BEFORE_LEVEL}(?P<level>{style}){WORD_END}"
        seek = regex(rf"(?P<context>(?:{_FIELD}){{{skipped},{_MOST_FIELDS}}}?){level}").match
        found = _most_of(seek, afters, share)
        if not found:
            continue
        counts = [len(regex(_FIELD).findall(match["context"])) if match["context"] else 0 for match in found]
        usual, lines = Counter(counts).most_common(1)[0]
        if lines < 0.95 * len(afters):  # the header's length varies, but no header is a sentence
            counts = [n for n, match in zip(counts, found, strict=True) if not _PROSE.search(match["context"])]
            found = [match for match in found if not _PROSE.search(match["context"])]
        if len(found) < share * len(afters) or not _are_levels(found):
            continue
        if not skipped and _is_constant(found) and _varying_level(afters, usual + 1):
            return _level_after_time(afters, usual + 1)
        if lines == len(afters) and style not in (
            _LETTER,
            _FULL_WIDTH,
        ):  # the place is certain, so any spelling there is a level
            level = level.replace(style, _ANY_WORD)
        is_closed = _most_of(regex(_PADDED_CLOSER).match, [match.string[match.end() :] for match in found], 0.5)
        level += f"(?:{_PADDED_CLOSER}|" if is_closed else "(?:"
        level += f"{_AFTER_LEVEL}|){_GAP}"
        if lines >= 0.95 * len(afters):
            candidates.append((-lines, usual, rank, usual, level))
        else:
            candidates.append((-len(found), min(counts), rank, max(counts), level))
        if lines == len(afters) and usual == 0:
            break
    if not candidates:
        return ""
    _, least, _, most, level = min(candidates)
    return (rf"(?P<context>(?:{_FIELD}){{{least},{most}}}?)" if most else "") + level


def _most_of(match: Callable[[str], re.Match[str] | None], texts: list[str], share: float) -> list[re.Match[str]]:
    """The matches, if that share of the texts have one. It gives up as soon as they cannot."""
    found, spare = [], len(texts) * (1 - share) + 1e-9
    for text in texts:
        if one := match(text):
            found.append(one)
        elif (spare := spare - 1) < 0:
            return []
    return found


def _with_logger(level: str, afters: list[str]) -> str:
    """The pattern up to the message, given the one up to the end of the level."""
    headers = [found for found in map(regex(level).match, afters) if found]
    named = _most_of(regex(level + _LOGGER_BETWEEN_COLONS).match, [found.string for found in headers], 0.9)
    if named and names_loggers([found["logger"] for found in named], is_marked=True):
        return f"{level}(?:{_LOGGER_BETWEEN_COLONS}|)"
    rests = [found.string[found.end() :] for found in headers]
    tail = _logger_in(rests, "aside" if "<context>" in level else "context")
    if "<context>" in level and "<logger>" not in tail:
        contexts = [regex(_FIELD).findall(found["context"]) for found in headers]
        field = rf"\[? *+(?P<logger>{NAME}) *+\]?{_GAP}"
        for index in reversed(range(len(contexts[0])) if len(set(map(len, contexts))) == 1 else ()):
            names = _most_of(regex(field).fullmatch, [fields[index] for fields in contexts], 1)
            has_pid = regex(r"\[\d++\]").match("".join(contexts[0][index + 1 :]))
            if names and _are_loggers(names, is_marked=len(contexts[0]) == 1 or bool(has_pid)):
                ahead = rf"(?=(?:(?:{_FIELD}){{{index}}}{field}|))"
                return ahead + (level.replace("?P<context>", "?:") if len(contexts[0]) == 1 else level) + tail
    return level + tail


def _are_loggers(found: list[re.Match[str]], *, is_marked: bool) -> bool:
    names = [match["logger"] for match in found]
    return not any(map(_THREAD_NAME.search, names)) and names_loggers(names, is_marked=is_marked)


def _logger_in(rests: list[str], aside_name: str) -> str:
    """What stands between the level and the message on nearly every line."""
    threads = _most_of(regex(_THREAD).match, rests, 0.9)
    has_thread = any(_THREAD_NAME.search(match["thread"]) and "." not in match["thread"] for match in threads)
    best = ""
    for count in range(has_thread, 4):
        asides = _THREAD if has_thread else ""
        if count > has_thread:
            asides += rf"(?P<{aside_name}>(?:{_ASIDE}){{{count - has_thread}}})"
        texts = _past(asides, rests) if asides else rests
        if len(texts) < 0.9 * len(rests):
            break
        for logger in _LOGGERS:
            found = _most_of(regex(logger).match, texts, 0.9)
            # In a line or two, "Reason: none" may be a sentence.
            is_marked = bool(asides) or len(found) > 2 or any(mark in found[0][0] for mark in "[]|\t" if found)
            if found and names_loggers([match["logger"] for match in found], is_marked=is_marked):
                if logger != _LOGGERS[-1]:
                    return f"(?:{asides}{logger}|)"
                best = best or f"(?:{asides}{logger}|)"  # a bare name in brackets yields to a surer one after it
                break
    return best or (f"(?:{_THREAD}|)" if has_thread else "")
