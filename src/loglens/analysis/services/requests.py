"""A sample of whole requests, and the steps that they took."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import compress, pairwise, repeat
from math import log
from operator import and_, is_not, itemgetter
from typing import NamedTuple
from zlib import crc32

from loglens import limits
from loglens.analysis.mining import Pattern
from loglens.analysis.services.sightings import Moment, Service, ServiceFields, tick_of
from loglens.analysis.values import Location
from loglens.cells import pick
from loglens.model import ERROR, MISSING
from loglens.scan.batch import NO_TIME, Batch, MessageKind
from loglens.scan.columns import KINDS, REQUEST, ColumnKey
from loglens.scan.shapes import Shape
from loglens.sources.snapshots import Source

_NOISE = 10_000  # microseconds that a scheduler may add to any step


class Point(NamedTuple):
    """Somewhere that a request can be: a pattern, by its index, in a service."""

    service: Service
    pattern: int
    is_error: bool


END = Point(Service(), -1, False)


class Arrival(NamedTuple):
    duration: float | None  # its logarithm; None where stamps are whole seconds
    moment: Moment


class Visit(NamedTuple):
    """One request at one point. However often it takes a step, the step counts once, at its median duration."""

    moment: Moment
    steps: dict[Point, Arrival]


_MomentAndLine = tuple[int, tuple[str, int, int], int, int]  # a Moment as plain tuples, which are quicker, and its line
Visits = dict[Point, list[Visit]]  # each list in order of time


class Requests:
    """A fold. It keeps the requests whose ids have the lowest hashes, so each is whole and no order matters."""

    def __init__(self, services: ServiceFields) -> None:
        self._services = services
        self._lines: dict[tuple[Service, Shape, bool], int] = {}
        self._events: dict[tuple[int, str], list[_MomentAndLine]] = defaultdict(list)  # by an id's hash, and the id
        self._size = self._bytes = 0
        self._ceiling = 1 << 32

    def columns(self) -> frozenset[ColumnKey]:
        return self._services.columns() | {KINDS, REQUEST}

    def add(self, source: Source, batch: Batch) -> None:
        ids = batch.columns[REQUEST]
        # Most ids come once in a block, so this is the loop that counts, and it runs in C.
        hashes = list(map(crc32, map(str.encode, map(str, ids.values))))
        is_sampled = bytes(map(and_, map(self._ceiling.__gt__, hashes), map(is_not, ids.values, repeat(MISSING))))
        if not (rows := list(compress(range(len(batch)), pick(is_sampled, ids.codes)))):
            return
        said, tick = self._services.paired(source, batch, batch.columns[KINDS]), tick_of(batch)
        lines = {code: self._line(*said.values[code]) for code in set(pick(said.codes, rows))}
        file = source.id, source.generation
        for row in rows:
            events = self._events[hashes[ids.codes[row]], ids.values[ids.codes[row]]]
            if len(events) < limits.REQUEST_EVENTS and (time := batch.times[row]) != NO_TIME:
                events.append((time + tick, (*file, batch.base + batch.starts[row]), time, lines[said.codes[row]]))
            self._size += len(events) < limits.REQUEST_EVENTS
        while self._size > limits.TRACED_EVENTS:
            self._ceiling //= 2
            self._events = defaultdict(list, {id: kept for id, kept in self._events.items() if id[0] < self._ceiling})
            self._size = sum(map(len, self._events.values()))

    def _line(self, service: Service, kind: MessageKind) -> int:
        """Its number, or -1 if there is no room for it."""
        key = service, kind.shape, kind.level >= ERROR
        if key not in self._lines and self._bytes < limits.SHAPE_BYTES // 2:
            self._lines[key] = len(self._lines)
            self._bytes += kind.size
        return self._lines.get(key, -1)

    def visits(self, patterns: list[Pattern], successors: Mapping[Service, Service]) -> Visits:
        """An id with very many events is a session's or a daemon's."""
        pattern_of = numbered(patterns)
        points = {
            line: Point(successors.get(service, service), pattern_of[shape], is_error)
            for (service, shape, is_error), line in self._lines.items()
            if shape in pattern_of
        }
        visits: Visits = defaultdict(list)
        for events in self._events.values():
            if len(events) < limits.REQUEST_EVENTS:
                known = sorted(event for event in events if event[3] in points)
                # Whole-second stamps cannot be placed among finer ones, so they are left out if there are any such.
                _add_visits([event for event in known if event[0] == event[2]] or known, points, visits)
        return {point: sorted(made, key=itemgetter(0)) for point, made in visits.items()}


def numbered(patterns: list[Pattern]) -> dict[Shape, int]:
    return {shape: index for index, pattern in enumerate(patterns) for shape in pattern.members}


def _add_visits(events: list[_MomentAndLine], points: Mapping[int, Point], visits: Visits) -> None:
    path = [(Moment(latest, Location._make(place), time), points[line]) for latest, place, time, line in events]
    made: dict[Point, Visit] = {}
    repeats: dict[tuple[Point, Point], list[Arrival]] = {}
    for (left, origin), (reached, target) in pairwise([*path, *((moment, END) for moment, _ in path[-1:])]):
        is_timed = reached.latest == reached.time and target is not END
        arrival = Arrival(log(reached.time - left.time + _NOISE) if is_timed else None, reached)
        if origin not in made:
            visits[origin].append(made.setdefault(origin, Visit(left, {})))
        if (first := made[origin].steps.setdefault(target, arrival)) is not arrival:
            repeats.setdefault((origin, target), [first]).append(arrival)
    for (origin, target), arrivals in repeats.items():
        made[origin].steps[target] = sorted(arrivals)[len(arrivals) // 2]
