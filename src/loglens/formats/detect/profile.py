"""Learn a file's dialect from its first and last lines."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse, islice
from typing import Any, NamedTuple, TypeVar

from loglens.formats import traces
from loglens.formats.detect import general
from loglens.formats.detect.enveloping import learn_envelopes
from loglens.formats.detect.json_learning import assumes_scale, dialect_name, learn_keys
from loglens.formats.detect.tables import learn_columns, learn_table
from loglens.formats.envelopes import OTLP, Envelope
from loglens.formats.json.jsontext import load_object
from loglens.formats.json.structured import JsonKeys, join_date, peek, roles_of
from loglens.formats.reader import Reader, reader_for
from loglens.formats.records import Dialect, Record, is_json
from loglens.formats.slow_queries import is_slow_query_log
from loglens.formats.text import catalog, vpc_flow, w3c
from loglens.formats.text.lines import LEVEL_BELOW, LineFormat
from loglens.formats.time.calendar import DATE_ORDERS, anchored, date_order
from loglens.formats.time.times import TimestampParser
from loglens.model import DAY, HOUR, INFO, UNKNOWN

_LEARNED_PER_FILE = 3
_FORMATS_PER_FILE = 8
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
    assumed: frozenset[str]  # "level scale", and see TimestampParser.assumptions
    date_order: str | None  # in words, where another would fit too


class _Learned(NamedTuple):
    dialect: Dialect
    format: str
    stamps: list[str]  # from both ends, in file order
    assumed: set[str]


def profile(sample: Sample, given: Dialect, modified: int) -> FileProfile:
    """`given` holds the operator's zone, encoding and formats."""
    # Two days allow for a wrong zone. Rounding keeps the dialect the same while the file grows.
    time_parser = replace(given.time_parser, written_by=(modified // DAY + 3) * DAY)
    dialect, name, stamps, assumed = _learn(sample, replace(given, time_parser=time_parser))
    order, ambiguous = date_order(time_parser, stamps, knows_month_is_first="glog" in name or "logcat" in name)
    time_parser = replace(dialect.time_parser, order=order)
    if stamps and all("date" in time_parser.assumptions(stamp) for stamp in (stamps[0], stamps[-1])):
        time_parser = replace(time_parser, written_by=(modified // HOUR + 1) * HOUR)
        assumed.add("date")
    else:
        time_parser = replace(time_parser, dated_only=True)
    if stamps and sample.reaches_end:
        time_parser = anchored(time_parser, stamps[0], stamps[-1])
    dialect = replace(dialect, time_parser=time_parser)

    reader = reader_for(dialect)
    first, last = (
        [reader.draft(record) for record in records] for records in ends(reader, sample, _RECORDS_AT_EACH_END)
    )
    drafts = first + last
    times = [draft.time for draft in drafts if draft.time is not None]
    if drafts and not times and stamps:  # a long banner
        times = [time for stamp in stamps if (time := dialect.time_parser.read(stamp)) is not None]
    kinds = {_outline(draft.stamp): draft.stamp for draft in drafts if isinstance(draft.stamp, str)}
    assumed |= {what for stamp in islice(kinds.values(), 4) for what in dialect.time_parser.assumptions(stamp)}
    return FileProfile(
        dialect,
        name,
        min(times, default=None),
        max(times, default=None) if sample.reaches_end else None,
        lacks_times=2 * len(times) < len(drafts),
        lacks_levels=2 * sum(bool(draft.level) for draft in drafts) < len(drafts),
        assumed=frozenset(assumed - {"zone"} if any(known.is_in_utc for known in dialect.formats) else assumed),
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


def _learn(sample: Sample, given: Dialect) -> _Learned:
    plain = reader_for(Dialect(encoding=given.encoding))
    head, tail = plain.decode(sample.head), plain.decode(sample.tail)
    lines = _spread(head.split("\n"), tail.split("\n") if tail else None, sample.lines)
    if not lines:
        return _Learned(given, "empty" if sample.reaches_end else "text", [], set())
    time_parser = given.time_parser
    is_operators = any(known.regex.match(line) for known in given.formats for line in lines[:2])
    if not is_operators and (learned := _learn_named_parts(sample.head, head, lines, given)):
        return learned
    envelopes, inner = ((), []) if is_operators else learn_envelopes(lines)
    if envelopes:
        lines = [first for line in inner if (first := line.text.partition("\n")[0]).strip()]
    json_lines, text_lines = _by_kind(lines, given.formats)

    directives = [w3c.declared_by(line) for line in reversed(lines) if line.startswith("#Fields:")]
    if declared := list(dict.fromkeys(filter(None, directives))):
        text_lines = [line for line in text_lines if not line.startswith(w3c.DIRECTIVES)]
    elif text_lines and (flows := vpc_flow.declared_by(text_lines[0])):
        declared, text_lines = [flows], text_lines[1:]
    text_lines = list(filterfalse(_is_detail, text_lines))
    kinds_of_line = list({_outline(line): line for line in text_lines}.values())
    votes = _vote(kinds_of_line, len(kinds_of_line) + len(json_lines), [*given.formats, *declared], time_parser)
    formats = tuple(dict.fromkeys([*given.formats, *declared, *votes]))
    if any(known.is_in_utc for known in formats):
        time_parser = replace(time_parser, zone="UTC")
    records = [tree for line in _ends_of(json_lines, 4) if (tree := load_object(line.removesuffix(",")))]
    keys = learn_keys(records, "\n".join(json_lines), time_parser)

    main = max(votes, key=lambda known: votes[known] * (known is not catalog.LEVEL_FIRST), default=None)
    mostly_json = len(json_lines) > sum(votes.values()) and len(json_lines) >= len(text_lines) / 4
    absorbs = False
    if main and not (main.is_one_line or mostly_json or envelopes):
        # One dated line does not make one event of all the plain lines below it.
        share = 40 if main.regex.match(text_lines[0]) else 10
        absorbs = share * sum(bool(main.regex.match(line)) for line in text_lines) >= len(kinds_of_line)

    stamps: Sequence[object] = []
    if mostly_json:
        name, stamps = dialect_name(records), _stamps_of(records, keys, time_parser)
    else:
        name = main.name if main else declared[0].name if declared else "text"
        if main and "time" in main.groups:
            stamps = _ends_of([found["time"] for found in map(main.regex.match, text_lines) if found], 8)
    if envelopes:
        name = _nested_name(envelopes, name)
        stamps = [line.labels.stamp for line in _ends_of(inner, 8) if line.labels.stamp] or stamps
    return _Learned(
        Dialect(time_parser, formats, keys, mostly_json, absorbs, envelopes, given.encoding),
        name,
        [stamp for stamp in stamps if isinstance(stamp, str)],
        {"level scale"} if assumes_scale(records, keys) else set(),
    )


def _learn_named_parts(data: bytes, head: str, lines: list[str], given: Dialect) -> _Learned | None:
    """For the files whose records name their parts and are not lines of JSON."""
    if is_slow_query_log(lines):
        return _Learned(replace(given, has_slow_queries=True), "mysql-slow", [], set())
    if lines[0] == "{":
        dialect = replace(given, has_indented_json=True)
        texts = [record.text for record in islice(reader_for(dialect).records(data, 0, len(data)), 8)]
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
    assumed = {"level scale"} if assumes_scale(records, keys) else set()
    return _Learned(replace(dialect, keys=keys), name, _stamps_of(records, keys, given.time_parser), assumed)


def _first_lines(head: str) -> list[str]:
    return list(filter(str.strip, head.split("\n", _TABLE_LINES)[:_TABLE_LINES]))


def _stamps_of(records: list[dict[str, Any]], keys: JsonKeys, time_parser: TimestampParser) -> list[str]:
    for tree in records:
        join_date(tree, keys, time_parser)
    stamps = (peek(tree, place) for tree in records for place in roles_of(tree, keys).time[:1])
    return [stamp for stamp in stamps if isinstance(stamp, str)]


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


def _outline(line: str) -> bytes:
    return line[:160].encode().translate(None, b"0123456789")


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


def _vote(
    lines: list[str], total: int, preferred: Sequence[LineFormat], time_parser: TimestampParser
) -> dict[LineFormat, int]:
    """The formats that these lines are in, narrowest first, with how many of a sample's `total` each has."""
    order = [*preferred, *catalog.FORMATS]
    matched, rest = _sort_by_format(lines, order, len(preferred))
    for index in [index for index in matched if order[index].has_level_below]:
        others = [line for line in rest if not LEVEL_BELOW.match("\n" + line)]
        # With no second lines, the first ones were only a time and a short sentence.
        rest = others if len(others) < len(rest) else rest + matched.pop(index)

    learned: dict[LineFormat, int] = {}
    while rest and 10 * len(rest) >= len(lines) and len(learned) < _LEARNED_PER_FILE:
        known = general.learn(rest, total, time_parser)
        own = [line for line in rest if known.regex.match(line)] if known else []
        if not (known and own):
            break
        rest = [line for line in rest if not known.regex.match(line)] if len(own) < len(rest) else []
        # A few lines may fit a named format by chance. One reader for all of them is more even.
        for index, few in list(matched.items()):
            is_alike = index >= len(preferred) and _outline(few[0])[:6] == _outline(own[0])[:6]
            if is_alike and 2 * len(few) < len(own) and _reads_alike(known, order[index], few):
                own += matched.pop(index)
        learned[known] = len(own)

    kept = sorted(sorted(matched, key=lambda index: -len(matched[index]))[:_FORMATS_PER_FILE])
    votes = {order[index]: len(matched[index]) for index in kept} | learned
    # "ERROR: no such file" may be a message's second line, but with "INFO: ready" about, it is another writer's.
    level_first = [found for line in rest if (found := catalog.LEVEL_FIRST.regex.match(line))]
    if votes and any(catalog.LEVEL_FIRST.level(found) <= INFO for found in level_first):
        votes[catalog.LEVEL_FIRST] = len(level_first)
    return votes


def _sort_by_format(
    lines: list[str], order: list[LineFormat], preferred: int
) -> tuple[dict[int, list[str]], list[str]]:
    """The lines of each format, by its place in `order`, and the lines of none."""
    matched: dict[int, list[str]] = {}
    rest: list[str] = []
    misses: Counter[bytes] = Counter()
    possible = [preferred + index for index in catalog.indexes_by_sign("\n".join(lines))]
    for line in lines:
        # Trying every format is most of a survey's cost, so lines that begin like known misses are spot-checked.
        opening = _outline(line)[:2]
        tries_all = misses[opening] < 3 or misses[opening] % 8 == 0 or line is lines[-1]
        for index in (*range(preferred), *matched, *(possible if tries_all else ())):
            if order[index].regex.match(line):
                matched.setdefault(index, []).append(line)
                break
        else:
            rest.append(line)
            misses[opening] += 1
    for index, own in matched.items():
        own += filter(order[index].regex.match, rest)
        rest = list(filterfalse(order[index].regex.match, rest))
    return matched, rest


def _reads_alike(learned: LineFormat, named: LineFormat, lines: list[str]) -> bool:
    if named.is_access_log:  # the sampled requests may all have succeeded
        return False
    pairs = ((learned.regex.match(line), named.regex.match(line)) for line in lines)
    return all(ours and theirs and named.level(theirs) in (UNKNOWN, learned.level(ours)) for ours, theirs in pairs)
