"""An event as a row of a result."""

from loglens import limits
from loglens.execute.pager import PagedEvent
from loglens.model import LEVELS, iso_time
from loglens.sources.snapshots import Source
from loglens.tools.answer import Row
from loglens.tools.arguments import Argument
from loglens.tools.ids import Ids

FIELDS = Argument(
    "fields",
    "array",
    'Names or globs to show. Default: those that fit; ["*"] for all.',
    most=limits.FIELD_GLOBS,
    splits=True,
)


def event_row(ids: Ids, source: Source, hit: PagedEvent, position: int = 0) -> Row:
    body = {
        "id": ids.event(source.id, source.generation, hit.offset),
        "source": source.id,
        **({} if hit.time is None else {"time": iso_time(hit.time)}),
        "level": LEVELS[hit.level],
        **({"inferred": list(hit.inferred)} if hit.inferred else {}),
        **({"repeats": hit.repeats} if hit.repeats else {}),
        "content": hit.content,
        **({"clipped": True} if hit.is_clipped else {}),
    }
    return Row("logs", body, position)
