"""Rises in warnings and errors, and failing those, in other events."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from operator import itemgetter, sub

from loglens.analysis.likelihood import evidence_needed
from loglens.analysis.onsets.close_up import shown_time
from loglens.analysis.onsets.excursions import excursions
from loglens.analysis.onsets.series import Series
from loglens.analysis.onsets.signals import Edge, Finding, Kind, Scene, Subject
from loglens.model import ERROR, SECOND, UNKNOWN, WARNING
from loglens.scan.shapes import Shape

_LEAST_RATIO = 2.0
_LEAST_RATIO_OTHERWISE = 1.5  # by the measures of exposure that fit the series less well
_LEAST_ERRORS, _LEAST_WARNINGS, _LEAST_OTHERS = 5, 10, 20
_LEAST_SHARE_OF_OTHERS = 0.2  # Every release brings some new line; a flood of one is news.
_LEAST_RATIO_OF_OTHERS = 4.0
_EVENTS_TO_SMOOTH = 60
_EVENTS_WITHOUT_ERRORS, _LAST_MOMENTS = 200, 2 * SECOND


def rises_in_trouble(scene: Scene) -> Iterator[Finding]:
    """Each pattern is searched, and so are all errors together and all trouble, for many kinds that are each rare."""
    candidates = [(one.shapes, one.counts, one.seen.level) for one in scene.watched if one.seen.is_trouble]
    traffic = scene.everything
    for least in (ERROR, UNKNOWN):
        members = [(seen, shapes) for seen, shapes in scene.trouble if seen.level >= least]
        counts = scene.counts_of(seen for seen, _ in members)
        together = frozenset[Shape]().union(*(shapes for _, shapes in members))
        if members and all(together != shapes for shapes, _, _ in candidates):
            candidates.append((together, counts, min(seen.level for seen, _ in members)))
        traffic = list(map(sub, scene.everything, counts))
    needed, smoothed = evidence_needed(len(candidates) * len(traffic)), _smoothed(traffic)
    for shapes, counts, level in candidates:
        for found in _rises(scene, Kind.ERRORS, shapes, counts, level, smoothed, needed):
            if found.count >= (_LEAST_WARNINGS if level == WARNING else _LEAST_ERRORS):
                yield found


def first_error(scene: Scene) -> Iterator[Finding]:
    """Of a log that long had none. A steady service outlives a stray error, so its log must end there."""
    errors = [(seen.first, seen, shapes) for seen, shapes in scene.trouble if seen.level >= ERROR and seen.first]
    if not errors:
        return
    (first, seen, shapes), timeline = min(errors, key=itemgetter(0)), scene.timeline
    before = sum(scene.everything[: timeline.between(first - timeline.width, first).start])
    is_last = scene.last_time - first <= _LAST_MOMENTS
    if before >= max(_EVENTS_WITHOUT_ERRORS, sum(scene.everything) / 5) and (scene.is_phased or is_last):
        start, stop = Edge(shown_time(first), first), Edge(scene.last_time, scene.last_time)
        yield Finding(Kind.ERRORS, Subject(shapes), 0, timeline.width, start, stop, False, True, seen.count)


def rises_in_others(scene: Scene) -> Iterator[Finding]:
    """Where levels say that all is well, only a flood that lasts to the end counts: one that ends is a job."""
    candidates = [one for one in scene.watched if not one.seen.is_trouble and one.seen.count >= _LEAST_OTHERS]
    needed = evidence_needed(len(candidates) * len(scene.everything))
    for one in candidates:
        if _may_flood(one.counts, scene.everything, one.seen.level) or scene.is_filtered:
            traffic = _smoothed(list(map(sub, scene.everything, one.counts)))
            for found in _rises(scene, Kind.OTHER, one.shapes, one.counts, one.seen.level, traffic, needed):
                before = slice(scene.timeline.between(found.start.time, found.stop.time).start)
                usual_share = sum(one.counts[before]) / max(sum(scene.everything[before]), 1)
                least_share = max(_LEAST_SHARE_OF_OTHERS, _LEAST_RATIO_OF_OTHERS * usual_share)
                is_flood = scene.is_filtered or found.share >= least_share
                may_end = scene.is_filtered or one.seen.level == UNKNOWN
                if is_flood and found.count >= _LEAST_OTHERS and (may_end or not found.has_ended):
                    yield found


def _may_flood(counts: Sequence[int], everything: Sequence[int], level: int) -> bool:
    """A quick test that spares most patterns the search."""
    if level != UNKNOWN:
        tail = -max(len(counts) // 100, 5)
        return sum(counts[tail:]) >= _LEAST_SHARE_OF_OTHERS / 2 * sum(everything[tail:])
    peak = max(counts)
    return peak >= _LEAST_SHARE_OF_OTHERS * everything[counts.index(peak)]


def _rises(
    scene: Scene,
    kind: Kind,
    shapes: frozenset[Shape],
    counts: list[int],
    level: int,
    traffic: list[float] | None,
    needed: float,
) -> Iterator[Finding]:
    """A rise must hold both per second and per event, so that neither more traffic nor a quiet spell is one."""
    measures = [Series(counts, exposures) for exposures in (traffic, [1.0] * len(counts)) if exposures]
    series = measures[0]
    least_ratio = _LEAST_RATIO if kind is Kind.ERRORS else _LEAST_RATIO_OF_OTHERS
    for found in excursions(series, scene.timeline, needed, least_ratio):
        span = found.span
        before = range(max(span.start - max(2 * len(span), 10), 0), span.start)
        if all(_is_higher(measure, span, before) for measure in measures) and not _follows_its_file(
            scene, shapes, series, span, before
        ):
            share = series.count(span) / max(sum(scene.everything[span.start : span.stop]), 1)
            yield replace(Finding.of(kind, Subject(shapes), found, series, scene.timeline), level=level, share=share)


def _is_higher(series: Series, span: range, before: range) -> bool:
    """Than just before it, or than all that came before, which an earlier episode affects less."""
    usual = min(series.count(part) / max(series.exposure(part), 1e-9) for part in (before, range(span.start)))
    near = series.count(before) / max(series.exposure(before), 1e-9)
    return series.rate(span) >= _LEAST_RATIO_OTHERWISE * usual and series.rate(span) >= 1.2 * near


def _follows_its_file(scene: Scene, shapes: frozenset[Shape], series: Series, span: range, before: range) -> bool:
    """Whether the one service that writes a pattern merely got as much busier as the pattern did."""
    families = {one.family for one in scene.watched if one.shapes <= shapes} & scene.families.keys()
    if not families or len(families) == len(scene.families):
        return False
    traffic = [sum(counts) for counts in zip(*(scene.families[family] for family in families), strict=True)]
    by_file = Series(series.counts, list(map(sub, traffic, series.counts)))
    is_measure = all(by_file.exposure(part) > by_file.count(part) for part in (before, span))
    return is_measure and not _is_higher(by_file, span, range(span.start))


def _smoothed(traffic: Sequence[int]) -> list[float] | None:
    """A moving mean that is never 0, or None if there is too little traffic to measure anything by."""
    total, size = sum(traffic), len(traffic)
    if total < _EVENTS_TO_SMOOTH:
        return None
    reach, floor = _EVENTS_TO_SMOOTH * size // total // 2, total / size / 20
    sums = [0, *accumulate(traffic)]
    windows = ((max(index - reach, 0), min(index + reach + 1, size)) for index in range(size))
    return [max((sums[stop] - sums[start]) / (stop - start), floor) for start, stop in windows]
