"""A cache for functions of words and short texts, which is looked up without a call into Python."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_LONGEST_TEXT = 200


class Memo(dict[str, T]):
    """A function's result for each word. It starts afresh when it has `most`, which bounds its memory."""

    def __init__(self, function: Callable[[str], T], most: int) -> None:
        self._function, self._most = function, most

    def __missing__(self, word: str) -> T:
        result = self._function(word)
        if len(word or "") <= _LONGEST_TEXT:
            if len(self) >= self._most:
                self.clear()
            self[word] = result
        return result
