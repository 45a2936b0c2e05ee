"""Masking whole columns of texts that the screen has passed, so that plain addresses are all they can hide.

An address lies within one word, and the text masker decides once for each distinct word. A few look-alikes, such
as version numbers, are told from addresses by other words, so a text that has such words is masked whole.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from itertools import accumulate, compress, count, repeat
from operator import add, contains, itemgetter, not_
from typing import Literal

from loglens.masking.rules.addresses import ANY_WORD_OF_CONTEXT, WORDS_OF_CONTEXT
from loglens.memo import Memo
from loglens.regexes import BlockScanner

Kind = Literal["ip", "email"]
Search = Callable[[str, int], re.Match[str] | None]

_LEAST_TO_SCAN = 1024  # bytes


class _RowScanner:
    """Most columns hold none of what is sought, which Hyperscan tells fastest."""

    def __init__(self, superset: str) -> None:
        self._superset = superset

    @cached_property
    def _scanner(self) -> BlockScanner:
        return BlockScanner([self._superset])

    def rows_to_try(self, lines: bytes, rows: int) -> Sequence[int]:
        """`lines` is `rows` texts, each followed by a line end."""
        if len(lines) < _LEAST_TO_SCAN:
            return range(rows)
        ends = sorted(self._scanner.match_ends(lines, 0, len(lines), most := rows // 16 + 1))
        if ends and (len(ends) == most or lines.count(b"\n") != rows):
            return range(rows)
        starts = [0, *(end - 1 for end in ends)]
        return list(dict.fromkeys(accumulate(map(lines.count, repeat(b"\n"), starts, starts[1:]))))


class Hint(_RowScanner):
    """A pattern that matches in every address of some kind."""

    def __init__(self, pattern: str, superset: str) -> None:
        """`pattern` starts with a fixed character, which `re` finds fastest. `superset` needs no lookaround."""
        super().__init__(superset)
        self.pattern, self.search = pattern, re.compile(pattern, re.ASCII).search


IPV4_HINT = Hint(r"\.(?<=\d\.)\d++\.\d++\.\d", r"\d\.\d+\.\d+\.\d")
IPV6_HINT = Hint(
    r":(?::(?![a-fA-F]{0,4}+[g-zG-Z])|(?:[0-9a-fA-F]{1,4}+:){5})",
    r"::[a-fA-F]{0,4}[^a-zA-Z]|::[a-fA-F]{5}|:(?:[0-9a-fA-F]{1,4}:){5}",
)
EMAIL_HINT = Hint(r"@[^\s.:@]++\.", r"@[^\s.:@]+\.")
HINTS = (IPV4_HINT, IPV6_HINT, EMAIL_HINT)
_CONTEXT = _RowScanner(ANY_WORD_OF_CONTEXT)
_PORT = re.compile(r"(.{0,100}?\d\.\d{1,3}+:)\d{1,5}+(\W{0,8}+)", re.ASCII)
_PLAIN_IPV4 = re.compile(r"\.".join([r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"] * 4), re.ASCII)
# The rule spares more versions if the first number has one digit, or the last is 0.
_WRAPPED_IPV4 = re.compile(
    rf"""([\w"'=(\[/<-]{{0,40}}[="'(\[/<]|)(?=\d\d)({_PLAIN_IPV4.pattern})(?<!\.0)((?::0)?[\])>"',;]{{0,8}}:?)""",
    re.ASCII,
)
_ANY_IPV4 = "203.0.113.1"
_MOST_WORDS = 40_000


def hinted_rows(texts: Sequence[str], hints: Sequence[Hint] = HINTS) -> list[int]:
    """The sorted indexes of the texts that hold one of these hints."""
    return list(_first_hints(texts, hints)[0])


def _first_hints(texts: Sequence[str], hints: Sequence[Hint]) -> tuple[dict[int, re.Match[str]], Search]:
    """The first hint in each text that has one, by its index and in order, and a search for the next."""
    lines = _as_lines(texts)
    tried = {hint: rows for hint in hints if (rows := hint.rows_to_try(lines, len(texts)))}
    found = {}
    for hint, rows in tried.items():
        matches = list(map(hint.search, texts if len(rows) == len(texts) else map(texts.__getitem__, rows)))
        if any(matches):
            found[hint] = dict(zip(compress(rows, matches), filter(None, matches), strict=True))
    if len(found) == 1:
        [(hint, firsts)] = found.items()
        return firsts, hint.search
    firsts = {}
    for own in found.values():
        firsts |= own | {row: min(own[row], firsts[row], key=re.Match.start) for row in own.keys() & firsts.keys()}
    return dict(sorted(firsts.items())), _any_of(tuple(hints))


@cache
def _any_of(hints: tuple[Hint, ...]) -> Search:
    return re.compile("|".join(hint.pattern for hint in hints), re.ASCII).search


def _as_lines(texts: Iterable[str]) -> bytes:
    return "\n".join([*texts, ""]).encode(errors="surrogatepass")


class AddressColumns:
    def __init__(
        self,
        mask: Callable[[str], str],
        first_address: Callable[[str, Kind], str | None],
        mark_of_ipv4: Callable[[str], str] | None,
        *,
        is_enabled: bool,
    ) -> None:
        """`mark_of_ipv4` is what `mask` makes of a plain IPv4 address alone, only quicker. None if that may vary."""
        self._mark_of_ipv4 = mark_of_ipv4
        self._mask, self._first_address, self._is_enabled = mask, first_address, is_enabled
        self._masked = Memo(self._masked_word, _MOST_WORDS)
        self._first = {kind: Memo(self._first_in_word(kind), _MOST_WORDS) for kind in ("ip", "email")}

    def hide(self, texts: Sequence[str], hints: Sequence[Hint] = HINTS) -> Sequence[str]:
        """The texts with marks for their addresses. Those that hold none of `hints` are left as they are."""
        if not (self._is_enabled and (rows := hinted_rows(texts, hints))):
            return texts
        hidden, contexts = list(texts), _first_words_of_context(texts, rows)
        search, masked = _any_of(HINTS), self._masked
        for row in rows:
            text, done, result = texts[row], 0, ""
            if row in contexts and search(text, contexts[row]):
                hidden[row] = self._mask(text)
                continue
            while found := search(text, done):
                start = text.rfind(" ", done, at := found.start()) + 1
                if (end := text.find(" ", at)) < 0:
                    end = len(text)
                result += text[done:start] + masked[text[start:end]]
                done = end
            hidden[row] = result + text[done:]
        return hidden

    def first(self, texts: Sequence[str], kind: Kind) -> list[str | None]:
        """The first address of this kind in each text, as the masker shows it.

        That is an empty string for a text with none, and None for one that does not even seem to have one.
        """
        if not (kind == "ip" and texts and _PLAIN_IPV4.fullmatch(texts[0].partition(" ")[0])):
            return self._first_anywhere(texts, kind)
        # As in an access log, most of these texts are likely to open with their address.
        openings = list(map(itemgetter(0), map(str.partition, texts, repeat(" "))))
        plain = {word: self._first[kind][word] for word in filter(_PLAIN_IPV4.fullmatch, set(openings))}
        firsts = list(map(plain.get, openings))
        rest = list(compress(count(), map(not_, firsts)))
        for row, address in zip(rest, self._first_anywhere([texts[row] for row in rest], kind), strict=True):
            firsts[row] = address
        return firsts

    def _first_anywhere(self, texts: Sequence[str], kind: Kind) -> list[str | None]:
        matches, search = _first_hints(texts, (EMAIL_HINT,) if kind == "email" else (IPV4_HINT, IPV6_HINT))
        rows, hinted, by_word = list(matches), list(map(texts.__getitem__, matches)), self._first[kind]
        if not any(map(contains, hinted, repeat(" "))):
            return list(map(dict(zip(rows, map(by_word.__getitem__, hinted), strict=True)).get, range(len(texts))))
        spaces = map(str.rfind, hinted, repeat(" "), repeat(0), map(re.Match.start, matches.values()))
        words = [text[space + 1 :].partition(" ")[0] for text, space in zip(hinted, spaces, strict=True)]
        firsts = dict(zip(rows, map(by_word.__getitem__, words), strict=True))
        # The first word that is hinted at is the address, unless it only looks like one or follows a word of context.
        contexts = _first_words_of_context(texts, rows)
        for row in {*contexts, *compress(rows, map(not_, firsts.values()))}:
            text, address, end = texts[row], "", 0
            while not address and (found := search(text, end)):
                at = found.start()
                if row in contexts and contexts[row] <= at:
                    address = self._first_address(self._mask(text), kind) or ""
                    break
                if (end := text.find(" ", at)) < 0:
                    end = len(text)
                address = by_word[text[text.rfind(" ", 0, at) + 1 : end]]
            firsts[row] = address
        return list(map(firsts.get, range(len(texts))))

    def _masked_word(self, word: str) -> str:
        if self._mark_of_ipv4 and _PLAIN_IPV4.fullmatch(word):
            return self._mark_of_ipv4(word)
        # Whether such an address is hidden depends on the text around it, which recurs, and not on its digits.
        if self._mark_of_ipv4 and (found := _WRAPPED_IPV4.fullmatch(word)) and found[2] != _ANY_IPV4:
            before, address, after = found.groups()
            if self._masked[before + _ANY_IPV4 + after] == before + self._mark_of_ipv4(_ANY_IPV4) + after:
                return before + self._mark_of_ipv4(address) + after
        # A client's port differs on every line, and its digits make no difference to the address before it.
        if (found := _PORT.fullmatch(word)) and (stem := f"{found[1]}0{found[2]}") != word and word.count(":") == 1:
            masked, ending = self._masked[stem], f":0{found[2]}"
            if masked.endswith(ending):
                return masked[: -len(ending)] + word[found.end(1) - 1 :]
        return self._mask(word)

    def _first_in_word(self, kind: Kind) -> Callable[[str], str]:
        def first(word: str) -> str:
            if kind == "ip" and self._mark_of_ipv4 and _PLAIN_IPV4.fullmatch(word):
                return self._mark_of_ipv4(word)
            return self._first_address(self._masked[word], kind) or ""

        return first


def _first_words_of_context(texts: Sequence[str], rows: list[int]) -> dict[int, int]:
    """For those of the rows that have such a word, a position at or before the first."""
    rows = [rows[index] for index in _CONTEXT.rows_to_try(_as_lines(map(texts.__getitem__, rows)), len(rows))]
    lowered = list(map(str.lower, map(texts.__getitem__, rows)))
    joined, positions = "\n".join(lowered), dict[int, int]()
    found = sorted((match.start() for word in WORDS_OF_CONTEXT for match in word.finditer(joined)), reverse=True)
    starts = list(map(add, accumulate(map(len, lowered), initial=0), count())) if found else []
    for position in found:
        index = bisect_right(starts, position) - 1
        # Lowering some letters lengthens them, which moves what follows.
        positions[rows[index]] = position - starts[index] if texts[rows[index]].isascii() else 0
    return positions
