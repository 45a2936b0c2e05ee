"""Masking a text to a fixed point."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from loglens import marks
from loglens.masking.echoes import Echoes, secret
from loglens.masking.finder import ADDRESS, ECHO, NO_CONTEXT, Context, Edit, Finder, Finding
from loglens.masking.markers import MARKER_OPENING, Markers
from loglens.raw_lines import Span

_MOST_PASSES = 6
_MOST_REMEMBERED = 4096
_LONGEST_REMEMBERED = 160
# Cookies such as "lang=en" are hidden where they stand, but are not worth seeking elsewhere.
_SHORTEST_TELLING_COOKIE = 8


class TextMasker:
    def __init__(self, finder: Finder, markers: Markers) -> None:
        self.finder = finder
        self._markers = markers
        self._last_echoes: tuple[Collection[str], Echoes] | None = None
        # Keys, levels and the short parts of a line come again in record after record.
        self._is_known_clean = lru_cache(_MOST_REMEMBERED)(self._is_clean)
        # So does what is left of a value once its secret is hidden.
        self._known_findings = lru_cache(_MOST_REMEMBERED)(self._findings)

    def context(self, near_key: bool, also: Collection[str]) -> Context:
        """The lines of one record come one after another with the same secrets, whose table is built once."""
        if not also:
            return Context(near_key)
        last = self._last_echoes
        if not (last and last[0] is also and isinstance(also, frozenset)):
            last = self._last_echoes = also, Echoes(also)
        return Context(near_key, None, last[1])

    def _is_clean(self, text: str) -> bool:
        """A key such as "authorization" is hinted at, yet hides nothing itself. So is a name before a mark."""
        finder, is_likely = self.finder, text.isidentifier() or marks.MARK.search(text)
        return finder.is_clean(text) or bool(is_likely and not finder.findings(text) + finder.random_tokens(text))

    def mask(self, text: str, context: Context = NO_CONTEXT, found: set[str] | None = None) -> str:
        is_plain = len(text) <= _LONGEST_REMEMBERED and not (context.kind or context.near_key)
        is_echoed = context.echoes and (not text.isascii() or context.echoes.may_be_in(text))
        if is_plain and not is_echoed and self._is_known_clean(text):
            return text
        masked = text
        for _, edited in self._passes(text, context, found):
            masked = edited
        return masked

    def mask_again(self, text: str) -> str:
        """For a piece of masked text. Its random tokens were judged with their names in view, so those left stay."""
        return self.mask(text, Context(ids=text))

    def hide_random_tokens(self, text: str) -> str:
        tokens = self.finder.random_tokens(text)
        return _edited(text, list(map(self.finder.edit, tokens))) if tokens else text

    def slices(
        self,
        text: str,
        spans: Sequence[Span],
        context: Context,
        found: set[str] | None = None,
        first: list[Edit] | None = None,
        in_place: int = 0,
    ) -> list[str]:
        """Each span, masked with the whole text in view. The edits in `first` are made before any rule runs.

        `in_place` is as in `Content`.
        """
        if first:
            text, spans = _edited(text, first), _moved(spans, first)
        masked = text
        for edits, edited in self._passes(text, context, found):
            spans, masked = _moved(spans, edits), edited
        # Out of its surroundings a slice can read differently, and filters must see what a reply shows.
        pieces, shown = [masked[start:end] for start, end in spans], len(spans) - in_place
        return [*map(self.mask_again, pieces[:shown]), *pieces[shown:]]

    def _findings(self, text: str, context: Context) -> list[Finding]:
        return self.finder.findings(text, context) or self.finder.random_tokens(text, context.ids)

    def _passes(self, text: str, context: Context, found: set[str] | None) -> Iterator[tuple[list[Edit], str]]:
        """Each round of edits, with its result. A mark is a new boundary, which can expose another match."""
        if MARKER_OPENING in text and (edits := self._markers.look_alikes(text)):
            text = _edited(text, edits)
            yield edits, text
        for number in range(_MOST_PASSES):
            may_recur = number and len(text) <= _LONGEST_REMEMBERED and not (context.echoes or context.ids)
            findings = self._known_findings(text, context) if may_recur else self._findings(text, context)
            if not findings:
                return
            if found is not None:
                found.update(
                    secret(plain, category)
                    for _, _, rank, category, plain in findings
                    if rank not in (ADDRESS, ECHO) and (category != "cookie" or len(plain) >= _SHORTEST_TELLING_COOKIE)
                )
            edits = list(map(self.finder.edit, findings))
            text = _edited(text, edits)
            yield edits, text
        # Only a text built for it keeps exposing matches. Hiding it all keeps time linear.
        mark = self._markers.head("secret")
        yield [(0, len(text), mark)], mark


def _edited(text: str, edits: list[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, mark in edits:
        pieces += (text[position:start], mark)
        position = end
    pieces.append(text[position:])
    return "".join(pieces)


def _moved(spans: Sequence[Span], edits: list[Edit]) -> list[Span]:
    """Where `spans` lie after `edits`. One that cuts into an edit takes in its whole mark."""
    starts = [start for start, _, _ in edits]
    ends = [end for _, end, _ in edits]
    shifts = [0, *accumulate(len(mark) - (end - start) for start, end, mark in edits)]
    moved = []
    for start, end in spans:
        if start >= end:
            moved.append((0, 0))
            continue
        first, last = bisect_right(ends, start), bisect_left(starts, end)
        if first < last:
            start, end = min(start, starts[first]), max(end, ends[last - 1])
        moved.append((start + shifts[first], end + shifts[last]))
    return moved
