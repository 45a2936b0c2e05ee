"""Patterns as rows, for find_patterns and compare_windows."""

from typing import Any

from loglens.analysis.mining import Pattern
from loglens.analysis.pattern_counts import CountedPattern, Occurrences, PatternCounts
from loglens.model import LEVELS
from loglens.scan.shapes import marked_tokens
from loglens.tools.resumable import occurrences, shown_times
from loglens.tools.tool import Call

ROWS = 20
APPROXIMATE = (
    "There are too many kinds of message to keep, so only the most frequent were kept and counts of "
    "patterns are approximate: they may be too low. Narrow the filters for exact ones."
)
_TREND_PARTS = 10


class PatternRows:
    def __init__(self, call: Call, counted: PatternCounts) -> None:
        self._call, self._counted = call, counted
        self.found = [CountedPattern(pattern, counted.total_of(pattern.members)) for pattern in counted.patterns()]

    def body(self, found: CountedPattern) -> dict[str, Any]:
        call, seen = self._call, found.seen
        rule = found.pattern.rule(self._counted.shapes)
        return {
            "id": call.ids.pattern(rule, is_masked=call.masker.policy.enabled),
            "count": seen.count,
            **occurrences(seen.count, seen.repeated),
            "level": LEVELS[seen.level],
            **shown_times(first_time=seen.first, last_time=seen.last),
            **({"trend": self._trend(seen)} if seen.buckets else {}),
            "example": call.ids.event(seen.example.source, seen.example.generation, seen.example.offset),
            "content": self.content(found.pattern),
        }

    def content(self, pattern: Pattern) -> dict[str, str]:
        kinds = (self._counted.shapes[shape].example.kind for shape in pattern.members)
        marked = {kind.shape: marked_tokens(kind.shape, kind.marked) for kind in kinds}
        return {"template": pattern.text(marked)} | pattern.exception()

    def _trend(self, seen: Occurrences) -> list[int]:
        counted = self._counted
        assert counted.counts.first is not None and counted.counts.last is not None
        first, last = counted.counts.first // counted.width, counted.counts.last // counted.width
        trend = [0] * _TREND_PARTS
        for bucket, count in seen.buckets.items():
            trend[min((bucket - first) * _TREND_PARTS // max(last - first, 1), _TREND_PARTS - 1)] += count
        return trend
