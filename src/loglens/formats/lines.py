"""A text line format, and the event that one of its lines gives."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from textwrap import dedent
from typing import Any

import re2

from loglens.formats import levels, traces
from loglens.formats.jsontext import unescape
from loglens.formats.pairs import fields_in, typed
from loglens.masking import Masker
from loglens.model import UNKNOWN, Event

_NOT_FIELDS = ("time", "level", "rank")


@dataclass(frozen=True)
class LineFormat:
    """The first line of an event, as a pattern.

    The groups `time`, `level`, `logger` and `message` are what they say. `rank` is a number on `scale`
    that gives the level where `level` does not. Other groups are fields.

    Python's `re` runs the pattern, on single lines and on whole blocks: every repeat in it must be
    possessive or bounded, and none may cross a line end. An operator's pattern runs on RE2 instead.
    """

    name: str
    pattern: str
    samples: Mapping[str, tuple[str | None, str, str, str]] = field(default_factory=dict, compare=False)
    scale: str = "usual_scale"  # a name in `levels`
    spellings: tuple[tuple[str, int], ...] = ()  # levels that only this format writes
    field_names: tuple[tuple[str, str], ...] = ()  # for fields whose names cannot be groups' names
    is_access_log: bool = False  # the level comes from the field `status`
    is_logfmt: bool = False  # the whole line is pairs, and the message is one of them
    is_one_line: bool = False  # its writer never breaks an event, so a stray line is not part of one
    from_operator: bool = False

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return _compile(self.pattern, self.from_operator)

    @cached_property
    def groups(self) -> dict[str, int]:
        return dict(self.regex.groupindex)

    @cached_property
    def level_groups(self) -> list[str]:
        return ["status"] if self.is_access_log else [name for name in ("level", "rank") if name in self.groups]

    @cached_property
    def content_groups(self) -> dict[str, str]:
        """The groups that hold text to show, by the name that it is shown under."""
        names = dict(self.field_names)
        return {names.get(group, group): group for group in self.groups if group not in _NOT_FIELDS}

    def __getstate__(self) -> dict[str, Any]:
        return {name: {} if name == "samples" else getattr(self, name) for name in self.__dataclass_fields__}

    def stamp(self, header: re.Match[str]) -> str | None:
        return header["time"] if "time" in self.groups else None

    def level(self, header: re.Match[str]) -> int:
        scale = levels.HTTP_STATUS if self.is_access_log else getattr(levels, self.scale)
        for group in self.level_groups:
            written = header[group]
            if level := (self.spellings and dict(self.spellings).get(written)) or levels.level_of(written, scale):
                return level
        return UNKNOWN

    def fill(self, event: Event, header: re.Match[str], text: str, masker: Masker, near_key: bool) -> None:
        """Give `event` the content of `text`, whose first line `header` matched."""
        line_end = len(header.string)
        spans = {name: header.span(self.groups[group]) for name, group in self.content_groups.items()}
        spans = {name: span for name, span in spans.items() if span[0] >= 0}
        if "message" not in self.groups:
            spans["message"] = (header.end(), line_end) if header.end() < line_end else (0, line_end)
        around = self._around_time_and_level(header)
        # The whole record is in view: "password: x" must not become a logger and an innocent message.
        *pieces, rest = masker.slices(
            text, [*spans.values(), *around, (min(line_end + 1, len(text)), len(text))], near_key=near_key
        )
        parts = dict(zip(spans, pieces, strict=False))
        event.written = "\n".join(pieces[len(spans) :])
        event.logger = parts.pop("logger", "").strip()
        message = parts.pop("message", "")
        if self.is_logfmt:
            message = unescape(message)
            found = fields_in(event.written)
        else:
            found = {} if self.is_access_log else fields_in(message)
        event.fields = {
            name: typed(value) for name, part in parts.items() if (value := part.strip(" \t|")) not in ("", "-")
        }
        event.fields |= {
            name: value
            for name, value in found.items()
            if name not in self.content_groups or name in ("message", "logger")
        }
        if self.is_access_log:
            event.status = parts["status"]
        if rest:
            message = f"{message}\n{rest}" if message else dedent(rest)
        event.message, event.exception = traces.split(message)

    def _around_time_and_level(self, header: re.Match[str]) -> list[tuple[int, int]]:
        line = header.string
        taken = sorted(header.span(self.groups[name]) for name in _NOT_FIELDS if name in self.groups)
        if self.is_logfmt:  # leave out whole pairs, so that the pairs that remain are the fields
            values = sorted(span for span in map(header.span, self.groups) if span[0] > 0)
            taken = [(line.rfind(" ", 0, low) + 1, high + (line[low - 1] == '"')) for low, high in values]
        spans, start = [], 0
        for low, high in [*taken, (len(line), len(line))]:
            if low > start + 1:
                spans.append((start, low))
            start = max(start, high)
        return spans


@lru_cache(maxsize=256)
def _compile(pattern: str, from_operator: bool) -> re.Pattern[str]:
    if not from_operator:
        return re.compile(pattern, re.ASCII | re.MULTILINE)
    options = re2.Options()
    options.log_errors = False
    try:
        compiled: re.Pattern[str] = re2.compile(pattern, options)
    except re2.error:
        raise ValueError("not an RE2 pattern") from None
    return compiled
