"""Values that stand on another line than their name.

No other rule reads past the end of a line, except those that CONTEXT_HINTS also lists.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from string import ascii_letters, digits

from loglens.masking.rules import commands, names, private_keys, rejections, sql, values
from loglens.masking.rules.extents import Reading, read_structure, read_value, read_whole
from loglens.masking.rules.indentation import (
    BLOCK_SIGN,
    IndentedLine,
    Margin,
    entry,
    lines_above,
    lines_below,
    margin_of,
    scalar,
    unprefixed_below,
)
from loglens.masking.rules.names import SecretKind
from loglens.masking.rules.rule import Hit, run_start
from loglens.masking.views import CONTINUED_DUMP
from loglens.regexes import alternation, deferred
from loglens.spelling import RAW_COLOUR

# Pieces of a raw line, which a terminal may have coloured, and a record and each of its envelopes may have escaped.
_BLANKS = rf"(?:[ \t]|\\+t|{RAW_COLOUR})*"
_QUOTES = rf"""(?:["'\]]|\\+"|\\+u0027|{RAW_COLOUR})*"""
_EQUALS = r"(?:=|\\+u003d)"
_LESS = r"(?:<|\\+u003c)"
_MORE = r"(?:>|\\+u003e)"
_PLAIN_END = r"(?:[\r\n]|#01[25]|$)"
_AFTER_STRING = r"(?:[,} \r\n]|\\+[rn]|$)"
_ESCAPED_END = rf"""(?:\\+[rn]|\\*"{_AFTER_STRING})"""
_END = f"{_BLANKS}(?:{_PLAIN_END}|{_ESCAPED_END})"
_NAME = f"(?:{names.STEM_TO_END}|auth)"
_ASSIGNED = rf"{_QUOTES}{_BLANKS}(?:[:=]|=>|->|\\+u003[de]|\xef\xbc\x9a|\\+uff1a)+{_BLANKS}"
# The rest of a prompt or a sentence that ends in a colon.
ANNOUNCEMENT = r"(?: [\w@.'()-]+)+:"
_LABEL = f"(?:{names.NAME_LABELS})"


def _rest_of_label(quote: str, end: str) -> str:
    """What follows the label of `name: DB_PASSWORD` at the end of a string, where a double quote is spelled `quote`."""
    opening = rf"(?:'|{quote}|\\+u0027)"
    quotes = f"(?:{opening}|{RAW_COLOUR})*"
    return (
        rf"{quotes}{_BLANKS}(?::|{_EQUALS}{_BLANKS}{opening}){_BLANKS}{quotes}"
        rf"[\w./-]*{_NAME}{quotes}[,;]?{_MORE}?{_BLANKS}{end}"
    )


_AFTER_A_NAME = (
    rf"{_ASSIGNED}(?:(?:\||{_MORE})[0-9+-]*|{_LESS}{_LESS}[\w~-]+|\w*[\[{{(](?:[^\n]*[\[{{(,])?)?",
    rf"""(?:\\*"|'|\\+u0027){_QUOTES},""",
    ANNOUNCEMENT,
    rf"{_LESS}\\*/\w*{_LABEL}{_MORE}",
)
_AFTER_A_LABEL = (
    # A name in bare double quotes is a field of the envelope itself, unless the raw line ends there.
    rf"""{_QUOTES}{_BLANKS}(?::|{_EQUALS}{_BLANKS}["'\\]){_BLANKS}{_QUOTES}[\w./-]*{_NAME}"""
    rf"{_QUOTES}[,;]?{_MORE}?{_BLANKS}{_PLAIN_END}",
    _rest_of_label(r'\\"', rf'(?:\\[rn]|"{_AFTER_STRING})'),
    _rest_of_label(r'\\\\+"', _ESCAPED_END),
)
# RE2 patterns. One matches in some raw line of any group of lines in which a rule hides more than it does in
# each line alone. A secret's repeats on other lines are not counted.
CONTEXT_HINTS: tuple[str, ...] = (
    *(
        f"(?i){hint}{_END}"
        for hint in (
            _NAME + alternation(_AFTER_A_NAME),
            rf"--[\w.-]*{_NAME}{_QUOTES}{_BLANKS}\\*",
            rf"{_LESS}[\w.:-]*{_NAME}(?: [^<>\n]*)?{_MORE}(?:{_LESS}!\[CDATA\[)?[^<\s\\]*",
            rf"(?:kind{_ASSIGNED}{_QUOTES}Secret|apiVersion{_ASSIGNED}{_QUOTES}v1){_QUOTES},?",
        )
    ),
    f"(?i){_LABEL}{alternation(_AFTER_A_LABEL)}",
    rf"(?i)form-data; ?name{_EQUALS}[^ ;\n]*{_NAME}",
    rf" \\{_PLAIN_END}| \\\\+{_ESCAPED_END}",
    commands.READS_A_SECRET,
    commands.SMTP_PROMPT,
    CONTINUED_DUMP,
    rf"\$4{_END}",
    *private_keys.HINTS,
    *rejections.CONTEXT_HINTS,
    *sql.CONTEXT_HINTS,
)

_EOL = rb"[ \t]*+\r?\n"
_ASSIGNED_BELOW = deferred(
    rb"""["'\]]{0,3}+[ \t]{0,64}+(?::|=>?)[ \t]*+(?:([|>][0-9+-]{0,2}+)|<<[~-]?(\w{1,20}+))?""" + _EOL
)
_OPENED = deferred(rb"""["'\]]{0,3}+[ \t]{0,64}+(?::|=>?)[ \t]*+([\[{(])""" + _EOL)
_ANNOUNCED = deferred(rb"(?: [\w@.'()-]{1,64}+){1,8}+:" + _EOL)
_ONE_WORD = deferred(rb"""[^\s"]*+(?<![:,])""")
_LAST_IN_LINE = deferred(rb"""(["']?)(?:(,)|;|(>))?""" + _EOL)
_FLAG_END = deferred(rb"""(?:["'],?|[ \t]*+\\)?""" + _EOL)
_LABELLED = deferred(
    rb"""(?i)%b["']?[ \t]{0,32}+(?::[ \t]{0,32}+["']?|=[ \t]{0,8}+["'])(?:[\w./-]{0,64}/)?\Z""" % _LABEL.encode()
)
_VALUE_KEY = deferred(rb"""(?i)["']?\w{0,24}?val(?:ues?)?["']?[ \t]{0,32}+(?:=>|[=:])[ \t]*+""")
_NAME_KEY = deferred(rb"(?i)\w{0,24}?(?:name|key)")
_ELEMENT_OPENED = deferred(rb"(?: [^<>\n]{0,200}+)?(?<!/)>(?:<!\[CDATA\[)?([\w+/=.!@#$%*-]{0,4096}+)" + _EOL)
_NAME_ELEMENT_CLOSED = deferred(rb"(?i)</\w{0,16}?%b>%b" % (_LABEL.encode(), _EOL))
_VALUE_ELEMENT = deferred(rb"(?i)<[\w:-]{0,16}?(?:value|string)>")
_ELEMENT_TEXT = deferred(rb"(?:<!\[CDATA\[)?((?:[^<\]]++|\](?!\]>)|<(?![/\w]))*+)")
_FORM_FIELD = deferred(rb"""(?i)(?:content-disposition: ?)?form-data; ?name=["']?[\w.\[\]-]{0,64}\Z""")
_PART_HEADER = deferred(rb"(?i)content-[a-z-]{1,24}+:")
_WORD_CHARACTERS = f"{ascii_letters}{digits}_".encode()
_MOST_SIBLINGS = 4
_MOST_LINES = 64


def value_elsewhere(kind: SecretKind, data: bytes, start: int, end: int) -> Reading | None:
    """What the name data[start:end] announces on other lines, or None if its own line leaves nothing open."""
    if assigned := _ASSIGNED_BELOW.match(data, end):
        margin = margin_of(data, start)
        if assigned[1]:
            return _each(kind, data, _block_scalar(data, end, margin), end)
        if assigned[2]:
            return _each(kind, data, _until(data, lines_below(data, end, margin), assigned[2]), end)
        return _nested(kind, data, end, margin)
    if kind is names.AUTH:
        return None
    opened = _OPENED.match(data, end)
    if opened and (below := unprefixed_below(data, opened.end(), margin_of(data, start), _MOST_LINES)):
        bracket = opened.start(1)
        hits, length = read_structure(kind, data[bracket : opened.end()] + below, 0)
        return [(bracket + low, bracket + high, category) for low, high, category in hits], bracket + length
    if _ANNOUNCED.match(data, end):
        line = next(lines_below(data, end, margin_of(data, start)), None)
        text = data[line.start : line.end] if line else b""
        is_secret = values.is_out_of_place(text) if kind.category == "password" else values.looks_generated(text)
        return _each(kind, data, [line] if line and is_secret and _ONE_WORD.fullmatch(text) else [], end)
    if (tag := names.tag_start(data, start)) is not None and (opened := _ELEMENT_OPENED.match(data, end)):
        hits, read_to = _element_text(kind, data, end, margin_of(data, tag))
        return read_whole(kind, data, *opened.span(1))[0] + hits, read_to
    if _NAME_ELEMENT_CLOSED.match(data, end):
        return _value_element(kind, data, end)
    if data[start - 1 : start] in b"=\"'[" and (field := _FORM_FIELD.search(data, max(0, start - 128), start)):
        lines = islice(lines_below(data, end, margin_of(data, field.start())), _MOST_SIBLINGS)
        body = next((line for line in lines if not _PART_HEADER.match(data, line.start)), None)
        return _each(kind, data, [body] if body and not data.startswith(b"--", body.start) else [], end)
    if data.startswith(b"--", start) and _FLAG_END.match(data, end):
        return _next_item(kind, data, start, end, is_flag=True)
    if last := _LAST_IN_LINE.match(data, end):
        if label := _LABELLED.search(data, max(0, start - 128), start):
            key_start = run_start(data, max(0, start - 128, label.start() - 24), label.start(), _WORD_CHARACTERS)
            return _value_element(kind, data, end) if last[3] else _value_of_pair(kind, data, key_start, end)
        if last[1] and last[2]:
            return _next_item(kind, data, start, end, is_flag=False)
    return None


def _block_scalar(data: bytes, position: int, margin: Margin) -> Iterator[IndentedLine]:
    """The lines of the YAML block that starts below `position`."""
    for number, line in enumerate(lines_below(data, position, margin)):
        # An envelope may have dropped the indentation, so the first line counts unless it is the next key.
        if line.indent <= margin.indent and (number or entry(data, line)[0]):
            return
        yield line


def _each(kind: SecretKind, data: bytes, lines: Iterable[IndentedLine], read_to: int) -> Reading:
    hits: list[Hit] = []
    for line in lines:
        hits += names.secrets_in(kind, data, line.start, line.end)
        read_to = line.end
    return hits, read_to


def _until(data: bytes, lines: Iterable[IndentedLine], terminator: bytes) -> Iterator[IndentedLine]:
    for line in lines:
        if data.startswith(terminator, line.start):
            return
        yield line


def _nested(kind: SecretKind, data: bytes, end: int, margin: Margin) -> Reading:
    """What follows `name:` on the next lines: a literal, an indented mapping or list, or a prompt's answer."""
    hits: list[Hit] = []
    enclosing: list[tuple[int, SecretKind | None]] = [(margin.indent, None if kind is names.AUTH else kind)]
    for number, line in enumerate(islice(lines_below(data, end, margin), _MOST_LINES)):
        key, value_start = entry(data, line)
        text = data[line.start : line.end]
        if not text.strip(b"-="):
            continue
        if not number and not key and not line.is_item:
            if text in (b"[", b"{") or text.startswith(b"string(") or (text[:1] in b"\"'[{" and data[end] in b"\"'"):
                return read_value(kind, data, line.start, name_quoted=True)
            if text.startswith((b'",', b'"}')):
                break  # The line end was the last character of a JSON string.
            is_alone = kind is names.PASSPHRASE or b" " not in text or names.scheme_of(data, line.start, line.end)
            is_secret = values.is_out_of_place(text) or (line.indent > margin.indent and kind.category == "password")
            return _each(kind, data, [line] if is_alone and is_secret else [], end)
        if line.indent <= margin.indent:
            break
        while enclosing[-1][0] >= line.indent:
            enclosing.pop()
        outer = enclosing[-1][1]
        inner = names.kind_within(outer, key) if key else outer
        enclosing.append((line.indent, inner))
        low, high = scalar(data, value_start, line.end)
        # A word under `secrets:` is more often the name of one, and a sentence is no YAML.
        if inner and b" " not in data[low:high] and values.is_out_of_place(data[low:high]):
            hits += names.secrets_in(inner, data, low, high)
    return hits, end


def _value_of_pair(kind: SecretKind, data: bytes, label_start: int, end: int) -> Reading:
    """The `value:` of the mapping whose `name:` is a secret's. A diff shows two."""
    margin = margin_of(data, label_start)
    siblings = list(_siblings(data, lines_below(data, end, margin), margin, upwards=False))
    if not any(_VALUE_KEY.match(data, line.start, line.end) for line in siblings):
        opens_item = data[max(0, label_start - 3) : label_start].rstrip(b"\"'").endswith(b"- ")
        if not opens_item:
            siblings = list(_siblings(data, lines_above(data, label_start, margin), margin, upwards=True))
    hits: list[Hit] = []
    for line in siblings:
        if key := _VALUE_KEY.match(data, line.start, line.end):
            if BLOCK_SIGN.fullmatch(data, key.end(), line.end):
                block = islice(_block_scalar(data, line.end, margin._replace(indent=line.indent)), _MOST_LINES)
                hits += _each(kind, data, block, end)[0]
            elif data[key.end() : key.end() + 1] in b"\"'[{" or data[line.end - 1] == ord(","):
                hits += read_value(kind, data[: min(len(data), line.end + 4096)], key.end(), name_quoted=True)[0]
            else:
                hits += names.secrets_in(kind, data, key.end(), line.end)
    return hits, end


def _siblings(data: bytes, lines: Iterable[IndentedLine], margin: Margin, *, upwards: bool) -> Iterator[IndentedLine]:
    """The nearest lines of the same mapping."""
    for line in islice(lines, _MOST_SIBLINGS):
        is_value = _VALUE_KEY.match(data, line.start, line.end)
        key = entry(data, line)[0]
        # The minus of a diff stands far from its key, and the dash of a new item right before it.
        opens_item = line.is_item and data[line.start - 2] == ord("-")
        if (opens_item and not upwards) or not (is_value or (key and not _NAME_KEY.fullmatch(key))):
            return
        if line.indent <= margin.indent + 2 or is_value:
            yield line
        if opens_item and upwards:
            return


def _next_item(kind: SecretKind, data: bytes, start: int, end: int, *, is_flag: bool) -> Reading:
    """The argument after a flag, or the item after a name, in a list that has one on each line."""
    line = next(lines_below(data, end, margin_of(data, start)), None)
    if line is None or entry(data, line)[0]:
        return [], end
    low, high = scalar(data, line.start, line.end)
    is_quoted = low > line.start
    if not is_quoted:
        high = low + len(data[low:high].removesuffix(b"\\").rstrip())
    value = data[low:high]
    if value.startswith(b"-") or (b" " in value and not is_quoted):
        return [], end
    is_secret = (is_flag and (is_quoted or line.is_item)) or ((is_flag or is_quoted) and not values.is_prose(value))
    return read_whole(kind, data, low, high) if is_secret else ([], end)


def _value_element(kind: SecretKind, data: bytes, end: int) -> Reading:
    following = data.find(b"\n", end) + 1
    line_end = data.find(b"\n", following, following + 256)
    opened = _VALUE_ELEMENT.search(data, following, line_end if line_end >= 0 else following + 256)
    if opened is None:
        return [], end
    text = _ELEMENT_TEXT.match(data, opened.end(), opened.end() + 4096)
    assert text
    if text[1].partition(b"\n")[0].strip():
        return read_whole(kind, data, text.start(1), text.start(1) + len(text[1].partition(b"\n")[0].rstrip()))
    return _element_text(kind, data, opened.end(), margin_of(data, opened.start()))


def _element_text(kind: SecretKind, data: bytes, position: int, margin: Margin) -> Reading:
    """The text below an opening tag, if a closing tag follows: `<token>` also stands in usage messages."""
    hits: list[Hit] = []
    for line in islice(lines_below(data, position, margin), _MOST_LINES):
        if child := _VALUE_ELEMENT.match(data, line.start, line.end):
            line = line._replace(start=child.end())
        text = _ELEMENT_TEXT.match(data, line.start, line.end)
        assert text
        hits += names.secrets_in(kind, data, text.start(1), text.start(1) + len(text[1].rstrip()))
        if data.startswith((b"</", b"]]>"), text.end()):
            return hits, text.end()
        if text.end() < line.end:
            break
    # The closing tag may lie beyond the lines in view.
    return [hit for hit in hits[:1] if values.is_out_of_place(data[hit[0] : hit[1]].partition(b" ")[0])], position
