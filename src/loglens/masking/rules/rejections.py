"""Validation and constraint errors, which name a field and quote the value that it was given."""

import re

from loglens.masking.rules import names, values
from loglens.masking.rules.extents import Reading, read_value, read_whole
from loglens.masking.rules.names import SecretKind
from loglens.masking.rules.rule import Rule, last_group
from loglens.raw_lines import Span
from loglens.regexes import ByteRegex

_NAME = rf"[\w.-]*{names.STEM_TO_END}\b"
_QUOTE = r"""\\*["'`]"""
_BEFORE_VALUE = (
    r"(?:(?:rejected|invalid|illegal|bad|with|truncated|attempted|input|final|provided|given|supplied|actual|key)"
    rf"[ _]?value(?: was| is)?(?:{_QUOTE})?[:=]? ?|, value:? |invalid \w+ value: )"
)
# These words are common, so the value has to be quoted.
_BEFORE_QUOTE = r"\b(?:got|received|but was|parsing|converting|input string):? "
_QUOTED = r"""(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`|\[([^\]\n]+)\]|([^\s"'`\[]+))"""
_FOR = r" (?:\w+ ){0,4}?(?:for|at|in|of|to) (?:\w+ ){0,3}?"

DRAWN_VALUE = r"(?:\xe2\x94\x94|\xa1|\\u2514) b?\\*'"

# Pydantic writes a field's name on one line, and its value on the next.
CONTEXT_HINTS = (r"input_value(?:=|\\+u003d)", DRAWN_VALUE)

_INDEX_AFFIX = re.compile(rb"(?i)(?:[_.](?:key|unique|uniq|uq|uk|idx|index|check|\d++)){1,2}\Z")
_NAMES = ByteRegex(f"(?i){_NAME}")
_LONGEST_GAP = 200
_LOCATED = re.compile(rb"""loc["']: ?[\[(]""")
_STRING = re.compile(rb"\xa1 b?'([^'\n]++)'")
_CELL = re.compile(rb"[^,\s]++")


def _kind(name: bytes) -> SecretKind | None:
    """The kind of a field, or of the index that is named after it."""
    kinds = (names.kind_of(spelling, assigned=False) for spelling in (_INDEX_AFFIX.sub(b"", name[-80:]), name))
    return next(filter(None, kinds), None)


def _name_then_value(data: bytes, spans: list[Span]) -> Reading:
    start, position = spans[0]
    *above, before = data[max(0, start - _LONGEST_GAP) : start].split(b"\n")
    if above and data.startswith(b"input_value=", start):
        before = above[-1]
    before = before.removesuffix(b"; For ").rpartition(b";")[2]
    kinds = [kind for (span,) in _NAMES.matches(before) if (kind := _kind(before[slice(*span)]))]
    is_other_input = (
        b"input" in data[start:position].lower() and data[start] in b"\"'\\" and not _LOCATED.search(before)
    )
    is_in_a_name = data[position - 1 : position].isalpha() and data[position : position + 1] not in b"([{\"'"
    if not kinds or is_other_input or is_in_a_name:
        return [], position
    # The match may have taken the opening quote, and some libraries put backticks around the quotes.
    position -= data[position - 1] in b"\"'`"
    position += data.startswith(b'`"', position)
    hits, read_to = read_value(kinds[-1], data, position, in_prose=True, unless_bare=values.is_prose)
    return hits, max(read_to, spans[0][1])


def _value_then_name(data: bytes, spans: list[Span]) -> Reading:
    kind, (start, end) = _kind(data[slice(*spans[-1])]), last_group(spans[:-1])
    is_bare_word = (start, end) == spans[-2] and not values.is_out_of_place(data[start:end])
    return read_whole(kind, data, start, end) if kind and not is_bare_word else ([], end)


def _key_detail(data: bytes, spans: list[Span]) -> Reading:
    """A value may hold the comma that parts the values, and then all are hidden."""
    columns, (start, end) = data[slice(*spans[1])].split(b", "), spans[2]
    kinds = [names.kind_of(column.strip(b'"'), assigned=False) for column in columns]
    cells = data[start:end].split(b", ")
    if len(cells) != len(kinds):
        kinds, cells = [next(filter(None, kinds), None)], [data[start:end]]
    hits = []
    for kind, cell in zip(kinds, cells, strict=True):
        hits += read_whole(kind, data, start, start + len(cell))[0] if kind else []
        start += len(cell) + len(b", ")
    return hits, end


def _drawn_values(data: bytes, spans: list[Span]) -> Reading:
    strings = _STRING.finditer(data, *spans[1])
    return [(*string.span(1), "secret") for string in strings if values.is_repeatable(string[1])], spans[1][1]


def _row_detail(data: bytes, spans: list[Span]) -> Reading:
    start, end = spans[1]
    cells = _CELL.finditer(data, start, end)
    return [(*cell.span(), "secret") for cell in cells if values.is_token_shaped(cell[0])], end


RULES = (
    Rule(
        category="password",
        pattern=rf"(?i){_BEFORE_VALUE}|{_BEFORE_QUOTE}{_QUOTE}|` \(`|{_QUOTE}input{_QUOTE}: ?",
        hints=(f"(?i){_BEFORE_VALUE}", f"(?i){_BEFORE_QUOTE}{_QUOTE}", r"` \(", rf"loc{_QUOTE}: ?[\[(]"),
        needs_name=True,
        read=_name_then_value,
        hides=(
            "on field 'password': rejected value [«a b»]; codes",
            '"password" with value "«abc»" fails to match',
            "{'loc': ('body', 'password'), 'msg': 'too short', 'input': '«abc»'}",
            "Path `password` (`«abc»`) is too short",
            "password\n  String is too short [type=too_short, input_value='«abc»', input_type=str]",
        ),
        keeps=("on field 'age': rejected value [7]", "expected token 'end', got 'else'", "password: got nothing"),
    ),
    Rule(
        category="password",
        pattern=rf"""(?i)\b(?:value|entry|input|argument):? {_QUOTED}{_FOR}["'`]?({_NAME})""",
        hints=(r"""(?i)(?:value|entry|input|argument):? [^\n]* (?:for|at|in|of|to) """,),
        needs_name=True,
        read=_value_then_name,
        hides=("Duplicate entry '«a b»' for key 'users.password_UNIQUE'", 'invalid value "«abc»" for flag -password'),
        keeps=("Duplicate entry 'bo' for key 'users.name'", "no value given for password"),
    ),
    Rule(
        category="api-key",
        pattern=r"Key \(([^\n=]*)\)=\(([^\n]*?)\)(?: already| is | conflicts|\.?(?m:$))",
        hints=(rf"Key \([^\n=]*(?i:{names.STEM})",),
        read=_key_detail,
        hides=("Key (shop, api_key)=(7, «…9») already exists.",),
        keeps=("Key (name)=(bo) already exists.",),
    ),
    Rule(
        category="secret",
        # A traceback may draw the values of a line's variables below it. Rules see each drawn character as \xa1.
        pattern=rf"(?i){names.STEM}[^\n]*((?:\n[ \xa1]*\xa1 [^\n]*)+)",
        hints=(DRAWN_VALUE,),
        read=_drawn_values,
        hides=("connect(user, password)\n\u2502       \u2502     \u2514 '«…12»'\n\u2502       \u2514 'bo'",),
        keeps=("connect(user, host)\n\u2502             \u2514 'db-7:5432'",),
    ),
    Rule(
        category="secret",
        # The row's columns are not named, so its values are judged by their looks.
        pattern=r"Failing row contains \(([^\n]*)\)",
        hints=("Failing row contains",),
        read=_row_detail,
        hides=("Failing row contains (7, bo, «…24», null).",),
        keeps=("Failing row contains (7, bo, null).",),
    ),
)
