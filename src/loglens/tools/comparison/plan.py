"""What compare_windows was asked to compare."""

from contextlib import suppress
from dataclasses import dataclass, replace

from loglens.analysis.durations import DurationFields, DurationStats
from loglens.analysis.services.requests import Requests
from loglens.analysis.services.sightings import ServiceFields, Sightings
from loglens.analysis.sides import Side
from loglens.errors import Refusal
from loglens.sources.snapshots import Changed, Source
from loglens.tools.arguments import read_length, read_time
from loglens.tools.fields import duration_fields, service_fields, shares_requests
from loglens.tools.resumable import ResumableQuery
from loglens.tools.selection import Selection, read_window, select
from loglens.tools.tool import Call


@dataclass(frozen=True)
class Plan:
    fields: DurationFields
    services: ServiceFields
    has_requests: bool  # Events were seen to share request ids.
    at: int | None = None
    window: int | None = None
    baseline: Selection | None = None  # if the caller chose it

    def requests(self) -> Requests | None:
        return Requests(self.services) if self.has_requests else None

    def empty_side(self) -> Side:
        return Side(DurationStats(self.fields), Sightings(self.services), self.requests())


def begin(call: Call) -> ResumableQuery:
    arguments, selection = call.arguments, select(call)
    at = read_time("at", arguments["at"], call.engine.settings.timezone)
    window = read_length("window", arguments["window"]) if arguments["window"] else None
    since, until = _baseline_window(call, selection)
    baseline = None
    if since is not None or until is not None or arguments["baseline_sources"]:
        if at is not None or window:
            raise Refusal(
                "at and window cannot go with a baseline of your own", "give either at, or the baseline_ arguments"
            )
        baseline, selection = _sides(call, selection, since, until)
    elif at is not None and at not in selection.filters.window:
        raise Refusal("at is not between since and until", "widen that range, or leave it out")
    fields = duration_fields(call, selection, arguments["value"])
    services = service_fields(call, replace(selection, sources=[*selection.sources, *(baseline or selection).sources]))
    return ResumableQuery(selection, Plan(fields, services, shares_requests(call, selection), at, window, baseline))


def _baseline_window(call: Call, selection: Selection) -> tuple[int | None, int | None]:
    window, filters = read_window(call, "baseline_since", "baseline_until"), selection.filters
    if not call.arguments["baseline_shift"]:
        return window
    shift = read_length("baseline_shift", call.arguments["baseline_shift"].removeprefix("-"))
    if window != (None, None):
        raise Refusal("baseline_shift cannot go with baseline_since or baseline_until", "give either")
    if filters.since is None:
        raise Refusal("baseline_shift has no hours to shift", "give since, and until if they do not run to the end")
    until = filters.until
    if until is None:
        ends = [last for source in selection.sources if (last := _last_time(call, source)) is not None]
        until = min(max([filters.since, *ends]) + 1000, filters.since + shift)
    if until - filters.since > shift:
        raise Refusal("baseline_shift is shorter than since to until, so the two overlap", "shorten the range")
    return filters.since - shift, until - shift


def _last_time(call: Call, source: Source) -> int | None:
    with suppress(Changed):
        return call.engine.catalog.profile(source).last_time
    return None


def _sides(call: Call, current: Selection, since: int | None, until: int | None) -> tuple[Selection, Selection]:
    baseline, filters = current, current.filters
    has_window = since is not None or until is not None
    if call.arguments["baseline_sources"]:
        baseline = select(call, "baseline_sources")
        if not call.arguments["sources"]:  # everything else
            taken = {source.id for source in baseline.sources}
            current = replace(current, sources=[source for source in current.sources if source.id not in taken])
    else:
        # The end that is left open meets the other window.
        until = filters.since if until is None else until
        if until is None or (since is not None and since >= until):
            raise Refusal("The baseline has no end", "give baseline_until, or a since that is after baseline_since")
        if not filters.has_window:
            current = current.narrowed(until, None)
        elif filters.since is None and until in filters.window:
            current = current.narrowed(until, filters.until)
    return baseline.narrowed(since, until) if has_window else baseline, current


def within(selection: Selection, since: int | None, until: int | None) -> Selection:
    """The part of a selection that lies in this stretch of time."""
    starts = [time for time in (since, selection.filters.since) if time is not None]
    stops = [time for time in (until, selection.filters.until) if time is not None]
    return selection.narrowed(max(starts, default=None), min(stops, default=None))
