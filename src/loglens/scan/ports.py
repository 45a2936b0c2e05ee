"""The port in a report of a failed connection. It says which dependency failed, so a shape keeps it.

Until a shape is cut into tokens, the port's digits are noncharacters, which no step takes for a value.
"""

import re

from loglens import marks
from loglens.regexes import deferred

_DIGITS, _PROTECTED_DIGITS = "0123456789", "".join(map(chr, range(0xFDD0, 0xFDDA)))
_PROTECT, _RESTORE = str.maketrans(_DIGITS, _PROTECTED_DIGITS), str.maketrans(_PROTECTED_DIGITS, _DIGITS)
_PROTECTED = deferred(f"[{_PROTECTED_DIGITS}]++")
ANY_PORT = _PROTECTED_DIGITS[0]
_FAILED_CONNECTION = deferred(
    r"refused|timed ?out|timeout|unreach|no route to|enotfound|already in use|eaddrinuse|dial tcp|to connect|t connect"
    r"|connection (?:failed|to )"
)
# A client's port, which follows one of these words or precedes an arrow, differs each time and is passed over.
_CLIENT = r"\b(?:from|by|for|client|peer|remote\w{0,8}+|pid)[ :=]{1,2}+[^\s,]{1,80}+(?: port \d++)?"
_HOST = rf"(?:(?<![\w.-])(?:\d{{1,3}}+(?:\.\d{{1,3}}+){{3}}|[A-Za-z][\w.-]{{0,200}}+)|[\]{marks.HEADS}{marks.TAGS}])"
_PORT = deferred(
    rf"{_CLIENT}|(?:{_HOST}:|\b[Pp]ort[ =:]{{1,2}}+)(?P<port>[1-9]\d{{1,4}}+)"
    rf"(?![\w@{marks.HEADS}-]|[.:][\w{marks.HEADS}])\.?",
    re.ASCII,
)


def tells_of_a_failed_connection(text: str) -> bool:
    return (":" in text or "ort" in text) and _FAILED_CONNECTION.search(text.lower()) is not None


def protect(line: str) -> str:
    """`line` with its first port of a server protected, and without a full stop that would join the port's token."""
    for found in _PORT.finditer(line):
        if found["port"]:
            return line[: found.start("port")] + found["port"].translate(_PROTECT) + line[found.end() :]
    return line


def set_aside(text: str) -> tuple[str, str]:
    """`text` with ANY_PORT for its protected port, and that port's digits, if it has one."""
    if text.isascii() or not (found := _PROTECTED.search(text)):
        return text, ""
    return text[: found.start()] + ANY_PORT + text[found.end() :], found[0].translate(_RESTORE)


def protected_in(url: str) -> str:
    """ANY_PORT with its colon, or else nothing."""
    return f":{ANY_PORT}" if f":{ANY_PORT}" in url else ""
