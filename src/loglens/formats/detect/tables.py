"""Whether a file is a table, and which of its columns holds the time."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from loglens import limits
from loglens.formats import levels
from loglens.formats.detect.json_learning import learn_keys
from loglens.formats.json import json_keys
from loglens.formats.json.jsontext import numbering_repeats
from loglens.formats.json.structured import JsonKeys
from loglens.formats.tables.numbers import decimal_marks_of, serial_time
from loglens.formats.tables.table import POSTGRESQL_COLUMNS, Table
from loglens.formats.text import catalog
from loglens.formats.time.times import TimestampParser
from loglens.regexes import deferred

_DELIMITERS = {",": "csv", "\t": "tsv", ";": "csv", "|": "csv"}
_MOST_TITLE_LINES = 6
_ROWS_TRIED = 24
_MOST_LINES_IN_A_ROW = 200
_NAME = deferred(r"[^\w={]{0,3}+\d{0,3}+[^\W\d][^={\n]{0,99}+")
_PLAIN_NAME = deferred(r"[@_$]?[^\W\d][\w.()-]{0,63}+(?: [\w.()-]{1,63}+){0,2}")
_USUAL_NAME = deferred(
    r"(?:^|[ _-])(?:id|user(?:name)?|name|e-?mail|host|url|password|secret|token|key|value|level|message|notes?)$",
    re.IGNORECASE,
)
_SECRET_NAME = deferred(r"\S{0,60}?(?:pass(?:word|wd|phrase|code)?|pwd|secret|token|key)", re.IGNORECASE)
_CLOCK = deferred(r"\[?\d\d:\d\d:\d\d")
_TIME_OF_DAY = deferred(r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9}+)?)?(?:\s?[AaPp][Mm])?(?: ?Z| UTC| ?[+-]\d\d:?\d\d)?")
_DATE = deferred(r"\d{1,4}+[-/. ]\w{1,9}+[-/. ]\d{1,4}+")
_POSTGRESQL_SESSION = deferred(r'([,;\t]) ?"?[0-9a-f]{8}\.[0-9a-f]{1,8}+"?\1')
_POSTGRESQL_WIDTHS = (26, 24, 23)

SampledRows = list[list[str]]


def learn_table(lines: Sequence[str], time_parser: TimestampParser) -> tuple[Table, SampledRows] | None:
    """The table that begins with these lines, none of them blank, and some of its whole rows."""
    if found := _postgresql(lines):
        return found
    for index, line in enumerate(lines[: _MOST_TITLE_LINES + 1]):
        for delimiter in sorted(filter(line.__contains__, _DELIMITERS), key=line.count, reverse=True):
            table = Table(_DELIMITERS[delimiter], delimiter, (), preamble=frozenset(lines[: index + 1]))
            if any(_filled(table, title) >= _filled(table, line) for title in lines[:index]):
                continue
            if found := _under_header(table, line, lines[index + 1 :], time_parser):
                table, rows = found
                logged = {title for title in lines[:index] if _is_logged(title)}
                return _with_numbers(replace(table, preamble=table.preamble - logged), rows), rows
        if any(time_parser.read(word.strip('["')) for word in (line[:19], line[1:20])):
            break  # no title begins with a time, so this is a log's line
    return None


def learn_columns(table: Table, rows: list[dict[str, Any]], time_parser: TimestampParser) -> JsonKeys:
    """Columns get their roles as the keys of JSON do: by their names, or else by what they hold."""
    filled = [name for name in table.columns if 2 * sum(name in row for row in rows) > len(rows)]
    keys = learn_keys([row for row in rows if all(name in row for name in filled)] or rows, "", time_parser)
    time = () if table.time is None else (table.columns[table.time].lower(),)
    return replace(keys, time=time, preferred=time)


def _with_numbers(table: Table, rows: SampledRows) -> Table:
    """A column that does not show its decimal mark has that of the others, or else goes by the delimiter."""
    columns = [[cell for cell in column if cell not in ("", "-")] for column in zip(*rows, strict=False)]
    marks = {index: decimal_marks_of(columns[index]) for index in range(len(table.columns) if rows else 0)}
    marks = {index: mark for index, mark in marks.items() if mark and index not in (table.time, table.date)}
    shown = {mark for mark in marks.values() if len(mark) == 1}
    open_cells = "".join(cell for index, mark in marks.items() if mark[1:] for cell in columns[index])
    # Programs write 1.250 with semicolons too, so only a comma before three digits is read by the delimiter.
    usual = min(shown) if len(shown) == 1 else "," if table.delimiter == ";" and "," in open_cells else "."
    doubt = "thousands" if usual == "." else "decimal comma"
    return replace(
        table,
        decimal_marks=tuple((index, usual if mark[1:] else mark) for index, mark in marks.items()),
        assumed=frozenset([doubt] if len(shown) != 1 and "," in open_cells else ()),
    )


def _is_logged(line: str) -> bool:
    """A log's line above a table is no title, and must stay an event."""
    formats = (catalog.LEVEL_FIRST, *catalog.FORMATS)
    return bool(_CLOCK.match(line)) or any(known.fits(line) for known in formats)


def _postgresql(lines: Sequence[str]) -> tuple[Table, SampledRows] | None:
    """Its csvlog is known by the number of cells, and by the id of a session in the sixth."""
    if not (session := next(filter(None, (_POSTGRESQL_SESSION.search(line, 0, 1000) for line in lines[:4])), None)):
        return None
    table = Table("postgresql-csv", session[1], POSTGRESQL_COLUMNS, time=0)
    tried = _first_rows(table, lines)
    for width in _POSTGRESQL_WIDTHS:
        narrowed = replace(table, columns=table.columns[:width])
        rows = [row for row in map(narrowed.trimmed, tried) if len(row) == width]
        rows = [row for row in rows if _POSTGRESQL_SESSION.fullmatch(f",{row[5]},")]
        if 2 * len(rows) > len(tried):
            return narrowed, rows
    return None


def _under_header(
    table: Table, header: str, below: Sequence[str], time_parser: TimestampParser
) -> tuple[Table, SampledRows] | None:
    cells, is_open = table.split(header)
    names = [cell.strip() for cell in cells]
    named = list(filter(None, names))
    if is_open or not 2 <= len(named) <= len(names) <= limits.COLUMNS or 2 * len(named) <= len(names):
        return None
    if not all(_NAME.fullmatch(name) and name.count(" ") < 10 and time_parser.read(name) is None for name in named):
        return None
    tried = _first_rows(table, below)
    # Windows' Event Viewer gives its last column no name.
    longer = sum(len(row) == len(names) + 1 and bool(row[-1]) for row in tried)
    is_short = len(tried) > 1 and 10 * longer > 8 * len(tried)
    names += [""] * is_short
    rows = [row for row in tried if len(row) >= len(names) and not any(row[len(names) :])]
    if 2 * len(rows) < len(tried):
        return None
    table = _with_time(replace(table, columns=_distinct(names)), rows, time_parser)
    has_time_name = any(json_keys.TIME_NAME.search(name) and name.count(" ") < 4 for name in named)
    is_tight = f"{table.delimiter} " not in header  # a sentence has a space after its commas
    if table.time is not None:
        is_header = has_time_name or (is_tight and all(map(_PLAIN_NAME.fullmatch, named)))
    else:
        is_header = 10 * len(rows) >= 8 * len(tried) and not is_short and _differs(names, rows, is_tight, has_time_name)
    return (table, rows) if is_header else None


def _differs(names: list[str], rows: SampledRows, is_tight: bool, has_time_name: bool) -> bool:
    """Where no column of times shows it, whether a first line is a header and not a row like the others."""
    recurs = any(name and name == cell for row in rows for name, cell in zip(names, row, strict=False))
    if recurs or any(name.isupper() and name.lower() in levels.WORDS for name in names):
        return False
    columns = zip(names, *rows, strict=False) if rows else ()
    if any(all(cell.lower() in levels.WORDS for cell in column) for column in columns):
        return False
    plain = list(filter(_PLAIN_NAME.fullmatch, names))
    if not rows:  # Taken for a header, the line would be lost, and there is no cell for it to name.
        has_time_word = any(json_keys.TIME_NAME.search(name) and " " not in name for name in plain)
        return is_tight and len(plain) == len(names) and has_time_word
    if sum(bool(_USUAL_NAME.search(name)) for name in plain) > 1:
        return True
    is_telling = has_time_name or any(map(_SECRET_NAME.fullmatch, plain))
    return is_tight and plain == list(filter(None, names)) and (is_telling or _is_unlike(names, rows))


def _is_unlike(names: list[str], rows: SampledRows) -> bool:
    """Whether some column's first cell is of another kind than most of its others, as a word is above numbers."""

    def kind(cell: str) -> tuple[bool, ...]:
        return cell[:1].isupper(), cell[:1].isalpha(), cell.isalpha()

    columns = zip(names, *rows, strict=False)
    is_unlike = any(2 * sum(kind(cell) != kind(name) for cell in cells) > len(cells) for name, *cells in columns)
    return is_unlike and len(rows) * len(names) > 2


def _filled(table: Table, line: str) -> int:
    return sum(map(bool, table.split(line)[0]))


def _first_rows(table: Table, lines: Sequence[str]) -> SampledRows:
    """A line whose quote is not closed nearby counts as a row by itself."""
    rows: SampledRows = []
    index = 0
    while index < len(lines) and len(rows) < _ROWS_TRIED:
        text, index = lines[index], index + 1
        if table.split(text)[1]:
            nearby = range(index, min(index + _MOST_LINES_IN_A_ROW, len(lines)))
            last = next((at for at in nearby if not table.split(f'"{lines[at]}')[1]), index - 1)
            text, index = "\n".join(lines[index - 1 : last + 1]), last + 1
        if not table.is_empty(text):
            rows.append([cell.strip() for cell in table.split(text)[0]])
    return rows


def _distinct(names: list[str]) -> tuple[str, ...]:
    return tuple(numbering_repeats([(name or f"column{index + 1}", None) for index, name in enumerate(names)]))


def _with_time(table: Table, rows: SampledRows, time_parser: TimestampParser) -> Table:
    columns = [list(filter(None, column)) for column in zip(*rows, strict=False)][: len(table.columns)]

    def most_are(index: int, pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in columns[index]) > len(rows)

    def holds_times(candidate: Table) -> bool:
        stamps = [candidate.stamp(row) or "" for row in rows]
        is_hinted = bool(json_keys.TIME_NAME.search(table.columns[candidate.time or 0]))
        stamps = [stamp for stamp in stamps if is_hinted or ":" in stamp]
        parsers = (replace(time_parser, order=order) for order in ("mdy", "dmy"))  # the order is learned later
        return any(2 * sum(parser.read(stamp) is not None for stamp in stamps) > len(rows) for parser in parsers)

    def doubt(index: int) -> tuple[int, bool]:
        name = table.columns[index].lower()
        return (*json_keys.TIME, name).index(name), not json_keys.TIME_NAME.search(name)

    dates = [index for index in range(len(columns)) if most_are(index, _DATE)]
    for index in sorted(range(len(columns)), key=doubt):
        date = min(dates, key=lambda at: abs(at - index), default=None) if most_are(index, _TIME_OF_DAY) else None
        if holds_times(candidate := replace(table, time=index, date=date)):
            return candidate
    for index, column in enumerate(columns):
        # Under the name "time", five digits may be a duration too, but durations are not all so close together.
        has_fraction = any(cell[8:] for cell in column)
        if table.columns[index].lower() in json_keys.TIME and has_fraction and all(map(serial_time, column)):
            days = [int(cell[:5]) for cell in column]
            if max(days) - min(days) < 1000:
                return replace(table, time=index, counts_days=True)
    return table
