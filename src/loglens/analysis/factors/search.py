"""The values, and pairs of values, that are far commoner among the chosen events than among the rest.

A set of units (events, or ids where events are joined) is the bits of an integer, so C intersects and counts it.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, compress, repeat
from math import log
from typing import NamedTuple

from loglens import limits
from loglens.analysis.factors.restatements import Restatements, names_a_request
from loglens.analysis.factors.sample import EventSample
from loglens.analysis.likelihood import evidence_needed, share_evidence
from loglens.analysis.values import Label, Location
from loglens.cells import split_by
from loglens.scan.batch import Column
from loglens.scan.parameters import PREFIX

_FALSE_FACTORS = 0.02  # a bound on the chance of any factor where there is none; the real chance is far lower
_LEAST_ODDS_RATIO = 2.0
_LEAST_COUNT, _LEAST_SHARE = 3, 0.03
_LEAST_SHARE_IN_A_PAIR = 0.1
_LEAST_ELIGIBLE = 30

Term = tuple[str, Label]  # a NAME and its value


class Counts(NamedTuple):
    chosen: int
    baseline: int


class Factor(NamedTuple):
    terms: tuple[Term, ...]
    counts: Counts
    bases: Counts  # of those that have its fields, whatever their values
    example: Location


@dataclass(frozen=True)
class _PossibleFactor:
    terms: tuple[Term, ...]
    units: int
    scope: int  # the units that have its fields at all; only among these does its absence say anything
    needed: float = 0.0  # evidence beyond that which a single value needs


class FactorSearch:
    def __init__(self, sample: EventSample) -> None:
        self._sample, chosen, baseline = sample, sample.chosen, sample.baseline
        # Rows with one sampling key are one unit. The chosen come first, so theirs are the lowest bits.
        units = Column.of_texts([*chosen.sampling_keys, *baseline.sampling_keys])
        self._unit_of_row, self._size = units.codes, len(units.values)
        self._chosen_units = len(set(chosen.sampling_keys))
        self._chosen = (1 << self._chosen_units) - 1
        self._eligible = self._bits(compress(self._unit_of_row, [*chosen.eligible, *baseline.eligible]))
        # A field that hardly any but the chosen have, such as an error's code, would leave nothing to compare with.
        self.compares_all = self._counts(self._eligible).baseline < min(_LEAST_ELIGIBLE, self._chosen_units // 4 + 1)
        if self.compares_all:
            self._eligible = (1 << self._size) - 1
        self.totals = self._counts(self._eligible)
        self._clustering = 1.0 if sample.ids else self._events_in_a_request()
        self._restatements = Restatements(sample.choice, is_joined=bool(sample.ids))
        self._tests = 1
        self.crowded_fields = 0  # those with too many values to try them all
        self._singles = [candidate for name in sample.keys for candidate in self._values_of(name)]
        self._needed = evidence_needed(self._tests, _FALSE_FACTORS)

    def _bits(self, units: Iterable[int]) -> int:
        digits = bytearray(b"0" * (self._size + 1))
        deque(map(digits.__setitem__, units, repeat(ord("1"))), maxlen=0)  # This loop runs in C.
        return int(digits[::-1], 2)

    def _events_in_a_request(self) -> float:
        """Kish's design effect: five errors of one request are one witness against its tenant, not five."""
        effects = [1.0]
        for name in filter(names_a_request, self._sample.keys):
            chosen = Counter(label for label in self._sample.chosen.cells[name] if label not in (None, "", "-"))
            others = Counter(label for label in self._sample.baseline.cells[name] if label is not None)
            if chosen and 20 * len(others) > others.total():  # Its values are ids, not a few kinds of request.
                effects.append(sum(count * count for count in chosen.values()) / chosen.total())
        return max(effects)

    def _values_of(self, name: str) -> Iterator[_PossibleFactor]:
        sample = self._sample
        cells = [*sample.chosen.cells[name], *sample.baseline.cells[name]]
        counts = Counter(sample.chosen.cells[name])
        del counts[None]
        self.crowded_fields += len(counts) > limits.FACTOR_VALUES
        least = max(_LEAST_COUNT, _LEAST_SHARE * self._chosen_units)
        common = {value for value, count in counts.most_common(limits.FACTOR_VALUES) if count >= least}
        if not common:
            return
        # Any value that occurs so often might have been common among the chosen by chance.
        self._tests += sum(map(least.__le__, Counter(cells).values()))
        # A request that leaves a parameter out is as telling as one that gives it another value.
        scope = self._having("@route" if name.startswith(PREFIX) else name)
        is_common = list(map(common.__contains__, cells))
        by_value = split_by(compress(cells, is_common), compress(self._unit_of_row, is_common))
        sets = {value: self._bits(units) for value, units in by_value.items()}
        exclusive = self._exclusive_share(name)
        for value, units in sets.items():
            count, baseline_count = self._counts(units)
            precision = count / (count + baseline_count * sample.chosen.share / sample.baseline.share)
            if count >= least and not self._restatements.restates(name, value, precision, exclusive):
                yield _PossibleFactor(((name, value),), units, scope)

    def _having(self, name: str) -> int:
        """The eligible units that have a field. They all have one that was not sampled, since a filter names it."""
        if name not in self._sample.keys:
            return self._eligible
        cells = [*self._sample.chosen.cells[name], *self._sample.baseline.cells[name]]
        return self._eligible & self._bits(compress(self._unit_of_row, [cell is not None for cell in cells]))

    def _exclusive_share(self, name: str) -> float:
        """Of the chosen units that have a field, those whose value hardly any other has."""
        cells, usual = self._sample.chosen.cells[name], Counter(self._sample.baseline.cells[name])
        exclusive = {value for value, count in Counter(cells).items() if 50 * usual[value] <= count}
        rows = [(unit, cell) for unit, cell in zip(self._unit_of_row, cells, strict=False) if cell is not None]
        return len({unit for unit, cell in rows if cell in exclusive}) / len({unit for unit, _ in rows})

    def _counts(self, units: int) -> Counts:
        count = (units & self._chosen).bit_count()
        return Counts(count, units.bit_count() - count)

    def _evidence(self, units: int, scope: int) -> float:
        """By a G-test among the units of `scope`. It is 0 for an effect that is too small to matter."""
        (count, other), (total, other_total) = self._counts(units & scope), self._counts(scope)
        if count < _LEAST_COUNT or count * (other_total - other) < _LEAST_ODDS_RATIO * other * (total - count):
            return 0.0
        return share_evidence(count, total, other, other_total) / self._clustering

    def _is_commoner(self, units: int, scope: int) -> bool:
        (count, other), (total, other_total) = self._counts(units & scope), self._counts(scope)
        return count * other_total > other * total

    def _margin(self, candidate: _PossibleFactor, explained: int = 0) -> float:
        return self._evidence(candidate.units, candidate.scope & ~explained) - self._needed - candidate.needed

    def _pairs(self) -> Iterator[_PossibleFactor]:
        """The pairs in which each value matters even among the units that have the other."""
        least = max(_LEAST_COUNT, _LEAST_SHARE_IN_A_PAIR * self._chosen_units)
        common = [single for single in self._singles if self._counts(single.units).chosen >= least]
        strongest = sorted(common, key=self._margin, reverse=True)[: limits.PAIRED_VALUES]
        for one, other in combinations([single for single in common if single in strongest], 2):
            units, scope = one.units & other.units, one.scope & other.scope
            if (
                (units & self._chosen).bit_count() >= least
                and all(self._evidence(units, scope & part.units) >= self._needed for part in (one, other))
                and one.terms[0][0] != other.terms[0][0]
            ):
                yield _PossibleFactor((*one.terms, *other.terms), units, scope, log(self._tests / 2))

    def factors(self) -> list[Factor]:
        """By forward selection: each must hold among the units that stronger factors leave unexplained."""
        candidates = [
            *(single for single in self._singles if self._is_commoner(single.units, single.scope)),
            *self._pairs(),
        ]
        factors: list[Factor] = []
        explained = 0
        while candidates and len(factors) < limits.FACTORS:
            best = max(candidates, key=lambda candidate: self._margin(candidate, explained))
            if self._margin(best, explained) < 0:
                break
            candidates.remove(best)
            if not self._only_contains_others(best, candidates, explained):
                counts, bases = self._counts(best.units & best.scope), self._counts(best.scope)
                factors.append(Factor(best.terms, counts, bases, self._example(best)))
                explained |= best.units
        return factors

    def _only_contains_others(self, broad: _PossibleFactor, candidates: list[_PossibleFactor], explained: int) -> bool:
        """Whether narrower factors account for it, as two bad hosts do for their region."""
        inside, narrower = broad.units & ~explained, 0
        for candidate in candidates:
            is_part = not candidate.units & ~broad.units and self._is_commoner(candidate.units, inside)
            within = self._evidence(candidate.units, candidate.scope & inside) - self._needed - candidate.needed
            if within >= 0 or (is_part and self._margin(candidate, explained) >= -self._needed / 2):
                narrower |= candidate.units
        rest = broad.scope & ~explained & ~narrower
        return self._evidence(narrower, inside) >= self._needed / 2 > self._evidence(broad.units, rest)

    def _example(self, candidate: _PossibleFactor) -> Location:
        chosen, (name, value) = self._sample.chosen, candidate.terms[0]
        rows = (row for row, cell in enumerate(chosen.cells[name]) if cell == value)
        return chosen.location(next(row for row in rows if candidate.units >> self._unit_of_row[row] & 1))
