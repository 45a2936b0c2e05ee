"""Telling trouble that lasts from a few bursts, each of which was over in moments."""

from collections.abc import Iterable

from loglens.analysis.onsets.close_up import CloseUp, Look
from loglens.analysis.onsets.signals import Finding, Kind, Scene
from loglens.model import ERROR, MINUTE, SECOND

_BRIEF, _SHARE_THAT_IS_BRIEF = MINUTE, 0.01  # Trouble for less than the shorter of these is a blip.
_HICCUP = 10 * SECOND  # A healthy service stalls or complains for this long, however short its log is.
_MOMENTS_IN_A_BLIP = 3  # A moment is a quarter of that.
_MOST_LOOKS, _MOST_BUCKETS_IN_A_LOOK = 10, 24
_MOST_MOMENTS = 20_000
_ERRORS_IN_AN_OUTAGE, _SHARE_IN_AN_OUTAGE = 200, 0.25  # So many are no blip, however brief.
_EVENTS_IN_A_CRASH = 10


def sort_out(findings: Iterable[Finding], scene: Scene, look: Look) -> tuple[list[Finding], list[Finding]]:
    """The lasting ones, and the blips, of findings that come strongest first.

    Only those that their own buckets leave in doubt are looked at closely.
    """
    length, looks = len(scene.timeline) * scene.timeline.width, 0
    lasting: list[Finding] = []
    blips: list[Finding] = []
    for finding in findings:
        brief = int(min(_BRIEF, _SHARE_THAT_IS_BRIEF * length))
        if finding.level < ERROR:
            brief = max(brief, min(_HICCUP, length // 10))
        moment = max(brief // 4, 1)
        busiest = _MOMENTS_IN_A_BLIP * max(moment // finding.width, 1)
        if not finding.counts:
            lasts = finding.stop.time - finding.start.time >= brief
        else:
            lasts = _is_outage(finding) or _is_spread(finding, finding.counts, busiest, len(finding.counts))
            is_in_doubt = finding.width > moment or not finding.has_ended
            if not lasts and is_in_doubt and len(finding.counts) <= _MOST_BUCKETS_IN_A_LOOK and looks < _MOST_LOOKS:
                looks += 1
                lasts = _lasts_close_up(finding, scene, look, moment)
        (lasting if lasts else blips).append(finding)
    return lasting, blips


def _lasts_close_up(finding: Finding, scene: Scene, look: Look, moment: int) -> bool:
    since, until = finding.start.time, finding.stop.time
    width = max(moment, (until - since) // _MOST_MOMENTS)
    close = look(CloseUp(finding.subject, scene.durations.fields, since, until, width))
    is_spread = _is_spread(finding, close.hits.values(), _MOMENTS_IN_A_BLIP, (until - since) // moment)
    return is_spread or _is_crash(finding, close, scene.last_time)


def _is_spread(finding: Finding, counts: Iterable[int], busiest: int, buckets: int) -> bool:
    """Whether the buckets other than the busiest still hold a good part of the excess."""
    rest, expected = sum(sorted(counts)[:-busiest]), finding.expected * (1 - busiest / max(buckets, busiest))
    return rest - expected >= max(1.5, (finding.count - finding.expected) / 4) or rest >= 30 + 3 * expected


def _is_outage(finding: Finding) -> bool:
    return finding.level >= ERROR and finding.count >= _ERRORS_IN_AN_OUTAGE and finding.share >= _SHARE_IN_AN_OUTAGE


def _is_crash(finding: Finding, close: CloseUp, end_of_log: int) -> bool:
    """A burst that the log ends with may be the start of anything."""
    first, last = min(close.first.values(), default=close.until), max(close.last.values(), default=close.since)
    is_last = end_of_log - last <= max((last - first) / 2, SECOND)
    return is_last and finding.kind is Kind.ERRORS and finding.count >= _EVENTS_IN_A_CRASH
