"""Envelopes that no list names: a prefix before another program's record, or a record in another's message.

A learned pattern is made of punctuation, counts and the fixed pieces here, never of a log's words.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from loglens.formats.envelopes import Envelope, JsonEnvelope, TextEnvelope
from loglens.formats.json.jsontext import load_object
from loglens.formats.json.structured import JsonKeys, KeyPath, peek, roles_of
from loglens.formats.levels import ANY_CASE, syslog_priority
from loglens.formats.text import catalog
from loglens.formats.text.cleaning import clean
from loglens.formats.text.lines import LineFormat
from loglens.formats.text.pieces import regex, time_group
from loglens.formats.time.shapes import stamp_pattern
from loglens.model import MISSING
from loglens.regexes import deferred

_MOST_WORDS = 6
_PRIORITY = r"<(?P<rank>\d{1,3}+)>"
_WORD_START = deferred(r'(?<=[ \t])[^ \t]|\{ ?"|(?<=\d>)[a-z]')
_STAMP = time_group("iso", "month first", "day first")
_CLOCK = stamp_pattern("no date")  # It is no better than any time that the record may have, so it is not read.
_PUNCTUATION = deferred(r"([\[(<]?+)(.*?)([\])>:|]{0,2})")
_NAME = r"[\w./:@-]"
# A prefix that holds one of these is the header of the line's own writer.
_HEADER_PART = rf"(?<![\w./-]){ANY_CASE}(?![\w./-])|(?<!\S)[VDIWEF](?!\S)|(?<!\w)1\d{{9}}|[=\"]"
# The keys under which shippers say whose line it is.
_WRITER_KEYS = ("stream", "source", "logstream", "logstreamname", "kubernetes", "container_id", "host", "resource")


class _Prefix(NamedTuple):
    has_priority: bool
    before: list[str]  # the words before its time, or all of them
    time: str  # a pattern, if it has a time
    after: list[str]

    @property
    def outline(self) -> tuple[object, ...]:
        return self.has_priority, len(self.before), self.time, len(self.after)

    @property
    def words(self) -> tuple[str, ...]:
        return *self.before, *self.after


def learn(texts: Sequence[str], probes: Sequence[str]) -> Envelope | None:
    """`probes` are a few of `texts`, from all over the file."""
    if 2 * sum(probe.startswith("{") for probe in probes) > len(probes):
        return _around_message([tree for probe in probes if (tree := load_object(probe))])
    known = catalog.signed_in(probes)
    unnamed = [probe for probe in probes if not any(one.regex.match(probe) for one in known)]
    if 2 * len(unnamed) <= len(probes):
        return None
    if 3 * sum(bool(_prefix_of(probe, known)) for probe in unnamed) >= len(probes):
        return _before_records(texts, known, needs_other_lines=False)
    # The general reader finds a time behind any prefix. An envelope is needed only to join the lines that have none.
    if any(_prefix_of(probe, [catalog.ANY_TIME]) for probe in unnamed[:3]):
        return _before_records(texts, [catalog.ANY_TIME], needs_other_lines=True)
    return None


def _around_message(records: list[dict[str, Any]]) -> Envelope | None:
    if not records:
        return None
    first, roles = records[0], roles_of(records[0], JsonKeys())

    def key_in(places: Sequence[KeyPath], *kinds: type) -> str:
        return next((key for key, below in places if not below and isinstance(first[key], kinds)), "")

    key, time = key_in(roles.message, str), key_in(roles.time, str, int)
    messages = [clean(text).partition("\n")[0] for tree in records if isinstance(text := tree.get(key), str)]
    has_inner_times = all(roles_of(tree, JsonKeys()).time for tree in map(load_object, messages) if tree)
    level = key_in([place for place, _ in roles.level], str)
    has_level = any(peek(first, place) is not MISSING for place, _ in roles.level)
    # An envelope knows fewer parts than a record does, and none may be lost.
    loses_part = (roles.time and not (time or has_inner_times)) or (has_level and not level)
    if not key or loses_part or roles.stack or roles.template:
        return None
    known = [*catalog.signed_in(messages), catalog.ANY_TIME]
    if 2 * sum(_is_record(text, known) for text in messages) < len(records):
        return None
    return JsonEnvelope(
        name="shipped",
        sign=key,
        text=key,
        time=time,
        level=level,
        loggers=tuple(name for name, below in roles.logger if not below),
        carrier=key_in(roles.carriers, dict),
        stream=tuple(name for name in first if name.lower() in _WRITER_KEYS),
        is_line_by_line=True,
    )


def _is_record(text: str, formats: Sequence[LineFormat]) -> bool:
    """Whether a logger wrote this text, and it is not a sentence or some data that was logged."""
    if text.startswith("{"):
        roles = roles_of(load_object(text) or {}, JsonKeys())
        parts = roles.time, roles.level or roles.status or roles.access_logs, roles.message or roles.template
        return sum(map(bool, parts)) > 1
    for known in formats:
        if found := known.has_sign(text) and known.regex.match(text):
            has_message = known.is_logfmt and found["level"] and found["message"]
            return bool(found.groupdict().get("time") or has_message)
    return False


def _prefix_of(line: str, formats: Sequence[LineFormat]) -> _Prefix | None:
    if not line[0].isspace() and not _is_record(line, formats):
        for start in list(_WORD_START.finditer(line, 1, 400))[: _MOST_WORDS + 4]:
            if _is_record(line[start.start() :], formats):
                return _dissected(line[: start.start()])
    return None


def _dissected(text: str) -> _Prefix | None:
    priority = regex(_PRIORITY).match(text)
    text = text[priority.end() :] if priority else text
    stamps = ((time, regex(rf"(?<!\S)\[?{time}\]?:?(?!\S)").search(text)) for time in (_STAMP, _CLOCK))
    time, stamp = next((pair for pair in stamps if pair[1]), ("", None))
    before, after = (text[: stamp.start()], text[stamp.end() :]) if stamp else (text, "")
    prefix = _Prefix(bool(priority), before.split(), time, after.split())
    is_header = regex(_HEADER_PART).search(f"{before} {after}") or regex(r"\d:\d\d:\d\d").search(before + after)
    return None if is_header or len(prefix.words) > _MOST_WORDS else prefix


def _before_records(texts: Sequence[str], formats: Sequence[LineFormat], *, needs_other_lines: bool) -> Envelope | None:
    by_text = {text: prefix for text in texts if (prefix := _prefix_of(text, formats))}
    if not by_text:
        return None
    outline, count = Counter(prefix.outline for prefix in by_text.values()).most_common(1)[0]
    prefixes = [prefix for prefix in by_text.values() if prefix.outline == outline]
    if count < 0.9 * len(by_text):
        return None
    first = prefixes[0]
    pattern = _PRIORITY * first.has_priority + _words("prefix", [prefix.before for prefix in prefixes])
    pattern += rf"\[?{first.time}\]?:?[ \t]++" * bool(first.time)
    pattern += _words("origin", [prefix.after for prefix in prefixes])
    pattern = pattern.removesuffix(r"[ \t]++") + r"(?:[ \t]++(?=\{)|[ \t]|(?<![\w.])|$)"

    # A line that is no record, such as one of a trace, has the prefix too. It must not lose words of its own instead.
    writers = {prefix.words for prefix in prefixes}
    others = [found for text in texts if text not in by_text and (found := regex(pattern).match(text))]
    alike = sum(bool((prefix := _dissected(found[0])) and prefix.words in writers) for found in others)
    is_distinct = first.has_priority or first.time or not all(map(str.isalpha, first.words))
    is_on_all = len(by_text) + len(others) >= 0.7 * len(set(texts))
    if not (is_distinct and 2 * alike >= len(others) and is_on_all):
        if needs_other_lines or not all(text.endswith("}") for text in by_text):
            return None
        pattern += r'(?=\{ ?")'
    if needs_other_lines and not (others and first.words):
        return None
    # Words that differ on every line say nothing of who wrote it.
    groups = [group for group in ("prefix", "origin") if f"<{group}>" in pattern]
    stream = tuple(groups) if 2 * len(writers) <= len(prefixes) + 1 else ()
    return TextEnvelope(name="prefixed", prefix=LineFormat("prefixed", pattern, scale=syslog_priority), stream=stream)


def _words(group: str, rows: list[list[str]]) -> str:
    columns = list(map(_word, zip(*rows, strict=True)))
    return rf"(?P<{group}>" + r"[ \t]++".join(columns) + r")[ \t]++" if columns else ""


def _word(column: Sequence[str]) -> str:
    """The narrowest of a few patterns that fits all these words."""
    parts = [found.groups() for word in column if (found := _PUNCTUATION.fullmatch(word))]
    opening, closing = (marks.pop() if len(marks := {part[at] for part in parts}) == 1 else "" for at in (0, 2))
    if opening or closing:
        return re.escape(opening) + r"[^\s{]{1,253}+" + f"(?<={re.escape(closing)})" * bool(closing)
    if not all(map(regex(f"{_NAME}++(?<!:)").fullmatch, column)):
        return r"(?![A-Za-z]++:?\s)[^\s{]{1,253}+"
    name = rf"{_NAME}{{1,253}}+(?<!:)"
    if all(map(regex(r"[\d./-]").search, column)):
        return rf"(?=[A-Za-z_]*+[\d./-]){name}"
    return name if any(word[0].isupper() for word in column) else f"(?![A-Z]){name}"
