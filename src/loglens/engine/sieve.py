"""Which lines are too rare to be worth parsing, once a scan has met more kinds than its fold can keep."""

from collections import Counter
from collections.abc import Iterable, Sequence

_NEW_IN_A_BLOCK = 500
_KNOWN_IN_A_BLOCK = 5_000
_REMEMBERED = 40_000


class Sieve:
    """Weighs kinds across blocks (Misra and Gries), so that a steady one passes however thin it is spread."""

    def __init__(self) -> None:
        self._weights: Counter[int] = Counter()

    def rare(self, kinds: Sequence[int]) -> list[bool]:
        """For the hash of each line's kind, whether it is outside the heaviest of the new and of the known."""
        weights, distinct = self._weights, set(kinds)
        known = weights.keys() & distinct
        weights.update(kinds)
        kept = self._heaviest(known, _KNOWN_IN_A_BLOCK) | self._heaviest(distinct - known, _NEW_IN_A_BLOCK)
        if len(weights) > _REMEMBERED:
            toll = _edge(weights.values(), _REMEMBERED // 2)
            self._weights = Counter({kind: weight - toll for kind, weight in weights.items() if weight > toll})
        return [kind not in kept for kind in kinds]

    def _heaviest(self, kinds: set[int], most: int) -> set[int]:
        """Kinds that tie for the last places are all left out, so that their order does not show."""
        if len(kinds) <= most:
            return kinds
        weights = self._weights
        edge = _edge(map(weights.__getitem__, kinds), most)
        return {kind for kind in kinds if weights[kind] > edge}


def _edge(weights: Iterable[int], most: int) -> int:
    return sorted(weights, reverse=True)[most]
