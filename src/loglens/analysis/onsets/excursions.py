"""The spans in which a series rises above what is usual for it, its own bursts and rhythms included."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log, sqrt

from loglens.analysis.likelihood import dividing_rate, rate_evidence
from loglens.analysis.onsets.ramps import foot_of_ramp
from loglens.analysis.onsets.series import Series
from loglens.analysis.timeline import Timeline
from loglens.model import DAY, MINUTE

_MOST_EPISODES = 5  # More rises than this are routine.
_MOST_SEARCHES = 14
_EVIDENCE_OF_AN_EDGE = 7.0
_EVIDENCE_OF_A_TRAIN = 4.0  # when each of its bursts counts as one event
_SCHEDULE_SLACK = 20 * MINUTE  # by which a daily or weekly job may be early or late
_START_UP, _SHARE_OF_START_UP = 10 * MINUTE, 0.02  # A rise within the shorter of these has no baseline.


@dataclass(frozen=True)
class Excursion:
    span: range
    evidence: float
    usual_rate: float
    is_ramp: bool  # The span then starts at the ramp's foot.
    has_ended: bool
    sure_span: range  # By its start the rise had surely begun, and until its stop it surely went on.


def excursions(series: Series, timeline: Timeline, needed: float, least_ratio: float) -> list[Excursion]:
    """`needed` is the evidence that chance would rarely give in any of the series that are searched."""
    search = _Search(series, timeline, needed, least_ratio)
    return [found for span, baseline in search.outliers() if (found := search.described(span, baseline))]


class _Search:
    def __init__(self, series: Series, timeline: Timeline, needed: float, least_ratio: float) -> None:
        self._series = series  # Scheduled rises are taken out of it as they are met.
        self._timeline, self._needed, self._least_ratio = timeline, needed, least_ratio

    def outliers(self) -> list[tuple[range, Series]]:
        """Spans, each with its baseline. Several are tested together, as in Rosner's test, or they hide each other."""
        spans, rest, runner_up = self._candidates()
        series = self._series
        spans.sort(key=lambda span: -series.evidence(span, rest))
        if _is_on_a_timer(spans, len(series.counts)):
            return []
        for count in range(min(len(spans), _MOST_EPISODES), 0, -1):
            chosen, rivals = spans[:count], spans[count:]
            baseline = series.without(chosen)
            if all(
                self._is_significant(span, baseline)
                and series.evidence(span, rest) >= 2 * runner_up
                and self._stands_out(span, rivals, rest)
                for span in chosen
            ):
                return [(span, baseline) for span in chosen]
        if len(spans) > _MOST_EPISODES:  # Routine rises may themselves have begun within the log.
            train = series.strongest(self._needed, trial_rates=(1.1,))
            baseline = series.without([train])
            scatter = Series(series.counts[train.start : train.stop], series.exposures[train.start : train.stop])
            if (
                self._is_significant(train, baseline)
                and series.evidence(train, baseline) >= _EVIDENCE_OF_A_TRAIN * scatter.dispersion(len(train))
                and train.start >= 5 * len(self._lull(train, baseline))
            ):
                return [(train, baseline)]
        return []

    def _candidates(self) -> tuple[list[range], Series, float]:
        """The strongest spans, taken out one by one; what is left; and the evidence of the best span in that."""
        spans: list[range] = []
        rest, jitter = self._series, 0.0
        for _ in range(_MOST_SEARCHES):
            span = rest.strongest(self._needed)
            evidence = rest.evidence(span)
            if evidence < self._needed or rest.rate(span) < self._least_ratio * rest.rate_outside(span):
                return spans, rest, min(evidence, self._needed / 2)
            jitter = jitter or rest.scatter(spared=max(len(rest.counts) // 10, 8))  # Incidents must not add to it.
            if evidence < self._needed * jitter or len(spans) > _MOST_EPISODES + 2:
                break
            span = self._one_part(span, rest)
            if scheduled := self._schedule(span, rest):
                self._series, rest = self._series.without(scheduled), rest.without(scheduled)
                continue
            remainder = rest.without([span])
            touching = [other for other in spans if _touch(span, other)]
            if touching and rest.evidence(span) < self._needed * remainder.dispersion(len(span)):
                return spans, rest, 0.0
            hull = range(min(one.start for one in (span, *touching)), max(one.stop for one in (span, *touching)))
            spans = [*(other for other in spans if other not in touching), hull]
            rest = rest.without([hull]) if touching else remainder
        return spans, rest, evidence

    def _one_part(self, span: range, series: Series) -> range:
        """Two rises with a long lull between them can score more together than either does alone."""
        while True:
            lull = series.most_below(dividing_rate(series.rate_outside(span), series.rate(span)), span)
            parts = range(span.start, lull.start), range(lull.stop, span.stop)
            is_long = len(lull) >= max(3, min(0.35 * len(span), 0.15 * len(span) + min(map(len, parts))))
            if not is_long or min(series.contrast(part, lull) for part in parts) < _EVIDENCE_OF_AN_EDGE:
                return span
            span = max(parts, key=series.evidence)

    def _schedule(self, span: range, series: Series) -> list[range]:
        """The span and its like in every other day or week, if at least half of those have such a rise too."""
        timeline, usual = self._timeline, series.rate_outside(span)
        since, until = timeline.start_of(span.start), timeline.end_of(span.stop - 1)
        excess = series.count(span) - usual * series.exposure(span)

        def rises_too(other: range) -> bool:
            expected = usual * series.exposure(other)
            return series.count(other) - expected >= max(excess / 6, 2.5 * sqrt(expected))

        for period in (DAY, 7 * DAY):
            if until - since > 0.75 * period:
                continue
            slack = _SCHEDULE_SLACK if until - since < 12 * _SCHEDULE_SLACK else 0
            others = timeline.repeats(since - slack, until + slack, period)
            risen = list(map(rises_too, others))
            # A job may skip a weekend. One that begins later in the log is news.
            if any(risen[:3]) and 2 * sum(risen) >= len(risen):
                return [
                    timeline.between(since - slack, until + slack),
                    *timeline.repeats(since - slack, until + slack, period, least_share=0),
                ]
        return []

    def _is_significant(self, span: range, baseline: Series) -> bool:
        """By quasi-likelihood: evidence is divided by the dispersion that the baseline shows at the span's scale."""
        series = self._series
        is_higher = series.rate(span) >= self._least_ratio * baseline.rate(baseline.whole)
        return is_higher and series.evidence(span, baseline) >= self._needed * baseline.dispersion(len(span))

    def _stands_out(self, span: range, rivals: Sequence[range], rest: Series) -> bool:
        """Sizes of bursts have heavy tails, so one that is only larger than the others must be far larger."""
        if not rivals:
            return True
        is_longer = len(span) >= 2 * sorted(map(len, rivals))[len(rivals) // 2]
        return self._series.evidence(span, rest) >= (2.5 if is_longer else 12) * self._series.evidence(rivals[0], rest)

    def _lull(self, span: range, baseline: Series) -> range:
        return self._series.most_below(dividing_rate(baseline.rate(baseline.whole), self._series.rate(span)), span)

    def described(self, span: range, baseline: Series) -> Excursion | None:
        """None if too little comes before the span to show that things were ever different."""
        series, usual = self._series, baseline.rate(baseline.whole)
        dispersion, lull = baseline.dispersion(len(span)), len(self._lull(span, baseline))
        before, after = range(span.start), range(span.stop, len(series.counts))

        def contrast(other: range) -> float:
            inside = series.count(span), series.exposure(span)
            return rate_evidence(*inside, baseline.count(other), baseline.exposure(other)) / dispersion

        start_up = min(_START_UP / self._timeline.width, _SHARE_OF_START_UP * len(series.counts))
        if len(before) < max(4 * lull, start_up, 2) or contrast(before) < _EVIDENCE_OF_AN_EDGE:
            return None
        foot = foot_of_ramp(series, baseline, span, dispersion)
        sure = (self._buckets_to_be_sure(order, usual, dispersion) for order in (span, span[::-1]))
        return Excursion(
            span if foot is None else range(foot, span.stop),
            series.evidence(span, baseline) / dispersion,
            usual,
            foot is not None,
            has_ended=len(after) > 2 * lull and contrast(after) >= _EVIDENCE_OF_AN_EDGE,
            sure_span=range(span.start + next(sure), span.stop - next(sure)),
        )

    def _buckets_to_be_sure(self, order: range, usual: float, dispersion: float) -> int:
        count, expected = 0, 1e-9
        for taken, index in enumerate(order):
            count, expected = count + self._series.counts[index], expected + usual * self._series.exposures[index]
            if (
                count > expected
                and count * log(count / expected) - count + expected > _EVIDENCE_OF_AN_EDGE * dispersion
            ):
                return taken
        return len(order)


def _touch(one: range, other: range) -> bool:
    gap = max(one.start, other.start) - min(one.stop, other.stop)
    return gap <= max(1, (len(one) + len(other)) // 4)


def _is_on_a_timer(spans: Sequence[range], length: int) -> bool:
    """Whether three or more rises come evenly, from one end of the log to the other."""
    starts = sorted(span.start for span in spans)
    gaps = [later - earlier for earlier, later in pairwise(starts)]
    if len(gaps) < 2 or max(map(len, spans)) > 2 * min(map(len, spans)) + 1:
        return False
    return max(*gaps, starts[0], length - starts[-1]) <= 1.05 * min(gaps) + 2
