"""The slow query log of MySQL and MariaDB, in which an entry is some lines of comment and then a statement."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from loglens.cells import without
from loglens.formats.cutting import GroupsRead
from loglens.formats.fields import RowObjects
from loglens.formats.frame.framer import Framer
from loglens.formats.frame.joining import Joined, join
from loglens.formats.frame.layouts import Layouts
from loglens.formats.json.records import frame_objects
from loglens.formats.records import Framed
from loglens.formats.text.pairs import typed

_TIME, _USER, _QUERY_TIME = "# Time: ", "# User@Host: ", "# Query_time: "
DURATION_SIGN = _QUERY_TIME  # as in a LineFormat
_PLAN = "# explain: "  # a row of MariaDB's plan for the statement
_REMARKS = ("#", "# No InnoDB statistics available for this query")
# The server writes these three lines whenever it opens the file.
_BANNER = re.compile(r"[^\n]{1,400}?, Version: \d[^\n]{0,200}? started with:$|(?i:tcp port): \d|Time {2,}+Id Command")
_ACCOUNT = re.compile(r"[^\[]{0,200}+\[([^\]]{0,200}+)\] @ ([^\s\[]{0,255}+) ?\[([^\]]{0,64}+)\]")
_FIGURE = re.compile(r"(?<!\S)(\w{1,64}+): {1,16}+(?!\w{1,64}+: )(\S++)")
_SETTING = re.compile(r"SET (?:\w{1,20}+=\d{1,20}+,){0,4}timestamp=([\d.]{1,20}+);$|use `?([^\s;`]{1,200}+)`?;$")


def is_slow_query_log(lines: Sequence[str]) -> bool:
    return all(any(line.startswith(opening) for line in lines) for opening in (_USER, _QUERY_TIME))


class SlowQueryFramer(Framer):
    def _classify(self, texts: Sequence[str], groups_read: GroupsRead) -> Layouts:
        layouts = Layouts(texts, range(len(texts)))
        layouts.take_blank()
        layouts.directives = layouts.take_if(map(_BANNER.match, layouts.others()))
        return layouts

    def _join(self, joined: Joined) -> None:
        join(joined, joined.layouts.other, self._joins)

    def _joins(self, previous: str, previous_kind: int, line: str, head: str) -> bool:
        # Older servers leave the time out of an entry that falls in the same second as the one before.
        return not line.startswith(_TIME) and (previous.startswith(_TIME) or not line.startswith(_USER))

    def _groups(self, joined: Joined, chosen: set[int] | None, groups_read: GroupsRead) -> Iterator[Framed]:
        heads, times = joined.heads if chosen is None else sorted(chosen), self.dialect.time_parser
        if entries := [head for head in heads if joined.lines.texts[head].startswith((_TIME, _USER))]:
            objects = RowObjects([_members(joined.text(head)) for head in entries])
            groups = frame_objects(entries, objects, self.dialect.keys, times)
            yield from (replace(group, is_composed=True) for group in groups)
        yield from self._strays(joined, without(heads, set(entries)), times, groups_read)


def _members(entry: str) -> dict[str, Any]:
    members: dict[str, Any] = {}
    lines = entry.split("\n")
    taken = 0
    while taken < len(lines) and _take(lines[taken], members):
        taken += 1
    if "Query_time" in members and re.fullmatch(r"\d{1,9}(?:\.\d{1,9})?", seconds := str(members["Query_time"])):
        members["duration_ms"] = round(float(seconds) * 1000, 3)
    return members | {"message": "\n".join(lines[taken:]).strip()}


def _take(line: str, members: dict[str, Any]) -> bool:
    """Add what a line says of its entry to `members`. False for the first line of the statement."""
    if line.startswith(_TIME):
        # The older form, 260901 12:00:00, names no zone, so the statement's own time is surer.
        if "T" in (stamp := line.removeprefix(_TIME).strip()):
            members["time"] = stamp
    elif line.startswith(_PLAN):
        members["explain"] = f"{members.get('explain', '')}\n{line.removeprefix(_PLAN)}".lstrip("\n")
    elif line.startswith("#") and not line.startswith("# administrator command:"):
        if account := _ACCOUNT.match(line) if line.startswith(_USER) else None:
            members |= {name: text for name, text in zip(("user", "host", "ip"), account.groups(), strict=True) if text}
        figures = _FIGURE.findall(line, account.end() if account else 0, 4096)
        members |= {name: _figure(text) for name, text in figures}
        return bool(account or figures) or line in _REMARKS
    elif setting := _SETTING.match(line):
        members.setdefault("time" if setting[1] else "database", setting[1] or setting[2])
    else:
        return False
    return True


def _figure(text: str) -> str | int | float:
    """Seconds are written with six decimals, whatever they are."""
    return float(text) if re.fullmatch(r"[0-9]{1,9}\.[0-9]{6}", text) else typed(text)
