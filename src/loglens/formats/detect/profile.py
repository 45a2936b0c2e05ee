"""Learn a file's dialect from its first and last lines."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import filterfalse, islice
from typing import Any, NamedTuple, TypeVar

from loglens.formats import traces
from loglens.formats.detect.enveloping import learn_envelopes
from loglens.formats.detect.json_learning import assumed_of, dialect_name, learn_keys
from loglens.formats.detect.tables import learn_columns, learn_table
from loglens.formats.detect.voting import variants_of, vote, without_digits
from loglens.formats.dialect import Dialect
from loglens.formats.envelopes import OTLP, Envelope
from loglens.formats.frame import Frame, Framer, framer_for
from loglens.formats.frame.layouts import is_json
from loglens.formats.frame.slow_queries import is_slow_query_log
from loglens.formats.json.jsontext import load_object
from loglens.formats.json.structured import join_date, peek, roles_of
from loglens.formats.text import catalog, vpc_flow, w3c
from loglens.formats.text.cleaning import clean, decoded
from loglens.formats.text.headed_traces import with_headed_traces
from loglens.formats.text.lines import LineFormat
from loglens.formats.text.pairs import fields_in
from loglens.formats.time.calendar import (
    DATE_ORDERS,
    anchored,
    date_order,
    dated_by_banner,
    stated_zone,
    zone_in_header,
)
from loglens.formats.time.times import TimestampParser
from loglens.model import DAY, HOUR

_BANNER_LINES = 20
_RECORDS_AT_EACH_END = 12
_TABLE_LINES = 600
_DETAILS = [known.detail for known in catalog.FORMATS if known.detail]

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Sample:
    """Whole lines from the two ends of a file."""

    head: bytes
    tail: bytes = b""
    reaches_end: bool = True
    lines: int = 64  # how many of the head's lines are worth learning from


@dataclass(frozen=True)
class FileProfile:
    """A file's dialect, and what its ends say of it."""

    dialect: Dialect
    format: str
    first_time: int | None
    last_time: int | None
    lacks_times: bool  # in most of the records seen
    lacks_levels: bool
    assumed: frozenset[str]  # see TimestampParser.assumptions, and the notices that tell of each
    date_order: str | None  # in words, where another would fit too


class _Learned(NamedTuple):
    dialect: Dialect
    format: str
    stamps: Sequence[object] = ()  # from both ends, in file order
    assumed: frozenset[str] = frozenset()
    fields: Sequence[dict[str, Any]] = ()  # of a few records
    banner: Sequence[str] = ()  # the lines above the first that is in the file's format


def profile(sample: Sample, given: Dialect, modified: int) -> FileProfile:
    """`given` holds the operator's zone, encoding and formats."""
    # Two days allow for a wrong zone. Rounding keeps the dialect the same while the file grows.
    time_parser = replace(given.time_parser, written_by=(modified // DAY + 3) * DAY)
    learned = _learn(sample, replace(given, time_parser=time_parser))
    name, stamps = learned.format, [stamp for stamp in learned.stamps if isinstance(stamp, str)]
    order, ambiguous = date_order(time_parser, stamps, knows_month_is_first="glog" in name or "logcat" in name)
    time_parser = replace(learned.dialect.time_parser, order=order)
    time_parser, zone_key, assumed = _settled(time_parser, learned, stamps, modified)
    if stamps and sample.reaches_end and "stated date" not in assumed:
        time_parser = anchored(time_parser, stamps[0], stamps[-1])
    dialect = replace(learned.dialect, time_parser=time_parser, keys=replace(learned.dialect.keys, zone=zone_key))

    bare_ends = b"" if dialect.envelopes else sample.head + sample.tail  # An envelope is no logger's header.
    dialect = replace(dialect, formats=with_headed_traces(dialect.formats, bare_ends))
    groups = [group for frame in ends(framer_for(dialect), sample, _RECORDS_AT_EACH_END) for group in frame.groups]
    times = [time for group in groups for time in group.times if time is not None]
    levels = [level for group in groups for level in group.levels]
    if groups and not times and stamps:  # a long banner
        times = [time for stamp in stamps if (time := dialect.time_parser.read(stamp)) is not None]
    kinds = {without_digits(stamp): stamp for group in groups for stamp in group.stamps or () if isinstance(stamp, str)}
    assumed |= {what for stamp in islice(kinds.values(), 4) for what in dialect.time_parser.assumptions(stamp)}
    if "stated zone" in assumed or any(known.is_in_utc for known in dialect.formats):
        assumed.discard("zone")
    if "stated date" in assumed:
        assumed.discard("date")
    return FileProfile(
        dialect,
        name,
        min(times, default=None),
        max(times, default=None) if sample.reaches_end else None,
        lacks_times=2 * len(times) < len(levels),
        lacks_levels=2 * sum(map(bool, levels)) < len(levels),
        assumed=frozenset(assumed | learned.assumed),
        date_order=DATE_ORDERS[order] if ambiguous else None,
    )


def _settled(
    time_parser: TimestampParser, learned: _Learned, stamps: list[str], modified: int
) -> tuple[TimestampParser, str, set[str]]:
    """The parser with the zone and the day that the file's stamps lack, the zone's key, and what was assumed."""
    lacks = time_parser.assumptions(stamps[0]) & time_parser.assumptions(stamps[-1]) if stamps else set()
    zone, key = stated_zone(learned.fields, learned.banner) if "zone" in lacks else (None, "")
    time_parser, assumed = (replace(time_parser, zone=zone), {"stated zone"}) if zone else (time_parser, set())
    if "date" not in lacks:
        return replace(time_parser, dated_only=True), key, assumed
    if dated := dated_by_banner(time_parser, learned.banner, stamps[0]):
        return dated, key, assumed | {"stated date"}
    return replace(time_parser, written_by=(modified // HOUR + 1) * HOUR), key, assumed | {"date"}


def ends(framer: Framer, sample: Sample, count: int) -> list[Frame]:
    """About `count` records from each end, none twice."""
    head, data = sample.head, sample.tail or sample.head
    first = framer.frame_part(head, (0, sum(map(len, islice(BytesIO(head), 2 * count)))), slice(count))
    if len(first.joined.heads) <= count:
        first = framer.frame_part(head, (0, len(head)), slice(count))
    low = min(first.joined.end(first.heads[-1]) + 1, len(data)) if first.heads and not sample.tail else 0
    start = len(data)
    for _ in range(4 * count if b"\n\t" in data or b"\n " in data else count):
        start = data.rfind(b"\n", low, max(start - 1, low)) + 1 or low
    cut = framer.cut(data, low, start, len(data), len(data))
    return [first] if cut is None else [first, framer.frame_part(data, (cut, len(data)), slice(-count, None))]


def _learn(sample: Sample, given: Dialect) -> _Learned:
    head, tail = (clean(decoded(data, given.encoding)) for data in (sample.head, sample.tail))
    lines = _spread(head.split("\n"), tail.split("\n") if tail else None, sample.lines)
    if not lines:
        return _Learned(given, "empty" if sample.reaches_end else "text")
    if any(known.regex.match(line) for known in given.formats for line in lines[:2]):
        return _learn_lines(lines, given)
    if learned := _learn_named_parts(sample.head, head, lines, given):
        return learned
    envelopes, inner, outer_stamps = learn_envelopes(lines)
    if not envelopes:
        return _learn_lines(lines, given)
    learned = _learn_lines(list(filter(str.strip, inner)), replace(given, envelopes=envelopes))
    stamps = list(filter(None, _ends_of(list(outer_stamps), 8)))
    return learned._replace(format=_nested_name(envelopes, learned.format), stamps=stamps or learned.stamps)


def _learn_lines(lines: list[str], given: Dialect) -> _Learned:
    """For lines of text or of JSON, which are out of their envelopes."""
    json_lines, text_lines = _by_kind(lines, given.formats)
    declared = _declared_formats(text_lines)
    text_lines = [line for line in text_lines if not (declared and line.startswith(declared[0].directives))]
    text_lines = list(filterfalse(_is_detail, text_lines)) or text_lines
    kinds_of_line = list({without_digits(line): line for line in text_lines}.values())
    preferred = [*given.formats, *declared]
    votes = vote(kinds_of_line, len(kinds_of_line) + len(json_lines), preferred, given.time_parser)
    dialect = replace(given, formats=tuple(dict.fromkeys([*preferred, *votes])))
    if any(known.is_in_utc for known in dialect.formats):
        dialect = replace(dialect, time_parser=replace(given.time_parser, zone="UTC"))
    records = [tree for line in _ends_of(json_lines, 4) if (tree := load_object(line.removesuffix(",")))]
    dialect = replace(dialect, keys=learn_keys(records, "\n".join(json_lines), dialect.time_parser))
    if len(json_lines) > sum(votes.values()) and len(json_lines) >= len(text_lines) / 4:
        return _of_records(replace(dialect, mostly_json=True), dialect_name(records), records)

    learned = _Learned(dialect, declared[0].name if declared else "text", assumed=assumed_of(records, dialect.keys))
    main = max(votes, key=lambda known: votes[known] * (known is not catalog.LEVEL_FIRST), default=None)
    if main is None:
        return learned
    headed = list(filter(main.regex.match, text_lines))
    # One dated line does not make one event of all the plain lines below it.
    is_common = (40 if headed[:1] == text_lines[:1] else 10) * len(headed) >= len(kinds_of_line)
    absorbs = is_common and not (main.is_one_line or given.envelopes)
    after = dialect.formats.index(main) + 1  # A format that was learned from such an odd line would read less of it.
    formats = (*dialect.formats[:after], *variants_of(main, headed), *dialect.formats[after:])
    return learned._replace(
        dialect=replace(dialect, formats=formats, absorbs=absorbs),
        format=main.name,
        stamps=_stamps_in(_ends_of(headed if len(votes) == 1 else text_lines, 32 if len(votes) > 1 else 8), votes),
        fields=[zone_in_header(line) | fields_in(line[:2000]) for line in _ends_of(headed, 4)],
        banner=lines[: min(lines.index(headed[0]), _BANNER_LINES)] if headed else (),
    )


def _declared_formats(lines: list[str]) -> list[LineFormat]:
    """The formats whose columns a line of the file names."""
    declared = [w3c.declared_by(line) for line in reversed(lines) if line.startswith("#Fields:")]
    return list(dict.fromkeys(filter(None, declared or map(vpc_flow.declared_by, lines[:1]))))


def _stamps_in(lines: list[str], formats: Iterable[LineFormat]) -> list[str | None]:
    timed = [known.regex for known in formats if "time" in known.groups]
    return [next((found["time"] for regex in timed if (found := regex.match(line))), None) for line in lines]


def _learn_named_parts(data: bytes, head: str, lines: list[str], given: Dialect) -> _Learned | None:
    """For the files whose records name their parts and are not lines of JSON."""
    if is_slow_query_log(lines):
        return _Learned(replace(given, has_slow_queries=True), "mysql-slow")
    if lines[0] == "{":
        dialect = replace(given, has_indented_json=True)
        frame = framer_for(dialect).frame_part(data, (0, len(data)), slice(8))
        texts = list(map(frame.joined.text, frame.heads))
        records = list(filter(None, map(load_object, texts)))
        if not records or 2 * len(records) < len(texts):
            return None
        name, keys = dialect_name(records), learn_keys(records, head, given.time_parser)
    elif not is_json(lines[0], ()) and (found := learn_table(_first_lines(head), given.time_parser)):
        table, rows = found
        last_rows = (table.split(line)[0] for line in lines[-8:] if not table.is_empty(line))
        rows += [row for row in last_rows if len(row) == len(table.columns)]
        dialect, name, records = replace(given, table=table), table.name, list(map(table.members, rows))
        keys = learn_columns(table, records, given.time_parser)
    else:
        return None
    return _of_records(replace(dialect, keys=keys), name, records)


def _of_records(dialect: Dialect, name: str, records: list[dict[str, Any]]) -> _Learned:
    records = [join_date(tree, dialect.keys, dialect.time_parser) for tree in records]
    stamps = [peek(tree, place) for tree in records for place in roles_of(tree, dialect.keys).time[:1]]
    assumed = assumed_of(records, dialect.keys) | (dialect.table.assumed if dialect.table else frozenset())
    return _Learned(dialect, name, stamps, assumed, records)


def _first_lines(head: str) -> list[str]:
    return list(filter(str.strip, head.split("\n", _TABLE_LINES)[:_TABLE_LINES]))


def _nested_name(envelopes: Sequence[Envelope], inner: str) -> str:
    """Such as `cri (json)`. A system log of sentences, and OTLP, need no second name."""
    *outer, last = envelopes
    name = last.name if last is OTLP or (last.is_system_log and inner == "text") else f"{last.name} ({inner})"
    return _nested_name(outer, name) if outer else name


def _by_kind(lines: list[str], operators: Sequence[LineFormat]) -> tuple[list[str], list[str]]:
    """The lines of JSON, and the lines of text that are no part of a trace."""
    json_lines, text_lines = [], []
    for previous, line, following in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if is_json(line, operators):
            json_lines.append(line)
        elif following[:1].isspace() and traces.begins_trace(line):
            continue
        elif not previous or _is_padded(line) or not traces.continues(previous, line, after_header=False):
            text_lines.append(line)
    is_indented = not json_lines and all(line[0] == " " for line in lines)
    return json_lines, lines if is_indented else text_lines


def _is_detail(line: str) -> bool:
    return any(detail.fits(line) for detail in _DETAILS)


def _is_padded(line: str) -> bool:
    """Whether one space leads, as before a level that is aligned to the right."""
    return line[0] == " " and line[1:2].isupper()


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
            if line.strip() and not (indented and kept and kept[-1][0] in " \t" and not is_json(line, ())):
                kept.append(line)
        return kept, used

    first, used = sift(head, count)
    last, _ = sift(reversed(head[used:] if tail is None else tail), count // 4)
    return first + last[::-1]


def _ends_of(lines: list[_Item], count: int) -> list[_Item]:
    return lines if len(lines) <= 2 * count else lines[:count] + lines[-count:]
