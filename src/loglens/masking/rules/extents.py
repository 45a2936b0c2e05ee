"""How far a value runs in text: quoted, bracketed or bare. Quotes and delimiters are left standing."""

from collections.abc import Callable

from loglens.masking.rules import names, values
from loglens.masking.rules.names import SecretKind
from loglens.masking.rules.rule import Hit
from loglens.regexes import deferred

# The secrets found, and the offset up to which the text is accounted for.
Reading = tuple[list[Hit], int]
ValueTest = Callable[[bytes], bool]

# Punctuation ends a bare value only where it looks like syntax, since passwords hold punctuation too.
_DELIMITER = (
    rb"""[\r\n]|\Z|</|\\(?<!\\\\)\\*+[nr]"""
    rb"""|(?:\\(?<!\\\\)\\*+)?["'`](?=\Z|[\s,;:)\]}>]|/>|\\|["'.](?:\Z|[\s,)\]}]))"""
    rb"""|(?:[,;&|]|\\u0026)(?=\Z|[\s"']|\\++["']|[\w.\[\]-]{1,40}+(?: \w{1,20}+){0,2}+[=:])"""
    rb"""|[)\]}](?<![)\]}]{2})[)\]}]*+(?=\Z|[\s,;"'\\]|[.:](?:\Z|\s))"""
)
_BARE_END = deferred(rb"[ \t]|" + _DELIMITER)
_SPACED_END = deferred(rb"[ \t](?=[\w.-]{1,40}+[=:]|[ \t(\[-])|" + _DELIMITER)
_PLACEHOLDER = deferred(values.PLACEHOLDER)
_NUMBER_WITH_GAPS = deferred(rb"\+?\(?\d(?:[ ().-]{0,2}+\d){5,24}+(?!\w)")
_QUOTED = rb""""((?:[^"\\\r\n]++|\\[^\n]?|""(?!\Z|\}|,"))*+)"?|'((?:[^'\\\r\n]++|\\[^\n]?|'')*+)'?|`([^`\r\n]*+)`?"""
# A string literal, perhaps with a prefix or inside a constructor: b'x', Some("x").
_LITERAL = deferred(rb"(?:[A-Za-z]\w{0,15}+\(|string(?:\(\d{1,9}+\))? |[bfurEN@$])?(?:%b)" % _QUOTED)
_STRING_ENDS_HERE = deferred(rb"""["'](?:[,:] ?["'{\[]|[)\]}]{1,8}+(?:[,\s]|\Z)|\Z|\s[\w.-]{1,40}+=)""")
_ESCAPED_QUOTE = deferred(rb"""[\[{(]{0,4}+[bu]?\\++["']""")
_STRUCTURE = deferred(rb"""(?:[A-Z]\w{0,40}+)?([\[{(])[ \t]{0,64}+(?:\r?\n|[bu]?["'\[{]|:?[\w-]{1,40}+ ?[=:])""")
_MEMBER = deferred(
    rb"""([\[{(])|([\]})])|(?:[bu]?(?:%b)|([^\s,;=:"'`\[\]{}()>][^\s,;=:"'`\[\]{}()]*+))([ \t]{0,8}+[=:])?""" % _QUOTED
)
# A structure may never be closed, so it ends at the first line that is not like one of its own.
_LINE_OF_MEMBERS = deferred(rb"""[\s"'`\]})]|[\[{(](?![\w :.-]{1,40}+\] )|[\w.-]{1,80}+(?: ?=|: \S++(?! \w)|,?\r?\n)""")
_BRACKETED = deferred(rb"\[([^\]\r\n]{0,512}+)\]|\{((?:[^}\r\n]|\}\}){0,512}+)\}|\(([^)\r\n]{0,512}+)\)")
_CONNECTION_VALUE = deferred(rb"""\{((?:[^}\r\n]|\}\}){1,256}+)\}(?![^\s;"'\\])|([^;"'\r\n=]{1,128}+);""")
_CONNECTION_CONTEXT = deferred(
    rb"(?i)jdbc:|dbname=|(?:server|data source|dsn|uid|user id|driver|database|accountname|endpoint|host)"
    rb"=[^;\n]{0,128}+;"
)
_COOKIES = deferred(rb"""(?:[^\s;="']{1,128}+=(?:"[^\s";,]{1,4096}+"|(?:[^\s;"'\\]|\\[^nr"'\\])*+)(?:; ?+)?)++""")
_PARAMETERS = deferred(rb"""(?:[\w-]{1,40}+=(?:"[^"\r\n]{0,4096}+"|[^\s,"'\\]*+)(?:, ?+(?=\w))?)++""")
_UNQUOTED_REST = deferred(rb"[^\s,;\]})]*+")
_DEEPEST = 64
_MOST_MEMBERS = 65536


def read_value(
    kind: SecretKind,
    data: bytes,
    start: int,
    *,
    name_start: int | None = None,
    name_quoted: bool = False,
    spaced: bool = True,
    in_prose: bool = False,
    only: ValueTest | None = None,
    unless_bare: ValueTest | None = None,
) -> Reading:
    """The secrets in the value at `start`.

    `name_start` is given after NAME=, which may be part of a connection string. A value must pass
    `only`, and an unquoted one must fail `unless_bare`. Structures are not read `in_prose`.
    """
    if _ESCAPED_QUOTE.match(data, start) or (not name_quoted and _STRING_ENDS_HERE.match(data, start)):
        return [], start  # The value is in a deeper view, or the string that holds the name is over.
    in_connection = (
        name_start is not None
        and kind.category in ("password", "api-key")
        and _is_connection_string(data, name_start, start)
    )
    if literal := _LITERAL.match(data, start):
        start, end = literal.span(literal.lastindex or 0)
    elif in_connection and (setting := _CONNECTION_VALUE.match(data, start)):
        start, end = setting.span(setting.lastindex or 0)
        if names.kind_of(data[start:end]) and setting.lastindex == 1:
            return [], end  # A template's {Password}.
    elif (hole := _PLACEHOLDER.match(data, start)) and _BARE_END.match(data, hole.end()):
        return [], hole.end()
    elif not in_prose and (structure := _STRUCTURE.match(data, start)):
        return read_structure(kind, data, structure.start(1))
    elif (bracketed := _BRACKETED.match(data, start)) and _BARE_END.match(data, bracketed.end()):
        start, end = bracketed.span(bracketed.lastindex or 0)
    else:
        end = _bare_end(kind, data, start, spaced)
        if (unless_bare and unless_bare(data[start:end])) or (end == len(data) and data[start:] in b"([{"):
            return [], start
    if only and not only(data[start:end]):
        return [], _resume_unhidden(start, end)
    hits = list(names.secrets_in(kind, data, start, end))
    if in_connection:
        hits = [(low, high, "connection-string") for low, high, _ in hits]
    return hits, end if hits else _resume_unhidden(start, end)


def read_whole(kind: SecretKind, data: bytes, start: int, end: int) -> Reading:
    return list(names.secrets_in(kind, data, start, end)), end


def _resume_unhidden(start: int, end: int) -> int:
    """A value that stays may hold another name. Only its tail is read again, which keeps time linear."""
    return max(start, end - 256)


def _is_connection_string(data: bytes, name_start: int, value_start: int) -> bool:
    before = data[max(0, name_start - 200) : value_start].rpartition(b"\n")[2]
    window = before + data[value_start : value_start + 200].partition(b"\n")[0]
    return (b";" in window or b"jdbc:" in window or b"dbname=" in window) and bool(_CONNECTION_CONTEXT.search(window))


def _bare_end(kind: SecretKind, data: bytes, start: int, spaced: bool) -> int:
    if kind is names.COOKIE and (cookies := _COOKIES.match(data, start)):
        return cookies.end()
    if kind in (names.AUTHORIZATION, names.AUTH, names.TOKEN) and (scheme := names.scheme_of(data, start, len(data))):
        start = scheme.end()
        if scheme[2] and (parameters := _PARAMETERS.match(data, start)):
            return parameters.end()
    pattern = _BARE_END
    if kind.spaced and spaced:
        if kind is names.PASSPHRASE:
            pattern = _SPACED_END
        elif number := _NUMBER_WITH_GAPS.match(data, start):
            return number.end()
    end = pattern.search(data, start)
    return end.start() if end else len(data)


def read_structure(kind: SecretKind, data: bytes, position: int, *, across_lines: bool | None = None) -> Reading:
    """Every scalar of a list or object. By default it goes on below if its first line ends in `,` or a bracket."""
    hits: list[Hit] = []
    enclosing: list[SecretKind | None] = []
    current: SecretKind | None = kind
    depth = 0
    is_member_value = has_gone_on = False
    while member := _MEMBER.search(data, position):
        if not across_lines and (line_end := data.find(b"\n", position, member.start())) >= 0:
            is_open = has_gone_on or data[position - 1 : line_end].rstrip().endswith((b",", b"[", b"{", b"("))
            if across_lines is False or not (is_open and _LINE_OF_MEMBERS.match(data, line_end + 1)):
                return hits, line_end
            has_gone_on = True
        position = member.end()
        if member[1]:
            depth += 1
            if depth <= _DEEPEST:
                enclosing.append(current)
        elif member[2]:
            depth -= 1
            del enclosing[depth:]
            if not depth:
                return hits, position
        else:
            group = next(number for number in (3, 4, 5, 6) if member[number] is not None)
            low, high = member.span(group)
            if member[7] and not is_member_value:
                current = names.kind_within(enclosing[-1], member[group])
                is_member_value = True
                continue
            if group == 6 and member[7]:
                rest = _UNQUOTED_REST.match(data, high)
                high = position = rest.end() if rest else high
            if current:
                hits += names.secrets_in(current, data, low, high)
                if len(hits) > _MOST_MEMBERS:
                    # The rest of a huge structure becomes one mark, which bounds memory.
                    hits[_MOST_MEMBERS - 1 :] = [(hits[_MOST_MEMBERS - 1][0], *hits[-1][1:])]
        current = enclosing[-1]
        is_member_value = False
    return hits, len(data)
