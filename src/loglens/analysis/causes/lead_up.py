"""What happened first: the patterns that are unusual around an onset, in order of time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

from loglens import limits
from loglens.analysis.likelihood import rate_evidence
from loglens.analysis.mining import Pattern
from loglens.analysis.services.requests import numbered
from loglens.analysis.services.sightings import Service, Sighting, Sightings, joined, successors
from loglens.analysis.sides import Side
from loglens.cells import split_by
from loglens.model import ERROR, INFO, MINUTE, SECOND, WARNING
from loglens.scan.shapes import Shape

_LONGEST_LOOKBACK = 15 * MINUTE
_RARELY = 0.1  # of the baseline's stretches, each as long as the lookback
_LEAST_RISE, _EVIDENCE_OF_A_RISE = 4.0, 7.0
_BURST = 2 * SECOND  # What one service says within this is one piece of news, such as a start-up.
_START_UP = 5 * SECOND
_MOST_CALM_ROWS, _MOST_STRAYS = 3, 2


def lookback(baseline: Side) -> int:
    """How long before an onset its trigger may lie. Most of the baseline is left to show what is usual."""
    return min(baseline.length // 3, _LONGEST_LOOKBACK)


class Novelty(NamedTuple):
    """A pattern that is unusual in a service."""

    service: Service
    pattern: int
    seen: Sighting
    is_new: bool  # Otherwise it has become far more frequent.


@dataclass
class AroundOnset:
    """An onset, and what is known around it. With files for a baseline the approach is empty."""

    baseline: Side
    current: Side
    before: Sightings  # during the approach
    patterns: list[Pattern]
    approach: range  # the times from the lookback's start to the onset
    incidents: Sequence[range] = ()  # the times of other episodes, which say nothing of what is usual

    @cached_property
    def pattern_of(self) -> dict[Shape, int]:
        return numbered(self.patterns)

    @cached_property
    def successors(self) -> dict[Service, Service]:
        return successors(self.baseline.sightings, self.current.sightings)

    @cached_property
    def nearby(self) -> dict[tuple[Service, Shape], Sighting]:
        return joined([*self.before.seen.items(), *self.current.sightings.seen.items()])

    @cached_property
    def novelties(self) -> list[Novelty]:
        """In order of time."""
        usual = self._by_pattern(self.baseline.sightings.seen, self.successors)
        current, found = self._by_pattern(self.current.sightings.seen, {}), []
        for (service, pattern), seen in self._by_pattern(self.nearby, {}).items():
            known, now = usual.get((service, pattern)), current.get((service, pattern))
            if seen.value.shape.status and now:  # An access log's row is a symptom, so an early stray cannot date it.
                seen = now
            is_first = seen.level >= WARNING and not self.baseline.sightings.is_capped and not self.is_earlier(known)
            if is_first or self.is_rare(self.patterns[pattern].members, may_be_start_up=bool(seen.changes)):
                found.append(Novelty(service, pattern, seen, is_new=True))
            elif known and now and self._has_risen(known.count, now.count):
                found.append(Novelty(service, pattern, now, is_new=False))
        return sorted(found, key=lambda novelty: novelty.seen.first)

    def is_earlier(self, seen: Sighting | None) -> bool:
        """Whether something in the baseline began outside the lookback."""
        return seen is not None and seen.first.time not in self.approach

    def is_rare(self, shapes: Sequence[Shape], *, may_be_start_up: bool = False) -> bool:
        """In the baseline. A start-up is rare if it came once, however short the baseline is."""
        counted, start = self.baseline.counted, self.baseline.since
        known = [counted.shapes[shape] for shape in shapes if shape in counted.shapes]
        if not self.approach or start is None:
            return not known
        excused = (range(self.approach.start - counted.width + 1, self.approach.stop), *self.incidents)
        times = {bucket * counted.width for seen in known for bucket in seen.buckets}
        times = {time for time in times if not any(time in span for span in excused)}
        if may_be_start_up and times and max(times) - min(times) <= max(_START_UP, counted.width):
            return True
        stretches = {(time - start) // len(self.approach) for time in times}
        return len(stretches) <= _RARELY * self.baseline.length / len(self.approach)

    def _has_risen(self, before: int, after: int) -> bool:
        """Both per second and per event, so that neither a surge nor a lull counts."""
        sides = self.baseline, self.current
        return all(
            after * then >= _LEAST_RISE * before * now
            and rate_evidence(after, now, before, then) >= _EVIDENCE_OF_A_RISE
            for then, now in ([side.length or side.total for side in sides], [side.total for side in sides])
        )

    def _by_pattern(
        self, sightings: Mapping[tuple[Service, Shape], Sighting], renamed: Mapping[Service, Service]
    ) -> dict[tuple[Service, int], Sighting]:
        return joined(
            ((renamed.get(service, service), self.pattern_of[shape]), seen)
            for (service, shape), seen in sightings.items()
            if shape in self.pattern_of
        )


def lead_up(around: AroundOnset) -> list[Novelty]:
    """Calm lines count up to the first loud symptom, and the nearer to the trouble the more."""
    rows = list(_once_each(around.novelties))
    trouble = [row for row in rows if row.seen.level >= WARNING]
    begins = around.approach.stop
    loudest = max(trouble, key=lambda row: (row.seen.level >= ERROR, row.seen.count), default=None)
    ends = max(begins, loudest.seen.first.latest) if loudest else begins + lookback(around.baseline)
    calm = [row for row in _openers(rows) if row.seen.level < WARNING and row.seen.first.time <= ends]

    def remoteness(row: Novelty) -> tuple[bool, int]:
        return not (row.is_new or row.seen.changes), min(abs(row.seen.first.time - time) for time in (begins, ends))

    chosen = sorted(calm, key=remoteness)[: _MOST_CALM_ROWS if trouble else limits.LEAD_UP]
    # A stray warning from well before the onset gives way to those that came with it.
    strays = sorted((row for row in trouble if row.seen.last.latest < begins - _BURST), key=_gravity)[:-_MOST_STRAYS]
    chosen += [row for row in _openers(trouble) if row not in strays]
    return sorted(chosen, key=lambda row: row.seen.first)[: limits.LEAD_UP]


def _gravity(row: Novelty) -> tuple[bool, int, int]:
    return bool(row.seen.changes), row.seen.level, row.seen.first.time


def _once_each(novelties: list[Novelty]) -> Iterator[Novelty]:
    """Rows say the same if they have one pattern, one exception, or one status in access logs."""

    def gist(novelty: Novelty) -> object:
        kind = novelty.seen.value
        if kind.shape.exception_type:
            return kind.shape.exception_type, kind.shape.exception_message
        return kind.shape.status or novelty.pattern

    for alike in split_by(map(gist, novelties), novelties).values():
        yield alike[0]._replace(seen=reduce(Sighting.joined, (novelty.seen for novelty in alike)))


def _openers(rows: list[Novelty]) -> Iterator[Novelty]:
    """Of each burst in a service: its first row, any that is graver than those before, and any error."""
    latest: dict[Service, Sighting] = {}
    for row in rows:
        opener = latest.get(row.service)
        is_apart = opener is None or row.seen.first.time - opener.first.time > _BURST
        if is_apart or row.seen.level >= ERROR or (opener and row.seen.level > max(opener.level, INFO)):
            latest[row.service] = row.seen
            yield row
