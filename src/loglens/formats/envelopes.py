"""Envelopes: formats that carry another program's lines, which are then read in turn.

Each is data. A text envelope is one prefix pattern, and a JSON envelope says which keys hold what.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from operator import not_
from typing import Any, NamedTuple

from loglens.cells import Rows, concatenated, holding, replaced, where
from loglens.formats import levels
from loglens.formats.cutting import REST, Cut, GroupsRead
from loglens.formats.fields import RowObjects, lifted, take
from loglens.formats.json import otlp
from loglens.formats.json.jsontext import as_text, load_object
from loglens.formats.json.layouts import as_one_set
from loglens.formats.labels import Labels
from loglens.formats.text import catalog
from loglens.formats.text.cleaning import clean
from loglens.formats.text.lines import PREFIX_END, LineFormat
from loglens.formats.text.records import group_fields, levels_in
from loglens.model import MISSING

_BYTE_VALUES = re.compile(r"\[(?<=[:\[,\s]\[) ?[0-9]{1,3} ?[,\]]")


class Unwrapped(NamedTuple):
    """What the lines of an envelope carry. A line that is not in the envelope carries itself."""

    texts: Sequence[str]  # They may hold line ends.
    labels: Labels
    strays: Rows  # These are not in the envelope.
    streams: Sequence[Sequence[Any]] = ()  # columns that tell one writer's lines from another's
    partial: Rows = ()  # The next line of its stream goes on with each of these.
    encoded: Rows = ()  # Their lines do not show their text and names as they are, until they are rewrapped.
    origins: Rows | None = None  # the line of each text, if some line carries several


@dataclass(frozen=True, kw_only=True)
class Envelope:
    name: str
    stream: tuple[str, ...] = ()  # the groups or keys that tell one writer's lines from another's
    # Hyperscan patterns for the lines whose inner text is not in their own bytes. None: that is any line.
    doubts: tuple[str, ...] | None = ()
    is_system_log: bool = False  # see `Labels.around`; a line in no format of its own is read as PLAIN_MESSAGE
    is_line_by_line: bool = False  # each line is an event, even a blank one, unless it continues a logger's or a trace

    def unwrap(self, lines: Sequence[str], groups_read: GroupsRead) -> Unwrapped:
        raise NotImplementedError

    def may_hold_any(self, lines: Sequence[str]) -> bool:
        """A quick test, which compiles no large pattern."""
        raise NotImplementedError

    def rewrap(self, line: str, text: str) -> str:
        """A line of this envelope, with other text in it."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class TextEnvelope(Envelope):
    """The inner text is all that follows the prefix, which keeps the rules of any LineFormat's pattern.

    Besides a LineFormat's groups there is `partial`, which is set if the stream's next line goes on with this one.
    """

    prefix: LineFormat

    def unwrap(self, lines: Sequence[str], groups_read: GroupsRead) -> Unwrapped:
        groups, cut = self.prefix.groups, Cut(self.prefix, lines, groups_read.of(self.prefix))
        strays = cut.misfits()
        texts = replaced(cut[REST], {row: lines[row] for row in strays})
        labels = Labels(
            group_fields(cut, leaving_out=("logger", "partial")),
            cut["time"] if "time" in groups else None,
            levels_in(cut) if self.prefix.level_groups else None,
            cut.texts("logger") if "logger" in groups else None,
            self.is_system_log,
        )
        if self.is_system_log:
            prefixes = map(str.removesuffix, lines, texts)
            stamps = [stamp or "\n" for stamp in cut["time"]]
            labels.prefixes = [after or before for before, _, after in map(str.partition, prefixes, stamps)]
        streams = [cut[name] for name in self.stream]
        return Unwrapped(texts, labels, strays, streams, where(cut["partial"]) if "partial" in groups else ())

    def may_hold_any(self, lines: Sequence[str]) -> bool:
        return self.prefix.has_sign("\n".join(lines)) and any(map(self.prefix.regex.match, lines))

    def rewrap(self, line: str, text: str) -> str:
        found = self.prefix.regex.match(line)
        return (found[0] if found else "") + text


@dataclass(frozen=True, kw_only=True)
class JsonEnvelope(Envelope):
    """Keys that have no part here are fields."""

    sign: str  # a key that every line has, besides `text`
    text: str
    time: str
    level: str = ""  # a number on syslog's scale
    loggers: tuple[str, ...] = ()  # the first that is there
    carrier: str = ""  # an object whose members are fields
    ends_lines: bool = False  # text with no line end is a part, and the stream's next line goes on with it
    has_byte_values: bool = False  # text that holds control characters is written as an array of numbers

    def unwrap(self, lines: Sequence[str], groups_read: GroupsRead) -> Unwrapped:
        objects = as_one_set(lines, groups_read)
        bracketed = holding(lines, "[") if self.has_byte_values else ()
        if encoded := [row for row in bracketed if _BYTE_VALUES.search(lines[row])]:
            objects = RowObjects(replaced(objects.dicts(), {row: self._load(lines[row]) for row in encoded}))
        texts, signs = objects.values((self.text,)), objects.values((self.sign,))
        strays: Rows = ()
        if set(map(type, texts)) != {str} or MISSING in signs:
            strays = where(type(text) is not str or sign is MISSING for text, sign in zip(texts, signs, strict=True))
            objects = RowObjects(replaced(objects.dicts(), dict.fromkeys(strays, {})))  # noqa: RUF024
            texts = replaced(texts, {row: lines[row] + "\n" for row in strays})
        stamps, of_times = take(objects, [((self.time,), partial(_only, {str, int}))])
        ranks, of_levels = take(
            objects, [((self.level,), partial(levels.stated_levels, levels.SYSLOG))] if self.level else ()
        )
        loggers, of_loggers = take(objects, [((key,), partial(_only, {str})) for key in self.loggers])
        fields = objects.without([((self.text,), range(len(lines))), *of_times, *of_levels, *of_loggers])
        labels = Labels(
            fields.reshaped(partial(lifted, path=(self.carrier,))) if self.carrier else fields,
            stamps,
            [rank or 0 for rank in ranks] if self.level else None,
            [logger or "" for logger in loggers] if self.loggers else None,
            self.is_system_log,
        )
        partial_rows = where(map(not_, map(str.endswith, texts, repeat("\n")))) if self.ends_lines else ()
        texts = list(map(str.removesuffix, texts, repeat("\n")))
        if clean(joined := "\n".join(texts)) != joined:
            texts = list(map(clean, texts))
        return Unwrapped(texts, labels, strays, [objects.values((key,)) for key in self.stream], partial_rows, encoded)

    def may_hold_any(self, lines: Sequence[str]) -> bool:
        return any(line.startswith("{") and self.sign in line for line in lines)

    def rewrap(self, line: str, text: str) -> str:
        record = self._load(line)
        record[self.text] = text + "\n" * as_text(record.get(self.text)).endswith("\n")
        return line if record == load_object(line) else as_text(record)

    def _load(self, line: str) -> dict[str, Any]:
        record = load_object(line) or {}
        return {key: _decoded(value) for key, value in record.items()} if self.has_byte_values else record


def _only(kinds: set[type], values: Sequence[Any]) -> Sequence[Any]:
    if set(map(type, values)) <= kinds and all(values):
        return values
    return [value if value and type(value) in kinds else None for value in values]


def _decoded(value: Any) -> Any:
    """Text for an array of byte values. A field that came several times is an array of its values."""
    if not (isinstance(value, list) and value):
        return value
    if all(type(item) is int and 0 <= item < 256 for item in value):
        return clean(bytes(value).decode(errors="replace"))
    return list(map(_decoded, value))


class OtlpEnvelope(Envelope):
    def unwrap(self, lines: Sequence[str], groups_read: GroupsRead) -> Unwrapped:
        batches = list(map(otlp.flattened, lines))
        carried = [[line] if batch is None else batch for line, batch in zip(lines, batches, strict=True)]
        origins = concatenated(map(repeat, range(len(lines)), map(len, carried)))
        is_stray = [batches[origin] is None for origin in origins]
        labels = Labels(RowObjects([{}] * len(origins)))
        return Unwrapped(
            concatenated(carried), labels, where(is_stray), encoded=where(map(not_, is_stray)), origins=origins
        )

    def may_hold_any(self, lines: Sequence[str]) -> bool:
        return any(otlp.SIGN in line for line in lines)

    def rewrap(self, line: str, text: str) -> str:
        """The line holds other records too, so the one record stands for it."""
        return text


def _prefixed(name: str, pattern: str, **traits: Any) -> TextEnvelope:
    return TextEnvelope(name=name, prefix=LineFormat(name, pattern), **traits)


def _system_log(known: LineFormat) -> TextEnvelope:
    # rsyslog's convention puts a cookie before JSON.
    prefix = replace(known, pattern=known.pattern.partition(PREFIX_END)[0] + r"(?:@cee: ?(?=\{)|)")
    stream = tuple(name for name in ("host", "logger", "pid", "dyno") if f"(?P<{name}>" in prefix.pattern)
    return TextEnvelope(name=known.name, prefix=prefix, stream=stream, is_system_log=True, is_line_by_line=True)


_DATE_AND_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d"
_ZONE = r"(?:Z|[+-]\d\d:\d\d)"
_NANOSECONDS = rf"(?P<time>{_DATE_AND_TIME}\.\d{{9}}{_ZONE})"
_RUNNER_TIME = rf"\ufeff?(?P<time>{_DATE_AND_TIME}\.\d{{7}}Z)(?: |$)"

CRI = _prefixed(
    "cri",
    rf"(?P<time>{_DATE_AND_TIME}(?:\.\d{{1,9}}+)?{_ZONE}) "
    r"(?P<stream>stdout|stderr) (?:F|(?P<partial>P))(?::\S*+)?(?: |$)",
    stream=("stream",),
    doubts=(r" std(?:out|err) P",),
)
DOCKER = JsonEnvelope(
    name="docker-json",
    sign="stream",
    text="log",
    time="time",
    stream=("stream",),
    ends_lines=True,
    doubts=(r'"log" *: *"(?:[^"\\]|\\.)*(?:[^"\\]|\\[^n])"', r'"log" *: *""'),
)
# Some shippers drop the line end that tells a whole line from a part.
DOCKER_SHIPPED = replace(DOCKER, name="docker-shipped", ends_lines=False, doubts=())
JOURNAL = JsonEnvelope(
    name="journald",
    sign="__REALTIME_TIMESTAMP",
    text="MESSAGE",
    time="__REALTIME_TIMESTAMP",
    level="PRIORITY",
    loggers=("LOGGER", "SYSLOG_IDENTIFIER", "_SYSTEMD_UNIT"),
    stream=("_HOSTNAME", "_SYSTEMD_UNIT", "_PID", "CONTAINER_ID"),
    has_byte_values=True,
    doubts=(r"[:\[,] ?\[ ?[0-9]{1,3} ?,",),
    is_system_log=True,
    is_line_by_line=True,
)
OTLP = OtlpEnvelope(name="otlp", doubts=None)
KUBECTL = _prefixed(
    "kubectl",
    r"\[pod/(?P<pod>[\w.-]{1,253}+)/(?P<container>[\w.-]{1,253}+)\](?: |$)",
    stream=("pod", "container"),
)
COMPOSE = _prefixed(
    "compose",
    rf"(?!{levels.ANY_CASE} )(?P<service>[A-Za-z][\w.@-]{{0,127}}+) ++\|(?: |$)(?:{_NANOSECONDS}(?: |$))?",
    stream=("service",),
)
GITHUB_COLUMNS = _prefixed(
    "github-actions",
    rf"(?P<job>[^\t\n]{{1,300}}+)\t(?P<step>[^\t\n]{{1,300}}+)\t{_RUNNER_TIME}",
    stream=("job",),
    is_line_by_line=True,
)
GITLAB = _prefixed(
    "gitlab-ci", rf"(?P<time>{_DATE_AND_TIME}\.\d{{6}}Z) [0-9a-f]{{2}}[OE](?:[ +]|$)", is_line_by_line=True
)
# Elasticsearch 7 breaks a record of JSON after each item of its stack trace.
ELASTICSEARCH = _prefixed(
    "elasticsearch",
    r'(?=\{"type": "|")(?=.*(?P<partial>,) ?$|)',
    doubts=(r", ?\r?\n",),
)
# These are only a time, which many loggers write too.
TIMESTAMPED = _prefixed("timestamped", rf"{_NANOSECONDS}(?: |$)")
RUNNER = _prefixed("ci", _RUNNER_TIME, is_line_by_line=True)
JENKINS = _prefixed("jenkins", rf"\[(?P<time>{_DATE_AND_TIME}\.\d{{3}}Z)\](?: |$)", is_line_by_line=True)

_SYSLOG_FORMATS = [known for known in catalog.FORMATS if PREFIX_END in known.pattern]
SYSTEM_LOGS = tuple(map(_system_log, _SYSLOG_FORMATS))
# A system log's message that is in no format of its own stays whole, and may still open with a level.
PLAIN_MESSAGE = next(
    LineFormat("text", known.pattern.partition(PREFIX_END)[2]) for known in _SYSLOG_FORMATS if known.name == "syslog"
)

# Hyperscan patterns, one of which is in any file whose envelopes hold text that is not in its own bytes.
SIGNS_OF_COMPOSED_TEXT = (*(CRI.doubts or ()), *(DOCKER.doubts or ()), re.escape(JOURNAL.sign), otlp.SIGN)
