"""The fold behind aggregate_logs: totals, groups and a histogram, each with its measures."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import floordiv

from loglens import limits
from loglens.analysis.distinct import DistinctCount
from loglens.analysis.groups import Groups, Keys
from loglens.analysis.heavy_hitters import HeavyHitters
from loglens.analysis.measures import Measures, PresentValues, Readings, numbers_of
from loglens.analysis.membership import Membership
from loglens.analysis.timeline import buckets_between, spread, widen, width_for
from loglens.cells import split_by
from loglens.masking import Policy, marks
from loglens.model import LEVELS, MISSING
from loglens.query import names, where
from loglens.query.filters import unjudged_rows
from loglens.query.funnel import Unjudged
from loglens.query.values import identities
from loglens.scan.batch import NO_TIME, Batch, Column, EventCounts, Mask
from loglens.scan.columns import ColumnKey
from loglens.scan.scanner import masker_for
from loglens.sources.snapshots import Source

_UNTAGGED_MARK = re.compile(f"[{marks.HEADS}](?![{marks.TAGS}])")


@dataclass(frozen=True)
class Question:
    policy: Policy
    keys: dict[str, names.Key]  # of the NAMEs below
    group_by: tuple[str, ...] = ()
    value: str | None = None
    distinct: str | None = None
    share: where.Clause | None = None
    width: int | None = None
    auto_buckets: int = 0  # If set, `width` grows until this many buckets hold the span.


class Aggregation:
    def __init__(self, question: Question, membership: Membership | None = None, *, is_judged: bool = False) -> None:
        """A first scan fills `membership`. A second, for which `is_judged` is set, keeps only the groups that pass."""
        self.question, self.membership, self.is_judged = question, membership, is_judged
        self.counts = EventCounts()
        self.distinct = DistinctCount()
        self.groups = Groups()
        self.of_groups = Measures()  # The key None has the events that are in no group.
        self.width = question.width
        self.buckets: list[dict[int, int]] = [{} for _ in LEVELS]
        self.of_buckets = Measures()
        self.names_seen: set[str] = set()  # the names that some event has a value for
        self.ungrouped = self.not_numeric = 0
        self.unjudged_shares: Counter[Unjudged] = Counter()
        self.has_hidden_values = self.has_coarse_buckets = self.lacks_bucket_stats = False
        self.needs_second_scan = False  # It gave up its groups, which were too many, and only filled `membership`.
        self._heavy_hitters = HeavyHitters()
        self._dropped = DistinctCount()
        self._most_groups = min(limits.GROUPS, limits.GROUPS_WITH_STATS) if question.value else limits.GROUPS

    @property
    def is_approximate(self) -> bool:
        return self._heavy_hitters.has_dropped

    def group_count(self) -> tuple[int, bool]:
        """How many groups were met, dropped ones too, and whether that is exact."""
        if not self.is_approximate:
            return len(self.groups), True
        met = DistinctCount()
        met.merge(self._dropped)
        met.add(map(hash, self.groups))
        return met.count(), met.is_exact

    def columns(self) -> frozenset[ColumnKey]:
        literals = self.membership.columns if self.membership and not self.is_judged else ()
        return names.to_scan(*self.question.keys.values(), *literals)

    def add(self, source: Source, batch: Batch) -> None:
        self.counts.add(batch.counts)
        columns = {name: names.column_of(key, source, batch) for name, key in self.question.keys.items()}
        for name in columns.keys() - self.names_seen:
            if 1 in columns[name].mask(where.has_value):
                self.names_seen.add(name)
        readings = self._readings(source, batch, columns)
        self.of_groups.add(self._group(source, batch, columns), readings)
        self._fit_groups()
        if self._fit_width():
            self._add_to_buckets(batch, readings)

    def _readings(self, source: Source, batch: Batch, columns: dict[str, Column]) -> Readings:
        question, numbers = self.question, dict[str, PresentValues]()
        if question.value:
            numbers, not_numeric = numbers_of(columns[question.value])
            self.not_numeric += not_numeric
        in_share, outside_base = (
            self._share(source, question.share, columns[question.share.name]) if question.share else (None, None)
        )
        hashes = self._hashes(columns[question.distinct]) if question.distinct else None
        return Readings(in_share, outside_base, numbers, hashes, batch.repeated)

    def _share(self, source: Source, clause: where.Clause, column: Column) -> tuple[Mask, Mask | None]:
        """The rows that pass, and those that have no value to judge. A bare name asks about every row."""
        passes = where.test_of(clause, masker_for(self.question.policy))
        if not clause.operator:
            return column.mask(passes), None
        for doubt, rows in unjudged_rows(clause, column):
            if doubt is not where.Doubt.NO_FIELD and (count := rows.count(1)):
                self.unjudged_shares[Unjudged(doubt, clause, source.id)] += count
        absent = (MISSING,) if "null" in clause.values else (MISSING, None)
        if not any(value in column.values for value in absent):
            return column.mask(passes), None
        return column.mask(lambda value: value not in absent and passes(value)), column.mask(absent.__contains__)

    def _hashes(self, column: Column) -> PresentValues:
        texts = identities(column.values, sees_tags=self.question.policy.pseudonyms)
        # Only the values of these rows are looked at: the rest of a dictionary depends on what a prefilter let by.
        if not self.has_hidden_values and not "".join(filter(None, texts)).isascii():
            joined = "".join(filter(None, map(texts.__getitem__, set(column.codes))))
            self.has_hidden_values = bool(_UNTAGGED_MARK.search(joined))
        hashes = PresentValues.of([None if text is None else hash(text) for text in texts], column.codes)
        self.distinct.add(hashes.values)
        return hashes

    def _group(self, source: Source, batch: Batch, columns: dict[str, Column]) -> Column:
        """Count each row in its group, and return its key."""
        question, membership = self.question, self.membership
        if not question.group_by:
            return Column.constant(None, len(batch))
        keys = Keys.of([columns[name] for name in question.group_by], sees_tags=question.policy.pseudonyms)
        if None in keys.column.values:
            self.ungrouped += keys.column.mask(lambda key: key is None).count(1)
        if membership and self.is_judged:
            passing = [key if membership.passes(key) else None for key in keys.column.values]
            keys = keys._replace(column=Column(passing, keys.column.codes))
        elif membership:
            membership.add(keys.column, batch)
        if self.needs_second_scan:
            return Column.constant(None, len(batch))
        self.groups.add(source, batch, keys)
        return keys.column

    def _fit_groups(self) -> None:
        groups, measures = self.groups, self.of_groups
        while not (
            measures.sketches_fit(limits.SKETCH_CELLS if len(groups) > limits.ROWS else limits.SKETCH_CELLS_OF_FEW)
            and measures.distinct_counts_fit(limits.DISTINCT_VALUES_IN_ALL)
            and len(groups) <= self._most_groups
            and groups.characters <= limits.GROUP_CHARACTERS
        ) and len(groups):
            if self.membership and not self.is_judged:
                self.needs_second_scan = True
                self._drop(list(groups))
            else:
                lightest = self._heavy_hitters.lightest(groups.counts(), min(len(groups), self._most_groups) // 2)
                self._dropped.add(map(hash, lightest))
                self._drop(lightest)

    def _drop(self, keys: Sequence[Hashable]) -> None:
        self.groups.remove(keys)
        self.of_groups.move(keys, self.of_groups, None)

    def _fit_width(self) -> bool:
        """Widen automatic buckets to hold the span. False if there are none, or fixed ones are too many to keep."""
        first, last, auto_buckets = self.counts.first, self.counts.last, self.question.auto_buckets
        if not self.width or first is None or last is None:
            return False
        if buckets_between(first, last, self.width) <= (auto_buckets or limits.BUCKETS):
            return True
        if auto_buckets:
            width = width_for(first, last, auto_buckets, self.width)
            widening, narrow = width // self.width, self.of_buckets
            self.width, self.of_buckets = widen(self.buckets, self.width, width), Measures()
            for bucket in narrow.measured_keys():
                if isinstance(bucket, int):
                    narrow.move([bucket], self.of_buckets, bucket // widening)
        return bool(auto_buckets)

    def _add_to_buckets(self, batch: Batch, readings: Readings) -> None:
        assert self.width
        for level, times in split_by(batch.levels, batch.times).items():
            times.sort()
            spread(times[bisect_right(times, NO_TIME) :], self.width, self.buckets[level])
        if self.lacks_bucket_stats:
            readings = readings._replace(numbers={})
        if not any(readings):
            return
        measures = self.of_buckets
        measures.add(_buckets_of(batch, self.width), readings)
        measures.distinct_counts_fit(limits.DISTINCT_VALUES_IN_ALL)
        if not measures.sketches_fit(limits.SKETCH_CELLS_OF_FEW):
            self.has_coarse_buckets = True
            if not measures.sketches_fit(limits.SKETCH_CELLS_OF_FEW // 2, may_coarsen=True):
                self.lacks_bucket_stats = True
                measures.sketches.clear()


def _buckets_of(batch: Batch, width: int) -> Column:
    """Each row's bucket, or None if it has no time."""
    first, last = batch.counts.first, batch.counts.last
    if first is not None and last is not None and first // width == last // width and not batch.counts.untimed:
        return Column.constant(first // width, len(batch))
    buckets = Column.of_texts(map(floordiv, batch.times, repeat(width)))
    return buckets._replace(values=[None if bucket == NO_TIME // width else bucket for bucket in buckets.values])
