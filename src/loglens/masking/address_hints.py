"""Which texts of a column seem to hold an address or a random token."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import compress

from loglens.cells import Rows, pick, where
from loglens.masking.rules import random_tokens
from loglens.regexes import BlockScanner
from loglens.split_text import one_text, rows_at

_LEAST_TO_SCAN = 1024  # characters
# A quote ends a word too, with its backslashes, since a line of JSON may have no space in it.
_REST_OF_WORD = r'(?:[^ "]*+(?!")|[^ "]*(?<!\\))'


class Hint:
    """A pattern that matches in all that is sought. Most columns hold no match, which Hyperscan tells fastest."""

    def __init__(self, pattern: str, superset: str, *, is_slow: bool = False) -> None:
        """Unless it `is_slow`, `pattern` starts with a fixed character, which `re` finds fastest.

        `superset` is for Hyperscan, and so has no lookaround.
        """
        self.pattern, self.search = pattern, re.compile(pattern, re.ASCII).search
        self.scanner, self.is_slow = BlockScanner([superset]), is_slow


# The match of an address's hint runs to the end of its word.
IPV4_HINT = Hint(r"\.(?<=\d\.)\d++\.\d++\.\d" + _REST_OF_WORD, r"\d\.\d+\.\d+\.\d")
DASHED_IPV4_HINT = Hint(r"-(?<=\d-)\d{1,3}+-\d{1,3}+-\d" + _REST_OF_WORD, r"\d-\d{1,3}-\d{1,3}-\d")
IPV6_HINT = Hint(
    r":(?::(?![a-fA-F]{0,4}+[g-zG-Z])|(?:[0-9a-fA-F]{1,4}+:){5})" + _REST_OF_WORD,
    r"::[a-fA-F]{0,4}[^a-zA-Z]|::[a-fA-F]{5}|:(?:[0-9a-fA-F]{1,4}:){5}",
)
EMAIL_HINT = Hint(r'@[^\s.:@"]++\.' + _REST_OF_WORD, r"@[^\s.:@]+\.")
IP_HINTS = (IPV4_HINT, DASHED_IPV4_HINT, IPV6_HINT)
HINTS = (*IP_HINTS, EMAIL_HINT)
_TOKEN_HINT = re.compile(random_tokens.HINT)
_WORD_WITH_TOKEN_HINT = BlockScanner([f"{random_tokens.HINT}[^ ]* "])


def hinted_rows(texts: Sequence[str], hints: Sequence[Hint]) -> list[int]:
    """The sorted indexes of the texts that hold one of these hints."""
    tried = zip(hints, _rows_to_try(texts, hints), strict=True)
    return sorted({row for hint, rows in tried for row in compress(rows, map(hint.search, pick(texts, rows)))})


def tried_rows(texts: Sequence[str], hints: Sequence[Hint]) -> set[int]:
    """At least the `hinted_rows`, found without looking at each text."""
    return set[int]().union(*_rows_to_try(texts, hints))


def rows_with_tokens(texts: Sequence[str], without_tokens: Callable[[str], str]) -> Rows:
    """Each hinted word is judged alone, since a name such as NoRouteToHost recurs in texts that differ.

    What surrounds a word can only show that its token is an id, so no row is missed.
    """
    text = one_text(texts).replace("\n", " ")
    if len(text) < _LEAST_TO_SCAN:
        return where(map(_TOKEN_HINT.search, texts))
    ends = _WORD_WITH_TOKEN_HINT.match_ends(text.encode("ascii", "replace"), 0, len(text), len(texts))
    if len(ends) == len(texts):
        return range(len(texts))
    words = ((end - 1, text[text.rfind(" ", 0, end - 1) + 1 : end - 1]) for end in ends)
    places = [place for place, word in words if without_tokens(word) != word]
    return rows_at(texts, places) if places else ()


def first_hints(texts: Sequence[str], hints: Sequence[Hint]) -> Sequence[re.Match[str] | None]:
    """The first match of any of these hints in each text."""
    firsts: list[re.Match[str] | None] = [None] * len(texts)
    for hint, rows in zip(hints, _rows_to_try(texts, hints), strict=True):
        matches = list(map(hint.search, pick(texts, rows)))
        if len(rows) == len(texts) and not any(firsts):
            firsts = matches
            continue
        for row, match in zip(compress(rows, matches), filter(None, matches), strict=True):
            if not (first := firsts[row]) or match.start() < first.start():
                firsts[row] = match
    return firsts


def _rows_to_try(texts: Sequence[str], hints: Sequence[Hint]) -> Iterator[Rows]:
    """For each hint. With many matches it is quicker to try every row than to be told of each."""
    data = one_text(texts).encode("ascii", "replace")  # a byte for each character
    for hint in hints:
        most = len(texts) if hint.is_slow else len(texts) // 4 + 1
        if len(data) < _LEAST_TO_SCAN:
            yield where(map(hint.search, texts))
        elif len(ends := hint.scanner.match_ends(data, 0, len(data), most)) == most:
            yield range(len(texts))
        else:
            yield rows_at(texts, [end - 1 for end in ends]) if ends else ()


@cache
def any_of(hints: tuple[Hint, ...]) -> Callable[[str, int], re.Match[str] | None]:
    return re.compile("|".join(hint.pattern for hint in hints), re.ASCII).search
