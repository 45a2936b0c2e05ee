"""The lists that say why: their scans, and their rows."""

from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from loglens import limits
from loglens.analysis.causes.lead_up import AroundOnset, Novelty, lead_up, lookback
from loglens.analysis.causes.restarts import Restart, restarts
from loglens.analysis.causes.suspects import Accusation, suspects
from loglens.analysis.differences import Difference
from loglens.analysis.mining import Pattern
from loglens.analysis.services.lifecycle import CRASH
from loglens.analysis.services.sightings import Sightings
from loglens.analysis.sides import Side
from loglens.analysis.values import Location
from loglens.cells import split_by
from loglens.execute.spot_reads import events_at
from loglens.model import LEVELS, iso_time
from loglens.scan.columns import Field
from loglens.scan.shapes import Shape
from loglens.tools.answer import RowBody
from loglens.tools.fields import sample_fields
from loglens.tools.patterns import ROWS, PatternRows
from loglens.tools.resumable import ResumableQuery, RowList, shown_times
from loglens.tools.tool import Call

_SHOWN = ("template", "exception_type", "exception_message")


def causes(
    call: Call,
    query: ResumableQuery,
    sides: tuple[Side, Side],
    rows: PatternRows,
    stopped: list[Difference],
    incidents: Sequence[range],
) -> tuple[list[RowList], set[Shape]]:
    """The lists, and the shapes in the lead-up. Two sets of files have only suspects."""
    (baseline, current), selection, services = sides, query.selection, query.plan.services
    before, pids = Sightings(services), Sightings(services, Field("pid"))
    at, approach = None if call.arguments["baseline_sources"] else current.since, range(0)
    if at is not None:
        approach = range(since := at - (reach := lookback(baseline)), at)
        before = query.whole_fold(call, "before", before, selection.narrowed(since, at))
        if "pid" in sample_fields(call, selection).labels:
            near = selection.narrowed(since - reach, min(at + reach, current.until or at))
            pids = query.whole_fold(call, "pids", pids, near)
    around = AroundOnset(baseline, current, before, [found.pattern for found in rows.found], approach, incidents)
    files = {source.id: source.name for source in selection.sources}
    seen = [*around.nearby.items(), *pids.seen.items()]
    writers = {service: files[one.first.place.source] for (service, _), one in seen}
    names = {service: service.name or _stem(call, file) for service, file in writers.items()}
    processes = restarts(around, pids, partial(_messages, call, query), names)
    first = lead_up(around) if at is not None else []
    lists = [
        RowList("lead_up", first, ROWS, partial(_lead_up_row, call, around, rows), limits.LEAD_UP),
        RowList("suspects", suspects(around, processes, stopped), ROWS, partial(_suspect_row, call, rows), 1),
        RowList("restarts", processes, ROWS, partial(_restart_row, call), 1),
    ]
    told = {shape for one in first for shape in around.patterns[one.pattern].members}
    return lists if at is not None else lists[1:2], told


def _stem(call: Call, name: str) -> str:
    """The name is masked whole, since a part of an address would not be known for one."""
    return PurePosixPath(call.masker.mask(name)).name.partition(".")[0]


def _messages(call: Call, query: ResumableQuery, places: list[Location]) -> dict[Location, str]:
    return {
        wanted[0]._replace(offset=event.offset): event.message
        for wanted in split_by((place.source for place in places), places).values()
        for events in events_at(call.engine, call.budget, call.masker, query.selection.sources, wanted)
        for event in events.whole()
    }


def _lead_up_row(call: Call, around: AroundOnset, rows: PatternRows, novelty: Novelty) -> RowBody:
    """Its template is of the shapes that were seen here, which may say more than the whole pattern's."""
    seen = novelty.seen
    members = [shape for shape in around.patterns[novelty.pattern].members if (novelty.service, shape) in around.nearby]
    content = {key: text for key, text in rows.content(Pattern(members)).items() if key in _SHOWN}
    figures = {"time": iso_time(seen.first.time), "level": LEVELS[seen.level], "count": seen.count}
    return row_at(call, seen.first.place, figures, content)


def _suspect_row(call: Call, rows: PatternRows, accusations: list[Accusation]) -> RowBody:
    service, _, _, pattern, example = accusations[0]
    content = {
        "service": service.name,
        "template": pattern is not None and rows.content(rows.found[pattern].pattern)["template"],
    }
    return row_at(call, example, {"signs": list(dict.fromkeys(one.sign.value for one in accusations))}, content)


def _restart_row(call: Call, restart: Restart) -> RowBody:
    first, last_time = restart.lines[0], max(line.last_time for line in restart.lines)
    crash = restart.first(CRASH)
    figures = {"count": restart.count, **shown_times(first_time=first.moment.time, last_time=last_time)}
    content = {"process": restart.process, "version": restart.version, "previous_version": restart.previous_version}
    return row_at(call, (crash or first).moment.place, figures | {"crashed": bool(crash)}, content)


def row_at(call: Call, example: Location, figures: dict[str, Any], content: dict[str, Any]) -> RowBody:
    shown = {key: text for key, text in content.items() if text}
    return {"source": example.source, **figures, "example": call.ids.event(*example), "content": shown}
