"""The unaided search: its scans, and what it says when it finds nothing."""

from dataclasses import dataclass, field, replace
from itertools import count

from loglens import limits
from loglens.analysis.onsets.close_up import CloseUp
from loglens.analysis.onsets.episodes import Episode, find_episodes
from loglens.analysis.onsets.signals import Finding, Kind, Scene, Signals
from loglens.analysis.pattern_counts import PatternCounts
from loglens.analysis.sides import Side
from loglens.model import UNKNOWN, iso_time
from loglens.tools.comparison.plan import within
from loglens.tools.comparison.sides import extent, read_traffic
from loglens.tools.resumable import ResumableQuery
from loglens.tools.sentences import about, events
from loglens.tools.tool import Call

_FEW_EVENTS = 30
_EVENTS_IN_A_BURST = 10
_PHASED = (
    "The log keeps turning to new work, as a test run or a job does, so it has no usual rates and only errors were "
    "looked for. Give a good run as baseline_sources to see more."
)
_NO_TIMES = "No onset was found, since the events have no times; compare files with baseline_sources instead."


@dataclass
class Search:
    whole: Side  # all that was searched
    episodes: list[Episode] = field(default_factory=list)  # strongest first
    notices: list[str] = field(default_factory=list)
    width: int = 0  # of the buckets


def search(call: Call, query: ResumableQuery) -> Search:
    """It has no episodes while a scan is incomplete."""
    selection = query.selection
    signals = query.fold(call, "all", Signals(query.plan.fields, query.plan.requests()))
    counted = signals.counted
    since, until = extent(query, "all", selection, counted)
    found = Search(Side(counted=counted, since=since, until=until))
    if not (query.is_complete and counted.counts.total):
        return found
    if counted.counts.first is None:
        return replace(found, notices=[_NO_TIMES])
    traffic = read_traffic(call, query, "all", selection, counted)
    if not (query.is_complete and traffic.buckets):
        return found
    numbers = count()

    def look(close: CloseUp) -> CloseUp:
        near = within(selection, close.since, close.until)
        return query.fold(call, f"close-up {next(numbers)}", close, near) if query.is_complete else close

    scene = Scene(signals, counted.patterns(), traffic)
    episodes, blips = find_episodes(scene, look)
    if not query.is_complete:
        return found
    found.episodes, found.width = episodes, scene.timeline.width
    if episodes:
        found.notices += _of_onset(query, episodes[0], scene.timeline.width)
    else:
        found.notices += _of_no_onset(signals, blips)
        found.notices += [_PHASED] * scene.is_phased
        if counted.counts.untimed:  # With an onset, the scans of its two sides count these.
            found.notices.append(f"For lack of a time, {events(counted.counts.untimed)} could not be watched.")
    if scene.is_capped:
        found.notices.append(
            f"Only the {limits.WATCHED_PATTERNS} commonest warnings and errors, as many other patterns, and "
            f"{limits.WATCHED_FAMILIES} families of files were each watched alone; narrow the filters for the rest."
        )
    return found


def _of_onset(query: ResumableQuery, episode: Episode, width: int) -> list[str]:
    if episode.kind is Kind.SILENCE:
        return []
    profiles = query.findings().profiles.items()
    begun = [id for id, profile in profiles if profile.first_time and abs(profile.first_time - episode.at) <= 3 * width]
    notices = about(begun, "begins at about this time, so the onset may be no more than the start of that file")
    if episode.kind is Kind.OTHER:
        notices.append("No warning or error shows a lasting rise; at is where other events change.")
    return notices


def _of_no_onset(signals: Signals, blips: list[Finding]) -> list[str]:
    counted: PatternCounts = signals.counted
    has_durations = any(signals.durations.groups.values())
    sought = "a lasting rise in warnings, errors or other patterns" + ", a slowdown" * has_durations + " or a silence"
    bursts = [blip for blip in blips if blip.count >= _EVENTS_IN_A_BURST]
    if counted.counts.total < _FEW_EVENTS:
        verdict = f"but {counted.counts.total} events are too few to tell"
    elif bursts:
        verdict = f"though a brief burst of new trouble begins near {iso_time(bursts[0].start.time)}"
    else:
        verdict = "so the log looks steady, or was in trouble from its start"
    notices = [
        f"No onset was found: nothing shows {sought}, {verdict}. "
        "find_patterns with min_level=warning shows what trouble there is."
    ]
    if not has_durations:
        notices.append("No durations were found, so slowdowns were not looked for; value names a field that has them.")
    if counted.counts.levels[UNKNOWN] == counted.counts.total:
        notices.append("The events have no levels, so words such as failed and refused were taken to mean errors.")
    return notices
