"""Bytes to clean text: what is dropped from a line before anything reads it."""

import re

from loglens.regexes import holds
from loglens.spelling import COLOUR_CODE, SPELLED_COLOUR

_COLOUR_CODE = re.compile("\x1b" + COLOUR_CODE)
_SPELLED_COLOUR_CODE = re.compile(SPELLED_COLOUR)
_LEADING_JUNK = re.compile(r"^[\ufeff\0]++", re.MULTILINE)
_CARRIAGE_RETURNS = re.compile(r"(?<!\r)\r++$", re.MULTILINE)


def decoded(data: bytes, encoding: str) -> str:
    text = data.decode(encoding, "replace")
    # A few codecs, such as UTF-7, let lone surrogates through, and the masker's marks are made of them.
    return text if encoding == "utf-8" else text.encode(errors="replace").decode()


def clean(text: str) -> str:
    """Drop colour codes, byte-order marks and carriage returns. Lines stay lines: none is added or lost."""
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    if holds(text, "^[[") or holds(text, "#033["):
        text = _SPELLED_COLOUR_CODE.sub("", text)
    if "\ufeff" in text or "\0" in text:
        text = _LEADING_JUNK.sub("", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").rstrip("\r")
        if "\r" in text:
            text = _CARRIAGE_RETURNS.sub("", text)
    return text
