"""Reading the lines around a key, whatever a logger or a diff has put before each of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

BLOCK_SIGN = re.compile(rb"[|>][0-9+-]{0,2}+")

_LONGEST_PREFIX = 256
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
# The signs of a diff and the dash of a list item count as indentation.
_INDENT = re.compile(rb"(?: ?[+~<>!-](?=[ \t]))?[ \t]*+(?:[+~-][ \t]++){0,2}+")
_ENTRY = re.compile(rb"""["']?([\w./-]{1,253}+)["']?(?::(?![^ \t"'])|[ \t]++=)[ \t]*+""")
_SCALAR = re.compile(rb""""((?:[^"\\]++|\\.)*+)|'((?:[^']++|'')*+)|(.*+)""")


class IndentedLine(NamedTuple):
    indent: int
    # The span of what follows the indentation, without trailing blanks.
    start: int
    end: int
    is_item: bool


class Margin(NamedTuple):
    """What stands before a key on its line: a prefix with its digits as zeros, and then indentation."""

    prefix: bytes
    indent: int


def margin_of(data: bytes, key_start: int) -> Margin:
    window = max(0, key_start - _LONGEST_PREFIX)
    before = data[data.rfind(b"\n", window, key_start) + 1 or window : key_start].rstrip(b"\"'")
    prefix = before.rstrip(b" \t+~-")
    if len(prefix) <= 1:
        return Margin(b"", len(before))
    if prefix[-1:].isalnum():  # After punctuation there may be no space: `root:- name` and `root:  value`.
        prefix = before[: len(prefix) + 1]
    return Margin(prefix.translate(_DIGITS_AS_ZEROS), len(before) - len(prefix))


def _after_prefix(data: bytes, start: int, end: int, margin: Margin) -> int:
    """A blank line may have lost the space that ends its prefix."""
    after = min(end, start + len(margin.prefix))
    return after if data[start:after].translate(_DIGITS_AS_ZEROS).rstrip() == margin.prefix.rstrip() else start


def _line(data: bytes, start: int, end: int, margin: Margin) -> IndentedLine:
    start = _after_prefix(data, start, end, margin)
    indent = _INDENT.match(data, start, end)
    assert indent
    text_end = indent.end() + len(data[indent.end() : end].rstrip())
    return IndentedLine(len(indent[0]), indent.end(), text_end, indent[0].rstrip().endswith(b"-"))


def lines_below(data: bytes, position: int, margin: Margin) -> Iterator[IndentedLine]:
    """The lines after the one that holds `position`, except blank ones."""
    start = data.find(b"\n", position) + 1
    while start:
        following = data.find(b"\n", start) + 1
        line = _line(data, start, following - 1 if following else len(data), margin)
        if line.start < line.end:
            yield line
        start = following


def unprefixed_below(data: bytes, start: int, margin: Margin, most: int) -> bytes:
    """From `start`, the lines that have the margin's prefix, with spaces in its place, so that offsets hold."""
    lines = list[bytes]()
    while len(lines) < most:
        end = data.find(b"\n", start) + 1 or len(data)
        if (after := _after_prefix(data, start, end - data.endswith(b"\n", 0, end), margin)) <= start:
            break
        lines.append(data[after:end].rjust(end - start))
        start = end
    return b"".join(lines)


def lines_above(data: bytes, position: int, margin: Margin) -> Iterator[IndentedLine]:
    """The lines before the one that holds `position`, nearest first, except blank ones."""
    end = data.rfind(b"\n", 0, position)
    while end >= 0:
        preceding = data.rfind(b"\n", 0, end)
        line = _line(data, preceding + 1, end, margin)
        if line.start < line.end:
            yield line
        end = preceding


def entry(data: bytes, line: IndentedLine) -> tuple[bytes, int]:
    """The key of a line such as `key: value`, which is empty if it has none, and where its value starts."""
    match = _ENTRY.match(data, line.start, line.end)
    return (match[1], match.end()) if match else (b"", line.start)


def scalar(data: bytes, start: int, end: int) -> tuple[int, int]:
    """The span of the value that fills data[start:end], without its quotes."""
    match = _SCALAR.match(data, start, end)
    assert match
    return match.span(match.lastindex or 0)
