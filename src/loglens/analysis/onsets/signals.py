"""What the detectors read, and what they find in it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate
from typing import NamedTuple

from loglens import limits
from loglens.analysis.durations import DurationFields, DurationSamples, Group
from loglens.analysis.likelihood import dividing_rate
from loglens.analysis.mining import Pattern
from loglens.analysis.onsets.excursions import Excursion
from loglens.analysis.onsets.series import Series
from loglens.analysis.pattern_counts import Occurrences, PatternCounts
from loglens.analysis.services.requests import Requests
from loglens.analysis.timeline import Timeline, add_counts
from loglens.analysis.traffic import Traffic
from loglens.model import UNKNOWN
from loglens.scan.batch import Batch
from loglens.scan.columns import ColumnKey
from loglens.scan.shapes import Shape
from loglens.sources.snapshots import Source

_PARTS, _LEAST_PHASES, _SHARE_THAT_IS_NEW = 10, 4, 0.05  # Parts have equal numbers of events.


class Signals:
    """The fold of the search for an onset."""

    def __init__(self, fields: DurationFields, requests: Requests | None = None) -> None:
        self.counted, self.durations, self.requests = PatternCounts(), DurationSamples(fields), requests

    def columns(self) -> frozenset[ColumnKey]:
        return self.durations.fields.columns().union(self.requests.columns() if self.requests else ())

    def add(self, source: Source, batch: Batch) -> None:
        self.counted.add(source, batch)
        self.durations.add(batch, self.counted.traffic.width)
        if self.requests:
            self.requests.add(source, batch)


@dataclass
class Watched:
    """A pattern on the timeline."""

    shapes: frozenset[Shape]
    seen: Occurrences
    counts: list[int]
    family: str  # of the file that holds its example


class Scene:
    """All that is known of a log, on one timeline. `traffic` is of every event, whatever the filters."""

    def __init__(self, signals: Signals, patterns: list[Pattern], traffic: Traffic) -> None:
        counted, most_patterns = signals.counted, limits.WATCHED_PATTERNS
        self.patterns, self.durations, self.traffic = patterns, signals.durations, traffic
        self.is_filtered = traffic is not counted.traffic
        self.timeline = Timeline.covering(traffic.buckets, traffic.width).at_least(counted.width)
        self.everything = self.timeline.laid_out([traffic.buckets], traffic.width, 0)
        self.families = {
            family: self.timeline.laid_out([buckets], traffic.width, 0) for family, buckets in traffic.by_family.items()
        }
        totals = [(counted.total_of(pattern.members), frozenset(pattern.members)) for pattern in patterns]
        totals.sort(key=lambda total: -total[0].count)
        self.trouble = [total for total in totals if total[0].is_trouble]
        calm = [total for total in totals if not total[0].is_trouble]
        self.is_capped = any(seen.count >= 10 for seen, _ in (*self.trouble[most_patterns:], *calm[most_patterns:]))
        self.is_capped |= len(set(traffic.family_of.values())) > len(self.families)
        self.last_time = max(counts.last or 0 for counts in traffic.by_source.values())
        self._width = counted.width
        self.watched = [
            Watched(shapes, seen, self.counts_of([seen]), traffic.family_of.get(seen.example.source, ""))
            for seen, shapes in (*self.trouble[:most_patterns], *calm[:most_patterns])
            if seen.count >= 4
        ]
        self.is_phased = not self.is_filtered and _is_phased([seen for seen, _ in calm])
        self.visits = signals.requests.visits(patterns, {}) if signals.requests and not self.is_phased else {}

    def counts_of(self, patterns: Iterable[Occurrences]) -> list[int]:
        return self.timeline.laid_out((seen.buckets for seen in patterns), self._width, 0)


def _is_phased(calm: list[Occurrences]) -> bool:
    """Whether the log keeps turning to new work, as a test run or a batch job does. It then has no usual rates."""
    everything = Counter[int]()
    for seen in calm:
        add_counts(everything, seen.buckets)
    buckets, total = sorted(everything), everything.total()
    before = accumulate(map(everything.__getitem__, buckets), initial=0)
    part_of = {bucket: _PARTS * count // total for bucket, count in zip(buckets, before, strict=False)}
    new = Counter[int]()
    for seen in calm:
        if seen.buckets and (first := part_of[min(seen.buckets)]):
            new[first] += sum(count for bucket, count in seen.buckets.items() if part_of[bucket] == first)
    phases = [part for part, count in new.items() if count >= max(_SHARE_THAT_IS_NEW * total / _PARTS, 3)]
    # Any log is new at first.
    return len(phases) >= _LEAST_PHASES and sum(2 * part >= _PARTS for part in phases) >= _LEAST_PHASES / 2


class Kind(StrEnum):
    """In the order in which they name an episode."""

    ERRORS = "errors"
    SLOWDOWN = "slowdown"
    SILENCE = "silence"
    OTHER = "other"


class Subject(NamedTuple):
    """The events that a finding is about: those of some shapes, those of a family, or those that were slow."""

    shapes: frozenset[Shape] = frozenset()
    family: str = ""
    field: str = ""
    thresholds: tuple[tuple[Group, int], ...] = ()  # An event of such a group is slow if its grade is over this.


class Edge(NamedTuple):
    """Where a finding starts or stops, to within a bucket."""

    time: int
    sure_time: int  # Uncertainty is counted against it: a later start, or an earlier stop.
    dividing_rate: float = 0.0  # between usual and risen: per sample for a slowdown, else per microsecond


@dataclass(frozen=True)
class Finding:
    kind: Kind
    subject: Subject
    evidence: float
    width: int  # of the buckets that it was found in
    start: Edge
    stop: Edge
    has_ended: bool
    is_placed: bool = False  # A closer look would not place its start better: it is a ramp's foot, or exact.
    count: int = 0
    counts: Sequence[int] = ()  # in each of its buckets, if it was found in them
    expected: float = 0.0  # in all of them
    level: int = UNKNOWN
    share: float = 0.0  # of all the events in its span

    @classmethod
    def of(cls, kind: Kind, subject: Subject, found: Excursion, series: Series, timeline: Timeline) -> "Finding":
        span, sure, width = found.span, found.sure_span, timeline.width

        def rate_near(part: range) -> float:
            scale = 1 if kind is Kind.SLOWDOWN else series.exposure(part) / (len(part) * width)
            return scale * dividing_rate(found.usual_rate, max(series.rate(part), 2 * found.usual_rate))

        lead, lag = sure.start - span.start, span.stop - sure.stop
        since, until = timeline.start_of(span.start), timeline.end_of(span.stop - 1)
        start = Edge(since, since + lead * width, rate_near(span[: max(4 * lead, 3)]))
        stop = Edge(until, until - lag * width, rate_near(span[-max(4 * lag, 3) :]))
        counts, expected = series.counts[span.start : span.stop], found.usual_rate * series.exposure(span)
        return cls(
            kind,
            subject,
            found.evidence,
            width,
            start,
            stop,
            found.has_ended,
            found.is_ramp,
            sum(counts),
            counts,
            expected,
        )
