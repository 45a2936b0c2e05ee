"""A masked copy of a stream of lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import orjson

from loglens.masking import marks
from loglens.masking.key_ranges import KEY_REACH
from loglens.masking.trees import unused_key

if TYPE_CHECKING:
    from loglens.masking.masker import Masker

_BATCH_BYTES = 4 * KEY_REACH
_STRING_OR_BARE_MARK = re.compile(rf'"(?:[^"\\]++|\\.)*+"?|(-?{marks.MARK.pattern})')


def redact_stream(masker: "Masker", lines: Iterable[str], counts: Counter[str] | None) -> Iterator[str]:
    for line, near_key in _with_key_nearness(masker, lines):
        body = line.rstrip("\r\n")
        yield _redacted(masker, body, near_key, counts) + line[len(body) :]


def _with_key_nearness(masker: "Masker", lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Holds each line back until the KEY_REACH bytes after it are known: an END may follow."""
    behind = b""
    held: list[tuple[str, bytes]] = []
    held_bytes = 0

    def release(keep_bytes: int) -> Iterator[tuple[str, bool]]:
        nonlocal behind, held_bytes
        data = behind + b"".join(encoded for _, encoded in held)
        ranges = masker.key_ranges(data)[::-1]
        start, released = len(behind), 0
        for line, encoded in held:
            end = start + len(encoded)
            if len(data) - end < keep_bytes:
                break
            while ranges and ranges[-1][1] <= start:
                ranges.pop()
            yield line, bool(ranges) and ranges[-1][0] < end
            start, released = end, released + 1
        del held[:released]
        behind, held_bytes = data[max(0, start - KEY_REACH) : start], 0

    for line in lines:
        held.append((line, line.encode(errors="replace") or b"\n"))
        held_bytes += len(held[-1][1])
        if held_bytes >= _BATCH_BYTES:
            yield from release(KEY_REACH)
    yield from release(0)


def _redacted(masker: "Masker", line: str, near_key: bool, counts: Counter[str] | None) -> str:
    if line.lstrip().startswith(("{", "[")):
        try:
            return _redacted_json(masker, line, near_key, counts)
        except (orjson.JSONDecodeError, orjson.JSONEncodeError, RecursionError):
            pass
    return masker.render(masker.mask(line, near_key=near_key), counts)


def _redacted_json(masker: "Masker", line: str, near_key: bool, counts: Counter[str] | None) -> str:
    """The line as written if that says the same as its masked tree, and otherwise the tree."""
    found: set[str] = set()
    value = orjson.loads(line)
    tree = masker.tree(value, near_key=near_key, found=found)
    masked = masker.mask(line, near_key=near_key, also=found)
    if tree is value and masked == line:
        return line
    in_tree: Counter[str] = Counter()
    expected = _rendered(masker, tree, in_tree)
    quoted = _STRING_OR_BARE_MARK.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], masked)
    written = masker.render(quoted)
    try:
        agrees = orjson.loads(written) == expected
    except orjson.JSONDecodeError:
        agrees = False
    if not agrees:
        written = orjson.dumps(expected).decode()
    if counts is not None:
        counts.update(in_tree)
    return written


def _rendered(masker: "Masker", value: Any, counts: Counter[str]) -> Any:
    if isinstance(value, dict):
        members: dict[str, Any] = {}
        for key, member in value.items():
            # Without pseudonyms, two addresses render alike.
            members[unused_key(masker.render(key, counts), members)] = _rendered(masker, member, counts)
        return members
    if isinstance(value, list):
        return [_rendered(masker, item, counts) for item in value]
    return masker.render(value, counts) if isinstance(value, str) else value
