"""Where a gradual rise leaves its baseline: a hinge, fitted by maximum likelihood."""

from collections.abc import Sequence
from math import inf, log, sqrt

from loglens.analysis.onsets.series import Series

_CELLS = 90
_EVIDENCE_OF_A_RAMP = 2.5


def foot_of_ramp(series: Series, baseline: Series, span: range, dispersion: float) -> int | None:
    """None if a step at the span's start fits about as well, or if the ramp starts there too."""
    stop = _end_of_climb(series, span)
    start = max(span.start - (stop - span.start), 0)
    step = -(-(stop - start) // _CELLS)
    start += (span.start - start) % step  # So the span starts on a cell's edge.
    cells = [range(index, min(index + step, stop)) for index in range(start, stop, step)]
    # Before the span the baseline stands in, since it leaves out other episodes.
    parts = [(baseline if cell.start < span.start else series, cell) for cell in cells]
    counts, exposures = [side.count(cell) for side, cell in parts], [side.exposure(cell) for side, cell in parts]
    usual = baseline.rate(range(start) if baseline.count(range(start)) >= 50 else baseline.whole)

    def fit(hinge: tuple[int, int]) -> float:
        return _likelihood(counts, exposures, usual, *hinge)

    edge, size = (span.start - start) // step, len(cells)
    best = max(((foot, top) for foot in range(0, edge + 4, 3) for top in range(size, max(foot, edge), -8)), key=fit)
    while True:
        near = [(best[0] + left, best[1] + right) for left in (0, -1, 1) for right in (0, -2, 2)]
        better = max(((foot, top) for foot, top in near if 0 <= foot < top <= size), key=fit)
        if better == best:
            break
        best = better
    # A step may fall inside a cell, and so is allowed one cell to climb.
    as_step = max(fit((foot, foot + width)) for foot in range(max(edge - 1, 0), edge + 2) for width in (0, 1))
    noise = max(dispersion, Series(counts[edge:], exposures[edge:]).scatter())
    if best[1] - best[0] < 4 or fit(best) - as_step < _EVIDENCE_OF_A_RAMP * noise:
        return None
    # A second, higher step also fits a ramp, but the buckets before the span then show nothing.
    foot = range(min(start + best[0] * step, span.start), span.start)
    count = baseline.count(foot)
    return foot.start if count > usual * baseline.exposure(foot) + sqrt(count) / 2 else None


def _end_of_climb(series: Series, span: range) -> int:
    """Where the span first comes near its highest: what follows says nothing of how it rose."""
    step = -(-len(span) // 8)
    parts = [span[index : index + step] for index in range(0, len(span), step)]
    highest = max(map(series.rate, parts))
    top = next(index for index, part in enumerate(parts) if series.rate(part) >= 0.75 * highest)
    climb = range(span.start, parts[min(top + 1, len(parts) - 1)].stop)
    return _end_of_climb(series, climb) if top == 0 and step > 8 and series.count(climb) > 200 else climb.stop


def _likelihood(counts: Sequence[int], exposures: Sequence[float], usual: float, foot: int, top: int) -> float:
    """Of a rate that is usual up to `foot`, climbs evenly until `top`, and then stays, against the usual one."""
    heights = [min((index + 0.5) / max(top - foot, 0.5), 1) for index in range(len(counts) - foot)]
    rows = list(zip(counts[foot:], exposures[foot:], heights, strict=True))
    excess = sum(counts[foot:]) - usual * sum(exposures[foot:])
    weight = sum(exposure * height for _, exposure, height in rows)
    if excess <= 0 or weight <= 0:
        return -inf
    return sum(count * log(1 + excess / weight * height / usual) for count, _, height in rows) - excess
