"""The masker: the one entry to this package.

The rules are imported and compiled on first use, so that a command that masks nothing starts fast.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from loglens.errors import Refusal, nearest
from loglens.marks import Mark
from loglens.masking.echoes import NOTHING_KNOWN, Known
from loglens.masking.markers import Markers
from loglens.masking.operator_rules import compile_rules
from loglens.masking.policy import CATEGORIES, AddressType, Policy
from loglens.model import Content, MaskedContent

if TYPE_CHECKING:
    from loglens.masking.address_columns import AddressColumns
    from loglens.masking.neighbours import Windows
    from loglens.masking.texts import TextMasker


class Masker:
    """Turns secrets into marks (see marks.py), and marks into markers. Safe to share between threads."""

    def __init__(self, policy: Policy) -> None:
        for category in sorted(policy.unmask.difference(CATEGORIES)):
            choices = nearest(category, CATEGORIES) or CATEGORIES
            raise Refusal("--unmask names an unknown category", f"use one of {', '.join(choices)}")
        self.policy = policy
        self._operator_rules = compile_rules(policy.extra)
        self._markers = Markers(policy)

    @cached_property
    def _texts(self) -> "TextMasker":
        from loglens.masking.finder import Finder
        from loglens.masking.texts import TextMasker

        return TextMasker(Finder(self.policy.unmask, self._operator_rules, self._markers), self._markers)

    @cached_property
    def addresses(self) -> "AddressColumns":
        """For whole columns of texts from lines that `suspect_lines` has passed."""
        from loglens.masking.address_columns import AddressColumns
        from loglens.masking.address_words import AddressWords

        return AddressColumns(self, self._texts, AddressWords(self.policy, self._markers, self.mask_again))

    def record(self, content: Content, known: Known = NOTHING_KNOWN, found: set[str] | None = None) -> MaskedContent:
        """A record masked with its names in view, and what its neighbours show. Its secrets are added to `found`."""
        from loglens.masking.records import mask_record

        if self.policy.enabled:
            return mask_record(self._texts, content, known, found)
        return MaskedContent(content.pieces(), content.members, content.envelope)

    def hides_by_name(self, names: tuple[str, ...]) -> bool:
        """Whether a column or group of one of these names may be hidden for its name, whatever its line holds."""
        from loglens.masking.trees import may_name_secrets

        return self.policy.enabled and may_name_secrets(names)

    def mask(self, text: str, *, near_key: bool = False, also: Collection[str] = ()) -> str:
        """`text` with a mark for each secret, and for each of `also`.

        `near_key` says that the text lies in one of the `key_ranges` of `context_windows`.
        """
        return self._texts.mask(text, self._texts.context(near_key, also)) if self.policy.enabled else text

    def mask_again(self, text: str) -> str:
        """`mask`, for a piece of a masked record. A random token that is left in it is an id by its name, and stays."""
        return self._texts.mask_again(text) if self.policy.enabled else text

    def slices(
        self, text: str, spans: Sequence[tuple[int, int]], *, near_key: bool = False, also: Collection[str] = ()
    ) -> list[str]:
        """Each text[start:end], masked with the whole text in view."""
        if not self.policy.enabled or (not (near_key or also) and self._texts.finder.is_clean(text)):
            return [text[start:end] for start, end in spans]
        return self._texts.slices(text, spans, self._texts.context(near_key, also))

    def tree(self, value: Any, known: Known = NOTHING_KNOWN, *, found: set[str] | None = None) -> Any:
        """A masked copy of a parsed JSON value, or the value itself. Its secrets are added to `found`."""
        from loglens.masking.trees import mask_tree

        return mask_tree(self._texts, value, known, found) if self.policy.enabled else value

    def context_windows(self, data: bytes, start: int, end: int, delimiter: bytes = b"") -> "Windows":
        """Where in and around the raw lines data[start:end] a line may be masked for what another one says.

        `delimiter` is that of a table's cells.
        """
        from loglens.masking.neighbours import Windows
        from loglens.masking.suspects import telling_lines

        if not self.policy.enabled:
            data, start, end = b"", 0, 0
        return Windows(data, start, end, delimiter, self._texts.finder, telling_lines)

    def secrets_across(self, lines: Sequence[str], *, are_parts: bool = False) -> dict[int, set[str]]:
        """By its index, the secrets of each of one writer's consecutive lines that only the others give away."""
        from loglens.masking.neighbours import secrets_across

        return secrets_across(self._texts.finder, lines, are_parts=are_parts) if self.policy.enabled else {}

    def suspect_lines(self, data: bytes, start: int, end: int) -> list[int]:
        """Sorted offsets into every raw line that might hide more than `addresses.hide` does."""
        from loglens.masking.suspects import suspect_lines

        return suspect_lines(data, start, end, self._operator_rules) if self.policy.enabled else []

    def compile_ahead(self, lines: Sequence[str]) -> None:
        """So that no call waits for the rules or the screen. RE2 compiles as it reads, so it is shown some `lines`."""
        from loglens.masking.suspects import compile_ahead

        compile_ahead()
        self.suspect_lines(data := "\n".join(lines).encode(), 0, len(data))
        self.addresses.hide(lines)
        self.mask(" ".join(lines))

    def render(self, text: str, counts: Counter[str] | None = None) -> str:
        """`text` with markers for marks. Real matches are added to `counts`."""
        return self._markers.render(text, counts)

    def term(self, literal: str) -> list[str | Mark]:
        """A search term as plain text and marks: whole markers, and whole addresses that are masked."""
        from loglens.masking.terms import split_term

        return split_term(self._texts.finder, self._markers, literal) if self.policy.enabled else [literal]

    def address_behind(self, mark: Mark) -> str | None:
        """The address that a pseudonym stands for, if it was masked lately. It must never reach a result."""
        return self._markers.address_behind(mark.tag or "")

    def mark_regex(self, mark: Mark) -> str:
        """RE2 source that finds `mark` in marked text encoded as UTF-8 with "surrogatepass"."""
        return self._markers.regex(mark)

    def would_hide(self, literal: str) -> bool:
        """Whether a search term holds something masked that is neither a whole address nor a marker."""
        return any(isinstance(part, str) and self.mask(part) != part for part in self.term(literal))

    def first_address(self, text: str, kind: AddressType) -> str | None:
        """The first such address in marked text: its mark, or itself where it is left readable."""
        from loglens.masking.terms import first_address

        return first_address(self._markers, text, kind, self.policy.readable)
