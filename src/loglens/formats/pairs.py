"""Fields that a text line holds: `key=value` pairs and a trailing JSON object.

They are taken from masked text, so they need no masking of their own.
"""

import re
from itertools import islice
from typing import Any

from loglens.formats.jsontext import load_object, unescape
from loglens.masking import marks

KEY = r"[A-Za-z_@][\w.@/-]{0,63}+"
QUOTED = r'(?>(?:[^"\\\n]++|\\.)*)'  # what stands between double quotes
SINGLE_QUOTED = r"(?>(?:[^'\\\n]++|\\.)*)"
_MOST = 200

_PAIR = re.compile(rf"""(?<![^\s,;(\[{{|])({KEY})=(?:"({QUOTED})"|'({SINGLE_QUOTED})'(?!\w)|(\S*+))""", re.ASCII)
_NUMBER = re.compile(r"(?:0|-?[1-9][0-9]{0,18}+)(\.[0-9]{1,15}+)?")
_OBJECT_START = re.compile(r'(?<!\S)\{ ?"')
# A masked number leaves a mark where JSON wants a value.
_STRING_OR_MARK = re.compile(rf'"{QUOTED}"?|({marks.MARK.pattern})')


def typed(text: str) -> str | int | float:
    """A number where that loses nothing of how it was written."""
    found = _NUMBER.fullmatch(text)
    if not found:
        return text
    if not found[1]:
        return int(text)
    return number if repr(number := float(text)) == text else text


def fields_in(line: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if "{" in line:
        line, fields = _trailing_object(line)
    if "=" in line:
        for pair in islice(_PAIR.finditer(line), _MOST):
            key, double, single, bare = pair.groups()
            value = typed(_unwrap(bare)) if bare is not None else single if double is None else unescape(double)
            fields.setdefault(key, value)
    return fields


def _unwrap(value: str) -> str:
    """Leave out the punctuation of the sentence around a value."""
    value = value.rstrip(",;")
    for opener, closer in ("()", "[]", "{}"):
        if value.endswith(closer) and opener not in value:
            value = value.rstrip(closer)
    return value


def _trailing_object(line: str) -> tuple[str, dict[str, Any]]:
    body = line.rstrip().removesuffix(" []")  # Monolog's empty "extra"
    if body.endswith("}"):
        for start in islice(_OBJECT_START.finditer(body), 3):
            text = _STRING_OR_MARK.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], body[start.start() :])
            if (fields := load_object(text)) is not None:
                return body[: start.start()], fields
    return line, {}
