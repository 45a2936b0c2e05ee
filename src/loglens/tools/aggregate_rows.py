"""The totals, groups and buckets of a finished aggregation, as a result shows them."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any

from loglens.analysis.aggregation import Aggregation
from loglens.analysis.distinct import DistinctCount
from loglens.analysis.groups import NEVER
from loglens.analysis.measures import Measures, Unit
from loglens.model import LEVELS, iso_time
from loglens.quantities import unit_of_name
from loglens.tools.arguments import spell_length
from loglens.tools.ids import Ids
from loglens.tools.resumable import occurrences, shown_times, totals

# Each order of groups, with the argument that it needs.
SORTS = {
    "count": None, "share": "share", "distinct": "distinct", "sum": "value", "mean": "value", "p95": "value",
    "max": "value", "span": None, "first_seen": None, "last_seen": None,
}  # fmt: skip
_Z = 1.96  # for 95% confidence


class AggregateRows:
    def __init__(self, aggregation: Aggregation, ids: Ids) -> None:
        self._aggregation, self._question, self._ids = aggregation, aggregation.question, ids
        self._all_keys = aggregation.of_groups.measured_keys()
        self._unit, self.in_other_units = self._commonest_unit()

    def head(self) -> dict[str, Any]:
        aggregation = self._aggregation
        head = totals(aggregation.counts) | {"levels": _levels(aggregation.counts.levels)}
        if aggregation.width:
            head["interval"] = spell_length(aggregation.width)
        measures = aggregation.of_groups
        return head | self._measured(measures, self._all_keys, aggregation.counts.total, aggregation.distinct)

    def ordered(self, keys: Iterable[Hashable], sort: str) -> list[Hashable]:
        """Ties go by count, and then by value."""
        ordered = sorted(keys, key=str)
        ordered.sort(key=self._aggregation.groups.counts().__getitem__, reverse=True)
        return ordered if sort == "count" else sorted(ordered, key=self._rank(sort), reverse=True)

    def group(self, key: Hashable) -> dict[str, Any]:
        group, measures = self._aggregation.groups[key], self._aggregation.of_groups
        return {
            "count": group.events,
            **self._measured(measures, [key], group.events, measures.distinct.get(key)),
            **(shown_times(first_time=group.first, last_time=group.last) if group.first != NEVER else {}),
            "example": self._ids.event(group.file.id, group.file.generation, group.offset),
            "content": dict(zip(self._question.group_by, group.values, strict=True)),
        }

    def bucket(self, bucket: int) -> dict[str, Any]:
        aggregation, measures = self._aggregation, self._aggregation.of_buckets
        assert aggregation.width
        counts = [by_bucket.get(bucket, 0) for by_bucket in aggregation.buckets]
        body = {"time": iso_time(bucket * aggregation.width), "count": sum(counts), "levels": _levels(counts)}
        measured = self._measured(measures, [bucket], sum(counts), measures.distinct.get(bucket))
        if aggregation.lacks_bucket_stats:
            del measured["stats"]
        return body | measured

    def _measured(
        self, measures: Measures, keys: Collection[Hashable], count: int, distinct: DistinctCount | None
    ) -> dict[str, Any]:
        question, measured = self._question, dict[str, Any]()
        measured |= occurrences(count, sum(map(measures.repeated.__getitem__, keys)))
        if question.share:
            measured["share_count"] = held = sum(map(measures.shares.__getitem__, keys))
            measured["share_base"] = base = count - sum(map(measures.outside_share_base.__getitem__, keys))
            if base:
                measured["share"] = float(f"{held / base:.4g}") if held < 0.9999 * base else held / base
        if question.distinct:
            measured["distinct_count"] = 0 if distinct is None else min(distinct.count(), count)
        if question.value:
            measured["stats"] = measures.stats(keys, self._unit)
        return measured

    def _rank(self, sort: str) -> Callable[[Hashable], float]:
        groups, measures = self._aggregation.groups, self._aggregation.of_groups
        ranks: dict[str, Callable[[Hashable], float]] = {
            "share": lambda key: _least_share(
                measures.shares[key], groups[key].events - measures.outside_share_base[key]
            ),
            "distinct": lambda key: measures.distinct[key].count(),
            "span": lambda key: groups[key].last - groups[key].first,
            "first_seen": lambda key: -groups[key].first,
            "last_seen": lambda key: groups[key].last,
        }
        return ranks.get(sort) or (lambda key: measures.stats([key], self._unit).get(sort, -math.inf))

    def _commonest_unit(self) -> tuple[Unit, int]:
        """The unit that most of the values are in or can be turned into, and how many cannot."""
        measures = self._aggregation.of_groups
        if measures.sketches.keys() <= {""}:
            return Unit(), 0
        stats = {name: measures.stats(self._all_keys, Unit(name)) for name in ("", "ms", "bytes")}
        counts = Counter({name: found["count"] for name, found in stats.items()})
        named, scale = unit_of_name(self._question.value or "") or ("", 1.0)
        if stats[""].get("min") == 0 == stats[""].get("max"):  # Zero is the same in every unit.
            named = max(("ms", "bytes"), key=counts.__getitem__)
        if named and counts[named]:
            counts[named] += counts.pop("")
        name, count = counts.most_common(1)[0]
        return Unit(name, scale if name and name == named else None), counts.total() - count


def _least_share(held: int, count: int) -> float:
    """The lower end of Wilson's score interval."""
    if not held:
        return 0
    margin = _Z * math.sqrt(held * (count - held) / count + _Z**2 / 4)
    return (held + _Z**2 / 2 - margin) / (count + _Z**2)


def _levels(counts: list[int]) -> dict[str, int]:
    return {level: count for level, count in zip(LEVELS, counts, strict=True) if count}
