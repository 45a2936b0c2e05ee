"""Events as plain lines in a pipe, written as fast as they are found."""

import sys
from collections.abc import Sequence

from loglens.cells import map_distinct
from loglens.cli.places import Places
from loglens.cli.wording import event_parts
from loglens.model import LEVELS, SECOND, Event, iso_time
from loglens.server.reply import printable
from loglens.sources.snapshots import Source

_LEVELS = [level.ljust(7) for level in LEVELS]


class EventPipe:
    def __init__(self, places: Places) -> None:
        self._places, self._width = places, 0

    def text_of(self, sources: Sequence[Source], events: Sequence[Event]) -> str:
        places = self._places.of(sources, [event.offset for event in events])
        self._width = width = max([self._width, *map(len, places)])
        seconds = map_distinct(_second, [None if event.time is None else event.time // SECOND for event in events])
        lines, below = list[str](), dict[int, list[str]]()
        for event, place, second in zip(events, places, seconds, strict=True):
            first, repeats, pairs, more = event_parts(event.message, event.repeats, event.fields, event.exception)
            time = second if event.time is None else f"{second}{event.time % SECOND // 1000:03}Z"
            logger = event.logger and f"{event.logger}: "
            if more:
                below[len(lines)] = more
            lines.append(f"{place.ljust(width)} {time} {_LEVELS[event.level]} {logger}{first}{repeats}{pairs}")
        unmarked = "".join(lines).encode(errors="ignore").decode()
        if not (unmarked.isascii() and unmarked.isprintable()):
            lines = list(map(printable, lines))
        for index, more in below.items():
            lines[index] += "".join(f"\n    {printable(line.expandtabs(4))}" for line in more)
        return "\n".join([*lines, ""])

    def write(self, text: str) -> None:
        sys.stdout.write(text)


def _second(second: int | None) -> str:
    """A time up to its milliseconds."""
    return "-".ljust(24) if second is None else iso_time(second * SECOND).removesuffix("000Z")
