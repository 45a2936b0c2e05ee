"""A secret-sounding name that is given a value in running text, in any syntax.

RE2 finds the names. From there small anchored patterns read the syntax and the value. Each is
possessive or bounded, and the search resumes after whatever an unbounded one has read.
"""

import re
from collections.abc import Iterator

from loglens.masking.rules import harmless, multiline, names, values
from loglens.masking.rules.extents import Reading, read_value, read_whole
from loglens.masking.rules.names import SecretKind
from loglens.masking.rules.rule import Hit, run_start
from loglens.masking.views import MARK_BYTE, WIDE_COLON
from loglens.regexes import ByteRegex, deferred

_NAME_TAIL = ByteRegex(names.NAME_TAIL)

_ASSIGNMENT = deferred(
    rb"""(?:\[\d{0,3}\])?(["'`\]]{0,3}+)([ \t]{0,64}+)(=>|:=|={1,3}(?= )|=|:(?!:)|->|\xba)"""
    rb"([ \t]*+)"
)
_ENCODED_ASSIGNMENT = deferred(rb"""%3[Dd](?!%2[27]|%[57][Bb])((?:[^\s&"'\\%]++|%(?!26|0[AaDd]|3[Bb]))++)""")
_ELEMENT = deferred(
    rb"(?: [^<>\n]{0,200}+)?(?<!/)>[ \t]{0,64}+" rb"(?:<!\[CDATA\[([^\n]{0,512}?)\]\]>|([^<\n]{1,4096}+)</)"
)
_NEXT_ARGUMENT = deferred(
    rb"""(?: \([\w-]{1,40}+\) to)?[ \t]++(?!-)|" (?:a\d{1,3}+=)?(?="[^-])"""
    rb"""|["'],[ \t]{0,64}+(?=[bu]?["'](?!--|[^"'\n]{0,80}+["'] ?:))|, (?!-)"""
)
_VALUE_LABEL = rb"""["']?\w{0,12}?(?i:%b)["']?[ \t]{0,8}+(?:=>|[=:])[ \t]{0,8}+""" % names.VALUE_LABELS.encode()
_NAME_LABEL = rb"""(?i:%b)["']?[ \t]{0,8}+(?:=>|[=:])[ \t]{0,8}+["']?(?:/[\w./-]{0,64})?""" % names.NAME_LABELS.encode()
_OTHER_MEMBER = rb"""["']?\w{1,24}+["']? ?[=:] ?(?:"[^"\n]{0,64}+"|'[^'\n]{0,64}+'|\w{1,24}+)[,; \t]{1,64}+"""
_LABELLED_AS_NAME = deferred(_NAME_LABEL + rb"\Z")
_VALUE_AFTER_NAME = deferred(rb"""["']?[,; \t]{1,64}+(?:%b){0,3}?%b""" % (_OTHER_MEMBER, _VALUE_LABEL))
_VALUE_BEFORE_NAME = deferred(
    rb"""[Vv]alue["']?[ ]?[=:][ ]?(?:"((?:[^"\\\n]|\\.)*+)"|'([^'\n]*+)'|(\w++))"""
    rb"""[,; \t]++(?:%b){0,2}?["']?%b\Z""" % (_OTHER_MEMBER, _NAME_LABEL)
)
_SIBLING_ELEMENT = deferred(rb"</\w{1,16}+>[ \t]{0,64}+<(?i:value|string)>([^<\n]{1,4096}+)<")
_NEXT_ITEM = deferred(rb"""["'],[ \t]{0,64}+(?=[bu]?["'\[])|" (?="[^-])""")
_PAIR_OPENING = deferred(rb"""[\[(][ \t]{0,16}+[bu]?["']\Z""")
_IN_TUPLE = deferred(rb', ?(?:<<)?(?=")')  # Erlang's {password,<<"x">>}
_CALL = deferred(rb"""\((?=["'])""")
_QUOTED_IN_PROSE = deferred(rb"""(?: (?:is|was|to|of|set to|changed to))?:? (?=[EN]?["'`][^,}])""")
_BARE_IN_PROSE = deferred(names.LINK_TO_VALUE.encode() + rb"""(?![ \t]|["'][,}])""")
_LATER_IN_SENTENCE = deferred(names.CLAUSE.encode() + rb" ++")
_NAMES_SOMETHING_ELSE = deferred(
    rb"(?i)(?:id|hash|sha\d*|digest|fingerprint|commit|user|account|client|request|trace|job|session)\W*+\Z"
)
# Between an old value and a new one.
_ARROW = deferred(rb"""["'`]?[ \t]{1,8}+(?:[-=]>|to(?= ["'`]))[ \t]{1,8}+""")
_ARROW_AFTER_NOTHING = deferred(rb"""(?:null|nil|None|""|''|"\*{1,16}+") [-=]> """)
_CHANGED = deferred(
    rb"""["']?:?(?: (?:was|has been))? (?:changed|updated|rotated|modified)(?: from)? (?!to |by |for )"""
)
_CHANGED_TO = deferred(rb"""["'`]? to """)
_CODE = deferred(rb"\d{4,8}+(?![\w-])")
_SENTENCE = deferred(rb"[A-Za-z]{1,20}+ [a-z]")
_ANNOTATION = deferred(
    rb"(?:str|[Ss]tring|bytes|SecretStr|&str|[A-Z][a-z]{1,12}+\[str\])(?![^\s,;)=\"\\])(?: \| None)?( = )?"
)


def find(data: bytes) -> Iterator[Hit]:
    position = 0
    has_lines = b"\n" in data
    while spans := _NAME_TAIL.search(data, position):
        stem, end = spans[0]
        start = run_start(data, max(position, stem - names.LONGEST_NAME), stem, names.NAME_CHARACTERS)
        position = end
        if (kind := names.kind_of(data[start:end])) and kind is not names.HANDLE:
            elsewhere = multiline.value_elsewhere(kind, data, start, end) if has_lines else None
            hits, read_to = _value_of(kind, data, start, end)
            if elsewhere:
                hits, read_to = hits + elsewhere[0], max(read_to, elsewhere[1])
            yield from hits
            position = max(end, read_to)


def _value_of(kind: SecretKind, data: bytes, start: int, end: int) -> Reading:
    """The secrets that the name data[start:end] announces in the first syntax that fits, and how far it was read."""
    syntaxes = (_as_change, _as_assignment, _as_element, _as_flag, _as_member_of_pair, _as_item, _in_prose)
    for syntax in (_as_assignment,) if kind is names.AUTH else syntaxes:
        if reading := syntax(kind, data, start, end):
            return reading
    return [], end


def _as_change(kind: SecretKind, data: bytes, _start: int, end: int) -> Reading | None:
    def read(start: int) -> Reading:
        return read_value(kind, data, start, in_prose=True, unless_bare=lambda word: not values.is_out_of_place(word))

    if not (changed := _CHANGED.match(data, end)):
        return None
    hits, read_to = read(position := changed.end())
    to = _CHANGED_TO.search(data, read_to, read_to + 64) if hits or data[position : position + 1] in b"\"'" else None
    more, read_to = read(to.end()) if to else ([], read_to)
    return hits + more, read_to


def _as_assignment(kind: SecretKind, data: bytes, start: int, end: int) -> Reading | None:
    if assignment := _ASSIGNMENT.match(data, end):
        if kind is names.AUTH and (data[end] == ord("[") or assignment[3] in (b"->", WIDE_COLON)):
            return None
        hits, read_to = _assigned(kind, data, start, assignment)
        # A plan or a diff writes `old -> new`, and the old value may be a placeholder.
        arrow = _ARROW.match(data, read_to) or _ARROW_AFTER_NOTHING.match(data, assignment.end())
        more, read_to = read_value(kind, data, arrow.end()) if arrow else ([], read_to)
        return hits + more, read_to
    if not (encoded := _ENCODED_ASSIGNMENT.match(data, end)):
        return None
    # Read here as well as decoded, because only here does an encoded space not end the value.
    is_spaced_secret = kind.category == "password" and b"%20" in encoded[1]
    return read_whole(kind, data, *encoded.span(1)) if is_spaced_secret else ([], encoded.end())


def _as_element(kind: SecretKind, data: bytes, start: int, end: int) -> Reading | None:
    if data[start - 1 : start] == b">" and (sibling := _SIBLING_ELEMENT.match(data, end)):
        return read_whole(kind, data, *sibling.span(1))
    is_attribute = data.startswith(b'">', end) and _is_labelled_as_name(data, start)
    is_tag = is_attribute or names.tag_start(data, start) is not None
    if is_tag and (text := _ELEMENT.match(data, end + is_attribute)):
        start = text.start(text.lastindex or 0)
        return read_whole(kind, data, start, start + len(text[text.lastindex or 0].rstrip()))
    return None


def _as_flag(kind: SecretKind, data: bytes, start: int, end: int) -> Reading | None:
    if data[start] != ord("-") or data[start - 1 : start] == MARK_BYTE:
        return None
    gap = _NEXT_ARGUMENT.match(data, end)
    return read_value(kind, data, gap.end(), spaced=False, unless_bare=harmless.is_metavariable) if gap else ([], end)


def _as_member_of_pair(kind: SecretKind, data: bytes, start: int, end: int) -> Reading | None:
    """As in {"name": "password", "value": "x"}, in either order."""
    if not _is_labelled_as_name(data, start):
        return None
    if label := _VALUE_AFTER_NAME.match(data, end):
        hits, read_to = read_value(kind, data, label.end())
        second = _VALUE_AFTER_NAME.match(data, read_to) if hits else None
        more, read_to = read_value(kind, data, second.end()) if second else ([], read_to)
        return hits + more, read_to
    earlier = _VALUE_BEFORE_NAME.search(data, max(0, start - 600), start)
    return earlier and read_whole(kind, data, *earlier.span(earlier.lastindex or 0))


def _as_item(kind: SecretKind, data: bytes, start: int, end: int) -> Reading | None:
    """("password", "x") is a pair; a longer list may be one of field names, or of headers and values."""
    if data[start - 1 : start] == b"{" and (comma := _IN_TUPLE.match(data, end)):
        return read_value(kind, data, comma.end(), name_quoted=True)
    if not (comma := _NEXT_ITEM.match(data, end)):
        return None
    hits, end = read_value(kind, data, comma.end(), name_quoted=True)
    opens = _PAIR_OPENING.search(data, max(0, start - 20), start)
    if opens and data[end : end + 20].lstrip(b"\"' \t")[:1] in (b")", b"]"):
        return hits, end
    if data[end : end + 3].lstrip(b"\"' ").startswith(b":"):
        return [], max(comma.end(), end - names.LONGEST_NAME)  # That was the next key of an object.
    return [hit for hit in hits if not values.is_prose(data[hit[0] : hit[1]])], end


def _in_prose(kind: SecretKind, data: bytes, start: int, end: int) -> Reading | None:
    if gap := _CALL.match(data, end) or _QUOTED_IN_PROSE.match(data, end):
        # `secret "db" not found` names a secret; `password "x"` gives one.
        return read_value(kind, data, gap.end(), only=None if kind.category == "password" else values.looks_generated)
    if data[start - 1 : start] == b"/":
        return None
    reading: Reading = [], end
    if (gap := _BARE_IN_PROSE.match(data, end, end + 160)) and not gap[0].endswith(b" user: "):
        # A name of several words is a setting's, as in a configuration file.
        is_setting = kind in (names.PASS, names.PWD, names.SECRET) and b"_" in data[start:end]
        if is_setting or kind in (names.PASSWORD, names.PASSPHRASE):
            reading = read_value(kind, data, gap.end(), spaced=False, only=values.is_out_of_place, in_prose=True)
        elif kind is names.ONE_TIME_CODE and b" is" in gap[0] and (code := _CODE.match(data, gap.end())):
            reading = read_whole(kind, data, *code.span())
        elif kind in (names.SECRET, names.TOKEN):
            reading = read_value(kind, data, gap.end(), only=values.looks_generated, in_prose=True)
    later = (
        not reading[0]
        and kind in (names.PASSWORD, names.SECRET, names.TOKEN)
        and _LATER_IN_SENTENCE.match(data, end, end + 160)
    )
    if later and not _NAMES_SOMETHING_ELSE.search(later[0]):
        return read_value(kind, data, later.end(), spaced=False, only=values.is_token_shaped, in_prose=True)
    return reading


def _is_labelled_as_name(data: bytes, start: int) -> bool:
    # The search is slow, so it starts only as far back as it must, and only after an operator or a path.
    before = data[max(0, start - 12) : start].rstrip(b"\"' \t")
    reach = 96 if before.endswith(b"/") else 32
    return before.endswith((b":", b"=", b">", b"/")) and bool(
        _LABELLED_AS_NAME.search(data, max(0, start - reach), start)
    )


def _assigned(kind: SecretKind, data: bytes, start: int, assignment: re.Match[bytes]) -> Reading:
    closing, space_before, operator, space_after = assignment.groups()
    position = assignment.end()
    if space_after and not space_before and operator == b"=" and values.ASSIGNMENT.match(data, position):
        return [], position
    if operator == b":" and (annotation := _ANNOTATION.match(data, position)):
        is_literal = annotation[1] and data[annotation.end() : annotation.end() + 1] in b"\"'"
        return read_value(kind, data, annotation.end()) if is_literal else ([], position)
    if harmless.is_source_code(data, start, position, is_spaced=bool(space_before)):
        return [], position
    if operator != b":":
        return read_value(kind, data, position, name_start=start, name_quoted=bool(closing))
    ends_path = data[start - 1 : start] == b"/" and (space_after or data[start - 2 : start] != b"//")
    # A quoted name before a bare word stands in a sentence rather than in JSON.
    if closing and not (space_after and _SENTENCE.match(data, position)):
        return read_value(kind, data, position, name_quoted=True)
    if ends_path:
        # The last part of a path, as in "/etc/passwd: not found".
        return read_value(kind, data, position, only=values.looks_generated, in_prose=True)
    if harmless.is_in_identifier(kind, data, start, position):
        return [], position
    if space_after and harmless.is_diagnosis(kind, data, start, position):
        return [], position
    fits_sentence = harmless.continues_sentence if kind.category == "password" else values.is_word
    return read_value(kind, data, position, unless_bare=fits_sentence)
