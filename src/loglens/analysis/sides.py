"""The two sides of a comparison: what each holds, and for how long."""

from dataclasses import dataclass, field

from loglens.analysis.durations import DurationStats
from loglens.analysis.pattern_counts import PatternCounts
from loglens.analysis.services.requests import Requests
from loglens.analysis.services.sightings import Sightings
from loglens.scan.batch import Batch
from loglens.scan.columns import ColumnKey
from loglens.sources.snapshots import Source


@dataclass
class Side:
    """It is the fold of its own scan."""

    durations: DurationStats
    sightings: Sightings
    requests: Requests | None  # if events have ids that others share
    counted: PatternCounts = field(default_factory=PatternCounts)
    since: int | None = None
    until: int | None = None
    length: int = 0  # the time within it during which the files were being written

    def columns(self) -> frozenset[ColumnKey]:
        following = self.requests.columns() if self.requests else ()
        return self.durations.fields.columns().union(self.sightings.columns(), following)

    def add(self, source: Source, batch: Batch) -> None:
        self.counted.add(source, batch)
        self.durations.add(source, batch)
        self.sightings.add(source, batch)
        if self.requests:
            self.requests.add(source, batch)

    @property
    def total(self) -> int:
        return self.counted.counts.total
