"""The unaided search: its scans, and what it says when it finds nothing."""

from itertools import count

from loglens import limits
from loglens.analysis.onsets.close_up import CloseUp
from loglens.analysis.onsets.episodes import Episode, find_episodes
from loglens.analysis.onsets.signals import Finding, Kind, Scene, Signals
from loglens.model import UNKNOWN, iso_time
from loglens.tools.comparison.plan import within
from loglens.tools.comparison.sides import read_traffic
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


def search(call: Call, query: ResumableQuery) -> tuple[list[Episode], int, list[str]]:
    """The episodes, strongest first; the width of the buckets that they were found in; and notices."""
    selection = query.selection
    signals = query.whole_fold(call, "all", Signals(query.plan.fields, query.plan.requests()), selection)
    counted = signals.counted
    if counted.counts.first is None:
        return [], 0, [_NO_TIMES] if counted.counts.total else []
    traffic = read_traffic(call, query, "all", selection, counted)
    if not traffic.buckets:
        return [], 0, []
    numbers = count()

    def look(close: CloseUp) -> CloseUp:
        return query.whole_fold(call, f"close-up {next(numbers)}", close, within(selection, close.since, close.until))

    scene = Scene(signals, counted.patterns(), traffic)
    episodes, blips = find_episodes(scene, look)
    if episodes:
        notices = _of_onset(query, episodes[0], scene.timeline.width)
    else:
        notices = _of_no_onset(signals, blips) + [_PHASED] * scene.is_phased
        if counted.counts.untimed:  # With an onset, the scans of its two sides count these.
            notices.append(f"For lack of a time, {events(counted.counts.untimed)} could not be watched.")
    if scene.is_capped:
        notices.append(
            f"Only the {limits.WATCHED_PATTERNS} commonest warnings and errors, as many other patterns, and "
            f"{limits.WATCHED_FAMILIES} families of files were each watched alone; narrow the filters for the rest."
        )
    return episodes, scene.timeline.width, notices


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
    counted = signals.counted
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
