"""How two sides differ: patterns that are new, gone, changed or stopped, and durations that rose."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise, repeat
from math import log
from typing import Any, NamedTuple

from loglens.analysis.durations import Distribution, DurationStats, Group, quantile, slowing
from loglens.analysis.likelihood import evidence_needed, rate_evidence, share_evidence
from loglens.analysis.pattern_counts import CountedPattern, Occurrences
from loglens.analysis.sides import Side
from loglens.cells import split_by
from loglens.model import ERROR, SECOND, iso_time
from loglens.scan.shapes import Shape

_LEAST_RATIO = 1.5
_LEAST_SLOWING_OF_A_TAIL = 2.0
_FALSE_ALARMS = 0.05  # a bound on the chance that a list holds anything for a steady log, which is nearer 0.01
_EVENTS_OF_REAL_TROUBLE = 4
_WEIGHT_OF_TROUBLE = 5
_LEAST_BEATS = 8
_OCCASIONS, _LEAST_OCCASIONS = 20, 5  # parts of the baseline
_FEW_DURATIONS = 10
_QUANTILES = (0.5, 0.8, 0.95, 0.99)
_POINTS_OF_A_DISTRIBUTION = 2000


class Difference(NamedTuple):
    found: CountedPattern
    figures: dict[str, Any]
    evidence: float


def _seen(side: Side, found: CountedPattern) -> Occurrences | None:
    shapes = [shape for shape in found.pattern.members if shape in side.counted.shapes]
    return side.counted.total_of(shapes) if shapes else None


def changes_in_rate(
    patterns: list[CountedPattern], baseline: Side, current: Side, *, are_runs: bool
) -> dict[str, list[Difference]]:
    """The lists `new`, `gone` and `changed`. Rates are per event if a side has no times.

    A run takes each step once, so between two runs no absence is chance.
    """
    lists: dict[str, list[Difference]] = {"new": [], "gone": [], "changed": []}
    then, now = (
        (baseline.length, current.length) if baseline.length and current.length else (baseline.total, current.total)
    )
    needed = evidence_needed(len(patterns), _FALSE_ALARMS)
    for found in patterns:
        before, after = (seen.count if (seen := _seen(side, found)) else 0 for side in (baseline, current))
        figures: dict[str, Any] = {"baseline_count": before, "current_count": after}
        evidence = rate_evidence(after, now, before, then) + rate_evidence(before, then, after, now)
        if not (before and after):
            if after or (before and (are_runs or _is_missed(found, baseline, then, now, needed))):
                lists["new" if after else "gone"].append(Difference(found, figures, evidence))
            continue
        ratio = (after / now) / (before / then)
        if abs(log(ratio)) >= log(_LEAST_RATIO) and evidence >= needed:
            lists["changed"].append(Difference(found, figures | {"rate_ratio": float(f"{ratio:.3g}")}, evidence))
    return {name: sorted(differences, key=_rank) for name, differences in lists.items()}


def _is_missed(found: CountedPattern, baseline: Side, then: int, now: int, needed: float) -> bool:
    """Whether chance does not explain a pattern's absence. A burst, such as a start-up's, counts as one occasion."""
    seen = baseline.counted.total_of(shape for shape in found.pattern.members if shape in baseline.counted.shapes)
    occasions = seen.count
    if seen.first is not None and baseline.length:
        occasions = len({bucket * baseline.counted.width * _OCCASIONS // baseline.length for bucket in seen.buckets})
    return occasions >= _LEAST_OCCASIONS and rate_evidence(seen.count, then, 0, now) >= needed


def _rank(difference: Difference) -> tuple[Any, ...]:
    """Trouble that recurs leads, and a line seen once comes last unless it is an error."""
    seen = difference.found.seen
    weight = _WEIGHT_OF_TROUBLE ** (seen.is_trouble + (seen.level >= ERROR))
    leads = seen.is_trouble and seen.count >= _EVENTS_OF_REAL_TROUBLE and difference.figures.get("rate_ratio", 1) >= 1
    is_lone = seen.count == 1 and seen.level < ERROR
    return is_lone, not leads, -difference.evidence * weight, -seen.count * weight, seen.example


def stopped(
    patterns: list[CountedPattern], baseline: Side, current: Side, silent: Collection[Shape]
) -> list[Difference]:
    """Calm patterns that came all through the baseline and are long overdue, or that are known to be `silent`."""
    rows = []
    for found in patterns:
        before, after = _seen(baseline, found), _seen(current, found)
        if not before or before.first is None or before.last is None or before.count < _LEAST_BEATS:
            continue
        if before.is_trouble or baseline.since is None or current.since is None or current.until is None:
            continue
        interval, width = (before.last - before.first) / (before.count - 1), baseline.counted.width
        starts = [baseline.since, *(bucket * width for bucket in sorted(before.buckets))]
        longest_gap = max(interval, *(later - earlier for earlier, later in pairwise(starts)))
        last = after.last if after and after.last is not None else before.last
        quiet = current.until - (last if after or baseline.until == current.since else current.since)
        is_steady = len(before.buckets) >= _LEAST_BEATS and 4 * longest_gap <= before.last - baseline.since
        is_overdue = is_steady and quiet >= 3 * longest_gap and (not after or quiet >= current.length / 10)
        if is_overdue or any(shape in silent for shape in found.pattern.members):
            figures = {
                "baseline_count": before.count,
                "current_count": after.count if after else 0,
                "source": before.last_source,
                "every_seconds": float(f"{interval / SECOND:.3g}"),
                "last_time": iso_time(last),
            }
            rows.append(Difference(found, figures, quiet / max(interval, 1)))
    return sorted(rows, key=lambda row: (-row.evidence, row.found.seen.example))


@dataclass
class Slower:
    field: str
    subject: str | CountedPattern | None  # a route, a pattern, or None for all the rest together
    baseline: Distribution
    current: Distribution
    evidence: float


def slower(
    patterns: list[CountedPattern], baseline: DurationStats, current: DurationStats, slowed: Collection[str]
) -> list[Slower]:
    """Each route or pattern is tested alone. If none is slower, a field's rare groups are tested together.

    For the fields that are known to have `slowed`, all groups are: otherwise a change in the mix would pass for that.
    """
    candidates: list[tuple[str, str | CountedPattern | None, Collection[Group]]] = []
    for name, groups in current.groups.items():
        candidates += [(name, group, [group]) for group in groups if isinstance(group, str)]
        candidates += [(name, one, one.pattern.members) for one in patterns if groups.keys() & one.pattern.members]
    needed = evidence_needed(len(candidates) * len(_QUANTILES), _FALSE_ALARMS)

    def tested(name: str, subject: str | CountedPattern | None, members: Collection[Group]) -> Iterator[Slower]:
        before, after = (side.total_of(name, members) for side in (baseline, current))
        if before and after and (evidence := _evidence_of_slowing(before.histogram, after.histogram)) >= needed:
            yield Slower(name, subject, before, after, evidence)

    rows = [row for candidate in candidates for row in tested(*candidate)]
    for name, groups in current.groups.items():
        sides = baseline.groups.get(name, {}), groups
        pooled = [
            group
            for group in sides[0] | groups
            if name in slowed
            or group is None
            or any(group not in side or sum(side[group].histogram) < _FEW_DURATIONS for side in sides)
        ]
        if len(pooled) > 1 and all(row.field != name for row in rows):
            rows += tested(name, None, pooled)
    # The fields of one event often time the same work, as a proxy's total and its upstream's do.
    rows.sort(key=lambda row: -row.evidence)
    return [alike[0] for alike in split_by((row.current.example for row in rows), rows).values()]


def _evidence_of_slowing(before: list[int], after: list[int]) -> float:
    """The best of several quantile tests, each of which must also show a real slowing."""
    usual, now, best = _ordered(before), _ordered(after), 0.0
    for level in _QUANTILES:
        threshold = quantile(usual, level)
        count, total = sum(after[threshold + 1 :]), sum(after)
        middle = min(1 - count / total / 2, _QUANTILES[-1])
        least = _LEAST_RATIO if middle <= 0.8 else _LEAST_SLOWING_OF_A_TAIL
        if slowing(quantile(usual, middle), quantile(now, middle), usual) >= least:
            best = max(best, share_evidence(count, total, sum(before[threshold + 1 :]), sum(before)))
    return best


def _ordered(histogram: list[int]) -> list[int]:
    """Grades in order, as many of each as its share gives."""
    scale = min(_POINTS_OF_A_DISTRIBUTION / sum(histogram), 1)
    return list(chain.from_iterable(repeat(grade, round(count * scale)) for grade, count in enumerate(histogram)))
