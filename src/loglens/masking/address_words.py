"""Masking single words of texts that the screen has passed.

A plainly written word is shown to the two rules for IP addresses and to no other, which is several times quicker than
the text masker. A client's port makes nearly every such word a new one, so it is remembered by its stem, in which each
number of five digits is zeros. No part of an address is that long, and the rules see only such a number's length.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress, count, repeat
from operator import is_
from typing import Literal

from loglens.masking.address_hints import HINTS, any_of
from loglens.masking.markers import Markers
from loglens.masking.policy import Policy
from loglens.masking.rules import addresses
from loglens.memo import Memo

Kind = Literal["ip", "email"]

PLAIN_IPV4 = re.compile(r"\.".join([r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"] * 4), re.ASCII)
# Printable ASCII with no email address and no sign of an encoding. The rules' patterns are quadratic in `re`.
_PLAIN_WORD = re.compile(r"[\t -$'-?A-\[\]_-~]{0,256}+")
_PORT = re.compile(r"\d(?<!\w\d)\d{4}\b", re.ASCII)
_stem = partial(_PORT.sub, "00000")
_MOST_WORDS = 30_000


class AddressWords:
    def __init__(
        self,
        policy: Policy,
        markers: Markers,
        mask: Callable[[str], str],
        first_address: Callable[[str, Kind], str | None],
    ) -> None:
        self._readable = policy.readable
        # An operator's rule may see any digit, and a readable IPv6 address may end in a hidden IPv4 one.
        self._needs_text_masker = policy.enabled and bool(policy.extra or policy.unmask & {"ipv4", "ipv6"} == {"ipv6"})
        self._markers, self._mask, self._first_address = markers, mask, first_address
        self._next_hint = any_of(HINTS)
        self.masked = Memo(self._masked_word, _MOST_WORDS)
        self._templates = Memo(self._template, _MOST_WORDS)
        self._first_in_stem = Memo(self._first_ip, _MOST_WORDS)
        self._first = {kind: Memo(partial(self._first_in_word, kind), _MOST_WORDS) for kind in ("ip", "email")}

    def firsts(self, words: Sequence[str], kind: Kind) -> list[str]:
        """The first address of this kind in each word, as the masker shows it, or an empty string."""
        if kind == "email" or not words:
            return list(map(self._first[kind].__getitem__, words))
        joined = " ".join(words)
        stems = words if (blanked := _stem(joined)) == joined else blanked.split(" ")
        firsts = list(map(self._first_in_stem.__getitem__, stems))
        for position in compress(count(), map(is_, firsts, repeat(None))) if None in firsts else ():
            firsts[position] = self._first[kind][words[position]]
        return firsts  # type: ignore[return-value]

    def _masked_word(self, word: str) -> str:
        if not (ports := _PORT.findall(word)):
            return reading[0] if (reading := self._read(word)) else self._mask(word)
        return template % tuple(ports) if (template := self._templates[_stem(word)]) else self._mask(word)

    def _template(self, stem: str) -> str | None:
        """A plain word has no percent sign of its own."""
        return _PORT.sub("%s", reading[0]) if (reading := self._read(stem)) else None

    def _first_ip(self, stem: str) -> str | None:
        return reading[1] if (reading := self._read(stem)) else None

    def _first_in_word(self, kind: Kind, word: str) -> str:
        return self._first_address(self.masked[word], kind) or ""

    def _read(self, word: str) -> tuple[str, str] | None:
        """The masked word and its first IP address as shown. None if only the text masker can tell."""
        if self._needs_text_masker:
            return None
        if PLAIN_IPV4.fullmatch(word):
            return (shown := self._shown(word)), shown
        if not _PLAIN_WORD.fullmatch(word) or "#033" in word:
            return None
        if (spans := addresses.ip_spans(word.encode())) is None:
            return None
        masked, first, done = "", "", 0
        for start, end in spans:
            shown = self._shown(word[start:end])
            masked += word[done:start] + shown
            first, done = first or shown, end
        masked += word[done:]
        # A mark is a new boundary, which can expose another address.
        return None if masked != word and self._next_hint(masked, 0) else (masked, first)

    def _shown(self, address: str) -> str:
        category = "ipv6" if ":" in address else "ipv4"
        if category in self._readable:
            return address
        return self._markers.head(category) + self._markers.tag(addresses.canonical(category, address))
