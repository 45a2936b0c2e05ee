"""Feeds simulated events straight to the folds, which is a hundred times cheaper than writing and reading a log."""

from array import array
from math import inf
from operator import attrgetter
from typing import NamedTuple

from loglens.analysis.durations import DurationFields
from loglens.analysis.onsets.episodes import find_episodes
from loglens.analysis.onsets.signals import Scene, Signals
from loglens.cells import split_by
from loglens.model import INFO, MISSING, SECOND
from loglens.scan.batch import Batch, BlockInfo, Column, MessageKind
from loglens.scan.columns import KINDS, ROUTE, Field
from loglens.scan.shapes import shape_of
from loglens.sources.snapshots import Source

MINUTE, HOUR, DAY = 60, 3600, 86400
MONDAY = 1_775_433_600  # at midnight
FIELDS = DurationFields({"took": Field("took")}, has_routes=True)
_ROWS_IN_A_BATCH = 6000
_BLOCK = BlockInfo(0, False, 0, None, False, ())


class Line(NamedTuple):
    time: float  # in seconds from MONDAY
    message: str
    level: int = INFO
    route: str = MISSING
    took: float = MISSING
    file: str = "app"


class Truth(NamedTuple):
    onset: str
    at: float
    tolerance: float


class Simulation(NamedTuple):
    name: str
    lines: list[Line]
    truth: Truth | None = None


def source(name):
    return Source(name, name, name, 0, 0, 0, None)


def batch(times, levels, columns):
    moments = array("q", [int((MONDAY + time) * SECOND) for time in times])
    return Batch(
        _BLOCK, 0, range(len(times)), moments, bytes(levels), {key: own.packed() for key, own in columns.items()}
    )


def batches(lines):
    lines = sorted(lines, key=attrgetter("time"))
    for file, own in split_by(map(attrgetter("file"), lines), lines).items():
        for start in reversed(range(0, len(own), _ROWS_IN_A_BATCH)):
            times, messages, levels, routes, took, _ = zip(*own[start : start + _ROWS_IN_A_BATCH], strict=True)
            said = Column.of_texts(zip(messages, levels, strict=True))
            kinds = Column([MessageKind(shape_of(text), level) for text, level in said.values], said.codes)
            columns = {KINDS: kinds, ROUTE: Column.of_texts(routes), Field("took"): Column.of_texts(took)}
            yield source(file), batch(times, levels, columns)


def episodes_in(lines):
    """The lasting episodes, strongest first."""
    scanned, signals = list(batches(lines)), Signals(FIELDS)
    for pair in scanned:
        signals.add(*pair)

    def look(close_up):
        for file, own in scanned:
            if own.counts.first < close_up.until and own.counts.last >= close_up.since:
                is_near = bytes(map(range(close_up.since, close_up.until).__contains__, own.times))
                close_up.add(file, own.select(is_near, own.columns))
        return close_up

    return find_episodes(Scene(signals, signals.counted.patterns(), signals.counted.traffic), look)[0]


def seconds(time):
    return time / SECOND - MONDAY


def error_of(simulation):
    """How far `at` is from the truth, in tolerances. It is infinite for a miss, a false onset or a wrong kind."""
    found, truth = episodes_in(simulation.lines), simulation.truth
    if not (found and truth):
        return inf if found or truth else 0
    return abs(seconds(found[0].at) - truth.at) / truth.tolerance if found[0].kind == truth.onset else inf
