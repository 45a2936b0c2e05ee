"""Traces that a program printed through its logger, so that each of their lines has a header of its own."""

import re
from collections.abc import Sequence
from dataclasses import replace

from loglens.formats.text.lines import HEAD_END, PREFIX_END, LineFormat
from loglens.formats.text.pieces import MESSAGE

# A message that can only be a later line of a JVM's trace.
_IN_A_TRACE = (
    r"[ \t]{0,16}+(?:at [\w$./@<>-]++\((?:[\w$]++\.\w++(?::\d++|)|Native Method|Unknown Source[:\d]*+|<generated>)\)"
    r"|at \[internal classes\]|\.\.\. \d++ (?:more|common frames omitted)"
    r"|(?:Caused by|Suppressed): [\w$]++\.[\w$.]++(?![^:\n]))"
)
# A learned header may end before its thread.
_ASIDES = r"(?>(?:[(\[][^\n)\]]{1,100}+[)\]] ){0,2})"
_NOT_IN_A_TRACE = rf"(?>(?=[A-BD-RT-Zb-z])|(?!{_ASIDES}{_IN_A_TRACE}))"  # Most first letters settle it.
_BELOW_A_HEADER = re.compile(rf"[ \t](?<=\S.){_IN_A_TRACE}".encode())
# These logs take in whatever a program prints, so they may hold such a trace though their samples show none.
_CAPTURE_OUTPUT = ("websphere", "logcat", "logcat-time")


def with_headed_traces(formats: Sequence[LineFormat], sample: bytes) -> tuple[LineFormat, ...]:
    """A file's formats, in which such lines are details and so go on with the event above them."""
    has_one = bool(formats) and _BELOW_A_HEADER.search(sample)
    return tuple(_with_details(known) if has_one or known.name in _CAPTURE_OUTPUT else known for known in formats)


def _with_details(known: LineFormat) -> LineFormat:
    header = known.pattern.removesuffix(MESSAGE)
    if known.detail or known.from_operator or header == known.pattern or HEAD_END in header or PREFIX_END in header:
        return known
    detail = replace(known, pattern=f"(?>{header}){_ASIDES}(?={_IN_A_TRACE}){MESSAGE}", samples={})
    return replace(known, pattern=f"(?>{header}){_NOT_IN_A_TRACE}{MESSAGE}", detail=detail)
