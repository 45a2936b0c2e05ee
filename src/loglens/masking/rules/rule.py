"""A rule: a pattern, the hints that announce it, and the examples that hold it to its purpose."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from loglens.masking.rules import values
from loglens.raw_lines import Span
from loglens.regexes import ByteRegex

Hit = tuple[int, int, str]  # start, end, category

# For hints: where a word starts, also after an escape such as \n or a hidden address.
WORD_START = r"(?:\b|[_\d]|\\[bfnrt])"

_NO_SPAN = (-1, -1)
_regex = cache(ByteRegex)


def only(test: Callable[[bytes], bool]) -> Callable[[bytes, int, int], Span | None]:
    """A rule's `confirm` that goes by the value alone."""
    return lambda data, start, end: (start, end) if test(data[start:end]) else None


def run_start(data: bytes, floor: int, end: int, characters: bytes) -> int:
    """Where the run of these characters that ends at `end` begins, but not before `floor`."""
    return floor + len(data[floor:end].rstrip(characters))


def last_group(spans: list[Span]) -> Span:
    """The span of the last group that took part in a match, or else of the whole match."""
    return spans[0] if len(spans) == 1 or max(spans[1:]) == _NO_SPAN else max(spans[1:])


@dataclass(frozen=True)
class Rule:
    """In examples, «» encloses exactly what is hidden, and …N stands for N random letters and digits."""

    category: str
    # RE2. If a group took part, that is the secret; otherwise the whole match is.
    pattern: str
    # One of these matches wherever the pattern does, also where quotes, slashes and whitespace are escaped as in JSON.
    # They decide whether the rule runs on a text, and whether the screen suspects a raw line. They are sought all at
    # once, by RE2 and by Hyperscan, so each starts with a literal and has few counted repeats.
    hints: tuple[str, ...]
    hides: tuple[str, ...]
    keeps: tuple[str, ...]
    # Judges a match with its surroundings in view, and gives the span to hide. A placeholder is never hidden.
    confirm: Callable[[bytes, int, int], Span | None] | None = None
    # Instead of `confirm`: given the spans of a match and its groups, gives the hits and where to go on.
    read: Callable[[bytes, list[Span]], tuple[list[Hit], int]] | None = None
    # A match that `confirm` rejects may hold the start of a good one. For bounded patterns only.
    may_overlap: bool = False
    # The rule runs only on text that also holds the stem of a secret-sounding name.
    needs_name: bool = False
    # The rule reads nothing beyond the words that a hint's match touches, so masking those settles their line.
    is_local: bool = False

    def find(self, data: bytes) -> Iterator[Hit]:
        position = 0
        while spans := _regex(self.pattern).search(data, position):
            if self.read:
                hits, read_to = self.read(data, spans)
                yield from hits
                position = max(read_to, spans[0][0] + 1)
                continue
            start, end = last_group(spans)
            span = self.confirm(data, start, end) if self.confirm else (start, end)
            if span and not values.is_placeholder(data[slice(*span)]):
                yield span[0], span[1], self.category
                position = span[1] if self.may_overlap else max(end, span[1])
            else:
                position = start + 1 if self.may_overlap else end
