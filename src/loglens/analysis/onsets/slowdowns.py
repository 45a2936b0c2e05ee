"""Slowdowns: rises in the share of durations that are over a quantile, which no heavy tail can sway."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import accumulate, pairwise

from loglens.analysis.durations import ZERO, Group, above, quantile, slowing
from loglens.analysis.likelihood import evidence_needed
from loglens.analysis.onsets.excursions import excursions
from loglens.analysis.onsets.series import Series
from loglens.analysis.onsets.signals import Finding, Kind, Scene, Subject
from loglens.analysis.timeline import Timeline
from loglens.cells import where
from loglens.model import MINUTE

LEAST_SAMPLES = 30
_QUANTILES = (0.8, 0.95, 0.995)
_MOST_GROUPS = 60  # The busiest are searched alone, and all of them together.
_LEAST_SLOW = 5
_LEAST_RATIO_OF_SHARES = 1.5
_LEAST_SLOWING, _LEAST_SLOWING_OF_A_TAIL = 1.7, 2.5
_LENIENCE_FOR_A_HEAD = 0.85
_STRICTNESS_FOR_MOMENTS = 2.0  # A busy host doubles every duration for some seconds.
_SAMPLES_FOR_A_QUANTILE = 3000
_MIDDLE = 128

BucketGrades = list[bytes]  # the grades in each bucket of a timeline


def slowdowns(scene: Scene) -> Iterator[Finding]:
    timeline = scene.timeline.at_least(scene.durations.width)
    searches: list[tuple[str, BucketGrades, Mapping[Group, int]]] = []
    for name, groups in scene.durations.groups.items():
        merged = _by_pattern(scene, groups)
        pool: list[list[bytes]] = [[] for _ in range(len(timeline))]
        shifts: dict[Group, int] = {}
        for rank, members in enumerate(merged):
            cells = timeline.laid_out((groups[member] for member in members), scene.durations.width, b"")
            if rank < _MOST_GROUPS:
                searches.append((name, cells, dict.fromkeys(members, 0)))
            # Together, each group is measured from its own median, so that a change in the mix is no slowdown.
            shift = _MIDDLE - quantile(_ordered(b"".join(cells)), 0.5)
            table = bytes(min(max(grade + shift, ZERO + 1), 255) for grade in range(256))
            if _MIDDLE - shift > ZERO:
                shifts |= dict.fromkeys(members, shift)
                for index in where(cells):
                    pool[index].append(cells[index].translate(table))
        if len(merged) > 1:
            searches.append((name, list(map(b"".join, pool)), shifts))
    needed = evidence_needed(len(searches) * len(_QUANTILES) * len(timeline))
    for search in searches:
        yield from _slowdowns(timeline, *search, needed)


def _by_pattern(scene: Scene, groups: Mapping[Group, dict[int, bytes]]) -> list[list[Group]]:
    """The groups to search as one, busiest first: a route, the shapes of a pattern, or all that are too rare."""
    merged: list[list[Group]] = [[group] for group in groups if isinstance(group, str)]
    merged += [[shape for shape in pattern.members if shape in groups] for pattern in scene.patterns]
    sizes = {group: sum(map(len, cells.values())) for group, cells in groups.items()}

    def size(members: list[Group]) -> int:
        return sum(map(sizes.__getitem__, members))

    common = [members for members in merged if size(members) >= LEAST_SAMPLES]
    taken = {group for members in common for group in members}
    rare = [group for group in groups if group not in taken]
    return sorted(common + [rare] * (size(rare) >= LEAST_SAMPLES), key=size, reverse=True)


def _ordered(grades: bytes) -> list[int]:
    return sorted(grades[:: len(grades) // _SAMPLES_FOR_A_QUANTILE | 1]) or [ZERO]


def _slowdowns(
    timeline: Timeline, name: str, cells: BucketGrades, shifts: Mapping[Group, int], needed: float
) -> Iterator[Finding]:
    grades, sizes = b"".join(cells), list(map(len, cells))
    offsets, ordered = [0, *accumulate(sizes)], _ordered(grades)
    thresholds = {quantile(ordered, share) for share in _QUANTILES}
    # If most of the log is slow, only its beginning shows where usual ends.
    if (early := quantile(_ordered(grades[: len(grades) // 5]), 0.75)) < min(thresholds) - 2:
        thresholds.add(early)
    for threshold in sorted(thresholds):
        is_slow = above(grades, threshold)
        series = Series([is_slow.count(1, start, stop) for start, stop in pairwise(offsets)], sizes)
        for found in excursions(series, timeline, needed, _LEAST_RATIO_OF_SHARES):
            start, stop = offsets[found.span.start], offsets[found.span.stop]
            count = series.count(found.span)
            strictness = _STRICTNESS_FOR_MOMENTS if len(found.span) * timeline.width < MINUTE else 1
            if count >= _LEAST_SLOW and _is_much_slower(grades[:start], grades[start:stop], threshold, strictness):
                subject = Subject(field=name, thresholds=tuple((key, threshold - by) for key, by in shifts.items()))
                finding = Finding.of(Kind.SLOWDOWN, subject, found, series, timeline)
                lead = offsets[min(found.sure_span.start + 1, found.span.stop)] - start
                head = grades[start : min(start + max(4 * lead, LEAST_SAMPLES), stop)]
                # A harmless drift that came first must not date the slowdown, if another finding can.
                if not (found.is_ramp or _is_much_slower(grades[:start], head, threshold, _LENIENCE_FOR_A_HEAD)):
                    finding = replace(finding, start=finding.start._replace(sure_time=finding.stop.time))
                yield finding


def _is_much_slower(before: bytes, during: bytes, threshold: int, strictness: float = 1) -> bool:
    """Compares the middle one of the slow durations with the same quantile before. A ramp is judged by its end."""
    usual = _ordered(before)
    for part in (during, during[-max(len(during) // 3, LEAST_SAMPLES) :]):
        share = above(part, threshold).count(1) / len(part)
        least = _LEAST_SLOWING if share >= 0.4 else _LEAST_SLOWING_OF_A_TAIL
        # A high quantile of what came before may itself be an earlier episode.
        level = min(1 - share / 2, 0.99)
        if slowing(quantile(usual, level), quantile(_ordered(part), level), usual) >= least * strictness:
            return True
    return False
