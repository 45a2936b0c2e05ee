"""Counts over time, in buckets that widen as the span grows."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate, chain, repeat
from operator import sub
from statistics import median_low
from typing import TypeVar

from loglens.model import DAY, HOUR, MINUTE, SECOND

# Each divides the next, so narrow buckets add up to wide ones exactly.
WIDTHS = (
    1000, 10_000, 100_000, SECOND, 5 * SECOND, 10 * SECOND, 30 * SECOND, MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE,
    HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, *(DAY << doublings for doublings in range(18)),
)  # fmt: skip
_MOST_BUCKETS = 1000
# A month may have this many buckets of five minutes, so that twenty bad minutes still stand out in it.
_MOST_WIDE_BUCKETS, _WIDE = 9000, 5 * MINUTE
_MOST_BREAKS = 20

Tally = TypeVar("Tally", int, bytes)  # what a bucket holds: a count, or a byte for each event


def buckets_between(first: int, last: int, width: int) -> int:
    return last // width - first // width + 1


def width_for(first: int, last: int, most: int, least: int = WIDTHS[0]) -> int:
    """The narrowest width, from `least` up, that needs at most `most` buckets."""
    return next(
        (width for width in WIDTHS if width >= least and buckets_between(first, last, width) <= most), WIDTHS[-1]
    )


def spread(times: Sequence[int], width: int, into: dict[int, int]) -> int:
    """Count sorted times into their buckets, looking at few of them. Returns how many buckets are new."""
    start, size, before = 0, len(times), len(into)
    while start < size:
        bucket = times[start] // width
        stop = bisect_left(times, (bucket + 1) * width, start)
        into[bucket] = into.get(bucket, 0) + stop - start
        start = stop
    return len(into) - before


def add_counts(into: dict[int, Tally], cells: Mapping[int, Tally], widening: int = 1) -> dict[int, Tally]:
    for bucket, cell in cells.items():
        bucket //= widening
        into[bucket] = into[bucket] + cell if bucket in into else cell
    return into


def widen(series: Iterable[dict[int, Tally]], width: int, least: int) -> int:
    """Merge each series' buckets in place until they are at least this wide, and return their width."""
    if least <= width:
        return width
    for cells in series:
        merged = add_counts({}, cells, least // width)
        cells.clear()
        cells.update(merged)
    return least


def most_buckets(width: int) -> int:
    return _MOST_WIDE_BUCKETS if width >= _WIDE else _MOST_BUCKETS


def wider(width: int) -> int:
    return WIDTHS[min(WIDTHS.index(width) + 1, len(WIDTHS) - 1)]


class Timeline:
    """The buckets that a log covers, empty ones too, numbered from 0.

    A gap that is longer than all the log's activity is left out, so that one old line or file costs no resolution.
    """

    def __init__(self, stretches: Sequence[tuple[int, int]], width: int) -> None:
        self.width, self._stretches = width, stretches
        covered = (range(first // width, last // width + 1) for first, last in stretches)
        self._buckets = list(dict.fromkeys(chain.from_iterable(covered)))

    @classmethod
    def covering(cls, occupied: Collection[int], width: int) -> "Timeline":
        """`occupied` holds the buckets of this width that have events, and at least one."""
        times = [bucket * width for bucket in sorted(occupied)]
        gaps = list(map(sub, times[1:], times))
        longest, span = sorted(gaps, reverse=True)[: min(_MOST_BREAKS, len(gaps) // 10)], times[-1] - times[0]
        breaks = [gap for gap, left_out in zip(longest, accumulate(longest), strict=True) if gap > span - left_out]
        cuts = [index + 1 for index, gap in enumerate(gaps) if breaks and gap >= breaks[-1]]
        stretches = [(times[start], times[stop - 1]) for start, stop in zip([0, *cuts], [*cuts, 0], strict=True)]
        # Buckets that are finer than the log's clock, or than its pace, would be mostly empty.
        pace = WIDTHS[bisect_right(WIDTHS, median_low(gaps or [width])) - 1]
        width = max(width, pace)
        while sum(buckets_between(*stretch, width) for stretch in stretches) > most_buckets(width):
            width = wider(width)
        return cls(stretches, width)

    def __len__(self) -> int:
        return len(self._buckets)

    def at_least(self, width: int) -> "Timeline":
        return self if width <= self.width else Timeline(self._stretches, width)

    def laid_out(self, series: Iterable[Mapping[int, Tally]], width: int, empty: Tally) -> list[Tally]:
        """The sum of some series in each bucket. Their own buckets have this width, which is no greater."""
        total: dict[int, Tally] = {}
        for cells in series:
            add_counts(total, cells, self.width // width)
        return list(map(total.get, self._buckets, repeat(empty)))

    def start_of(self, index: int) -> int:
        return self._buckets[index] * self.width

    def end_of(self, index: int) -> int:
        return (self._buckets[index] + 1) * self.width

    def between(self, since: int, until: int) -> range:
        """The buckets that begin in this stretch of time."""
        start, stop = (bisect_left(self._buckets, -(-time // self.width)) for time in (since, until))
        return range(start, stop)

    def repeats(self, since: int, until: int, period: int, least_share: float = 0.5) -> list[range]:
        """The same stretch in each other period of which the log covers this share, earliest first."""
        shifts = range((self.start_of(0) - until) // period, (self.end_of(-1) - since) // period + 1)
        if len(shifts) > len(self):  # Buckets this wide cannot show the period.
            return []
        others = (self.between(since + shift * period, until + shift * period) for shift in shifts if shift)
        return [other for other in others if len(other) * self.width >= least_share * (until - since)]
