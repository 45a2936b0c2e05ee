"""A second look at a few buckets of a finding, event by event."""

from collections import Counter
from collections.abc import Callable
from itertools import compress
from operator import gt

from loglens.analysis.durations import NO_DURATION, DurationFields, above, grades_of, groups_of
from loglens.analysis.onsets.signals import Finding, Kind, Subject
from loglens.analysis.values import Location
from loglens.cells import pick, split_by, where
from loglens.scan.batch import Batch, Mask, both
from loglens.scan.columns import KINDS, ColumnKey
from loglens.scan.shapes import Shape
from loglens.sources.snapshots import Source

_PARTS_OF_A_BUCKET = 200
_MILLISECOND = 1000  # Results show no finer time, and `at` must mean the same when it is sent back.


class CloseUp:
    """A fold that counts a subject's events from `since` to `until`, in finer buckets than it was found in."""

    def __init__(self, subject: Subject, fields: DurationFields, since: int, until: int, width: int) -> None:
        self._subject, self._fields = subject, fields
        self.since, self.until, self.width = since, until, width
        self.hits: Counter[int] = Counter()
        self.samples: Counter[int] = Counter()  # for a slowdown, all the events that might have been slow
        self.first: dict[int, int] = {}  # the time of each bucket's first hit
        self.last: dict[int, int] = {}
        self._examples: dict[int, tuple[Location, Shape]] = {}

    def columns(self) -> frozenset[ColumnKey]:
        return self._fields.columns()

    def add(self, source: Source, batch: Batch) -> None:
        is_hit, is_sample = self._masks(source, batch)
        self.samples.update(time // self.width for time in compress(batch.times, is_sample))
        rows, kinds = sorted(where(is_hit), key=batch.times.__getitem__), batch.columns[KINDS]
        for bucket, hits in split_by([batch.times[row] // self.width for row in rows], rows).items():
            first, last = batch.times[hits[0]], batch.times[hits[-1]]
            self.hits[bucket] += len(hits)
            self.last[bucket] = max(self.last.get(bucket, last), last)
            if first < self.first.get(bucket, first + 1):
                self.first[bucket] = first
                self._examples[bucket] = Location.of(source, batch, hits[0]), kinds.values[kinds.codes[hits[0]]].shape

    def _masks(self, source: Source, batch: Batch) -> tuple[Mask, Mask]:
        """The hits and the samples."""
        subject = self._subject
        if not subject.field:
            is_own = source.family == subject.family
            return batch.columns[KINDS].mask(lambda kind: is_own or kind.shape in subject.shapes), b""
        grades = grades_of(batch.columns[self._fields.keys[subject.field]])
        groups, by_group = groups_of(batch, self._fields), dict(subject.thresholds)
        is_sample = both(groups.mask(by_group.__contains__), above(grades, NO_DURATION))
        thresholds = pick([by_group.get(group, 0) for group in groups.values], groups.codes)
        return both(is_sample, bytes(map(gt, grades, thresholds))), is_sample

    def example_near(self, time: int) -> tuple[Location, Shape] | None:
        return min(self._examples.items(), key=lambda pair: abs(self.first[pair[0]] - time), default=(0, None))[1]


Look = Callable[[CloseUp], CloseUp]  # runs the fold over its stretch of time


def place_edge(finding: Finding, fields: DurationFields, look: Look, *, is_start: bool) -> tuple[int, CloseUp]:
    """The time of a finding's start or stop, and the events around it.

    A start is at its first event, and a stop just after its last. For a silence, it is the other way round.
    """
    edge = finding.start if is_start else finding.stop
    reach, width = finding.width * (1 if finding.kind is Kind.SILENCE else 2), finding.width // _PARTS_OF_A_BUCKET
    close = look(CloseUp(finding.subject, fields, edge.time - reach, edge.time + reach, width))
    if not close.hits:
        return edge.time, close
    if finding.kind is Kind.SILENCE:
        return just_after(max(close.last.values())) if is_start else shown_time(min(close.first.values())), close
    # The most likely change point is where the excess over the dividing rate, summed from the inside, is greatest.
    buckets = range(close.since // width, close.until // width + 1)
    excess, scores = 0.0, {}
    for bucket in reversed(buckets) if is_start else buckets:
        exposure = close.samples[bucket] if finding.subject.field else width
        excess += close.hits[bucket] - edge.dividing_rate * exposure
        if bucket in close.hits:
            scores[bucket] = excess
    best = max(scores, key=scores.__getitem__)
    return shown_time(close.first[best]) if is_start else just_after(close.last[best]), close


def shown_time(time: int) -> int:
    return time - time % _MILLISECOND


def just_after(time: int) -> int:
    return shown_time(time) + _MILLISECOND
