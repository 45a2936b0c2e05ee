"""Fields that a text line holds: `key=value` pairs and a trailing JSON object."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, compress, count, islice, repeat
from operator import contains, is_
from typing import Any

from loglens import marks
from loglens.cells import Rows, holding, map_distinct, pick, replaced, where, without
from loglens.formats.fields import RowObjects
from loglens.formats.json.jsontext import load_object, unescape
from loglens.memo import Memo
from loglens.model import MISSING, Numeral, follow
from loglens.quantities import number_in
from loglens.regexes import holds

KEY = r"[A-Za-z_@][A-Za-z0-9_.@/-]{0,63}+"
# What stands between double quotes. Its first run, of plain ASCII, is usually all of it, and is matched fastest.
QUOTED = r'[ !#-\[\]-~]*+(?>(?=")|(?:[^"\\\n]++|\\.)*)'
SINGLE_QUOTED = r"(?>(?:[^'\\\n]++|\\.)*)"
_MOST = 200

# auditd puts the byte 1D, and no space, before the pairs that it adds to a record.
_PAIR = re.compile(
    rf"""(?<![^\s,;(\[{{|\x1d\xa0])({KEY})=(?:"({QUOTED})"|'({SINGLE_QUOTED})'(?!\w)|([^\s\x1d\xa0]*+))""",
    re.ASCII,
)
_NUMBER = re.compile(r"(?:0|-?[1-9][0-9]{0,18}+)(\.[0-9]{1,15}+)?")
_OBJECT_START = re.compile(r'(?<!\S)\{ ?"')
# A masked number leaves a mark where JSON wants a value.
_STRING_OR_MARK = re.compile(rf'"{QUOTED}"?|({marks.MARK.pattern})')
# A key and a value that `_PAIR` is sure to read in the same way, whatever addresses around them are masked.
_TAME_KEY = r"(?=[\w.-]{1,64}+=)[A-Za-z_][\w-]*+(?>(?:\.[A-Za-z_][\w-]*+)*)"
_TAME_VALUE = rf""""{QUOTED}"(?!\S)|(?!["'])[^\s\x1d\xa0]*+"""
_SHORTEST_CROWDED = 3 * _MOST  # No shorter text holds the most pairs that are read.


class Pairs:
    """The fields in a line of each row. They are read from masked text, where an address may be a pair's key too."""

    def __init__(
        self,
        lines: Callable[[], Sequence[str]],
        size: int,
        hide: Callable[[Sequence[str]], Sequence[str]],
        without_roles: Callable[[Rows], Sequence[str]] | None = None,
        role_keys: str = "",
    ) -> None:
        """In logfmt some pairs are no fields: their keys are words of `role_keys`. `without_roles` cuts them out."""
        self._get_lines, self._size, self._hide = lines, size, hide
        self._without_roles, self._role_keys = without_roles, role_keys
        self._fields: dict[int, dict[str, Any]] = {}

    def __len__(self) -> int:
        return self._size

    def at(self, rows: Rows) -> RowObjects:
        return RowObjects(self._parsed(rows))

    def dicts(self) -> Sequence[dict[str, Any]]:
        return self._in_lines_with("={")

    def find(self, name: str) -> Sequence[Any] | None:
        """Most lines need not be parsed whole, since the one pair can be found in them."""
        text, has = self._text, self._holds
        # An id is sought under dozens of names that end alike, and nearly all are absent.
        as_pair = has(f"{name[-2:]}=") and has(f"{name}=")
        in_objects = has("{") and has('"') and (has('"' + name.partition(".")[0]) or has("\\u") or "#" in name)
        if not (as_pair or in_objects):
            return None
        if "\n" in name or name in re.findall(r"\w+", self._role_keys):
            written = [None if f"{name}=" in line or "{" in line else "" for line in self._lines]
        else:
            written = _written_pairs(name, self._lines, text)
        distinct = list(filter(None, spellings := set(written)))
        found = map(dict.get, map(_read_pairs.__getitem__, self._hide(distinct)), repeat(name), repeat(MISSING))
        values: dict[Any, Any] = dict(zip(distinct, found, strict=True))
        doubtful = where(map(is_, written, repeat(None))) if None in spellings else []
        parsed = dict(zip(doubtful, map(follow, self._parsed(doubtful), repeat(name)), strict=True))
        return replaced(list(map(values.get, written, repeat(MISSING))), parsed)

    def columns(self, *, in_full: bool) -> Iterator[tuple[str, Sequence[Any]]]:
        """A value is a part of its line, unless it is written with escapes or as JSON."""
        if any(fields := self._in_lines_with("={" if in_full else "\\{")):
            yield "", fields

    @cached_property
    def _lines(self) -> Sequence[str]:
        return self._get_lines()

    @cached_property
    def _text(self) -> str:
        return "\n".join(self._lines)

    @cached_property
    def _holds(self) -> Callable[[str], bool]:
        return cache(partial(holds, self._text))

    def _in_lines_with(self, signs: str) -> Sequence[dict[str, Any]]:
        rows = sorted({row for sign in signs if self._holds(sign) for row in holding(self._lines, sign)})
        return replaced([{}] * self._size, dict(zip(rows, self._parsed(rows), strict=True)))

    def _parsed(self, rows: Rows) -> list[dict[str, Any]]:
        """Each row is parsed once, however many names are sought in it."""
        new = without(rows, self._fields)
        lines = self._without_roles(new) if self._without_roles and new else pick(self._lines, new)
        self._fields.update(zip(new, map_distinct(fields_in, self._hide(lines)), strict=True))
        return list(map(self._fields.__getitem__, rows))


def _written_pairs(name: str, lines: Sequence[str], text: str) -> list[str | None]:
    """For each line, the pair that gives the field `name`, or "" for none. None where only `fields_in` can tell."""
    key = f"{name}="
    if longer := holding(lines, "\n"):
        text, lines = "\n".join(doubted := replaced(lines, dict.fromkeys(longer, key))), doubted
    held = pick(lines, rows := where(map(contains, lines, repeat(key))))
    held_text = text if len(held) == len(lines) else "\n".join(held)
    found: list[Any] = _first_pair(name).findall(held_text)
    found = [None if pair == key else pair for pair in found] if key in found else found
    for index in where(found) if _may_swallow_any(held_text, held) else ():
        if _may_swallow_a_pair(held[index].partition(key)[0]):
            found[index] = None
    if len(held) < len(lines):
        found = list(replaced([""] * len(lines), dict(zip(rows, found, strict=True))))
    if "{" in text:
        # An object's key may be written with escapes, be the first part of a dotted name, or come again as `2#key`.
        quoted = '"' if "#" in name else '"' + (name.partition(".")[0] if "." in name else name + '"')
        signs = filter(partial(holds, text), (key, quoted, "\\"))
        for row in chain.from_iterable(compress(count(), map(contains, lines, repeat(sign))) for sign in signs):
            if "{" in lines[row]:
                found[row] = None
    return found


@lru_cache(maxsize=256)
def _first_pair(name: str) -> re.Pattern[str]:
    """It finds the first `name=` of each line, with its value only if the pair is tame and a word of its own."""
    key = re.escape(f"{name}=")
    is_tame = re.fullmatch(f"{_TAME_KEY}=", f"{name}=", re.ASCII)
    return re.compile(rf"({key}(?:(?<![^ \n]{key})(?:{_TAME_VALUE})|)).*+" if is_tame else f"({key}).*+", re.ASCII)


def _may_swallow_any(text: str, lines: Sequence[str]) -> bool:
    has_quoted_value = any(quote in text and holds(text, f"={quote}") for quote in "'\"")
    return has_quoted_value or max(map(len, lines), default=0) >= _SHORTEST_CROWDED


def _may_swallow_a_pair(before: str) -> bool:
    is_crowded = len(before) >= _SHORTEST_CROWDED and before.count("=") >= _MOST
    return is_crowded or "='" in before or _may_end_in_quotes(before)


def _may_end_in_quotes(text: str) -> bool:
    """Only the last value in double quotes can still be open, since its own quote would close an earlier one."""
    _, opening, rest = text.rpartition('="')
    return bool(opening) and ('"' not in rest or "\\" in rest)


def typed(text: str) -> str | int | float:
    """A number where that loses nothing of how it was written."""
    if not text[-1:].isdigit():
        return text
    found = _NUMBER.fullmatch(text)
    if not found:
        return text if number_in(text) is None else Numeral(text)
    if not found[1]:
        return int(text)
    return number if repr(number := float(text)) == text else Numeral(text)


def fields_in(line: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if "{" in line:
        line, fields = _trailing_object(line)
    if "=" in line:
        for pair in islice(_PAIR.finditer(line), _MOST):
            key, double, single, bare = pair.groups()
            value = typed(_unwrap(bare)) if bare is not None else single if double is None else unescape(double)
            if single and key == "msg" and str(fields.get(key)).startswith("audit("):  # what a program told auditd
                fields |= {name: told for name, told in fields_in(single).items() if name not in fields}
            fields.setdefault(key, value)
    return fields


_read_pairs = Memo(fields_in, 4096)  # Statuses and durations come again in block after block.


def _unwrap(value: str) -> str:
    """Leave out the punctuation of the sentence around a value."""
    if value[-1:] not in ",;)]}":
        return value
    value = value.rstrip(",;")
    for opener, closer in ("()", "[]", "{}"):
        if value.endswith(closer) and opener not in value:
            value = value.rstrip(closer)
    return value


def _trailing_object(line: str) -> tuple[str, dict[str, Any]]:
    body = line.rstrip().removesuffix(" []")  # Monolog's empty "extra"
    if body.endswith("}"):
        for start in islice(_OBJECT_START.finditer(body), 3):
            if not (text := body[start.start() :]).isascii():
                text = _STRING_OR_MARK.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], text)
            if (fields := load_object(text)) is not None:
                return body[: start.start()], fields
    return line, {}
