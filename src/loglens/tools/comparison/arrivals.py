"""The values of fields that are new on the current side: a version, a host."""

from loglens import limits
from loglens.analysis.factors.restatements import is_outcome
from loglens.analysis.pattern_counts import Occurrences
from loglens.analysis.sides import Side
from loglens.analysis.values import FewValues, NewValue, new_values
from loglens.model import MINUTE
from loglens.scan.columns import ROUTE, ColumnKey, Field
from loglens.scan.routes import PATH_FIELDS
from loglens.tools.comparison.plan import within
from loglens.tools.fields import sample_fields
from loglens.tools.resumable import ResumableQuery
from loglens.tools.selection import Selection
from loglens.tools.tool import Call

_NEAR = 30 * MINUTE  # to `at`, or less in a short log
_EVENTS_IN_A_PROBE = 50_000
_MOST_PROBED_FIELDS = 4


def arrivals(
    call: Call, query: ResumableQuery, selections: tuple[Selection, Selection], sides: tuple[Side, Side], at: int | None
) -> list[NewValue]:
    """Of a large log, a stretch of each side is read first, so that only the promising fields are read in all of it."""
    keys, (baseline, current) = _candidates(call, query.selection), sides
    near = None
    if at is not None:
        near = range(at - min(_NEAR, baseline.length // 3), at + max(_NEAR, min(current.length // 10, 4 * _NEAR)))

    def found(name: str, parts: list[Selection]) -> list[NewValue]:
        if not keys:
            return []
        before, after = (
            query.whole_fold(call, f"{name} {place}", FewValues(keys, sees_tags=call.masker.policy.pseudonyms), part)
            for place, part in enumerate(parts)
        )
        return sorted(new_values(before, after, near), key=lambda new: (not new.current.is_ever_calm, -new.evidence))

    if baseline.total + current.total > 4 * _EVENTS_IN_A_PROBE and baseline.until and current.until:
        ends = (near.start, min(near.stop, current.until)) if near else (baseline.until, current.until)
        probes = [
            within(selection, end - side.length * _EVENTS_IN_A_PROBE // side.total, end)
            for selection, side, end in zip(selections, sides, ends, strict=True)
        ]
        promising = list(dict.fromkeys(new.name for new in found("probe", probes)))
        keys = {name: keys[name] for name in promising[:_MOST_PROBED_FIELDS]}
    return found("values", list(selections))


def without_restatements(values: list[NewValue], new_patterns: list[Occurrences]) -> list[NewValue]:
    """The logger or status that comes with a new warning or error says no more than that pattern's row does."""
    beginnings = {seen.first for seen in new_patterns}

    def restates(new: NewValue) -> bool:
        return (
            (new.name == "logger" or is_outcome(new.name)) and not new.current.is_ever_calm and new.first in beginnings
        )

    return [new for new in values if not restates(new)]


def _candidates(call: Call, selection: Selection) -> dict[str, ColumnKey]:
    """The fields whose values were seen to repeat, or that were seen too seldom to tell."""
    sample = sample_fields(call, selection)
    keys: dict[str, ColumnKey] = {"@route": ROUTE} if sample.has_routes else {}
    for name in sample.label_names():
        labels = sample.labels[name]
        if len(labels) <= 5 + 0.75 * labels.total() and not (sample.has_routes and name in PATH_FIELDS):
            keys[name] = Field(name)
    return dict(list(keys.items())[: limits.NEW_VALUE_FIELDS])
