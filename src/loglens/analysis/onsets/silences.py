"""Silences: a steady pattern, or all of a service's log, stops for longer than its pace explains."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from math import inf, log
from operator import itemgetter, sub
from statistics import fmean, median_high, median_low

from loglens.analysis.likelihood import evidence_needed, scatter
from loglens.analysis.onsets.series import Series
from loglens.analysis.onsets.signals import Edge, Finding, Kind, Scene, Subject
from loglens.cells import where
from loglens.model import DAY, HOUR, MINUTE

_LEAST_BEATS = 8  # buckets with events, before a silence
_LEAST_EVENTS_IN_A_SPURT = 20  # Fewer, all within a minute, are a task that ran and finished.
_BEATS_FOR_A_PACE = 24
_LEAST_MISSED = 3.5
_LEAST_DISPERSION = 0.1  # Even a clock is allowed this much.
_DISPERSION_OF_A_TIMER = 0.5
_MOST_DISPERSION_OF_CLUMPS = 4
_EVENTS_IN_A_WINDOW, _MOST_WINDOWS = 12, 200
_MOST_SILENCES = 3  # More pauses than this are routine.
_MOST_GAPS = 60
_SHARE_OF_START_UP = 0.1  # What stops for good this early was part of starting up.
_SHARE_OF_THE_PAST = 0.8
_SHARE_PAUSED = 0.25  # What pauses for more of its time than this comes in spells, not steadily.
_WEEKEND = 3 * DAY + 6 * HOUR


def silences(scene: Scene) -> Iterator[Finding]:
    """Trouble that stops is no silence. Nor is a pattern or a file that another takes over from."""
    patterns = [one for one in scene.watched if not one.seen.is_trouble]
    candidates = [(Subject(one.shapes), one.counts) for one in patterns]
    if not scene.is_filtered:
        troubled = {one.family for one in scene.watched if one.seen.is_trouble} - {one.family for one in patterns}
        candidates += [(Subject(family=name), scene.families[name]) for name in scene.families if name not in troubled]
    timeline = scene.timeline
    # Each gap is a test, and nearly all of a series' gaps are too short to be one.
    needed = evidence_needed(len(candidates) * len(timeline) // 10)
    for subject, counts in candidates:
        beats = _Beats(counts, [1] * len(counts))
        for gap, evidence in _gaps(scene, beats, needed):
            peers = list(scene.families.values()) if subject.family else [one.counts for one in patterns]
            has_ended = gap.stop < len(timeline)
            # One line that pauses for longer than it had run comes in spells.
            is_a_spell = has_ended and not subject.family and len(gap) > gap.start - beats.busy[0]
            if (
                not is_a_spell
                and _is_witnessed(scene, gap)
                and (has_ended or not _is_replaced(beats, gap, peers, bool(subject.family)))
            ):
                start, stop = timeline.start_of(gap.start), timeline.end_of(gap.stop - 1)
                # It is sure only once a few events are overdue.
                delay = int(min(_LEAST_MISSED / beats.pace_before(gap.start), len(gap)) * timeline.width)
                edges = Edge(start, start + delay), Edge(stop, stop - delay)
                yield Finding(Kind.SILENCE, subject, evidence, timeline.width, *edges, has_ended)


class _Beats(Series):
    def gaps(self) -> list[range]:
        """The runs of empty buckets that come after enough beats."""
        ends = zip(self.busy[_LEAST_BEATS - 1 :], [*self.busy[_LEAST_BEATS:], len(self.counts)], strict=False)
        return [range(last + 1, following) for last, following in ends if following > last + 1]

    def pace_before(self, index: int) -> float:
        """Events a bucket, lately."""
        first = self.busy[max(bisect_left(self.busy, index) - _BEATS_FOR_A_PACE, 0)]
        return self.rate(range(first + 1, index))

    def missed(self, gap: range) -> float:
        """How many events were due, at the lower of the paces on its two sides."""
        pace, following = self.pace_before(gap.start), bisect_left(self.busy, gap.stop)
        if len(later := self.busy[following : following + _BEATS_FOR_A_PACE]) >= _LEAST_BEATS:
            pace = min(pace, self.rate(range(later[0], later[-1])))
        return pace * (len(gap) - (gap.stop == len(self.counts)))  # The last bucket may hold only a moment.

    def evidence_of_silence(self, gap: range, missed: float, buckets_in_an_hour: int) -> float:
        """Against no event coming by chance, by a negative binomial: the pace is an estimate, and it wanders."""
        longest = max(min(len(gap), (gap.start - self.busy[0]) // _LEAST_BEATS, buckets_in_an_hour), 1)
        short = self._windows(gap.start, min(longest, int(_EVENTS_IN_A_WINDOW / self.pace_before(gap.start)) + 1))
        long = self._windows(gap.start, longest)
        if (dispersion := scatter(short, sum(short))) < _DISPERSION_OF_A_TIMER:
            # Few windows can look regular by chance, so the estimate is widened by its own uncertainty.
            clumping = min(max(dispersion * (1 + 12 / len(short)), _LEAST_DISPERSION), 1)
        else:
            clumping = max((dispersion + 1) / 2, 1)  # the mean size of clumps whose sizes are geometric
        # The counts of long windows vary by chance, by clumps, and in proportion to their size by wandering.
        wandering = max(scatter(long, sum(long)) - min(dispersion, _MOST_DISPERSION_OF_CLUMPS), 0) / (fmean(long) or 1)
        known = min(self.count(range(gap.start)), 2 * max(_BEATS_FOR_A_PACE, missed))
        spread = 1 / known + wandering
        return log(1 + spread * missed / clumping) / spread

    def _windows(self, stop: int, step: int) -> list[int]:
        """The counts of the latest windows of this length before a bucket."""
        sums = self._counted[max(self.busy[0], stop - _MOST_WINDOWS * step) : stop][::-step]
        return list(map(sub, sums, sums[1:]))


def _gaps(scene: Scene, beats: _Beats, needed: float) -> Iterator[tuple[range, float]]:
    gaps = beats.gaps()
    if not gaps:
        return
    # A quick test spares a series whose longest gap is much like its others.
    lengths = sorted(map(len, gaps))
    if len(lengths) > 20 and lengths[-1] <= 2 * lengths[len(lengths) * 3 // 4]:
        return
    ranked = sorted(((beats.missed(gap), gap.start, gap) for gap in gaps), reverse=True)[:_MOST_GAPS]
    unusual: list[tuple[float, range]] = []
    for missed, _, gap in ranked:
        if len(unusual) > _MOST_SILENCES and missed <= unusual[_MOST_SILENCES][0]:
            break
        if missed < _LEAST_MISSED or not _is_scheduled(scene, beats, gap):
            unusual.append((min(missed, _on_other_days(scene, beats, gap)), gap))
            unusual.sort(key=itemgetter(0), reverse=True)
    routine = unusual[_MOST_SILENCES][0] if len(unusual) > _MOST_SILENCES else 0
    for missed, gap in sorted(unusual[:_MOST_SILENCES], key=lambda pair: pair[1].start):
        lived, size = gap.start - beats.busy[0], len(beats.counts)
        # What began late must have lasted far longer than its silence, or it was a surge.
        is_established = (lived >= _SHARE_OF_THE_PAST * gap.start or lived >= 3 * len(gap)) and (
            lived >= _SHARE_OF_START_UP * size or (gap.stop < size and lived >= len(gap))
        )
        is_spurt = lived * scene.timeline.width < MINUTE and beats.count(range(gap.start)) < _LEAST_EVENTS_IN_A_SPURT
        like = max(missed / 8, 2 * _LEAST_MISSED)
        paused = sum(len(other) for due, other in unusual if other != gap and due >= like)
        is_steady = paused <= _SHARE_PAUSED * (size - beats.busy[0] - len(gap))
        is_unheard_of = is_established and is_steady and not is_spurt and missed >= max(_LEAST_MISSED, 2.5 * routine)
        if (
            is_unheard_of
            and (evidence := beats.evidence_of_silence(gap, missed, HOUR // scene.timeline.width)) >= needed
        ):
            yield gap, min(evidence, max(missed, needed))
        else:  # It has paused for this long before.
            routine = max(routine, missed)


def _on_other_days(scene: Scene, beats: _Beats, gap: range) -> float:
    """At most how many events the same hours usually hold. Evening's pace overstates the night's."""
    timeline = scene.timeline
    others = timeline.repeats(timeline.start_of(gap.start), timeline.end_of(gap.stop - 1), DAY)
    counts = [beats.count(other) for other in others if other.start > beats.busy[0]]
    return 1.2 * median_high(counts) if counts and len(gap) * timeline.width < DAY else inf


def _is_scheduled(scene: Scene, beats: _Beats, gap: range) -> bool:
    """Whether it is about as quiet at this time on other days, or in other weeks."""
    timeline = scene.timeline
    since, length = timeline.start_of(gap.start), len(gap) * timeline.width
    for period, probe in ((DAY, min(length, 6 * HOUR)), (7 * DAY, length)):
        expected = beats.pace_before(gap.start) * probe / timeline.width
        # The first quarter is left out, since the day's last event comes a little sooner or later.
        others = timeline.repeats(since + probe // 4, since + probe, period) if length < _WEEKEND else []
        counts = [beats.count(other) for other in others if other.start > beats.busy[0] and other.start not in gap]
        if counts and median_low(counts) <= expected / 8:
            return True
    return False


def _is_witnessed(scene: Scene, gap: range) -> bool:
    """Whether some file was being written on both sides of the gap's start. Otherwise the logs simply end there."""
    start, spans = scene.timeline.start_of(gap.start), scene.traffic.by_source.values()
    return any((span.first or 0) < start <= (span.last or 0) for span in spans)


def _is_replaced(beats: _Beats, gap: range, peers: Sequence[Sequence[int]], is_family: bool) -> bool:
    """Whether something begins about when this stops, and goes on at a like pace: a new pod, or a reworded line."""
    pace = beats.pace_before(gap.start)
    reach = int(5 / pace + len(beats.counts) / (10 if is_family else 50))
    for counts in peers:
        busy = where(counts)
        if len(busy) >= 3 and busy[0] > beats.busy[0] + 3 / pace and abs(busy[0] - gap.start) <= reach:
            early = busy[1:_BEATS_FOR_A_PACE]  # The first bucket holds what is said on starting up.
            own_pace = sum(counts[early[0] : early[-1]]) / (early[-1] - early[0])
            if (
                pace / 4 <= own_pace
                and (is_family or own_pace <= 4 * pace)
                and busy[-1] - gap.start >= min(len(gap) / 2, reach)
            ):
                return True
    return False
