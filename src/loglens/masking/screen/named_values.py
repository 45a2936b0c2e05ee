"""Triggers for a secret-sounding name with the syntax that gives it a value, in text or in a JSON tree.

They mirror rules/assignments.py, rules/multiline.py and trees.py, and allow for the escapes of JSON strings.
"""

import re
from functools import lru_cache

from loglens.masking.rules import multiline, names, values
from loglens.masking.screen.excerpts import LONGEST, WORD_REST, Trigger, by_words, may_hide
from loglens.regexes import ByteRegex, alternation

# Names, by what they ask of a value: anything, more than a count, or something that looks generated.
_DEMANDING = (names.TOKEN, names.AUTH, names.MAYBE_PASSWORD, names.MAYBE_KEY)
_STRONG = names.ending_pattern(kind for kind in names.KINDS if kind not in _DEMANDING)
_MIDDLING = rf"(?:{names.ending_pattern([names.TOKEN])}|passw[\w.-]*)"
_WEAK = r"(?:(?:secret|token|[\w.-]key|api key)[\w.-]*|pats?(?:[\d_.-][\w.-]*)?)"
_NAME = f"(?:{_STRONG}|{_MIDDLING}|{_WEAK})"
_PASSWORD = names.ending_pattern(kind for kind in names.KINDS if kind.category == "password" and kind not in _DEMANDING)
_SETTING = (
    rf"_[\w.-]*{names.ending_pattern([names.PASS, names.PWD, names.SECRET])}"
    r"|(?:_key|(?:secret|securestring|cred[a-z]*|pass|pwd?|ps[kw]|auth_user)_)[\w.-]*"
)
_STEM = names.STEM_TO_END

_GAP = r"""["'`\]\\ \t]*"""
_OPERATOR = rf"(?:\[\d*\])?{_GAP}(?:\\t{_GAP})*(?:[:=]|->|%3d|\xef\xbc\x9a)"
_ASSIGNED = rf"{_OPERATOR}[>=]{{0,2}}(?:[ \t]|\\+t)*"
_IS = "(?: (?:is|was|to|of|set to|changed to))?:? "
_IN_PROSE = names.LINK_TO_VALUE
_OPENING_QUOTE = r"""[EN]?\\*["'`]"""
_LINE_END = r"(?:\n|$)"
_IN_STRING = r"""(?:[^"\\\n]|\\.)"""

# A structure, a block, or the first of two values.
_INDIRECT = r"""(?:\w*[\[{(]|[|>]|<<|\\+[nr]|[^\s,]* [-=]>)"""
# A word that is not a letter and then lowercase ones, and is not merely followed by punctuation.
_ODD_WORD = (
    r"""(?-i:[^\s"][a-z]*(?:[^a-z\s".,\\]|[.,]+[^\s".,]|\.*"[^\s,}]|\\[^n"]|\\"\w)"""
    r"""|[a-z]{16}|[^A-Za-z\s"(<\[][a-z]{3})"""
)
# A word with a run of ten letters and digits, not all of them digits, or with jumbled cases.
_GENERATED = (
    r"""(?:[^\s",]|,[^\s"\\]|"[^\s,}])*?"""
    rf"(?:[a-z][a-z0-9]{{9}}|\d[a-z][a-z0-9]{{5}}|\d{{5}}[a-z]|(?-i:{values.JUMBLE}))"
)
# Anything but a few digits that end the value: language models count tokens on every line.
_NO_COUNT = (
    r"""(?:[^\d\s]|[\d.]{16}|\d+(?:[^\d.\s,})"\\]|\.\d*[^\d\s,}"\\]|,[^\s"\\]|[})]+[^\s,})"\\\]]"""
    r"""|"[^\s,}]|\\[^n"]|\\"\w| [-=]>))"""
)

_LABEL = f"(?:{names.NAME_LABELS})"
_LABELLED = rf"""{_LABEL}{_GAP}[:=](?: *\{{[^\n]*"value" *:)?[>"'\\ \t]*(?:[^"=\n]|\\")*?{_STEM}"""
_VALUE_LABEL = rf"(?:{names.VALUE_LABELS}){_GAP}[:=]"

_ANY_STEM = ByteRegex(f"(?i){names.STEM}")
_NAME_AND_OPERATOR = re.compile(rb"""[\w.-]{1,128}+(["'`\]\\ \t]{0,80}+[:=])""")
_VALUE = re.compile(
    # A parsed number may have more digits than were written.
    rb"[>=]{0,2}+[ \t]*+(?!-?[\d.]++[eE][+-]?\d++ ?[,}])"
    # A structure up to its first closing brackets, or one word, but no list that mixes numbers and strings.
    rb"""(?:(?:\{|\[(?=\\*+["{]))[^\]}\n]*+[\]}]++|(?!\[[^"\]\n]*+"))""" + WORD_REST
)
_LABELS_VALUE = re.compile(
    rb"""(?i)%b["'\]\\ \t]*+[:=][>' \t]*+(?=(?:"([^"\\\n]{0,80}+)"|([\w./-]{1,80}+)[\s',;])?)""" % _LABEL.encode()
)


@lru_cache(maxsize=4096)
def _may_name_a_secret(preceded_name: bytes) -> bool:
    """Judges a name with the character before it. After a backslash, its first letter may belong to an escape."""
    name = preceded_name[1:]
    return bool(names.kind_of(name) or (preceded_name.startswith(b"\\") and names.kind_of(name[1:])))


def _preceded_name(data: bytes, start: int, end: int) -> bytes:
    head = data[start - 96 : end] if start >= 96 else b"\n" + data[:end]
    return head[len(head.rstrip(names.NAME_CHARACTERS)) - 1 :]


def _is_assigned_a_secret(data: bytes, start: int, _end: int) -> bool:
    assignment = _NAME_AND_OPERATOR.match(data, start)
    if assignment is None:
        return True
    name_end, end = assignment.span(1)
    name = _preceded_name(data, start, name_end)
    if data[name_end] == ord('"') and (name[0] != ord('"') or name[-1] in b".-"):
        return True  # As a JSON key it may read otherwise than in text.
    if not _may_name_a_secret(name):
        return False
    value = _VALUE.match(data, end, end + LONGEST)
    # In a plan another value follows an arrow, and in a connection string the value runs to a semicolon.
    if value is None or data.startswith((b"->", b"=>"), value.end()):
        return True
    return b";" in data[end : end + 130].partition(b"\n")[0] or may_hide(
        data, max(0, name_end - len(name)), value.end()
    )


def _names_a_secret(data: bytes, start: int, end: int) -> bool:
    """For a match that ends with a name and some punctuation."""
    name = _preceded_name(data, start, start + len(data[start:end].rstrip(b"\"'\\ \t(<>/,")))
    return _may_name_a_secret(name) or not names.has_stem(name[1:])


def has_stem_in_line(data: bytes, start: int, end: int) -> bool:
    line_end = data.find(b"\n", end - 1)
    return bool(_ANY_STEM.span(data, data.rfind(b"\n", 0, start) + 1, line_end + 1 or len(data)))


def _labels_a_secret(data: bytes, start: int, end: int) -> bool:
    labelled = (match[1] or match[2] for match in _LABELS_VALUE.finditer(data, start, end + 128))
    return any(not name or not name.isascii() or b" " in name or names.kind_of(name) for name in labelled)


ASSIGNMENT = Trigger(
    rf"(?i){_STRONG}{_OPERATOR}|{_MIDDLING}{_ASSIGNED}{_NO_COUNT}"
    rf"""|{_WEAK}{_ASSIGNED}(?:{_INDIRECT}|\w?\\*["'`]?{_GENERATED})"""
    rf"""|auth{_ASSIGNED}(?:["'`\\]|{_INDIRECT}|{_ODD_WORD}|{names.SCHEME_PATTERN})""",
    _is_assigned_a_secret,
)
# What may follow a name, and what confirms it.
_AFTER_A_NAME = {
    # A call, or an XML element or attribute.
    r"""\(\\*["']|<\\*/|["'\\]+>""": _names_a_secret,
    # An item of a list.
    rf"""\\*["'],(?:\t|\\+[nrt]| *(?:\[|[bu]\\*["']|\\*"[^"\n]*(?:" *[^: ]|{_LINE_END})"""
    rf"""|\\*'[^'\n]*(?:' *[^: ]|{_LINE_END})))""": None,
    r'\\*" \\*"[^-]': None,
    # Prose.
    rf"{multiline.ANNOUNCEMENT}[ \t]*\\+[nr](?:\\+[nrt]| )*[^\s\"\\]": None,
    rf"""\\*["']?:?(?: was| has been)? (?:changed|updated|rotated|modified)(?: from)? (?:\\*["'`]|{_ODD_WORD})""": None,
    rf"(?:{_IS}{_OPENING_QUOTE}|{_IN_PROSE}|{names.CLAUSE} +\w?\\*[\"'`]?){_GENERATED}": by_words,
}
_OTHERS = (
    # A flag, an XML element, or a tuple.
    Trigger(rf"(?i)(?:(?m:^)|[^\w.\n-]|\\[nrt])-[\w.-]*{_NAME}(?:[ \t,\\]|\" )", _names_a_secret),
    Trigger(rf"(?i)<[\w.:-]*{_NAME}[ >]", _names_a_secret),
    Trigger(rf'(?i)\{{[\w.-]*{_NAME}, ?(?:<<)?\\*"'),
    # A JSON key that goes on with other characters than a name in text has.
    Trigger(rf"""(?i)(?:{_STEM}|auth)(?:[^\w."\n\\-]|\\.){_IN_STRING}*" *:"""),
    # An item of a list, where what follows is not the next key of an object.
    Trigger(
        rf"""(?i){_STEM}(?:[^" \\\n]|\\.)*(?: (?:[^" \\\n]|\\.)*){{0,2}}" *, *"""
        rf"""(?:[\d\[{{-]|"[^"\\\n]*(?:" *[^: ]|\\|{_LINE_END}))"""
    ),
    # A name and a value as two members.
    Trigger(rf"(?i){_LABELLED}[^\n]*?{_VALUE_LABEL}", _labels_a_secret),
    Trigger(rf"(?i){_VALUE_LABEL}[^\n]*{_LABELLED}", _labels_a_secret),
    Trigger(r"(?i)form-data; ?name=[^\n]*\\n"),
    # Prose.
    Trigger(rf"(?i){names.ending_pattern([names.ONE_TIME_CODE])}{_IN_PROSE}\d{{4}}", by_words),
    Trigger(rf"(?i)(?:{_PASSWORD}|passw[\w.-]*){_IS}{_OPENING_QUOTE}[^,}}\n]", by_words),
    Trigger(
        rf"(?i)(?:{names.ending_pattern([names.PASSWORD, names.PASSPHRASE])}|{_SETTING}){_IN_PROSE}{_ODD_WORD}",
        by_words,
    ),
)
TRIGGERS = (*(Trigger(f"(?i){_NAME}(?:{rest})", confirm) for rest, confirm in _AFTER_A_NAME.items()), *_OTHERS)
# It matches what TRIGGERS do. Each copy of the names would add to the time in which RE2 builds a state.
ANY = alternation([f"(?i){_NAME}{alternation(_AFTER_A_NAME)}", *(trigger.pattern for trigger in _OTHERS)])
