"""JSON arrays of records as text with one record on each line, so that they are read as any JSON log is.

An array may stand alone or under a key of a wrapper, on one line or on many, and a file may hold several. A record
that had a line of its own keeps that line's number. What else a wrapper holds is left out. A hit of an Elasticsearch
search gives the members of its `_source` beside its own.
"""

import json
import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from loglens import limits
from loglens.formats.json import json_keys, otlp
from loglens.regexes import deferred

CONTAINER = "json-array:"  # and then the wrapper's key, if there is one

_WRAPPER_KEYS = frozenset(
    [
        "records",
        "events",
        "logevents",
        "logs",
        "entries",
        "items",
        "value",
        "values",
        "data",
        "results",
        "rows",
        "messages",
        "list",
        "content",
    ]
)
_HITS, SOURCE = "hits", "_source"
_AHEAD = 64 * limits.KIB  # how much text is in view as a rule
_OPENING = 4096  # a wrapper names its array within this many bytes
_STRING = r'"((?>(?:[^"\\\n]++|\\.)*))"'
_REMARKS = deferred(r"(?:(?://|#|```|\$ )[^\n]*+\n){1,4}")  # such as the command that printed the array
_BARE_ARRAY = deferred(r'\s*+\[\s*+(?:\{\s*+"|\]\s*+\Z)')
_TOKEN = deferred(rf"{_STRING}(\s*+:\s*+(\[\s*+[{{\]])?)?|([{{\[])|([}}\]])")
_SEPARATORS = deferred(r"[\s,]*+", re.ASCII)
_ARRAY_START = deferred(r"\[(?=\s*+[{\]])")
_MEMBER = deferred(rf"{_STRING}\s*+:\s*+")
_SCALAR = deferred(rf"(?:{_STRING}|null|true|false|-?[0-9][0-9.eE+-]*+)(?=\s*+[,\]}}])")
_FIRST_KEY = deferred(r'\{\s*+("[^"\\\n]{1,100}+")')
_LINE_BREAK = deferred(r"\r?\n\s*+", re.ASCII)
_JSON = json.JSONDecoder(parse_int=len, parse_float=len)  # only where a value ends is of interest


def container_of(start: bytes) -> str | None:
    """The container of a text that begins so, if it is an array of records."""
    text = start.removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    text = text[remarks.end() :] if (remarks := _REMARKS.match(text)) else text
    if _BARE_ARRAY.match(text):
        return CONTAINER
    key = _wrapper_key(text) if text.lstrip().startswith("{") else None
    return key and CONTAINER + key


def _wrapper_key(text: str) -> str | None:
    """The key under which the first object holds records, unless that object is a record itself."""
    outer: set[str] = set()  # the keys of the first object
    elements: set[str] = set()  # those of the first element of its array
    key, holder, depth, element_depth, is_empty = None, "", 0, 0, False
    for token in _TOKEN.finditer(text):
        name, is_key, array, opener, closer = token.groups()
        if is_key and depth in (1, element_depth):
            (outer if depth == 1 else elements).add(name.lower())
        if is_key and depth == 1 and key is None:
            holder = name
        if array and key is None and depth <= 2 and (array[-1] == "{" or name.lower() in _WRAPPER_KEYS):
            key, is_empty = name, array[-1] == "]"
            element_depth = 0 if is_empty else depth + 2
        depth += 2 if array and array[-1] == "{" else bool(opener) - bool(closer)
        if depth < element_depth and closer:
            element_depth = 0
        if depth <= 0:
            break
    if key is None or key == otlp.SIGN or sum(_roles_among(outer - {key.lower()})) > 1:
        return None
    if _names_secrets(key) or _names_secrets(holder):  # Records would be masked without that name in view.
        return None
    if key == _HITS and SOURCE in elements:
        return key
    is_usual, has_time = key.lower() in _WRAPPER_KEYS, any(map(json_keys.TIME_NAME.search, elements))
    if is_empty:
        return key if len(outer) == 1 else None
    # One record of a log may hold a list too, but then more records follow it, each with a time or a message.
    is_one_of_many = any(_roles_among(outer - {key.lower()})) and "\n{" in text
    return key if has_time and (is_usual or any(_roles_among(elements)[1:])) and not is_one_of_many else None


def _names_secrets(key: str) -> bool:
    from loglens.masking.rules import names

    return names.kind_of(key.encode("latin-1"), assigned=False) is not None


def _roles_among(keys: set[str]) -> list[bool]:
    return [not keys.isdisjoint(role) for role in (json_keys.TIME, json_keys.LEVEL, json_keys.MESSAGE)]


def _with_source_lifted(record: str) -> str:
    """A search's hit without the braces of its document. Any other record stays as it is."""
    position = 1
    while member := _MEMBER.match(record, _after_separators(record, position)):
        try:
            value, position = _JSON.raw_decode(record, member.end())
        except (ValueError, RecursionError):
            break
        if member[1] == SOURCE and isinstance(value, dict) and value:
            return record[: member.start()] + record[member.end() + 1 : position - 1] + record[position:]
    return record


def _after_separators(text: str, position: int) -> int:
    separators = _SEPARATORS.match(text, position)
    assert separators
    return separators.end()


class JsonArrays:
    """Bytes are held as Latin-1, which keeps each as it is."""

    def __init__(self, inner: Any, container: str) -> None:
        self._inner, self._key = inner, container.removeprefix(CONTAINER)
        self._text, self._position, self._has_ended = "", 0, False
        self._read = self._written = 0
        self._line_ends_owed = 0  # those read, less those written
        self._first_key = ""  # of the last whole record, by which the one after a torn record is found
        self._failed_at = 0  # where the decoder gave up on the last value that it could not read
        self._damage_end = 0  # the furthest such place
        self._is_amid_line = False
        self._pieces = self._output()
        self._error: Exception | None = None
        self._given = self._line_start = 0
        # If set, it gains all that is read: each piece with the offset of its line in the output, or None if left out.
        self.as_written: deque[tuple[int | None, str]] | None = None

    def written_up_to(self, offset: int | None) -> tuple[bytes, bytes]:
        """Take from `as_written` what was left out before a line of the output, and that line as it was read.

        Earlier lines that were not asked for are dropped. None stands for the end.
        """
        pieces, gap, line = self.as_written or deque(), list[str](), list[str]()
        while pieces and (offset is None or (pieces[0][0] or 0) <= offset) and not (line and pieces[0][0] is None):
            start, text = pieces.popleft()
            (gap if start is None else line if start == offset else []).append(text)
        return "".join(gap).encode("latin-1"), "".join(line).encode("latin-1")

    def read1(self, size: int) -> bytes:
        pieces, length = [], 0
        try:
            while length < size and not self._error and (piece := next(self._pieces, None)) is not None:
                pieces.append(piece)
                length += len(piece)
        except EOFError as error:
            self._error = error
        if self._error and not pieces:
            raise self._error
        return "".join(pieces).encode("latin-1")

    def _output(self) -> Iterator[str]:
        is_in_array, wrappers = False, 0
        self._see(_AHEAD)
        self._text = self._text.removeprefix("\xef\xbb\xbf")
        while first := self._next_character():
            text, position = self._text, self._position
            if first == "]" or (first == "}" and wrappers):
                is_in_array, wrappers = False, wrappers - (first == "}")
                self._skip_to(position + 1)
            elif _ARRAY_START.match(text, position):
                is_in_array = True
                self._skip_to(position + 1)
            elif first == "{" and not is_in_array and self._opens_wrapper():
                wrappers += 1
                self._skip_to(position + 1)
            elif wrappers and not is_in_array and (member := _MEMBER.match(text, position)):
                self._skip_to(member.end())
                is_wanted = member[1] == self._key and text.startswith("[", member.end())
                if not is_wanted and not (text.startswith("{", member.end()) and self._opens_wrapper()):
                    end = self._value_end()
                    self._skip_to(self._position if end is None else end)
            elif (first == "{" or is_in_array) and (end := self._value_end()) is not None:
                if key := _FIRST_KEY.match(self._text, self._position):
                    self._first_key = key[1]
                yield self._line(end)
            else:
                yield from self._damaged(is_record=first == "{")
                if self._text[self._position - 1 : self._position] == "\n":  # another document may begin
                    is_in_array, wrappers = False, 0
        if is_in_array:
            raise EOFError

    def _see(self, count: int) -> None:
        """Have `count` characters in view, unless the text ends first."""
        if self._has_ended or len(self._text) - self._position >= count:
            return
        parts = [self._text[self._position :]]
        self._damage_end -= self._position
        length, self._position = len(parts[0]), 0
        while length < count + _AHEAD and not self._has_ended:
            try:
                data = self._inner.read1(_AHEAD)
            except EOFError:  # what came before the cut is still read, and the open array reports it
                data = b""
            parts.append(data.decode("latin-1"))
            length, self._read, self._has_ended = length + len(data), self._read + len(data), not data
        self._text = "".join(parts)
        # Only what is written counts against the limit on expansion, so what is left out needs a limit of its own.
        if self._read > limits.INFLATION_FLOOR + limits.WRAPPER_RATIO * self._written:
            raise EOFError

    def _next_character(self) -> str:
        while True:
            self._see(_AHEAD)
            self._skip_to(_after_separators(self._text, self._position))
            if self._has_ended or len(self._text) - self._position >= _OPENING:
                return self._text[self._position : self._position + 1]

    def _skip_to(self, end: int, line_start: int | None = None) -> None:
        if self.as_written is not None:
            self.as_written.append((line_start, self._text[self._position : end]))
        self._line_ends_owed += self._text.count("\n", self._position, end)
        self._position = end

    def _opens_wrapper(self) -> bool:
        found = self._text.find(f'"{self._key}"', self._position, self._position + _OPENING) if self._key else -1
        try:
            return found >= 0 and not _JSON.raw_decode(self._text[self._position : found])
        except (ValueError, RecursionError):
            return True

    def _value_end(self) -> int | None:
        """None for a value that is torn, malformed or over the line limit."""
        if scalar := _SCALAR.match(self._text, self._position):
            return scalar.end()
        # The decoder is given a piece, since an error costs it time for all the text that it was given.
        for length in (2 * limits.KIB, 16 * limits.KIB, 128 * limits.KIB, limits.LINE_BYTES):
            self._see(length)
            piece = self._text[self._position : self._position + length]
            try:
                return self._position + _JSON.raw_decode(piece)[1] if piece.startswith(("{", "[", '"')) else None
            except RecursionError:
                read_to = len(piece)
                break
            except json.JSONDecodeError as error:
                read_to = error.pos
                if len(piece) < length or not (read_to + 16 > length or error.msg.startswith("Unterminated")):
                    break
        self._failed_at = self._position + read_to
        return None

    def _damaged(self, *, is_record: bool) -> Iterator[str]:
        """Text that is no record runs to its line's end, and a torn record to where the next one begins."""
        resumption = r"\n"
        search_from = self._position + 1
        if is_record:
            if not self._first_key and (key := _FIRST_KEY.match(self._text, self._position)):
                self._first_key = key[1]
            next_record = rf"|[,\n](?=\s{{0,64}}+\{{\s{{0,64}}+{re.escape(self._first_key)})" * bool(self._first_key)
            resumption = rf"\n(?=[^\s}}\]]){next_record}"
            # A torn record may have taken whole ones in. They are sought once, which keeps the time linear.
            search_from = max(search_from, min(self._damage_end, self._failed_at))
            self._damage_end = max(self._damage_end, self._failed_at)
        while not (found := re.compile(resumption).search(self._text, search_from)) and not self._has_ended:
            yield self._line(max(len(self._text) - _OPENING, self._position), is_whole=False)
            self._see(_AHEAD)
            search_from = self._position
        yield self._line(found.start() if found else len(self._text))
        self._skip_to(found.end() if found else len(self._text))

    def _line(self, end: int, *, is_whole: bool = True) -> str:
        line = self._text[self._position : end]
        blank_lines = 0 if self._is_amid_line else min(max(self._line_ends_owed, 0), _AHEAD)
        self._line_ends_owed -= blank_lines + is_whole
        self._line_start = self._line_start if self._is_amid_line else self._given + blank_lines
        self._is_amid_line = not is_whole
        self._skip_to(end, self._line_start)
        self._written += len(line)
        if line.startswith("{") and f'"{SOURCE}"' in line and '"_index"' in line:
            line = _with_source_lifted(line)
        line = "\n" * blank_lines + (_LINE_BREAK.sub("", line) if "\n" in line else line) + "\n" * is_whole
        self._given += len(line)
        return line
