"""The one way out: every result and error is masked, then cut to size, then serialized here."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from operator import attrgetter
from typing import Any, Protocol

import orjson

from loglens.errors import Refusal
from loglens.masking import Masker
from loglens.model import Event, unused_key
from loglens.rows import Clipper
from loglens.scan.hiding import map_texts
from loglens.scan.screen import masked_again
from loglens.server.narrowing import Narrowing
from loglens.sources.snapshots import Source
from loglens.tools.answer import Answer

# Characters that a reader cannot see, or that reorder what it sees. JSON already escapes those below a space.
INVISIBLE = re.compile(
    "[\x7f-\x9f\xad\u034f\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u2028-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U000110bd\U000110cd"
    "\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)


@dataclass(frozen=True)
class Reply:
    text: str
    rows: int = 0
    is_error: bool = False


def serialize(value: Any) -> str:
    return escape_invisible(_dumps(value).decode())


def _dumps(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:  # orjson writes no integer over 64 bits.
        return orjson.dumps(_with_huge_integers(value))


def _with_huge_integers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_huge_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_huge_integers, value))
    return orjson.Fragment(str(value)) if isinstance(value, int) and value.bit_length() > 63 else value


def escape_invisible(text: str) -> str:
    if text.isascii() and "\x7f" not in text:
        return text
    return INVISIBLE.sub(lambda character: json.dumps(character[0])[1:-1], text)


def printable(text: str) -> str:
    """For a terminal, where a control character could move the cursor or worse."""
    return escape_invisible(re.sub(r"[\x00-\x1f]", lambda control: repr(control[0])[1:-1], text))


def masked(value: Any, masker: Masker, counts: Counter[str] | None = None) -> Any:
    """`value`, ready to serialize. Events are masked long before this, but a piece of one may read differently."""
    if isinstance(value, str):
        return masker.render(masker.mask_again(value), counts)
    if isinstance(value, list):
        return [masked(item, masker, counts) for item in value]
    if isinstance(value, dict):
        shown: dict[str, Any] = {}
        for key, item in value.items():
            shown[unused_key(masked(key, masker, counts), shown)] = masked(item, masker, counts)
        return shown
    return value


class Pipe(Protocol):
    """Where a command's events go as text."""

    def text_of(self, sources: Sequence[Source], events: Sequence[Event]) -> str:
        """It may still hold marks."""

    def write(self, text: str) -> None: ...


def run_of(events: list[tuple[Source, Event]], masker: Masker, pipe: Pipe) -> Reply:
    """As `masked`, for many events at once: each piece is masked again, and then marks are spelled out."""
    sources, shown = zip(*events, strict=True) if events else ((), ())
    for part in ("message", "logger", "fields", "exception"):
        values = list(map(attrgetter(part), shown))
        if (again := map_texts(values, "", lambda texts, _: masked_again(texts, masker))) is not values:
            deque(map(setattr, shown, repeat(part), again), maxlen=0)
    return Reply(masker.render(pipe.text_of(sources, shown)), len(shown))


def failure(refusal: Refusal, masker: Masker) -> Reply:
    return Reply(serialize({"error": masked(masker.mask(str(refusal)), masker)}), is_error=True)


def success(
    answer: Answer, masker: Masker, max_bytes: int, token_length: int, issue_token: Callable[[object], str]
) -> Reply:
    """Raises Refusal if `max_bytes` leaves no room for a single row."""
    placeholder = "x" * token_length
    sheet = _Sheet(answer, masker, max_bytes, placeholder)
    if answer.fixed_fields is not None and answer.rows and not sheet.holds_all:
        sheet = _narrowed(sheet, Narrowing(answer, max_bytes), lambda one: _Sheet(one, masker, max_bytes, placeholder))
    size, shown = sheet.size, len(sheet.rows)
    if size(shown) > max_bytes:
        shown = max(sheet.rows_that_fit(), min(shown, 1))
        length = max_bytes
        while size(shown) > max_bytes:
            if not (shown and length):
                raise Refusal("max_bytes is too small for this result", f"raise it to {size(shown) + 256} or more")
            length = length * 3 // 4
            sheet.shorten_first(length)
    token = issue_token(answer.resume(shown)) if answer.resume and sheet.has_more(shown) else ""
    return Reply(sheet.text(shown, token), shown)


def _narrowed(whole: "_Sheet", narrowing: Narrowing, sheet_of: Callable[[Answer], "_Sheet"]) -> "_Sheet":
    """The first version that holds all its rows. With none, the last, if it holds more of them than the whole does."""
    sheet_at, last = cache(lambda number: sheet_of(narrowing.version(number))), len(narrowing.widest_first)
    narrowed = sheet_at(bisect_left(range(last), True, key=lambda number: sheet_at(number).holds_all))
    return narrowed if narrowed.rows_that_fit() > whole.rows_that_fit() else whole


class _Sheet:
    """An answer's parts, each masked and serialized once."""

    def __init__(self, answer: Answer, masker: Masker, max_bytes: int, placeholder: str) -> None:
        """`placeholder` is as long as a token."""
        self._answer, self._masker, self._max_bytes, self._placeholder = answer, masker, max_bytes, placeholder
        self._names: dict[str, tuple[str, Counter[str]]] = {}
        self._counts: Counter[str] = Counter()
        # They may repeat a caller's word.
        self._notices = masked(list(map(masker.mask, dict.fromkeys(answer.notices))), masker)
        self._content = masked(answer.content, masker, self._counts)
        self._names_in_notices = {id: masked(name, masker, self._counts) for id, name in answer.source_names.items()}
        self.rows: list[tuple[bytes, Counter[str]]] = []
        size = 0
        for row in answer.rows:
            self.rows.append(self._prepare(row.body))
            if row.source and row.source[0] not in self._names:
                counts: Counter[str] = Counter()
                self._names[row.source[0]] = masked(masker.mask(row.source[1]), masker, counts), counts
            if (size := size + len(self.rows[-1][0])) > max_bytes:
                break

    @property
    def holds_all(self) -> bool:
        return self.size(len(self.rows)) <= self._max_bytes

    def size(self, shown: int) -> int:
        return len(self.text(shown, self._placeholder).encode())

    def rows_that_fit(self) -> int:
        count = len(self.rows)
        return count if self.holds_all else max(bisect_right(range(count), self._max_bytes, key=self.size) - 1, 0)

    def has_more(self, shown: int) -> bool:
        return shown < len(self._answer.rows) or self._answer.has_more or self._answer.coverage is not None

    def shorten_first(self, length: int) -> None:
        body = self._answer.rows[0].body
        if "content" in body:
            clipper = Clipper(length // 16)
            content = {key: clipper.clip(value, length) for key, value in body["content"].items()}
            self.rows[0] = self._prepare(
                body | {"content": content} | ({"clipped": True} if clipper.has_clipped else {})
            )

    def text(self, shown: int, token: str) -> str:
        answer = self._answer
        result: dict[str, Any] = answer.head(shown) | {name: [] for name in answer.lists}
        counts, names = self._counts.copy(), self._names_in_notices.copy()
        for row, (written, in_row) in sorted(
            zip(answer.rows, self.rows[:shown], strict=False), key=lambda pair: pair[0].position
        ):
            result[row.list_name].append(orjson.Fragment(written))
            counts.update(in_row)
            if row.source and row.source[0] not in names:
                names[row.source[0]], in_name = self._names[row.source[0]]
                counts.update(in_name)
        result |= {
            "truncated": shown < len(answer.rows) or answer.has_more,
            "complete": answer.coverage is None,
            "skipped_lines": answer.skipped_lines,
        }
        optional = {
            "source_names": names,
            "coverage": answer.coverage
            and {key: value for key, value in answer.coverage._asdict().items() if value is not None},
            "continuation_token": answer.resume and self.has_more(shown) and token,
            "notices": self._notices,
            "content": self._content,
            "_redacted": counts and {**counts, "totalMatches": counts.total()},
        }
        return serialize(result | {key: value for key, value in optional.items() if value})

    def _prepare(self, body: dict[str, Any]) -> tuple[bytes, Counter[str]]:
        counts: Counter[str] = Counter()
        if "content" in body:
            # The keys here are the server's or the caller's. Those below them are the log's.
            body = body | {
                "content": {key: masked(value, self._masker, counts) for key, value in body["content"].items()}
            }
        return _dumps(body), counts
