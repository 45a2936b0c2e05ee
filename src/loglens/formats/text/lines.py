"""A text line format."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from loglens.formats import levels
from loglens.formats.text.pieces import regex
from loglens.memo import Memo
from loglens.model import UNKNOWN
from loglens.regexes import compile_pattern

# In a pattern: a line that fits this far begins an event of this time and level, whatever follows.
HEAD_END = "(?#head)"
# In a pattern: what stands before this may also be the envelope of another program's record.
PREFIX_END = "(?#prefix)"
# Around a piece of a pattern that never fails, consumes nothing, and only fills the group that is named.
FILLS, FILLED = "(?#fills {})", "(?#filled)"
_FILLER = re.compile(r"\(\?#fills (\w++)\).*?\(\?#filled\)")
CLOCK = r"[:.](?<=\d.)\d\d"  # the sign of a time of day
LEVEL_BELOW = re.compile(r"\n([^\W\d_a-z]{2,13}+): ")
_MOST_SPELLINGS = 512  # An access log has one for each status.
_PUNCTUATION = " \t|,;"


@dataclass(frozen=True)
class LineFormat:
    """The first line of an event, as a pattern.

    The groups `time`, `level`, `logger` and `message` are what they say. Where `level` gives none, `rank` (a
    number on `scale`) or `stray_level` does, unless the pattern is an operator's. Other groups are fields.

    Python's `re` runs the pattern, on single lines and on whole blocks: every repeat in it must be
    possessive or bounded, and none may cross a line end. An operator's pattern runs on RE2 instead.
    """

    name: str
    pattern: str
    samples: Mapping[str, tuple[str | None, str, str, str]] = field(default_factory=dict, compare=False)
    sign: str = ""  # a short pattern, for both `re` and RE2; the format is not sought in lines that lack it
    scale: levels.Scale = levels.USUAL
    spellings: Mapping[str, int] = field(default_factory=dict, hash=False)  # levels that only this format writes
    field_names: tuple[tuple[str, str], ...] = ()  # for fields whose names cannot be groups' names
    # The group that gives the field `duration_ms`, and the milliseconds in its unit. A group may also have that name.
    duration: tuple[str, float] | None = None
    duration_sign: str = ""  # a Hyperscan pattern for its lines, if they may give that in another unit
    is_access_log: bool = False  # the level comes from the field `status`, unless the group `level` gives one
    is_in_utc: bool = False  # its times name no zone, and are in UTC
    is_logfmt: bool = False  # the whole line is pairs, and the message is one of them
    is_one_line: bool = False  # its writer never breaks an event, so a stray line is not part of one
    has_level_below: bool = False  # the level and the message are on the second line
    has_outcome_below: bool = False  # it begins a Rails request, whose status on a later line gives the level
    detail: "LineFormat | None" = None  # of lines that have a header too, but go on with the message above them
    has_header_last: bool = False  # a record of several lines has its time and level in the last, which is a `detail`
    trailer: str = ""  # a pattern for the fields that end a record, and so stand in its last line if it has several
    directives: tuple[str, ...] = ()  # how the lines begin that name its columns or the like, and are no events
    is_rare: bool = False  # each of its lines has its sign and begins with no tab, so it is seldom even compiled
    from_operator: bool = False

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return compile_pattern(self.pattern) if self.from_operator else regex(self.pattern)

    @cached_property
    def groups(self) -> dict[str, int]:
        return dict(self.regex.groupindex)

    @property
    def _level_names(self) -> tuple[str, ...]:
        return ("level",) if self.from_operator else ("level", "rank", "stray_level")

    @property
    def _not_fields(self) -> tuple[str, ...]:
        return ("time", *self._level_names)

    @property
    def header_groups(self) -> list[str]:
        return [name for name in self._not_fields if name in self.groups]

    @property
    def is_judged_below(self) -> bool:
        """Whether the lines below a record's first may give it its level."""
        return self.has_level_below or self.has_outcome_below or self.has_header_last

    @cached_property
    def level_groups(self) -> list[str]:
        return [name for name in self._level_names if name in self.groups] + ["status"] * self.is_access_log

    @cached_property
    def content_groups(self) -> dict[str, str]:
        """The groups that hold text to show, by the name that it is shown under."""
        names = dict(self.field_names)
        return {names.get(group, group): group for group in self.groups if group not in self._not_fields}

    @cached_property
    def head_only(self) -> "LineFormat | None":
        head, found, _ = self.pattern.partition(HEAD_END)
        return replace(self, pattern=f"{head} *+(?P<message>.*+)", sign=CLOCK, is_rare=True) if found else None

    @cached_property
    def _header_numbers(self) -> list[int]:
        return [number for name, number in self.groups.items() if self.is_logfmt or name in self._not_fields]

    def __getstate__(self) -> dict[str, Any]:
        return {name: {} if name == "samples" else getattr(self, name) for name in self.__dataclass_fields__}

    def has_sign(self, text: str) -> bool:
        return regex(self.sign).search(text) is not None

    def fits(self, line: str) -> bool:
        """The sign is tested first, so that most formats' patterns are never compiled."""
        return self.has_sign(line) and self.regex.match(line) is not None

    def pattern_for(self, groups: Collection[str]) -> str:
        """A quicker pattern that matches the same lines, and may leave other groups out."""
        return _FILLER.sub(lambda piece: piece[0] if piece[1] in groups else "", self.pattern)

    def level(self, header: re.Match[str]) -> int:
        return next(
            filter(None, map(self.levels_by_spelling.__getitem__, map(header.group, self.level_groups))), UNKNOWN
        )

    def level_spelled(self, written: str | None) -> int:
        scale = levels.HTTP_STATUS if self.is_access_log else self.scale
        return (self.spellings.get(written) or levels.level_of(written, scale)) if written else UNKNOWN

    @cached_property
    def levels_by_spelling(self) -> Memo[int]:
        return Memo(self.level_spelled, _MOST_SPELLINGS)

    def level_below(self, below: str) -> int:
        """The level that the further lines of a record give it."""
        if self.has_level_below:
            return self.level_spelled(found[1]) if (found := LEVEL_BELOW.match("\n" + below)) else UNKNOWN
        return self.level_spelled(self.stated_last(below, "level")) or levels.of_rails_outcome(below)

    def stated_last(self, below: str, group: str) -> str | None:
        found = self.has_header_last and self.detail and self.detail.regex.match(below.rpartition("\n")[2])
        return found[group] if found else None

    def stream(self, header: re.Match[str]) -> tuple[str | None, ...]:
        """What tells this line's writer from the others of the file."""
        return tuple(map(header.group, self._stream_groups))

    @cached_property
    def _stream_groups(self) -> list[str]:
        names = ("host", "logger", "pid") if "host" in self.groups and "logger" in self.groups else ("pid",)
        return [name for name in names if name in self.groups]

    def continuation(self, below: str) -> str:
        """The lines below an event's first, without the level that opens them or the headers of its details."""
        if self.has_level_below and (found := LEVEL_BELOW.match("\n" + below)):
            return below[found.end() - 1 :]
        if not self.detail:
            return below
        match = self.detail.regex.match
        lines = (found["message"] if (found := match(line)) else line for line in below.split("\n"))
        # A header takes in the white space after it, by which a frame is known.
        return "\n".join("\t" * line.startswith(("at ", "... ")) + line for line in lines)

    def around_time_and_level(self, header: re.Match[str]) -> list[tuple[int, int]]:
        line = header.string
        taken = sorted(map(header.span, self._header_numbers))
        if self.is_logfmt:  # leave out whole pairs, so that the pairs that remain are the fields
            taken = [(line.rfind(" ", 0, low) + 1, high + (line[low - 1] in "\"'")) for low, high in taken if low > 0]
        spans, start = [], 0
        for low, high in [*taken, (len(line), len(line))]:
            if low > start + 1:
                spans.append((start, low))
            start = max(start, high)
        return spans


def bare(part: str) -> str:
    """A part of a header without the punctuation that sets it off."""
    part = part.strip(_PUNCTUATION).removesuffix(" -")
    is_enclosed = part[:1] + part[-1:] in ("[]", "()") and part.count(part[0]) == 1
    return part[1:-1].strip() if is_enclosed else part
