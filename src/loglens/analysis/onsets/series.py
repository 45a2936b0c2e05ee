"""Counts over a timeline, each with the exposure that gave rise to it: time, traffic, or a number of samples."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import inf
from operator import sub

from loglens.analysis.likelihood import dispersion, dividing_rate, rate_evidence, scatter
from loglens.cells import where

_TRIAL_RATES = (1.1, 3, 20)  # times the mean: for a rise that fills most of the log, a part of it, or a moment
_LEAST_WINDOWS = 10


class Series:
    """A span is a range of bucket indexes."""

    def __init__(self, counts: Sequence[int], exposures: Sequence[float]) -> None:
        self.counts, self.exposures = counts, exposures
        self._counted = [0, *accumulate(counts)]
        self._exposed = [0.0, *accumulate(exposures)]
        self.busy = where(counts)
        self.whole = range(len(counts))

    def count(self, span: range) -> int:
        return self._counted[span.stop] - self._counted[span.start]

    def exposure(self, span: range) -> float:
        return self._exposed[span.stop] - self._exposed[span.start]

    def rate(self, span: range) -> float:
        """Never 0: where nothing was counted, half an event is assumed."""
        return max(self.count(span), 0.5) / max(self.exposure(span), 1e-9)

    def rate_outside(self, span: range) -> float:
        return max(self._counted[-1] - self.count(span), 0.5) / max(self._exposed[-1] - self.exposure(span), 1e-9)

    def evidence(self, span: range, baseline: "Series | None" = None) -> float:
        """That the rate in the span is higher than in all of `baseline`, or else than outside the span."""
        count, exposure = self.count(span), self.exposure(span)
        if baseline:
            return rate_evidence(count, exposure, baseline._counted[-1], baseline._exposed[-1])
        return rate_evidence(count, exposure, self._counted[-1] - count, self._exposed[-1] - exposure)

    def contrast(self, span: range, other: range) -> float:
        return rate_evidence(self.count(span), self.exposure(span), self.count(other), self.exposure(other))

    def without(self, spans: Iterable[range]) -> "Series":
        counts, exposures = list(self.counts), list(self.exposures)
        for span in spans:
            counts[span.start : span.stop] = exposures[span.start : span.stop] = [0] * len(span)
        return Series(counts, exposures)

    def strongest(self, needed: float, trial_rates: Sequence[float] = _TRIAL_RATES) -> range:
        """About the span with the most evidence (Kulldorff's scan statistic). A weak one is not worth refining."""
        mean, trials = self.rate(self.whole), [range(0)]
        for factor in trial_rates:
            trials.append(self._most_above(factor * mean))
            if self.evidence(trials[-1]) < needed / 8 and factor > trial_rates[0]:
                break
        best = max(trials, key=self.evidence)
        while self.evidence(best) > needed / 2:
            refined = self._most_above(dividing_rate(self.rate_outside(best), self.rate(best)))
            if self.evidence(refined) <= self.evidence(best):
                break
            best = refined
        return best

    def _most_above(self, rate: float) -> range:
        """The span whose count most exceeds this rate, by Page's cumulative sum."""
        counted, exposed = self._counted, self._exposed
        lowest, most, start, best = inf, 0.0, 0, (0, 0)
        for index in self.busy:
            if (before := counted[index] - rate * exposed[index]) < lowest:
                lowest, start = before, index
            if (excess := counted[index + 1] - rate * exposed[index + 1] - lowest) > most:
                most, best = excess, (start, index + 1)
        return range(*best)

    def most_below(self, rate: float, span: range) -> range:
        """The part of a span whose count falls furthest short of this rate."""
        shortfall, most, start, best = 0.0, 0.0, span.start, range(0)
        for index in span:
            shortfall += rate * self.exposures[index] - self.counts[index]
            if shortfall <= 0:
                shortfall, start = 0.0, index + 1
            elif shortfall > most:
                most, best = shortfall, range(start, index + 1)
        return best

    def dispersion(self, length: int) -> float:
        """How many times its mean the variance of a count is, over windows of up to this length. Chance gives 1."""
        longest = min(length, (len(self.counts) - self.exposures.count(0)) // _LEAST_WINDOWS)
        return max(1.0, *(self._pearson(max(step, 1)) for step in {longest, longest // 4, 1}))

    def _pearson(self, step: int) -> float:
        rate = self.rate(self.whole)
        ends = zip(
            [*self._counted[::step], self._counted[-1]], [*self._exposed[::step], self._exposed[-1]], strict=True
        )
        excess = [count - rate * exposure for count, exposure in ends]
        return dispersion(list(map(sub, excess[1:], excess)), self._counted[-1])

    def scatter(self, spared: int = 0) -> float:
        rate = self.rate(self.whole)
        residuals = [count - rate * exposure for count, exposure in zip(self.counts, self.exposures, strict=True)]
        return max(1.0, scatter(residuals, self._counted[-1], spared))
