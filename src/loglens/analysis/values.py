"""Fields' values as things to count and compare: which fields have such values, and which values are new."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from loglens import limits, marks
from loglens.analysis.likelihood import share_evidence
from loglens.cells import pick, split_by
from loglens.model import WARNING
from loglens.quantities import is_duration_name, unit_of_name
from loglens.scan.batch import Batch
from loglens.scan.columns import ColumnKey
from loglens.sources.snapshots import Source
from loglens.spelling import words_of

Label = str | int | float | bool

_MOMENTS_AND_SIZES = frozenset(["time", "timestamp", "ts", "date", "datetime", "at", "size", "length", "len", "uptime"])
_EVIDENCE_OF_NEWS = 7.0


def is_measure(name: str) -> bool:
    """Whether a field's name says that it holds an amount or a moment, of which no one value means anything."""
    return is_duration_name(name) or bool(unit_of_name(name) or _MOMENTS_AND_SIZES.intersection(words_of(name)[-1:]))


def label_of(value: Any, sees_tags: bool) -> Label | None:
    """None for what is missing, composite or long. Without `sees_tags`, all addresses of a kind are one value."""
    if isinstance(value, str):
        return None if len(value) > limits.FIELD_VALUE_CHARACTERS else value if sees_tags else marks.bare(value)
    return value if isinstance(value, int | float) else None


class Location(NamedTuple):
    """Where an event is: the parts of its id."""

    source: str
    generation: int
    offset: int

    @classmethod
    def of(cls, source: Source, batch: Batch, row: int) -> "Location":
        return cls(source.id, source.generation, batch.base + batch.starts[row])


@dataclass(slots=True)
class ValueCount:
    first: int
    example: Location  # of the first
    count: int = 0
    is_ever_calm: bool = False  # Some event below a warning has it.


class FewValues:
    """A fold that counts each value of some fields, and forgets a field that turns out to have many."""

    def __init__(self, keys: Mapping[str, ColumnKey], *, sees_tags: bool) -> None:
        self._keys, self._sees_tags = keys, sees_tags
        self.fields: dict[str, dict[Label, ValueCount]] = {name: {} for name in keys}

    def columns(self) -> frozenset[ColumnKey]:
        return frozenset(self._keys.values())

    def add(self, source: Source, batch: Batch) -> None:
        for name, known in list(self.fields.items()):
            column = batch.columns[self._keys[name]]
            for code, rows in split_by(column.codes, range(len(batch))).items():
                if (label := label_of(column.values[code], self._sees_tags)) is None:
                    continue
                row = min(rows, key=batch.times.__getitem__)
                first = ValueCount(batch.times[row], Location.of(source, batch, row))
                seen = known.setdefault(label, first)
                seen.first, seen.example = min((seen.first, seen.example), (first.first, first.example))
                seen.count += len(rows)
                seen.is_ever_calm = seen.is_ever_calm or min(pick(batch.levels, rows)) < WARNING
                if len(known) > limits.FEW_VALUES:
                    del self.fields[name]
                    break


class NewValue(NamedTuple):
    name: str
    value: Label
    baseline_count: int
    current: ValueCount
    first: int
    evidence: float


def new_values(baseline: FewValues, current: FewValues, near: range | None) -> Iterator[NewValue]:
    """Values that first appear at a time in `near`, or with None, that the baseline lacks.

    A value must be common enough that chance does not explain its absence before.
    """
    for name, values in current.fields.items():
        earlier = baseline.fields.get(name, {})
        old = {value for value, seen in earlier.items() if near is None or seen.first < near.start}
        before, after = sum(earlier[value].count for value in old), sum(seen.count for seen in values.values())
        for value, seen in values.items():
            first, baseline_count = (
                (earlier[value].first, earlier[value].count) if value in earlier else (seen.first, 0)
            )
            evidence = share_evidence(seen.count, after, 0, before)
            if value not in old and (near is None or first in near) and evidence >= _EVIDENCE_OF_NEWS:
                yield NewValue(name, value, baseline_count, seen, first, evidence)
