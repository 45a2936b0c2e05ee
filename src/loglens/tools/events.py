"""An event as a row of a result."""

from typing import Any

from loglens.model import LEVELS, iso_time
from loglens.sources.catalog import Source
from loglens.tools.ids import Ids


def event_body(
    ids: Ids, source: Source, offset: int, time: int | None, level: int, content: dict[str, Any], is_clipped: bool
) -> dict[str, Any]:
    return {
        "id": ids.event(source.id, source.generation, offset),
        "source": source.id,
        **({} if time is None else {"time": iso_time(time)}),
        "level": LEVELS[level],
        "content": content,
        **({"clipped": True} if is_clipped else {}),
    }
