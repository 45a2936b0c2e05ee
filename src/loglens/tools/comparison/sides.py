"""Reading one side of a comparison."""

from dataclasses import replace

from loglens.analysis.onsets.signals import Signals
from loglens.analysis.pattern_counts import PatternCounts
from loglens.analysis.sides import Side
from loglens.analysis.traffic import Traffic
from loglens.execute.full_scan import FullScan
from loglens.query.filters import Filters
from loglens.tools.resumable import ResumableQuery
from loglens.tools.selection import Selection
from loglens.tools.tool import Call


def read_side(call: Call, query: ResumableQuery, name: str, selection: Selection) -> Side:
    side: Side = query.whole_fold(call, name, query.plan.empty_side(), selection)
    side.since, side.until = extent(query.scans[name])
    if side.since is not None and side.until is not None:
        traffic = read_traffic(call, query, name, selection, side.counted)
        side.length = side.until - side.since - traffic.idle_time(side.since, side.until)
    return side


def read_traffic(call: Call, query: ResumableQuery, name: str, selection: Selection, counted: PatternCounts) -> Traffic:
    """Of every event in a selection's window, whatever its other filters."""
    unfiltered = Filters(since=selection.filters.since, until=selection.filters.until)
    if selection.filters == unfiltered or not counted.counts.total:
        return counted.traffic
    return query.whole_fold(call, f"traffic of {name}", Traffic(), replace(selection, filters=unfiltered))


def extent(scan: FullScan[Side] | FullScan[Signals]) -> tuple[int | None, int | None]:
    """The part of a window in which the files were being written: a rate over any more would be too low."""
    profiles, filters, counts = scan.findings.profiles.values(), scan.filters, scan.fold.counted.counts
    firsts = [time for time in (counts.first, *(profile.first_time for profile in profiles)) if time is not None]
    lasts = [time + 1000 for time in (counts.last, *(profile.last_time for profile in profiles)) if time is not None]
    if not (firsts and lasts):
        return filters.since, filters.until
    since, until = max(min(firsts), filters.since or 0), min(max(lasts), filters.until or max(lasts))
    return (since, until) if since < until else (filters.since, filters.until)
