"""A client's messages, one a line, read so that none of them is held whole if it is too large."""

import json
import re
from dataclasses import dataclass
from typing import BinaryIO

from loglens import limits

# Clients write a request's id before its params or after them, so it is sought at each end of a skipped line.
_END_BYTES = 1024
_ID = rb'\s*+"id"\s*+:\s*+(-?(?:0|[1-9][0-9]{0,17})|"[\x20\x21\x23-\x5b\x5d-\x7e]*+")\s*+'
_OTHER_MEMBER = rb'\s*+"(?:jsonrpc|method)"\s*+:\s*+"[^"\\]*+"\s*+'
_LEADING_ID = re.compile(rb"\s*+\{(?:%b,)*+%b," % (_OTHER_MEMBER, _ID))
_TRAILING_ID = re.compile(rb",%b(?:,%b)*+\}\s*+\Z" % (_ID, _OTHER_MEMBER))


@dataclass(frozen=True)
class Oversized:
    """A message over the limit, which was skipped."""

    request_id: int | str | None


def read_message(stream: BinaryIO) -> str | Oversized:
    """The next line, or an empty string at the end of the input."""
    part = stream.readline(limits.REQUEST_BYTES + 1)
    if len(part.removesuffix(b"\n")) <= limits.REQUEST_BYTES:
        return part.decode(errors="replace")
    head, tail = part[:_END_BYTES], part[-_END_BYTES:]
    while not tail.endswith(b"\n") and (part := stream.readline(limits.REQUEST_BYTES)):
        tail = (tail + part)[-_END_BYTES:]
    found = _LEADING_ID.match(head) or _TRAILING_ID.search(tail)
    return Oversized(json.loads(found[1]) if found else None)
