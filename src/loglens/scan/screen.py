"""Which records of a frame may hide more than the words that `Masker.addresses` finds in any column.

A record that is named wrongly only costs time. One that is missed would leak, so a property test with planted
secrets holds this equal to masking every record.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import orjson

from loglens.cells import Rows, among, concatenated, holding, pick, replaced, where
from loglens.formats.fields import ColumnObjects, Fields
from loglens.formats.frame import Frame
from loglens.formats.frame.lines import Lines
from loglens.formats.json.jsontext import as_text
from loglens.formats.json.records import JsonRecords
from loglens.formats.labels import Labels
from loglens.formats.records import Framed
from loglens.formats.text.records import TextRecords, group_fields
from loglens.masking import Masker
from loglens.masking.address_hints import EMAIL_HINT, HINTS, IPV6_HINT, hinted_rows, tried_rows
from loglens.model import MISSING
from loglens.raw_lines import line_numbers

_ADDRESS_CHARACTERS = re.compile(r"(?:[\w.:@%+-]|[^\x00-\x7f]){2}", re.ASCII)
# A word's last number cannot belong to an IPv6 address if it has five digits, or follows dotted numbers.
_PORT = re.compile(r"(?:\w(?=:\d{5})|\.\d++)(?P<port>:\d++)\Z", re.ASCII)


def suspect_rows(frame: Frame, masker: Masker, *, is_table: bool) -> set[int]:
    """Without regard to their neighbours. A row stands for its whole record. Some may be in none of the frame's."""
    joined, lines = frame.joined, frame.lines
    rows = {*lines.more, *lines.split, *lines.folds}
    if frame.is_whole and lines.verbatim_span and not is_table:
        rows.update(bisect_right(lines.starts, at) - 1 for at in masker.suspect_lines(lines.data, *lines.verbatim_span))
    elif not is_table:
        shown: Rows = range(len(lines)) if frame.is_whole else concatenated(map(joined.rows_of, frame.heads))
        rows.update(pick(shown, screened(pick(lines.texts, shown), masker)))
    for group in frame.groups:
        rows.update(pick(group.records.rows, list(_beyond_lines(group, lines, masker, is_table))))
    return rows


def screened(texts: Sequence[str], masker: Masker) -> list[int]:
    """The indexes of the texts that may hide something. None of them may hold a line end."""
    data = "\n".join([*texts, ""]).encode(errors="surrogatepass")
    return list(line_numbers(data, masker.suspect_lines(data, 0, len(data)))) if data else []


def masked_again(texts: Sequence[str], masker: Masker) -> Sequence[str]:
    """`Masker.mask_again` of each text. Only those that the screen or a hint names can change."""
    lines = replaced(texts, dict.fromkeys(longer := holding(texts, "\n"), ""))
    rows = {*longer, *screened(lines, masker), *hinted_rows(lines, list(HINTS))}
    return replaced(texts, {row: again for row in rows if (again := masker.mask_again(texts[row])) != texts[row]})


def _beyond_lines(group: Framed, lines: Lines, masker: Masker, is_table: bool) -> Iterator[int]:
    """The indexes of the records that may hide something for what their own lines do not show."""
    records = group.records
    if group.is_composed:
        yield from range(len(records))
        return
    if group.labels:
        yield from _in_labels(group.labels, masker)
    if isinstance(records, JsonRecords):
        if records.renders and records.sentences:
            yield from screened([text.replace("\n", "\\n") for text in records.sentences], masker)
        if is_table:
            yield from _in_cells(records.objects, masker)
    elif isinstance(records, TextRecords):
        yield from _with_split_addresses(records, lines)
        # A line does not hold the names of its groups, so the screen is shown the two together.
        harmless = [name for name in records.format.content_groups if not masker.hides_by_name((name,))]
        if len(harmless) < len(records.format.content_groups):
            yield from _as_objects(group_fields(records.groups, leaving_out=harmless), masker)


def _in_labels(labels: Labels, masker: Masker) -> Iterator[int]:
    """A system log's prefix holds all its labels."""
    if labels.prefixes:
        yield from screened(labels.prefixes, masker)
    elif labels.loggers:
        yield from _in_column(labels.loggers, masker)
    if not labels.prefixes or not isinstance(labels.fields, ColumnObjects) or _has_telling_names(labels.fields, masker):
        yield from _as_objects(labels.fields, masker)


def _has_telling_names(fields: ColumnObjects, masker: Masker) -> bool:
    names = tuple(fields.shapes[0])
    return masker.hides_by_name(names) or bool(screened([name.replace("\n", " ") for name in names], masker))


def _in_cells(fields: Fields, masker: Masker) -> Iterable[int]:
    """With no telling name, each cell of a table is masked as it would be alone."""
    if not isinstance(fields, ColumnObjects) or _has_telling_names(fields, masker):
        return _as_objects(fields, masker)
    return chain.from_iterable(_in_column(cells, masker) for _, cells in fields.columns(in_full=True))


def _in_column(cells: Sequence[Any], masker: Masker) -> list[int]:
    distinct = list(set(cells) - {MISSING})
    flagged = set(pick(distinct, screened([as_text(cell).replace("\n", "\\n") for cell in distinct], masker)))
    return where(map(flagged.__contains__, cells)) if flagged else []


def _as_objects(fields: Fields, masker: Masker) -> list[int]:
    """Each row's fields are screened as a line of JSON, and only once if all rows have the same."""
    is_constant = all(cells.count(cells[0]) == len(cells) for _, cells in fields.columns(in_full=True))
    objects = (fields.at([0]) if is_constant else fields).dicts()
    try:
        lines = b"\n".join(map(orjson.dumps, objects)).decode().split("\n")
    except orjson.JSONEncodeError:  # One holds an integer of over 64 bits.
        lines = list(map(as_text, objects))
    flagged = screened(lines, masker)
    return list(range(len(fields))) if is_constant and flagged else flagged


def _with_split_addresses(records: TextRecords, lines: Lines) -> Iterator[int]:
    """A group that holds half an address would show it, since its column is masked without the other half."""
    line_format = records.format
    if line_format.is_logfmt:  # Each of its groups is a whole word, or all that stands between quotes.
        return
    # No pattern of ours ends a group inside four dotted numbers.
    hints = HINTS if line_format.from_operator else (IPV6_HINT, EMAIL_HINT)
    if 2 * len(records) > len(lines):  # All the lines together are one text already.
        rows = among(records.rows, tried_rows(lines.texts, hints))
    else:
        rows = hinted_rows(records.groups.lines, hints)
    if not rows:
        return
    # The message ends its line as a rule, and then no group begins or ends inside it.
    hinted = pick(lines.texts, pick(records.rows, rows))
    headers = list(map(str.removesuffix, hinted, records.at(rows).first_lines()))
    unspaced = where(not header.endswith(" ") for header in headers)
    for index in {*hinted_rows(headers, hints), *unspaced}:
        line = hinted[index]
        header = line_format.regex.match(line)
        assert header
        edges = {edge for number in line_format.groups.values() for edge in header.span(number)}
        for hint in hints:
            end = 0
            while found := hint.search(line, end):
                start, end = line.rfind(" ", 0, found.start()) + 1, (line + " ").find(" ", found.start())
                port = _PORT.search(line, start, end)
                inside = (edge for edge in edges if start < edge < end and edge != (port and port.start("port")))
                if any(_ADDRESS_CHARACTERS.match(line, edge - 1) for edge in inside):
                    yield rows[index]
