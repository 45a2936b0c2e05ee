"""A frame's lines as they were written, hiding all that their events hide."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any

from loglens.cells import pick, replaced, split_by
from loglens.formats.envelopes import ELASTICSEARCH
from loglens.formats.frame.lines import Lines
from loglens.formats.json.jsontext import as_json, load_object
from loglens.formats.tables.table import Table
from loglens.formats.text.cleaning import clean, decoded
from loglens.masking import NOTHING_KNOWN, Known, Masker
from loglens.scan.mask import MaskedFrame
from loglens.scan.screen import screened
from loglens.sources import json_arrays

_JSON_TOKEN = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"|[^\s,:\[\]{}"]++', re.DOTALL)
_OBJECT_START = re.compile(r"[\s\ufeff]*+(?=\{)")


def raw_record(masked: MaskedFrame, head: int) -> str:
    written = {start: _line_at(masked, start).removeprefix("\ufeff") for start in _file_starts(masked, head)}
    return "\n".join(_masked_record(masked, head, written, may_rewrap=True)).removesuffix("\r")


def masked_texts(masked: MaskedFrame, file: Lines, written: Sequence[str]) -> Sequence[str]:
    """`written`, masked. It has a text for each of the `file`'s lines, which says what that line does."""
    frame, masker, dialect = masked.frame, masked.masker, masked.framer.dialect
    # The screen saw cleaned lines without their envelopes, or a table's cells, and some lines are in no record.
    is_screened = file is frame.lines and file.verbatim_span and not dialect.table
    rows = set(masked.neighbours.suspect_rows) if file is frame.lines else set()
    rows.update(() if is_screened else screened([text.replace("\n", " ") for text in written], masker))
    may_rewrap, heads, done = dialect.doubts is not None, set(masked.secrets), dict[int, str]()
    if may_rewrap:  # No address can be seen in byte values.
        heads.update(frame.joined.head_of.get(row, row) for row in frame.lines.encoded)
    if dialect.table:
        heads.update(rows.intersection(frame.heads))
    row_at = {start: row for row, start in enumerate(file.starts)} if heads else {}
    for head in sorted(heads):
        # One line may carry several records, and a split one may reach past the block.
        carriers = {start: row_at[start] for start in _file_starts(masked, head) if start in row_at}
        texts = {start: done.get(row, written[row]) for start, row in carriers.items()}
        done.update(zip(carriers.values(), _masked_record(masked, head, texts, may_rewrap=may_rewrap), strict=True))
    for row in rows.intersection(range(len(written))).difference(done):
        known = masked.neighbours.known([file.starts[row]], (file.starts[row], file.end(row)))
        [done[row]] = masked_lines([written[row]], known, masker)
    rest = replaced(written, dict.fromkeys(done, ""))
    return replaced(
        _hidden_by_column(rest, dialect.table, masker) if dialect.table else masker.addresses.hide(rest), done
    )


def inner_lines(masked: MaskedFrame, head: int) -> Sequence[str]:
    """The masked lines of a record, without their envelopes."""
    return _masked_together(masked, head, list(map(masked.frame.lines.as_written, masked.frame.joined.rows_of(head))))


def _masked_record(masked: MaskedFrame, head: int, written: Mapping[int, str], *, may_rewrap: bool) -> Sequence[str]:
    """`written` has the file's lines that carry a record, by their offsets."""
    if masked.framer.dialect.envelopes in ((), (ELASTICSEARCH,)):  # Nothing stands around the lines.
        return _masked_together(masked, head, list(written.values())) if written else ()
    rewrapped = _rewrapped(masked, head) if may_rewrap else {}
    known = masked.secrets.get(head, NOTHING_KNOWN)
    return [_masked_carrier(line, rewrapped.get(start), known, masked.masker) for start, line in written.items()]


def _masked_carrier(line: str, rewrapped: str | None, known: Known, masker: Masker) -> str:
    if rewrapped is None:
        return masked_lines([line], known, masker)[0]
    body = line.rstrip("\r")
    [anew] = masked_lines([rewrapped + line[len(body) :]], known, masker)
    if _colourless(body) == body and "\n" not in body:
        return anew
    # Peeling drops colour codes and indentation. They are kept if the line shows no more with them.
    [as_written] = masked_lines([line], known, masker)
    shows_more = _shown(as_written) - _shown(anew) - {json_arrays.SOURCE}
    return anew + "\n" * body.count("\n") if shows_more else as_written


def _colourless(line: str) -> str:
    return clean(line.replace("\\u001b", "\x1b"))


def _shown(line: str) -> set[Any]:
    return set(_tokens(load_object(text := _colourless(line)) or text))


def _masked_together(masked: MaskedFrame, head: int, texts: Sequence[str]) -> Sequence[str]:
    known, table = masked.secrets.get(head, NOTHING_KNOWN), masked.framer.dialect.table
    if not table:
        return masked_lines(texts, known, masked.masker)
    cells = table.written_cells(text := "\n".join(texts))
    if (cleaned := clean(text)) != text and len(plain_cells := table.written_cells(cleaned)) != len(cells):
        cells = plain_cells  # A colour code stood before a quote.
    values = list(map(_unquoted, cells))
    hidden = masked.masker.tree(dict(zip(table.names(len(cells)), values, strict=True)), known).values()
    return table.delimiter.join(map(_respelled_cell, cells, values, hidden)).split("\n")


def _unquoted(cell: str) -> str:
    text = cell.strip()
    return text[1:-1].replace('""', '"').strip() if len(text) > 1 and text[0] == text[-1] == '"' else text


def _respelled_cell(cell: str, value: str, hidden: str) -> str:
    if hidden == value:
        return cell
    hidden += "\n" * (value.count("\n") - hidden.count("\n"))  # A mark took these with it.
    if value != cell.strip():
        value, hidden = value.replace('"', '""'), hidden.replace('"', '""')
    return cell.replace(value, hidden, 1) if value in cell else f'"{hidden}"'


def _hidden_by_column(texts: Sequence[str], table: Table, masker: Masker) -> Sequence[str]:
    """A column's name may say that its random tokens are ids."""
    rows, hidden = list(map(table.written_cells, texts)), dict[int, str]()
    for width, indexes in split_by(map(len, rows), range(len(rows))).items():
        named = zip(table.names(width), zip(*pick(rows, indexes), strict=True), strict=True)
        columns = [masker.addresses.hide(cells, name=name) for name, cells in named]
        hidden.update(zip(indexes, map(table.delimiter.join, zip(*columns, strict=True)), strict=True))
    return replaced(texts, hidden)


def masked_lines(texts: Sequence[str], known: Known, masker: Masker) -> Sequence[str]:
    """The lines of one record, each masked with all in view. JSON stays valid."""
    text = "\n".join(texts)
    if (masked := _masked_json(text, known, masker)) is not None:
        return [masked] if len(texts) == 1 else _as_many(masked, texts)
    bodies = [line.removesuffix("\r") for line in texts]
    if len(texts) == 1:
        pieces = [masker.mask(bodies[0], near_key=known.near_key, also=known.secrets)]
    else:
        starts = accumulate((len(body) + 1 for body in bodies), initial=0)
        spans = [(start, following - 1) for start, following in pairwise(starts)]
        pieces = masker.slices("\n".join(bodies), spans, near_key=known.near_key, also=known.secrets)
    return [piece + line[len(body) :] for piece, line, body in zip(pieces, texts, bodies, strict=True)]


def _as_many(text: str, texts: Sequence[str]) -> list[str]:
    """A string of JSON may have held a line end, which a mark then took with it."""
    lines = text.split("\n", len(texts) - 1)
    return lines + [""] * (len(texts) - len(lines))


def _masked_json(text: str, known: Known, masker: Masker) -> str | None:
    """An object with only its masked keys and values spelled anew. None for any other text."""
    opening = _OBJECT_START.match(text)
    value = opening and load_object(text[opening.end() :].rstrip().removesuffix(","), is_batch=True)
    if not (opening and value):
        return None
    if (masked := masker.tree(value, known)) is value:
        return text
    pairs = zip(_tokens(value), _tokens(masked), strict=True)

    def respelled(token: re.Match[str]) -> str:
        before, after = next(pairs)
        if before == after:
            return token[0]
        # The string keeps its escapes, unless its secret is only found without them.
        as_written = masker.mask(token[0], also=known.secrets) if "\\" in token[0] else ""
        with suppress(ValueError):
            if clean(json.loads(as_written)) == after:
                return as_written
        return as_json(after)

    return opening[0] + _JSON_TOKEN.sub(respelled, text[opening.end() :])


def _tokens(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield key
            yield from _tokens(member)
    elif isinstance(value, list):
        for item in value:
            yield from _tokens(item)
    else:
        yield value


def _rewrapped(masked: MaskedFrame, head: int) -> dict[int, str | None]:
    """By their offsets, the file's lines that carry a record, with the text in them masked. None if that changes none.

    A secret may be split over two parts, or be written as byte values, so it is sought in the peeled text.
    """
    lines, found = masked.frame.lines, dict[int, str | None]()
    for row, text in zip(masked.frame.joined.rows_of(head), inner_lines(masked, head), strict=True):
        is_unchanged = text == lines.as_written(row) and row not in lines.encoded
        found.update(lines.rewrapped(row, None if is_unchanged else text))
    return found


def _file_starts(masked: MaskedFrame, head: int) -> list[int]:
    return sorted(start for row in masked.frame.joined.rows_of(head) for start in masked.frame.lines.file_starts(row))


def _line_at(masked: MaskedFrame, start: int) -> str:
    data = masked.frame.lines.data
    return decoded(data[start : end if (end := data.find(b"\n", start)) >= 0 else None], masked.framer.dialect.encoding)
