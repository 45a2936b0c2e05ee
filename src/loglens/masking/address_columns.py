"""Masking whole columns of texts that the screen has passed, in which only addresses and random tokens can hide.

An address lies within one word, so each word is masked alone. A few look-alikes, such as version numbers, are told
from addresses by other words, so a text that has such words is masked whole.
"""

from collections.abc import Sequence
from functools import partial
from itertools import compress, repeat
from operator import eq, itemgetter, not_
from typing import TYPE_CHECKING

from loglens.cells import map_distinct, pick, where
from loglens.masking.address_hints import EMAIL_HINT, HINTS, IP_HINTS, Hint, any_of, first_hints, rows_with_tokens
from loglens.masking.address_words import MOST_WORDS, PLAIN_IPV4, AddressWords, stem
from loglens.masking.policy import AddressType
from loglens.masking.rules.addresses import WORD_OF_CONTEXT
from loglens.masking.rules.random_tokens import names_an_id
from loglens.masking.texts import TextMasker
from loglens.memo import Memo

if TYPE_CHECKING:
    from loglens.masking.masker import Masker

_MOST_JUDGED = 4096  # texts that look as if they held a token, such as the names of classes
_CONTEXT_HINT = Hint(WORD_OF_CONTEXT, WORD_OF_CONTEXT, is_slow=True)


class AddressColumns:
    def __init__(self, masker: "Masker", texts: TextMasker, words: AddressWords) -> None:
        self._masker, self._words = masker, words
        self._without_tokens = Memo(texts.hide_random_tokens, _MOST_JUDGED)
        self._firsts = {kind: Memo(partial(self._first_in_word, kind), MOST_WORDS) for kind in ("ip", "email")}
        self._if_plain = Memo(lambda word: words[word] if PLAIN_IPV4.fullmatch(word) else None, MOST_WORDS)

    def hide(self, texts: Sequence[str], hints: Sequence[Hint] = HINTS, *, name: str = "") -> Sequence[str]:
        """The texts with marks for their random tokens, and for their addresses if they hold one of `hints`.

        `name` is that of the field whose values they are, which may say that its tokens are ids.
        """
        if not self._masker.policy.enabled:
            return texts
        hidden, search = self._hide_addresses(texts, hints), any_of(HINTS)
        if names_an_id(name) or not (rows := rows_with_tokens(hidden, self._without_tokens.__getitem__)):
            return hidden
        hidden = list(hidden)
        for row, masked in zip(rows, map_distinct(self._without_tokens.__getitem__, pick(hidden, rows)), strict=True):
            if masked != hidden[row]:
                # A mark is a new boundary, which can expose an address.
                hidden[row] = self._masker.mask(masked) if search(masked, 0) else masked
        return hidden

    def first(self, texts: Sequence[str], kind: AddressType) -> list[str | None]:
        """The first address of this kind in each text, as the masker shows it.

        That is an empty string for a text with none, and None for one that does not even seem to have one.
        """
        if not (kind == "ip" and texts and PLAIN_IPV4.fullmatch(texts[0].partition(" ")[0])):
            return self._first_anywhere(texts, kind)
        # As in an access log, most of these texts are likely to open with their address.
        firsts = list(map(self._if_plain.__getitem__, map(itemgetter(0), map(str.partition, texts, repeat(" ")))))
        rest = where(map(not_, firsts))
        for row, address in zip(rest, self._first_anywhere(pick(texts, rest), kind), strict=True):
            firsts[row] = address
        return firsts

    def _hide_addresses(self, texts: Sequence[str], hints: Sequence[Hint]) -> Sequence[str]:
        if not (rows := where(matches := first_hints(texts, hints))):
            return texts
        hidden, search, masked = list(texts), any_of(HINTS), self._words
        for row, context in zip(rows, first_hints(pick(texts, rows), [_CONTEXT_HINT]), strict=True):
            text, done, result = texts[row], 0, ""
            if context and search(text, context.start()):
                hidden[row] = self._masker.mask_again(text)
                continue
            found = matches[row] if hints is HINTS else search(text, 0)
            while found:
                start = text.rfind(" ", 0, found.start()) + 1
                start = text.rfind('"', start, found.start()) + 1 or start
                result += text[done:start] + masked[text[start : (done := found.end())]]
                found = search(text, done)
            hidden[row] = result + text[done:]
        return hidden

    def _first_anywhere(self, texts: Sequence[str], kind: AddressType) -> list[str | None]:
        """The first hinted word is the address, unless it only looks like one or follows a word of context."""
        matches = first_hints(texts, (EMAIL_HINT,) if kind == "email" else IP_HINTS)
        words = [hint and hint.string[hint.string.rfind(" ", 0, hint.start()) + 1 : hint.end()] for hint in matches]
        distinct = list(filter(None, set(words)))
        stems = [word.rpartition('"')[2] for word in distinct]
        if stems and kind == "ip" and not self._masker.policy.extra:
            stems = stem(" ".join(stems)).split(" ")
        in_word: dict[str | None, str] = dict(zip(distinct, map(self._firsts[kind].__getitem__, stems), strict=True))
        firsts, hinted, found = list(map(in_word.get, words)), where(matches), filter(None, matches)
        contexts = first_hints(pick(texts, hinted), [_CONTEXT_HINT])
        both = compress(zip(hinted, found, contexts, strict=True), contexts) if any(contexts) else ()
        rows = [row for row, hint, context in both if context and context.start() <= hint.start()]
        rows += where(map(eq, firsts, repeat(""))) if "" in in_word.values() else ()
        for row, text in zip(rows, self._hide_addresses(pick(texts, rows), HINTS), strict=True):
            firsts[row] = self._masker.first_address(text, kind) or ""
        return firsts

    def _first_in_word(self, kind: AddressType, word: str) -> str:
        return self._masker.first_address(self._words[word], kind) or ""
