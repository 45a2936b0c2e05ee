"""How many events there are over time: in all, and in each family of files."""

from bisect import bisect_right
from itertools import pairwise

from loglens import limits
from loglens.analysis.timeline import WIDTHS, add_counts, most_buckets, spread, widen, wider
from loglens.cells import pick
from loglens.scan.batch import NO_TIME, Batch, EventCounts
from loglens.scan.columns import ColumnKey
from loglens.sources.snapshots import Source

_LEAST_GAPS, _TIMES_THE_USUAL_GAP, _SHARE_THAT_IS_IDLE = 10, 30, 0.05


class Traffic:
    """Buckets widen by how many of them hold events, so a long gap between two files costs no resolution."""

    def __init__(self) -> None:
        self.width = WIDTHS[0]
        self.buckets: dict[int, int] = {}
        self.by_family: dict[str, dict[int, int]] = {}
        self.by_source: dict[str, EventCounts] = {}
        self.family_of: dict[str, str] = {}

    def columns(self) -> frozenset[ColumnKey]:
        return frozenset()

    def idle_time(self, since: int, until: int) -> int:
        """The length of the gaps that are far longer than the pace around them explains, as between two files."""
        first, last = since // self.width, until // self.width
        buckets = sorted({first, last, *(bucket for bucket in self.buckets if first < bucket < last)})
        gaps = sorted(later - earlier for earlier, later in pairwise(buckets))
        if len(gaps) < _LEAST_GAPS:
            return 0
        least = max(_TIMES_THE_USUAL_GAP * gaps[len(gaps) * 3 // 4], _SHARE_THAT_IS_IDLE * sum(gaps))
        return self.width * sum(gap - 1 for gap in gaps if gap > least)

    def add(self, source: Source, batch: Batch) -> None:
        times = pick(batch.times, batch.rows_by_time)
        times = times[bisect_right(times, NO_TIME) :]
        if not times:
            return
        self.by_source.setdefault(source.id, EventCounts()).add(batch.counts)
        self.family_of[source.id] = source.family
        counts: dict[int, int] = {}
        spread(times, self.width, counts)
        add_counts(self.buckets, counts)
        if source.family in self.by_family or len(self.by_family) < limits.WATCHED_FAMILIES:
            add_counts(self.by_family.setdefault(source.family, {}), counts)
        while len(self.buckets) > most_buckets(self.width):
            self.width = widen([self.buckets, *self.by_family.values()], self.width, wider(self.width))
