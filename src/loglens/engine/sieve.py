"""Which lines are too rare to be worth parsing, once a scan has met more kinds than its fold can keep."""

from collections import Counter
from collections.abc import Sequence

_KEPT_IN_A_BLOCK = 500
_REMEMBERED = 40_000


class Sieve:
    """Weighs kinds across blocks (Misra and Gries), so that one which is steady but never dense still passes."""

    def __init__(self) -> None:
        self._weights: Counter[int] = Counter()

    def rare(self, kinds: Sequence[int]) -> list[bool]:
        """For the hash of each line's kind, whether it is outside the heaviest. A tie at the edge is outside."""
        weights = self._weights
        weights.update(kinds)
        distinct = sorted(map(weights.__getitem__, set(kinds)), reverse=True)
        edge = distinct[_KEPT_IN_A_BLOCK] if len(distinct) > _KEPT_IN_A_BLOCK else 0
        is_rare = list(map(edge.__ge__, map(weights.__getitem__, kinds)))
        if len(weights) > _REMEMBERED:
            toll = sorted(weights.values(), reverse=True)[_REMEMBERED // 2]
            self._weights = Counter({kind: weight - toll for kind, weight in weights.items() if weight > toll})
        return is_rare
