"""An event's shape: its message with whatever looks like a value taken out."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from loglens.cells import coded, pick, where
from loglens.formats.json.templates import HOLE
from loglens.masking import marks
from loglens.memo import Memo
from loglens.scan import ports

Tokens = tuple[str, ...]  # words, and each character between them

VALUE = "0"  # stands for a token that varies. No other token holds a digit, but for a port.
WILDCARD = "<*>"

BREAKS = r""" \t\n=,;:/\\()\[\]{}<>"'`|&?!*#"""
_LONGEST_TEXT = 1000
_LONGEST_REASON = 400
_MOST_TOKENS = 200
_SAMPLED_BYTES = 32 * 1024
_DIGITS_TO_VALUE = bytes.maketrans(b"123456789@", b"0" * 10)
_ENCODED_MARK = re.compile(rb"\xed[\xa0-\xaf][\x80-\xff]++")  # in UTF-8, with the non-ASCII text after it
# A class that lists its members is matched a third faster than a negated one.
_BYTES_IN_A_WORD = re.sub(f"[{BREAKS}]".encode(), b"", bytes(range(256)))
_FROM_VALUE_ON = re.compile(b"0[%b]++" % re.escape(_BYTES_IN_A_WORD))
_WORD = re.compile(rf"[^{BREAKS}]++")
_TOKEN = re.compile(rf"[^{BREAKS}]++|.")
_WORD_WITH_A_VALUE = re.compile(rf"(?<![^{BREAKS}])[^{BREAKS}0-9@{marks.HEADS}]*+[^{BREAKS}]++")
_HEAD = re.compile(f"[{marks.HEADS}]")

_V = f"[0{marks.HEADS}]"
_START, _END = rf"(?<![^{BREAKS}])", rf"(?![^{BREAKS}])"
_PATH = re.compile(rf"{_START}(?<![/\\])(?:[A-Za-z]{{1,12}}+:(?=[/\\])|\.{{1,2}}+|~)?(?>(?:[/\\]++[^{BREAKS}]++)+)/?")
# Two slashes, or a dot in the first part: "and/or" and "TCP/IP" are words.
_RELATIVE_PATH = re.compile(
    rf"{_START}(?<![/\\])(?=[^{BREAKS}.]*+\.|[^{BREAKS}]++/[^{BREAKS}]++/)[^{BREAKS}]++(?>(?:/[^{BREAKS}]++)+)"
)
_URL_END = r"""(?:[^ "'`<>()\[\]{},;:]++|[,;:](?=[^ ]))*+"""
_URL = re.compile(rf"{_START}[a-z][a-z+]{{1,12}}+://{_URL_END}")
_QUERY = re.compile(rf"\?(?<={_V}\?)(?=[^ ]){_URL_END}")
_HEX_GROUP = f"(?:{_V}|[a-fA-F]{{1,4}}+)"
_HEX_GROUPS = re.compile(rf"{_START}{_HEX_GROUP}(?::{{1,2}}+{_HEX_GROUP}{_END}){{2,}}+")  # a MAC or IPv6 address
_HEX_GROUP_BETWEEN_COLONS = re.compile(f":{_HEX_GROUP}:")
_EMPTY_BRACKETS = re.compile(r"""[(\[{"'][)\]}"']""")
_EMPTY_VALUE = re.compile(r"""(?<=[ =][(\[{"'])(?=[)\]}"'](?!\w))""")
_HEX_LETTERS, _TO_HEX_LETTER = b"a" * 8, bytes.maketrans(b"bcdefABCDEF", b"a" * 11)
_HEX_WORD = re.compile(rf"{_START}(?:[a-f]{{8,}}+|[A-F]{{8,}}+){_END}")
_DAY_OR_MONTH = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_ANY_DAY_OR_MONTH = re.compile(_DAY_OR_MONTH)
_DATE_WORDS = re.compile(rf"{_START}(?:{_DAY_OR_MONTH},? ){{1,2}}(?={_V})")
_UNIT = re.compile(rf" (?<={_V} )(?:[kKMGT]i?B|B|bytes?|[mnuµ]?s|secs?|min)(?:/s|/sec)?{_END}")
_RUN = re.compile(rf"{_V}(?>(?:[ ,:/]{{1,3}}+{_V})+)")
_RUN_IN_SEGMENT = re.compile(rf"{_V}(?>(?:[,:]{{1,3}}+{_V})+)")
_SPACES = re.compile(r"[ \t]{2,}+|\t")
_WILDCARD_RUN = re.compile(r"<\*>(?: ?+<\*>)++")
_LETTER = f"[^{BREAKS}]"
_NO_CONSTANT_OR_VERB = rf"(?!(?:[A-Z_]{{2,}}+|[A-Za-z][a-z]{{2,20}}(?:ed|ing))(?!{_LETTER}))"
_PAIR_VALUE = re.compile(rf"=(?:{_NO_CONSTANT_OR_VERB}{_LETTER}++(?![=(])|(?=[ ,;]|$)(?! {_LETTER}++(?!=)))")
_QUOTED_WORD = re.compile(rf"""(["'`])(?<!{_LETTER}.){_NO_CONSTANT_OR_VERB}[^ "'`]++\1""")
_MOST_WORDS = 8192
_shared = Memo(str, _MOST_WORDS)  # one copy of a common word. Not sys.intern: Python 3.12 never frees those.
_tells_of_a_failed_connection = Memo(ports.tells_of_a_failed_connection, _MOST_WORDS)


class Shape(NamedTuple):
    tokens: Tokens
    is_given: bool = False  # by the logger, as a template: it is never merged with another
    exception_type: str = ""
    top_frame: str = ""
    status: str = ""
    cause_type: str = ""
    exception_message: Tokens = ()
    cause_message: Tokens = ()

    @property
    def kind(self) -> tuple[object, ...]:
        """What all the shapes of a pattern have exactly alike."""
        return self[1:-2]

    @property
    def wordings(self) -> tuple[Tokens, Tokens, Tokens]:
        return self.tokens, self.exception_message, self.cause_message

    @property
    def texts(self) -> tuple[str, ...]:
        return *self.tokens, *self.exception_message, *self.cause_message, self.exception_type, self.top_frame


def outlines(lines: Sequence[str]) -> list[str]:
    """Each line with VALUE for every token that holds a digit, an @ or a mark, except the port that failed.

    A line's shape depends only on its outline. An address is within one such token, so masking one does
    not change the outline. The work is done in C on all the lines at once, and none may hold a newline.
    """
    found = _outlines(lines)
    if failed := set(filter(_tells_of_a_failed_connection.__getitem__, set(found))):
        rows = where(map(failed.__contains__, found))
        distinct, codes = coded(pick(lines, rows))
        for row, with_port in zip(rows, pick(_outlines(list(map(ports.protect, distinct))), codes), strict=True):
            found[row] = with_port
    return found


def _outlines(lines: Sequence[str]) -> list[str]:
    """Outlines are made from bytes, because `str.translate` is ten times slower on text that is not all ASCII."""
    if not lines:
        return []
    text = "\n".join(lines).encode("utf-8", "surrogatepass").translate(_DIGITS_TO_VALUE)
    text = b"0".join(_ENCODED_MARK.split(text)) if b"\xed" in text else text
    sample = text[:_SAMPLED_BYTES].split(b"\n")
    if len(set(sample)) >= 0.9 * len(sample):  # Hex ids keep lines distinct until they are cut.
        text = _cut_after_values(text)
    distinct, codes = coded(text.split(b"\n"))
    text = _cut_after_values(_cut_after_values(b"\n".join(distinct))[::-1])[::-1]
    return list(pick(text.decode("utf-8", "surrogatepass").split("\n"), codes))


def _cut_after_values(text: bytes) -> bytes:
    """A pattern that starts with one fixed character is searched fastest, so each side has its own pass."""
    return b"0".join(_FROM_VALUE_ON.split(text))


def shape_of(outline: str, *, status: str = "") -> Shape:
    """The shape of a message whose first line has this outline."""
    return _shape(outline[:_LONGEST_TEXT], status)  # The text is cut before the cache sees it, which bounds its memory.


@lru_cache(maxsize=4096)
def _shape(outline: str, status: str) -> Shape:
    return Shape(_tokens(outline, bool(status)), status=status)


def shape_of_template(template: str, status: str) -> Shape:
    """A logger's template with no holes may have had values written into it, and so is a message like any other."""
    if HOLE.search(template):
        return Shape((marks.bare(template[:_LONGEST_TEXT]),), is_given=True, status=status)
    return shape_of(*outlines([template.partition("\n")[0]]), status=status)


def with_exception(shape: Shape, exception: Mapping[str, str]) -> Shape:
    message, cause = reason_outlines(exception.get(part, "") for part in ("message", "cause_message"))
    return with_reason(shape, message)._replace(
        exception_type=marks.bare(exception.get("type", "")[:200]),
        top_frame=marks.bare(exception.get("top_frame", "")[:300]),
        cause_type=marks.bare(exception.get("cause_type", "")[:200]),
        cause_message=_tokens(cause, False),
    )


def with_reason(shape: Shape, outline: str) -> Shape:
    return shape._replace(exception_message=_tokens(outline, False))


def reason_outlines(reasons: Iterable[str]) -> list[str]:
    first_lines = [reason.partition("\n")[0][:_LONGEST_TEXT] for reason in reasons]
    return [outline[:_LONGEST_REASON] for outline in outlines(first_lines)]


def with_wildcards(shape: Shape, text: str) -> str:
    """The template to show for a text of this shape, in which WILDCARD stands for each value."""
    text = text if shape.is_given or shape.status else _WILDCARD_RUN.sub(WILDCARD, text)
    return " ".join(filter(None, (text, shape.status)))


@lru_cache(maxsize=1024)
def template_of_shape(shape: Shape) -> str:
    """As far as one message shows what varies. Only mining can tell that a plain word does."""
    if shape.is_given:
        return shape.tokens[0]
    tokens = shape.tokens if shape.status else _TOKEN.findall(without_set_off_values(shape.tokens, rf"\g<1>{VALUE}\1"))
    return with_wildcards(shape, "".join(WILDCARD if token == VALUE else token for token in tokens))


def without_set_off_values(tokens: Tokens, quoted: str = VALUE) -> str:
    """The text with VALUE for the value of each pair, and `quoted` for each word in quotes."""
    text = "".join(tokens).replace(" = ", "=").replace(" : ", ": ")
    if "=" in text:
        # In a message that is all pairs, the first one usually names the event.
        start = len(tokens[0]) + 1 if tokens[1:2] == ("=",) else 0
        text = text[:start] + _PAIR_VALUE.sub("=0", text[start:])
    return _QUOTED_WORD.sub(quoted, text)


def marked_line(message: str, template: str = "") -> str:
    """What an event's shape was made of, or nothing if that has no mark. A long line is outlined, and then cut."""
    is_given = template and HOLE.search(template)
    line = template if is_given else (template or message).partition("\n")[0]
    if line.isascii() or not _HEAD.search(line):
        return ""
    return line[:_LONGEST_TEXT] if is_given or len(line) <= _LONGEST_TEXT else _marked_outline(line)


def marked_tokens(shape: Shape, line: str) -> tuple[str, ...]:
    """The tokens of a `marked_line` of this shape, with a mark wherever one stood."""
    if line and shape.is_given:
        return (re.sub(f"[{marks.TAGS}]", "", line),)
    return _tokens(_marked_outline(line), bool(shape.status))


def _marked_outline(line: str) -> str:
    line = ports.protect(line) if ports.tells_of_a_failed_connection(line) else line
    return _WORD_WITH_A_VALUE.sub(_one_value, line)[:_LONGEST_TEXT]


def port_in(tokens: Tokens) -> str:
    return next((token for token in filter(str.isdecimal, tokens) if token != VALUE and token.isascii()), "")


def without_port(tokens: Tokens) -> Tokens:
    """The tokens as they would be if a port were a value like any other."""
    if not (port := port_in(tokens)):
        return tokens
    return _tokens("".join(VALUE if token == port else token for token in tokens), False)


def is_word(token: str) -> bool:
    return bool(_WORD.match(token))


@lru_cache(maxsize=1024)
def _tokens(text: str, is_request: bool) -> tuple[str, ...]:
    text, port = ports.set_aside(text)  # Ports that are handed out at random make many texts of one.
    text = _with_whole_values(text, is_request).replace(ports.ANY_PORT, port)
    return tuple(map(_shared.__getitem__, _TOKEN.findall(text)[:_MOST_TOKENS]))


@lru_cache(maxsize=256)
def _with_whole_values(text: str, is_request: bool) -> str:
    """One VALUE for each path, URL, date or run of values.

    A pattern that begins by looking behind is slow, so each waits for something that it needs.
    """
    text = (_SPACES.sub(" ", text) if "  " in text or "\t" in text else text).strip()
    if _HEX_LETTERS in text.encode(errors="replace").translate(_TO_HEX_LETTER):
        text = _HEX_WORD.sub(VALUE, text)
    if is_request:  # its path is what tells it from others, and its query is all values
        text = _RUN_IN_SEGMENT.sub(_one_value, re.sub(r"\?\S*+", "?0", text.partition(" HTTP/")[0]))
    else:
        if _EMPTY_BRACKETS.search(text):
            text = _EMPTY_VALUE.sub(VALUE, text)
        if "://" in text:
            text = _URL.sub(lambda url: VALUE + ports.protected_in(url[0]), text)
        if "/" in text or "\\" in text:
            text = _QUERY.sub("", _PATH.sub(_one_value, _RELATIVE_PATH.sub(_one_value, text)))
        if text.count(":") > 1 and _HEX_GROUP_BETWEEN_COLONS.search(text):
            text = _HEX_GROUPS.sub(_one_value, text)
        if VALUE in text or not text.isascii():
            text = _DATE_WORDS.sub("", text) if _ANY_DAY_OR_MONTH.search(text) else text
            text = _RUN.sub(_one_value, _UNIT.sub("", text))
    return text


def _one_value(run: re.Match[str]) -> str:
    head = _HEAD.search(run[0])
    return head[0] if head else VALUE
