"""What each writer of a file printed, line by line, without the envelopes and headers that were put around it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from loglens.formats.cutting import Cut
from loglens.formats.frame.frame import Frame
from loglens.formats.frame.framer import Framer
from loglens.formats.json.jsontext import unescape
from loglens.formats.json.records import JsonRecords
from loglens.formats.text.lines import LineFormat
from loglens.formats.text.records import TextRecords
from loglens.raw_lines import Span


class _Message(NamedTuple):
    start: int  # of its line
    text: str
    dashed: str | None = None  # the text with a dash before it that may be the header's, or may open a list's item
    keyed: str | None = None  # the text from its logger on, which may be a key instead: `name: DB_PASSWORD`


def messages_by_writer(framer: Framer, data: bytes, span: Span) -> Iterator[tuple[list[int], list[str]]]:
    """For each writer in some whole lines, where its lines begin and the text of each, in order."""
    frame = framer.frame_lines(data, span)
    lines, stated = frame.lines, dict(_stated_messages(frame))
    headers = {
        row: (group.records.format, found)
        for group in frame.groups
        if isinstance(group.records, TextRecords) and isinstance(cut := group.records.groups, Cut)
        for row, found in zip(group.records.rows, cut.matches, strict=True)
    }
    by_writer: dict[Hashable, list[_Message]] = defaultdict(list)
    latest: dict[Hashable, Hashable] = {}  # A line with no header is by the writer of the last line that had one.
    for row, stream in enumerate(lines.stream_keys()):
        start, text, dashed, keyed = lines.starts[row], lines.whole(row), None, None
        if row in headers:
            line_format, header = headers[row]
            latest[stream] = line_format.stream(header)
            if "logger" in line_format.groups and header["logger"] and text.startswith(":", header.end("logger")):
                keyed = _indented(text, header.start("logger"))
            text, dashed = _after_header(line_format, header, text)
        elif not (lines.outer or text.strip()):
            continue
        by_writer[stream, latest.get(stream, ())].append(_Message(start, stated.get(row, text), dashed, keyed))
    if framer.dialect.has_indented_json:
        whole = framer.frame(data, span)
        by_writer["records"] = [
            _Message(whole.lines.starts[row], text) for row, text in sorted(_stated_messages(whole))
        ]
    for messages in by_writer.values():
        is_separator = all(message.dashed for message in messages)
        texts = [message.text if is_separator else message.dashed or message.text for message in messages]
        yield (starts := [message.start for message in messages]), texts
        if any(message.keyed for message in messages):
            yield starts, [message.keyed or text for message, text in zip(messages, texts, strict=True)]


def _stated_messages(frame: Frame) -> Iterator[tuple[int, str]]:
    for records in (group.records for group in frame.groups):
        if isinstance(records, JsonRecords) and records.roles.message:
            yield from zip(records.rows, (text.removesuffix("\n") for text in records.stated_messages()), strict=True)


def _after_header(line_format: LineFormat, header: re.Match[str], text: str) -> tuple[str, str | None]:
    start, end = (
        header.span(line_format.groups["message"]) if "message" in line_format.groups else (header.end(), len(text))
    )
    if start < 0:
        return text, None
    if line_format.is_logfmt:
        return unescape(text[start:end]), None
    before = text[:start].rstrip(" \t")
    has_dash = before.endswith((" -", "\t-")) and not ("logger" in line_format.groups and header["logger"])
    return _indented(text, start), _indented(text, len(before) - 1) if has_dash else None


def _indented(text: str, start: int) -> str:
    """text[start:], with the indentation that a header's pattern took along with the one space that ends it."""
    header_end = len(text[:start].rstrip(" \t"))
    return text[min(header_end + 1, start) if header_end else 0 :]
