"""Which groups pass `has` and `lacks`. It keeps a hash and a few bits of each, so it outlasts the cap on groups."""

from collections.abc import Hashable, Sequence
from itertools import compress

from loglens import limits
from loglens.scan.batch import Batch, Column
from loglens.scan.columns import Contains


class Membership:
    def __init__(self, has: Sequence[str], lacks: Sequence[str], *, case_sensitive: bool) -> None:
        self.columns = [Contains(literal, case_sensitive) for literal in (*has, *lacks)]
        self.found = 0  # a bit for each of those literals that some group holds
        # Past its own cap, it judges only one group in this many, chosen by hash. Each verdict is still right.
        self.one_in = 1
        self._wanted = (1 << len(has)) - 1
        self._held: dict[int, int] = {}

    def add(self, keys: Column, batch: Batch) -> None:
        """`keys` has each row's group, or None."""
        bits_by_code = {} if self._wanted else dict.fromkeys(keys.codes, 0)
        for bit, column in enumerate(self.columns):
            for code in set(compress(keys.codes, batch.columns[column].mask(bool))):
                bits_by_code[code] = bits_by_code.get(code, 0) | 1 << bit
        held = self._held
        for code, bits in bits_by_code.items():
            if (key := keys.values[code]) is not None:
                self.found |= bits
                if (hashed := hash(key)) % self.one_in == 0:
                    held[hashed] = held.get(hashed, 0) | bits
        while len(self._held) > limits.GROUPS_JUDGED:
            self.one_in *= 2
            self._held = {hashed: bits for hashed, bits in self._held.items() if hashed % self.one_in == 0}

    def finish(self) -> int:
        """Forget the groups that fail, and return how many pass. Until every event is added, no verdict is final."""
        self._held = {hashed: bits for hashed, bits in self._held.items() if bits == self._wanted}
        return len(self._held)

    def passes(self, key: Hashable) -> bool:
        return self._held.get(hash(key)) == self._wanted
