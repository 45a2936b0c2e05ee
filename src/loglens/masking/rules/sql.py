"""Values in SQL that belong to a secret column by their position: in a row of an INSERT, or as bound parameters."""

from collections.abc import Iterator

from loglens.masking.rules import names
from loglens.masking.rules.extents import Reading
from loglens.masking.rules.names import SecretKind
from loglens.masking.rules.rule import Hit, Rule
from loglens.raw_lines import Span
from loglens.regexes import deferred

_INSERT = rf"(?i:(?:insert|replace)(?: \w+)?\s+into\s+[^\s(]+\s*|update \S+ set )\([^\n()]*(?i:{names.STEM})"
_INSERT_HINT = rf"(?i)(?:into(?:\s|\\+[nrt])+[^\s(]+(?:\s|\\+[nrt])*| set )\([^\n()]*{names.STEM}"
_EQUALS_PARAMETER = r"(?:=|\\+u003d) ?(?:\w+\()?(?:\?|\$\d|%s|@p?\d|:p?\d)"
_COMPARISON = rf"""(?i:{names.STEM})[\w.-]*[\\"`\]]* ?{_EQUALS_PARAMETER}"""

# The parameters are often logged on a line of their own.
CONTEXT_HINTS = (
    _INSERT_HINT,
    r"""(?i)(?:insert|replace)(?: \w+)?(?: +into(?: +[^\s(]+)?)? *(?:[\r\n]|\\+[rn]|\\*"[,}])""",
    _COMPARISON,
)

_STATEMENT_START = deferred(rb"(?i)\b(?:update|select|delete|merge)\s")
_NEXT_STATEMENT = deferred(
    rb"(?i)(?:insert|replace)(?: \w{1,8}+)? into |update [^\s]{1,80}+ set |\n[^\n(]{0,200}?\b(?:select|delete from) "
)
_COLUMNS = deferred(rb"(?i)\(([^()\n]{1,4096}+)\)\s{0,64}+(?:output [^()]{0,200}?)?(?:values?|=)\s{0,64}+")
_STRING = rb"""[bBuENn]?'((?:[^'\\\n]++|\\.|'')*+)'|"((?:[^"\\\n]++|\\.)*+)\""""
_CELL_PART = deferred(rb"""%b|([(\[{])|([)\]}])|(,)|([^\s,'"()\[\]{}]++)|(\n)""" % _STRING)
_NO_LITERAL = deferred(rb"(?i)default\b|[\w.]{0,64}+\(|%\(")
_NEXT_ROW = deferred(rb"\s{0,64}+,\s{0,64}+(?=[(\[])")
_IS_PARAMETER = deferred(rb"\?\d{0,4}+|\$\d{1,4}+|%s|[@:]\w{1,40}+")
_PARAMETER_USE = deferred(
    rb"""'[^'\n]*+'|(?:(?<!\w)(\w{1,80}+)["`\]]? ?= ?(?:\w{1,24}+\()?)?"""
    rb"""(\?\d{0,4}+|\$\d{1,4}+|%s|(?<![\w:])[@:]p?\d{1,4}+)"""
)
# What introduces the values, as drivers and ORMs log them.
_LIST = deferred(
    rb"""(?i)\b(?:param(?:eter)?s?|arg(?:ument)?s|bind(?:ing)?s|values|vars)["']?(?:[:=] ?| (?=[\[(]))"""
    rb"""|\[(?:generated in|cached since|no key|raw sql)[^\]\n]{0,40}+\] """
    rb"""|["'], (?=[(\[])|(?<=[;)?\d"`])[ \t]++(?=\[|\{"1"|"[^"\n]*+",)"""
)
_NUMBERED = deferred(
    rb"""(?:(?<![\w])([$@:?]p?\d{1,4}+) ?(?:=|=>|:) ?|"(\d{1,4}+)": ?)(?:%b)"""
    rb"|parameter [\[(](\d{1,4}+)[^\n<-]{1,40}+(?:-|<-) \[([^\n]*)\]" % _STRING
)
_REACH = 4096
_MOST_CELLS = 4096

ValueSpans = list[Span]  # its strings, or else its bare words


def _row(data: bytes, position: int, end: int) -> tuple[list[ValueSpans], int]:
    """The cells of the list at `position`, and its end. One without brackets ends with its line."""
    cells: list[ValueSpans] = []
    strings: ValueSpans = []
    words: ValueSpans = []
    is_bracketed = data[position : position + 1] in (b"(", b"[")
    depth = 0 if is_bracketed else 1
    for part in _CELL_PART.finditer(data, position, end):
        group = part.lastindex or 0
        depth += (group == 3) - (group == 4)
        if depth <= 0 or (group == 7 and not is_bracketed):
            end = part.end()
            break
        if group <= 2:
            strings.append(part.span(group))
        elif group == 6 and depth == 1:
            words.append(part.span())
        elif group == 5 and depth == 1:
            cells.append(strings[:1] or words)
            strings, words = [], []
    return [*cells, strings[:1] or words], end


def _hidden(kind: SecretKind | None, data: bytes, cell: ValueSpans) -> Iterator[Hit]:
    if kind and cell:
        yield from names.secrets_in(kind, data, cell[0][0], cell[-1][1])


def _read_insert(data: bytes, spans: list[Span]) -> Reading:
    start, end = spans[0]
    columns = _COLUMNS.match(data, data.find(b"(", start, end))
    if columns is None:
        return [], end
    kinds = [names.kind_of(column.strip(b' "`[]'), assigned=False) for column in columns[1].split(b",")]
    hits: list[Hit] = []
    parameters: list[tuple[bytes, SecretKind | None]] = []
    position = columns.end()
    while data.startswith(b"(", position):
        cells, position = _row(data, position, len(data))
        for kind, cell in zip(kinds, cells, strict=False):
            is_bare = bool(cell) and data[cell[0][0] - 1] not in b"\"'"
            if parameter := _IS_PARAMETER.match(data, *cell[0]) if is_bare else None:
                parameters.append((parameter[0], kind))
            elif not is_bare or not _NO_LITERAL.match(data, cell[0][0]):
                hits += _hidden(kind, data, cell)
        if not (following := _NEXT_ROW.match(data, position)):
            break
        position = following.end()
    return hits + list(_bound(data, parameters[:_MOST_CELLS], start, position)), position


def _read_comparison(data: bytes, spans: list[Span]) -> Reading:
    start, end = spans[0]
    window = max(0, start - _REACH)
    window += max(0, *map(data[window:start].lower().rfind, (b"update ", b" into ")))
    # A statement on one line starts with that line's first keyword, and one on several with the nearest.
    on_line = _STATEMENT_START.search(data, data.rfind(b"\n", window, start) + 1 or window, start)
    statement = on_line or next(reversed(list(_STATEMENT_START.finditer(data, max(window, start - 512), start))), None)
    stop = _end_of_reach(data, end)
    if statement is None:
        return [], stop
    values_start = _LIST.search(data, end, stop)
    uses = _PARAMETER_USE.finditer(data, statement.start(), values_start.start() if values_start else stop)
    parameters = [(use[2], names.kind_of(use[1] or b"", assigned=False)) for use in uses if use[2]]
    return list(_bound(data, parameters, statement.start(), end)), stop


def _end_of_reach(data: bytes, position: int) -> int:
    following = _NEXT_STATEMENT.search(data, position, position + _REACH)
    return following.start() if following else min(len(data), position + _REACH)


def _bound(data: bytes, parameters: list[tuple[bytes, SecretKind | None]], start: int, end: int) -> Iterator[Hit]:
    """The values of a statement's secret parameters. They follow it, or precede it under their names."""
    named = {name: kind for name, kind in parameters if kind}
    if not named:
        return
    numbered = {
        int(name[1:]) if name[1:].isdigit() else place: kind for place, (name, kind) in enumerate(parameters, 1) if kind
    }
    stop = _end_of_reach(data, end)
    is_numbered = False
    earlier = data.rfind(b"Parameters=[", max(0, start - _REACH), start)
    first = end if earlier < 0 or _NEXT_STATEMENT.search(data, earlier, start) else earlier
    for value in _NUMBERED.finditer(data, first, stop):
        is_numbered = True
        number = value[2] or value[5] or value[1][1:]
        kind = named.get(value[1]) or (numbered.get(int(number)) if number.isdigit() else None)
        yield from _hidden(kind, data, [value.span(value.lastindex or 0)])
    if not is_numbered and (opening := _LIST.search(data, end, stop)):
        position = opening.end() + data.startswith((b"[(", b"[[", b"(("), opening.end())
        rows = list(_rows(data, position, stop))
        # Some ORMs list pairs of a name and a value instead, which need no statement to be read.
        if not any(len(row) == 2 and row[0] and names.kind_of(data[slice(*row[0][0])]) for row in rows):
            for row in rows:
                for place, cell in enumerate(row, 1):
                    yield from _hidden(numbered.get(place), data, cell)


def _rows(data: bytes, position: int, stop: int) -> Iterator[list[ValueSpans]]:
    while position < stop:
        cells, position = _row(data, position, stop)
        yield cells
        next_row = _NEXT_ROW.match(data, position)
        position = next_row.end() if next_row else stop


RULES = (
    Rule(
        category="password",
        pattern=_INSERT,
        hints=(_INSERT_HINT,),
        read=_read_insert,
        hides=(
            "INSERT INTO u (name, `password`, n) VALUES ('a,b', '«it''s»', 1), (now(), MD5('«c»'), 2)",
            "insert into u (name,password) values (?,?)\nbinding parameter [1] as [VARCHAR] - [bo]\n"
            "binding parameter [2] as [VARCHAR] - [«a b»]",
            "[SQL: INSERT INTO u (name, password) VALUES (%s, %s)]\n[parameters: ('bo', '«a b»')]",
            "[Parameters=[@p0='bo', @p1='«a b»' (Size = 9)]]\nINSERT INTO [U] ([Name], [Password])\nVALUES (@p0, @p1);",
        ),
        keeps=("INSERT INTO u (name, password, token_count) VALUES ('bo', NULL, 1234567)",),
    ),
    Rule(
        category="password",
        pattern=_COMPARISON,
        hints=(_COMPARISON,),
        read=_read_comparison,
        hides=(
            "UPDATE u SET password = $2 WHERE id = $1\nDETAIL:  parameters: $1 = '7', $2 = '«a b»'",
            'SELECT 1 FROM u WHERE name = ? AND "password" = ? -- PARAMETERS: ["bo","«a b»"]',
            'UPDATE u SET a = $1, password = $2  [["a", "b"], ["password", "«c d»"]]',
            "Preparing: UPDATE u SET password=? WHERE id=?\n==> Parameters: «hunter»(String), 7(Long)",
        ),
        keeps=("UPDATE u SET password = $1 WHERE id = $2 took [12] ms",),
    ),
)
