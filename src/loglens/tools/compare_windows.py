"""compare_windows: when trouble began, and how two stretches of time or two sets of files differ."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from loglens import limits
from loglens.analysis import differences
from loglens.analysis.differences import Difference, Slower
from loglens.analysis.onsets.episodes import Episode
from loglens.analysis.onsets.signals import Kind
from loglens.analysis.pattern_counts import CountedPattern, PatternCounts
from loglens.analysis.sides import Side
from loglens.analysis.values import NewValue
from loglens.execute.full_scan import FullScan
from loglens.execute.ranges import ENDLESS
from loglens.model import iso_time
from loglens.scan.batch import NO_TIME
from loglens.tools import notices
from loglens.tools.answer import Answer, RowBody
from loglens.tools.arguments import Argument, paging
from loglens.tools.comparison import onset
from loglens.tools.comparison.arrivals import arrivals, without_restatements
from loglens.tools.comparison.causes import causes, row_at
from loglens.tools.comparison.plan import Plan, begin, within
from loglens.tools.comparison.sides import extent, read_side
from loglens.tools.patterns import APPROXIMATE, ROWS, PatternRows
from loglens.tools.resumable import ResumableQuery, RowList, Unfinished, shown_times
from loglens.tools.selection import FILTERS, Selection
from loglens.tools.tool import Call, Tool

_CAUSES = ("lead_up", "suspects", "restarts", "episodes")
_DIFFERENCES = ("new", "gone", "changed", "slower", "stopped", "new_values")
_NO_REQUESTS = "No request ids link the events, so suspects rest on errors, silences and restarts alone."
_DOUBTFUL = (
    "So a rare pattern may be wrongly listed as new, gone or changed, and an onset may be missed or misplaced. "
    "The totals are exact."
)


@dataclass
class _Comparison:
    """It is filled step by step, so that it has what was known when the time limit stopped a scan."""

    head: dict[str, Any] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    is_approximate: bool = False
    # These wait for the last scan. Half a comparison would call new whatever the unread half holds.
    lists: dict[str, RowList] = field(default_factory=dict)


def run(call: Call) -> Answer:
    query: ResumableQuery = call.state or begin(call)
    plan: Plan = query.plan
    compared = _Comparison()
    with suppress(Unfinished):
        if plan.baseline or plan.at is not None:
            compared.head = shown_times(at=plan.at)
            _compare(call, query, compared)
        else:
            _at_onset(call, query, compared)
    lists = [compared.lists[name] for name in _CAUSES if name in compared.lists]
    lists += [compared.lists.get(name) or RowList(name, (), 0, dict) for name in _DIFFERENCES]
    # Until an onset is found, all that was searched is shown as the baseline.
    scans = {name: query.scans[name] for name in ("all", "baseline", "current") if name in query.scans}
    baseline, current = _side_shown(scans.get("baseline") or scans["all"]), _side_shown(scans.get("current"))
    answer = query.answer(call, lists, is_empty=not (baseline["total"] or current["total"]))
    answer.head = lambda _: compared.head | {"baseline": baseline, "current": current}
    answer.notices += compared.notices
    if compared.is_approximate or any(scan.fold.counted.is_approximate for scan in scans.values()):
        answer.notices += [APPROXIMATE, _DOUBTFUL]
    has_durations = any(any(scan.fold.durations.groups.values()) for scan in scans.values())
    if (name := call.arguments["value"]) and query.is_complete and not has_durations:
        answer.notices.append("No matching event has a duration in the value field.")
        notices.explain_names(call, query.selection, answer, "value", [name])
    return answer


def _side_shown(scan: FullScan[Any] | None) -> dict[str, Any]:
    if scan is None:
        return {"total": 0}
    since, until = extent(scan)
    return shown_times(since=since, until=until) | {"total": scan.fold.counted.counts.total}


def _at_onset(call: Call, query: ResumableQuery, compared: _Comparison) -> None:
    episodes, width, compared.notices = onset.search(call, query)
    if not episodes:
        return
    strongest, *others = episodes
    incidents = [range(other.at - width, (other.ended_at or ENDLESS) + width) for other in others]
    compared.head = _shown(strongest)
    _compare(call, query, compared, strongest, incidents)
    if others:
        row = partial(_episode_row, call, PatternRows(call, query.scans["all"].fold.counted))
        compared.lists["episodes"] = RowList("episodes", others, ROWS, row, len(others))


def _shown(episode: Episode) -> dict[str, str]:
    return shown_times(at=episode.at, ended_at=episode.ended_at) | {"onset": episode.kind.value}


def _episode_row(call: Call, rows: PatternRows, episode: Episode) -> RowBody:
    figures = _shown(episode) | {"count": episode.count}
    if not episode.example:
        return figures | {"content": {}}
    place, shape = episode.example
    patterns = (found.pattern for found in rows.found if shape in found.pattern.members)
    return row_at(call, place, figures, next(map(rows.content, patterns), {}))


def _around(query: ResumableQuery, at: int, ended_at: int | None) -> tuple[Selection, Selection]:
    selection, window = query.selection, query.plan.window
    if window:
        selection = within(selection, at - window, at + window)
    return within(selection, None, at), within(selection, at, ended_at)


def _compare(
    call: Call,
    query: ResumableQuery,
    compared: _Comparison,
    episode: Episode | None = None,
    incidents: Sequence[range] = (),
) -> None:
    at, ended_at = (episode.at, episode.ended_at) if episode else (query.plan.at, None)
    selections = (query.plan.baseline, query.selection) if at is None else _around(query, at, ended_at)
    baseline = read_side(call, query, "baseline", selections[0])
    current = read_side(call, query, "current", selections[1])
    if not (baseline.total or current.total):
        return
    counted = PatternCounts()
    for name, side in (("baseline", baseline), ("current", current)):
        counted.merge(side.counted)
        if not (side.total or episode):
            compared.notices.append(
                f"No event of the {name} side matched, so there is nothing to compare the other with."
            )
    if baseline.total and current.total and not (baseline.length and current.length):
        compared.notices.append("A side has no times, so rates are per event, not per second.")
    compared.is_approximate = counted.is_approximate or baseline.sightings.is_capped or current.sightings.is_capped

    rows = PatternRows(call, counted)
    pattern_row = partial(_pattern_row, rows)
    changes = differences.changes_in_rate(
        rows.found, baseline, current, are_runs=bool(call.arguments["baseline_sources"])
    )
    findings = episode.findings if episode else []
    silent = [finding.subject for finding in findings if finding.kind is Kind.SILENCE]
    stopped = differences.stopped(rows.found, baseline, current, {shape for one in silent for shape in one.shapes})
    if not stopped and (families := {one.family for one in silent if one.family}):
        stopped = _stopped_in(call, query, families, selections, rows)
    slower = differences.slower(
        rows.found, baseline.durations, current.durations, {finding.subject.field for finding in findings}
    )
    values = arrivals(call, query, selections, (baseline, current), at) if baseline.total and current.total else []
    values = without_restatements(values, [new.found.seen for new in changes["new"]])
    told = {shape for one in stopped for shape in one.found.pattern.members}
    if baseline.total:
        compared.notices += [_NO_REQUESTS] * (not query.plan.has_requests)
        why, early = causes(call, query, (baseline, current), rows, stopped, incidents)
        compared.lists, told = {listed.name: listed for listed in why}, told | early
    changes["gone"] = [one for one in changes["gone"] if told.isdisjoint(one.found.pattern.members)]
    compared.lists |= {name: RowList(name, listed, ROWS, pattern_row) for name, listed in changes.items()} | {
        "stopped": RowList("stopped", stopped, ROWS, pattern_row),
        "slower": RowList("slower", slower, ROWS, partial(_slower_row, call, rows)),
        "new_values": RowList("new_values", values, ROWS, partial(_value_row, call)),
    }


def _stopped_in(
    call: Call, query: ResumableQuery, families: set[str], selections: tuple[Selection, Selection], rows: PatternRows
) -> list[Difference]:
    """The patterns of services that fell silent while others went on writing the same ones."""
    sources = [source for source in query.selection.sources if source.family in families]
    baseline = read_side(call, query, "silent", replace(selections[0], sources=sources))
    current: Side = query.scans["current"].fold
    nothing = replace(query.plan.empty_side(), since=current.since, until=current.until)
    return differences.stopped(rows.found, baseline, nothing, baseline.counted.shapes)


def _pattern_row(rows: PatternRows, difference: Difference) -> RowBody:
    body, figures = rows.body(difference.found), difference.figures
    return {"id": body["id"]} | figures | body | figures


def _slower_row(call: Call, rows: PatternRows, slower: Slower) -> RowBody:
    content: dict[str, Any] = {"field": slower.field}
    pattern_id = {}
    if isinstance(slower.subject, CountedPattern):
        body = rows.body(slower.subject)
        content, pattern_id = content | body["content"], {"id": body["id"]}
    elif slower.subject:
        content["route"] = slower.subject
    unit = {"unit": slower.current.unit} if slower.current.unit else {}
    stats = {"baseline_stats": slower.baseline.sketch.stats(), "current_stats": slower.current.sketch.stats()}
    return {**pattern_id, **stats, **unit, "example": call.ids.event(*slower.current.example), "content": content}


def _value_row(call: Call, new: NewValue) -> RowBody:
    counts = {"baseline_count": new.baseline_count, "current_count": new.current.count}
    first = {} if new.first == NO_TIME else {"first_time": iso_time(new.first)}
    return {**counts, **first, "example": call.ids.event(*new.current.example), "content": {new.name: new.value}}


TOOL = Tool(
    "compare_windows",
    'The first call for "what broke, when and why?". With no arguments it dates each episode of errors, slowdown or '
    "silence, and gives what happened first (lead_up), suspect services and restarts, as evidence and not proof; then "
    "what is new, slower or stopped. Or give at, or a baseline.",
    (
        *FILTERS,
        Argument("at", "string", "Compare before and after this time."),
        Argument("window", "string", "Length on each side of at, like 15m; default all."),
        Argument("baseline_shift", "string", "Same hours this much earlier: 1d, 7d."),
        Argument("baseline_since", "string", "Start of a known good window."),
        Argument("baseline_until", "string", "Its end."),
        Argument("baseline_sources", "array", "Ids of a known good run.", most=limits.ROWS, splits=True),
        Argument("value", "string", "Duration field; found by default."),
        *paging(ROWS),
    ),
    run,
)
