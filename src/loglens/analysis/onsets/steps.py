"""Stretches of time in which requests took a step far more slowly, or went another way."""

from collections.abc import Iterator
from statistics import median
from typing import TypeVar

from loglens.analysis.likelihood import evidence_needed
from loglens.analysis.onsets.series import Series
from loglens.analysis.onsets.signals import Edge, Finding, Kind, Scene, Subject
from loglens.analysis.services.requests import Visit
from loglens.analysis.services.steps import LEAST_SLOWING, Sign, StepChange, changes_at, durations

T = TypeVar("T")

_LEAST_ODD_VISITS = 5
_NEARLY_ALL = 0.9
_FALSE_ALARMS = 0.01  # Its bound is loose here, since most steps are too rare to give such evidence.


def changed_steps(scene: Scene) -> Iterator[Finding]:
    needed = evidence_needed(len(scene.visits), _FALSE_ALARMS)
    for origin, made in scene.visits.items():
        for visits, is_odd in _oddities(made):
            span = _spell(is_odd)
            for change in changes_at(origin, visits[: span.start], visits[span.start : span.stop]):
                if change.evidence >= needed and (
                    kind := _kind_of(change, visits[: span.start], visits[span.start : span.stop], scene)
                ):
                    start, stop = (Edge(visits[at].moment.time, visits[at].moment.time) for at in (span[0], span[-1]))
                    start = start._replace(sure_time=visits[span[2]].moment.time)
                    has_ended = len(visits) - span.stop >= _LEAST_ODD_VISITS
                    shown = change.origin if change.sign is Sign.SKIPPED_STEP else change.target
                    subject = Subject(frozenset(scene.patterns[shown.pattern].members))
                    yield Finding(
                        kind, subject, change.evidence, scene.timeline.width, start, stop, has_ended, True, len(span)
                    )


def _oddities(visits: list[Visit]) -> Iterator[tuple[list[Visit], list[bool]]]:
    """For each step's duration and for its being taken, which visits differ from the earliest."""
    for target in dict.fromkeys(target for visit in visits for target in visit.steps):
        is_taken = [target in visit.steps for visit in visits]
        was_usual = 2 * sum(early := _earliest(is_taken)) > len(early)
        yield visits, [taken != was_usual for taken in is_taken]
        if timed := durations(visits, target):
            usual = median(length for length, _ in _earliest(timed))
            yield [visit for _, visit in timed], [length - usual >= LEAST_SLOWING for length, _ in timed]


def _earliest(items: list[T]) -> list[T]:
    return items[: max(len(items) // 5, 3)]


def _spell(is_odd: list[bool]) -> range:
    """The run in which odd visits most outnumber the others. If another comes near it, odd visits are routine."""
    if sum(is_odd) < _LEAST_ODD_VISITS:
        return range(0)
    series = Series([not odd for odd in is_odd], [1] * len(is_odd))
    span = series.most_below(0.5, series.whole)
    rivals = (series.most_below(0.5, rest) for rest in (range(span.start), range(span.stop, len(is_odd))))
    return span if len(span) >= max(_LEAST_ODD_VISITS, *(3 * len(rival) for rival in rivals)) else range(0)


def _kind_of(change: StepChange, before: list[Visit], visits: list[Visit], scene: Scene) -> Kind | None:
    """A calm line that is new is no trouble, nor is the loss of the one that it rewords."""
    if change.sign is Sign.SLOW_STEP:
        return Kind.SLOWDOWN
    if change.sign is Sign.NEW_STEP:
        return Kind.ERRORS if change.target.is_error else None
    if sum(change.target in visit.steps for visit in before) < _NEARLY_ALL * len(before):
        return None  # A step that some requests never took can fade with the mix of traffic.
    instead = {target for visit in visits for target in visit.steps if target in scene.visits}
    is_reworded = instead and all(
        target.service == change.target.service and scene.visits[target][0].moment >= visits[0].moment
        for target in instead
    )
    return None if is_reworded else Kind.OTHER
