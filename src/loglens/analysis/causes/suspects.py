"""Where the fault most likely lies: the evidence against each service, summed."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from loglens import limits
from loglens.analysis.causes.lead_up import AroundOnset
from loglens.analysis.causes.restarts import Restart
from loglens.analysis.differences import Difference
from loglens.analysis.services.lifecycle import CRASH, STOP
from loglens.analysis.services.sightings import Moment, Service, Sighting
from loglens.analysis.services.steps import Sign, step_changes
from loglens.analysis.values import Location
from loglens.cells import split_by
from loglens.model import ERROR, MINUTE, SECOND, WARNING

# The evidence of signs that no test measures, in the units of a step's.
_OF_AN_END, _OF_A_FIRST_ERROR, _OF_A_SILENCE = 200.0, 100.0, 5.0
_ODDS_OF_THE_ORIGIN = 2  # A service logs a request as it arrives, so a delay is more often on the way out.
_AT_ONCE = 2 * SECOND


class Accusation(NamedTuple):
    service: Service
    sign: Sign
    evidence: float
    pattern: int | None
    example: Location


def suspects(around: AroundOnset, restarts: list[Restart], stopped: list[Difference]) -> list[list[Accusation]]:
    """The accusations against each service, with the strongest first."""
    made = [*_ends(around, restarts), *_first_errors(around), *_steps(around)]
    if all(one.sign is not Sign.FIRST_ERROR for one in made):  # Errors silence whatever lies downstream.
        made += _silences(around, stopped)
    made.sort(key=lambda one: -one.evidence)
    by_service = split_by((one.service for one in made), made).values()
    # One fault shows in many steps, so each further sign adds less than the one before.
    return sorted(by_service, key=lambda signs: -sum(one.evidence / rank for rank, one in enumerate(signs, 1)))[
        : limits.SUSPECTS
    ]


def _ends(around: AroundOnset, restarts: list[Restart]) -> Iterator[Accusation]:
    """A process that ended before the errors began is a cause. One that ended later may be a victim."""
    errors = (one.seen.first.latest for one in around.novelties if one.seen.level >= ERROR and not one.seen.changes)
    begun = max(min(errors, default=0), around.approach.stop) + _AT_ONCE
    for restart in restarts:
        if line := restart.first(CRASH, STOP):
            sign = Sign.CRASHED if restart.first(CRASH) else Sign.STOPPED
            evidence = _OF_AN_END if line.moment.time <= begun else _OF_A_SILENCE
            service, pattern, moment = restart.service, line.shape and around.pattern_of.get(line.shape), line.moment
            if line.said.process and service == line.service:  # Only its supervisor has a log.
                service = Service(restart.process)
            elif line.said.process:
                pattern, moment = _last_words(around, service, line.moment) or (pattern, moment)
            yield Accusation(service, sign, evidence, pattern, moment.place)


def _last_words(around: AroundOnset, service: Service, end: Moment) -> tuple[int | None, Moment] | None:
    """The gravest thing that a service said nearby, or else the nearest to its end."""
    said = [(shape, seen) for (writer, shape), seen in around.nearby.items() if writer == service]
    said.sort(key=lambda pair: (pair[1].level < ERROR, abs(pair[1].first.time - end.time)))
    return next(((around.pattern_of.get(shape), seen.first) for shape, seen in said), None)


def _first_errors(around: AroundOnset) -> Iterator[Accusation]:
    """A new error says less where many kinds are usual, and less for each service that had one sooner."""
    baseline = around.baseline.sightings.seen.items()
    usual = {key for key, seen in baseline if seen.level >= ERROR and around.is_earlier(seen)}
    usual = {(service, shape) for service, shape in usual if not (around.incidents and around.is_rare([shape]))}
    trouble = [one for one in around.novelties if one.seen.level >= WARNING and _is_part_of_it(one.seen, around)]
    # An access log's errors only repeat those of what stands behind it, and a lone warning is chance.
    errors = [one for one in trouble if one.seen.level >= ERROR and not one.seen.value.shape.status]
    errors = errors or [one for one in trouble if one.seen.count > 1]
    firsts = [group[0] for group in split_by((one.service for one in errors), errors).values()]
    for rank, one in enumerate(firsts, 1):
        evidence = _OF_A_FIRST_ERROR / (1 + len(usual)) ** 2 / rank
        yield Accusation(one.service, Sign.FIRST_ERROR, evidence, one.pattern, one.seen.first.place)


def _is_part_of_it(seen: Sighting, around: AroundOnset) -> bool:
    """Trouble that was over before the onset is a stray, and so is one event that comes long after."""
    if seen.changes or not around.approach:
        return not seen.changes
    at = around.approach.stop
    return seen.last.latest >= at - _AT_ONCE and (seen.count > 1 or seen.first.time <= at + MINUTE)


def _steps(around: AroundOnset) -> Iterator[Accusation]:
    """A skipped or new step accuses its target. A slow one is shared by its ends, by how many of their steps slowed."""
    if not (around.baseline.requests and around.current.requests):
        return
    baseline = around.baseline.requests.visits(around.patterns, around.successors)
    current = around.current.requests.visits(around.patterns, {})
    changes = step_changes(baseline, current)
    steps = {(origin, target) for origin, visits in current.items() for visit in visits for target in visit.steps}
    taken = Counter(point.service for step in steps for point in step)
    slowed = Counter(
        point.service for one in changes if one.sign is Sign.SLOW_STEP for point in (one.origin, one.target)
    )
    for one in changes:
        if one.sign is not Sign.SLOW_STEP:
            evidence = one.evidence if one.sign is Sign.SKIPPED_STEP or one.target.is_error else one.evidence / 2
            yield Accusation(one.target.service, one.sign, evidence, one.target.pattern, one.reached.place)
            continue
        ends = (one.origin, one.left, _ODDS_OF_THE_ORIGIN), (one.target, one.reached, 1)
        shares = [odds * slowed[point.service] / taken[point.service] for point, _, odds in ends]
        for (point, moment, _), share in zip(ends, shares, strict=True):
            yield Accusation(point.service, one.sign, one.evidence * share / sum(shares), point.pattern, moment.place)


def _silences(around: AroundOnset, stopped: list[Difference]) -> Iterator[Accusation]:
    shapes = {shape for one in stopped for shape in one.found.pattern.members if not shape.status}
    last_words = {
        service: (shape, seen)
        for (service, shape), seen in sorted(around.baseline.sightings.seen.items(), key=lambda pair: pair[1].count)
        if shape in shapes
        and service not in around.successors
        and (service, shape) not in around.current.sightings.seen
    }
    for service, (shape, seen) in last_words.items():
        yield Accusation(service, Sign.STOPPED, _OF_A_SILENCE, around.pattern_of.get(shape), seen.last.place)
