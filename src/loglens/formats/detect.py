"""Learn a file's dialect from its first and last lines."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from loglens.formats import catalog, general, json_keys, structured, traces
from loglens.formats.jsontext import load_object
from loglens.formats.levels import WORDS
from loglens.formats.lines import LineFormat
from loglens.formats.reader import JSON_START, Dialect, Reader, Record, reader_for
from loglens.formats.structured import JsonKeys
from loglens.formats.times import DATE_ORDERS, Clock, date_order
from loglens.formats.wrappers import WRAPPERS, wrapper_of
from loglens.model import DAY, HOUR, INFO

_JSON_START = re.compile(JSON_START)
_TEMPLATE_KEY = re.compile(r'"(?:@mt|message_?template|\{OriginalFormat\})"', re.IGNORECASE)
_TIME_KEY = re.compile(r"time|date|stamp|epoch|when|(?:^|_)(?:at|ts)$")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_FORMATS_PER_FILE = 8
_RECORDS_AT_EACH_END = 12


@dataclass(frozen=True)
class Sample:
    """Whole lines from the two ends of a file."""

    head: bytes
    tail: bytes = b""
    reaches_end: bool = True
    lines: int = 64  # how many of the head's lines are worth learning from


@dataclass(frozen=True)
class Survey:
    """A file's dialect, and what its ends say of it."""

    dialect: Dialect
    format: str
    first_time: int | None
    last_time: int | None
    lacks_times: bool  # in most of the records seen
    lacks_levels: bool
    assumed: frozenset[str]  # see Clock.assumptions
    date_order: str | None  # in words, where another would fit too


def survey(sample: Sample, given: Dialect, modified: int) -> Survey:
    """`given` holds the operator's zone, encoding and formats."""
    # Two days allow for a wrong zone. Rounding keeps the dialect the same while the file grows.
    clock = replace(given.clock, written_by=(modified // DAY + 3) * DAY)
    dialect, name, stamps = _learn(sample, replace(given, clock=clock))
    order, ambiguous = date_order(clock, stamps)
    if stamps and "date" in clock.assumptions(stamps[0]):
        clock = replace(clock, written_by=(modified // HOUR + 1) * HOUR)
    dialect = replace(
        dialect,
        clock=replace(clock, order=order, zone=dialect.clock.zone, zoned_only=dialect.clock.zoned_only),
    )

    reader = reader_for(dialect)
    first, last = (
        [reader.draft(record) for record in records] for records in ends(reader, sample, _RECORDS_AT_EACH_END)
    )
    drafts = first + last
    times = [draft.time for draft in drafts if draft.time is not None]
    if drafts and not times and stamps:  # a long banner
        times = [time for stamp in stamps if (time := dialect.clock.read(stamp)) is not None]
    kinds = {draft.stamp.translate(_NO_DIGITS): draft.stamp for draft in drafts if isinstance(draft.stamp, str)}
    assumed = {what for stamp in islice(kinds.values(), 4) for what in dialect.clock.assumptions(stamp)}
    return Survey(
        dialect,
        name,
        min(times, default=None),
        max(times, default=None) if sample.reaches_end else None,
        lacks_times=2 * len(times) < len(drafts),
        lacks_levels=2 * sum(bool(draft.level) for draft in drafts) < len(drafts),
        assumed=frozenset(assumed - {"zone"} if name == "w3c" else assumed),
        date_order=DATE_ORDERS[order] if ambiguous else None,
    )


def ends(reader: Reader, sample: Sample, count: int) -> tuple[list[Record], list[Record]]:
    """About `count` records from each end, none twice."""
    first = list(islice(reader.records(sample.head, 0, len(sample.head)), count))
    data = sample.tail or sample.head
    low = first[-1].end if first and not sample.tail else 0
    start = len(data)
    for _ in range(4 * count if b"\n\t" in data or b"\n " in data else count):
        start = data.rfind(b"\n", low, max(start - 1, low)) + 1 or low
    cut = reader.cut(data, low, start, len(data), len(data))
    return first, [] if cut is None else list(reader.records(data, cut, len(data)))[-count:]


def _learn(sample: Sample, given: Dialect) -> tuple[Dialect, str, list[object]]:
    plain = reader_for(Dialect(encoding=given.encoding))
    head, tail = plain.decode(sample.head), plain.decode(sample.tail)
    lines = _spread(head.split("\n"), tail.split("\n") if tail else None, sample.lines)
    if not lines:
        return given, "empty" if sample.reaches_end else "text", []
    clock = given.clock
    wrapper = None if any(known.regex.match(lines[0]) for known in given.formats) else wrapper_of(lines)
    if wrapper:
        fragments = [part for line in lines for part in WRAPPERS[wrapper].unwrap(line) or ()]
        lines = [part.text.partition("\n")[0] for part in fragments[: 2 * sample.lines] if part.text.strip()]
        clock = replace(clock, zoned_only=bool(fragments) and all(part.stamp for part in fragments))

    json_lines, text_lines, previous = [], [], ""
    for line in lines:
        if _JSON_START.match(line) and not any(known.regex.match(line) for known in given.formats):
            json_lines.append(line)
        elif not previous or not traces.continues(previous, line, after_header=False):
            text_lines.append(line)
        previous = line
    if not json_lines and all(line[0] == " " for line in lines):
        text_lines = lines

    directives = [catalog.w3c(line) for line in reversed(lines) if line.startswith("#Fields:")]
    if declared := list(dict.fromkeys(filter(None, directives))):
        clock = replace(clock, zone="UTC")
        text_lines = [line for line in text_lines if not line.startswith(catalog.W3C_DIRECTIVES)]
    votes = _vote(text_lines, [*given.formats, *declared], clock)
    formats = tuple(dict.fromkeys([*given.formats, *declared, *votes]))
    records = [tree for line in _ends_of(json_lines, 4) if (tree := load_object(line.removesuffix(",")))]
    keys = _json_keys(records, "\n".join(json_lines), clock)

    main, lines_in_main = (votes.most_common(1) or [(None, 0)])[0]
    mostly_json = len(json_lines) > sum(votes.values()) and (len(json_lines) >= len(text_lines) / 4)
    opens_file = bool(main and any(main.regex.match(line) for line in text_lines[:1]))
    absorbs = bool(main and not main.is_one_line and not (mostly_json or wrapper))
    absorbs = absorbs and (opens_file or 10 * lines_in_main >= len({line.translate(_NO_DIGITS) for line in text_lines}))

    stamps: list[object] = []
    if mostly_json:
        name = _json_name(records)
        stamps = [
            structured.peek(tree, place) for tree in records for place in structured.roles_of(tree, keys).time[:1]
        ]
    else:
        name = main.name if main else "w3c" if declared else "text"
        if main and "time" in main.groups:
            stamps = [found["time"] for line in _ends_of(text_lines, 8) if (found := main.regex.match(line))]
    if wrapper:
        name = wrapper if wrapper == "otlp" else f"{wrapper} ({name})"
    return Dialect(clock, formats, keys, mostly_json, absorbs, wrapper, given.encoding), name, stamps


def _spread(head: list[str], tail: list[str] | None, count: int) -> list[str]:
    """The first and last lines that are not blank. Of a run of indented lines, one is enough."""

    def sift(lines: Iterable[str], most: int) -> tuple[list[str], int]:
        kept: list[str] = []
        used = 0
        for line in lines:
            if len(kept) == most:
                break
            used += 1
            indented = line[:1] == "\t" or line[:2] == "  "
            if line.strip() and not (indented and kept and kept[-1][0] in " \t" and not _JSON_START.match(line)):
                kept.append(line)
        return kept, used

    first, used = sift(head, count)
    last, _ = sift(reversed(head[used:] if tail is None else tail), count // 4)
    return first + last[::-1]


def _ends_of(lines: list[str], count: int) -> list[str]:
    return lines if len(lines) <= 2 * count else lines[:count] + lines[-count:]


def _vote(lines: list[str], preferred: Sequence[LineFormat], clock: Clock) -> Counter[LineFormat]:
    """The formats that the lines are in, narrowest first, with how many kinds of line each has."""
    lines = list({line[:160].translate(_NO_DIGITS): line for line in lines}.values())
    order = [*preferred, *catalog.FORMATS]
    matched: dict[int, list[str]] = {}
    rest = []
    for line in lines:
        likely = range(len(preferred)) if preferred else ()
        index = next((i for i in (*likely, *matched, *range(len(order))) if order[i].regex.match(line)), None)
        (rest if index is None else matched.setdefault(index, [])).append(line)
    learned = general.learn(rest, len(lines), clock) if rest and 10 * len(rest) >= len(lines) else None
    if learned:
        # A few lines may fit a named format by chance. One reader for all of them is more even.
        for index, own in list(matched.items()):
            if index >= len(preferred) and len(own) < len(rest) and all(map(learned.regex.match, own)):
                if own[0].translate(_NO_DIGITS)[:6] == rest[0].translate(_NO_DIGITS)[:6]:
                    rest += matched.pop(index)
    kept = sorted(sorted(matched, key=lambda index: -len(matched[index]))[:_FORMATS_PER_FILE])
    votes = Counter({order[index]: len(matched[index]) for index in kept})
    if learned:
        votes[learned] = sum(bool(learned.regex.match(line)) for line in rest)
    return votes


def _json_keys(records: list[dict[str, Any]], text: str, clock: Clock) -> JsonKeys:
    """Where the usual keys are missing, a key that every record uses for a time, a level or a sentence."""
    keys = JsonKeys(renders=bool(_TEMPLATE_KEY.search(text)), is_journal='"__REALTIME_TIMESTAMP"' in text)
    if not records:
        return keys
    roles = [structured.roles_of(tree, keys) for tree in records]
    common = {
        key: [tree[key] for tree in records]
        for key in records[0]
        if len(key) < 64 and all(key in tree for tree in records)
    }

    def is_time(key: str, values: list[Any]) -> bool:
        hinted = bool(_TIME_KEY.search(key.lower()))
        return all(clock.read(value) is not None and (hinted or ":" in str(value)) for value in values)

    def is_level(values: list[Any]) -> bool:
        named = {value.lower() if isinstance(value, str) else "" for value in values}
        return named <= WORDS.keys() and bool(named - {"success", "fail", "config", "note"})

    if not any(structured.stamp_of(tree, role, clock) for tree, role in zip(records, roles, strict=True)):
        keys = replace(keys, time=tuple([key.lower() for key, values in common.items() if is_time(key, values)][:1]))
    if not any(role.level or role.default_level == INFO for role in roles):
        keys = replace(keys, level=tuple([key.lower() for key, values in common.items() if is_level(values)][:1]))
    if not any(role.message or role.template or role.status for role in roles):
        sentences = {
            key.lower(): sum(value.count(" ") for value in values)
            for key, values in common.items()
            if all(isinstance(value, str) for value in values) and not is_time(key, values)
        }
        best = max(sentences, key=sentences.__getitem__, default=None)
        keys = replace(keys, message=(best,) if best and sentences[best] >= len(records) else ())
    return keys


def _json_name(records: list[dict[str, Any]]) -> str:
    keys = {key.lower() for tree in records[:1] for key in tree}
    return next((name for name, needed in json_keys.DIALECTS.items() if needed <= keys), "json")
