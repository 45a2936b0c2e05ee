"""Find the records of a block that are worth parsing, with SIMD.

A candidate may be wrong, but a match is never missed. A needle is a pattern that a matching record's bytes
must hold. A doubt is a pattern for the records whose text is not their bytes, where a needle could miss.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from loglens.cells import split_by
from loglens.formats.dialect import Dialect
from loglens.formats.envelopes import SIGNS_OF_COMPOSED_TEXT
from loglens.formats.frame import slow_queries
from loglens.formats.json import access_logs, json_keys
from loglens.formats.json.level_signs import signs_of_level
from loglens.formats.text import catalog, w3c
from loglens.masking import Mark
from loglens.masking.policy import RANDOM_TOKEN
from loglens.model import INFO
from loglens.raw_lines import line_at
from loglens.regexes import Alarm, BlockScanner
from loglens.sources.blocks import Block
from loglens.spelling import RAW_COLOUR, SIGN_OF_COLOUR

_SHORTEST, _LONGEST = 3, 32
_COLOURS = f"(?:{RAW_COLOUR})*"
_ESCAPED_LETTER = r"\\u00(?:3[0-9]|[46][1-9a-f]|[57][0-9a])"
_COLOUR_IN_A_WORD = f"[a-z0-9](?:{RAW_COLOUR})+[a-z0-9]"
_COLOUR_OR_ESCAPE = (SIGN_OF_COLOUR, r"\\u")
_FOLDS_TO = {"k": r"\xe2\x84\xaa", "i": r"\xc4\xb0", "s": r"\xc5\xbf"}  # Kelvin, dotted I, long s
_FOLDS_TO_ASCII = "|".join([*_FOLDS_TO.values(), r"\\u(?:212a|0130|017f)"])
# A number is searched as Python writes it, which may not be how the log does.
_RESPELLED_NUMBER = (r"[0-9]\.[0-9]+e[-+]?[0-9]|[0-9]e[-+][0-9]|[:,\[] *-?[0-9]+e[0-9]", r"0\.0000", r"[0-9.]{17}")
_FEWEST_TELLING_DIGITS = 6
_PART_OF_A_NUMBER = re.compile(r"[-+\deE]*+\.?[-+\deE]*+")
# Records whose `duration_ms` is worked out from other digits, and the headers of files that hold such records.
_DERIVED_DURATION = (
    *access_logs.DURATION_SIGNS,
    *(known.duration_sign for known in catalog.FORMATS if known.duration_sign),
    w3c.DURATION_SIGN,
    slow_queries.DURATION_SIGN,
)
# Every way in which the masker sees through to an address, and a marker that the log already holds.
_ENCODED_ADDRESS = (
    r"%(?:1b|2[356bde]|3[0-9]|[4-9a-f][0-9a-f])", r'\\[^\\"/nrt]', SIGN_OF_COLOUR, r"&#|&amp;|[\xc2\xe2\xef]",
    "redacted-",
)  # fmt: skip
# A file with none of these is in no dialect that composes text: no templates, byte arrays or wrapped parts.
_SIGNS_OF_COMPOSING = (
    *(re.escape(key) for key in json_keys.TEMPLATE_SIGNS),
    *SIGNS_OF_COMPOSED_TEXT,
    *_COLOUR_OR_ESCAPE,
)
_ENCODED = frozenset("%\\&\x1b[")
_ANY_ADDRESS = {"ipv4": (r"[0-9]\.[0-9]+\.[0-9]+\.[0-9]", "[0-9]-[0-9]+-[0-9]+-[0-9]"), "email": ("@",)}


class Requirement(NamedTuple):
    """Terms of which every matching event holds at least one."""

    terms: tuple[str | Mark, ...]
    is_composed: bool = False  # It may stand in text that parsing put together from several parts.
    in_any_field: bool = False  # It may stand in a field that parsing worked out.


class Requirements(NamedTuple):
    """What the filters demand of every event, as far as raw bytes can show it."""

    texts: tuple[Requirement, ...] = ()
    min_level: int = 0

    def pseudonyms(self) -> frozenset[Mark]:
        terms = (term for requirement in self.texts for term in requirement.terms)
        return frozenset(term for term in terms if isinstance(term, Mark) and term.tag and not term.address)


@dataclass(frozen=True)
class Prefilter:
    usual: tuple[str, ...]  # enough for a block with no colour and no \u escape
    careful: tuple[str, ...]
    length: int = 0  # of its shortest needle; a longer one finds fewer records

    def candidate_offsets(self, block: Block, most: int) -> list[int] | None:
        """Where a line begins of each record that may match, in the block's data. None if over `most` matches."""
        # The line end before the block is in view, so that a pattern can speak of a line's start.
        span = block.data, max(block.start - 1, 0), block.end
        try:
            ends = _scanner(self.usual, _COLOUR_OR_ESCAPE).match_ends(*span, most + 1)
        except Alarm:
            ends = _scanner(self.careful).match_ends(*span, most + 1)
        if len(ends) > most:
            return None
        starts = {line_at(block.data, match_end - 1)[0] for match_end in ends}
        return sorted(starts if block.start else {0, *starts})

    def rules_out(self, whole_file: bytes) -> bool:
        """For a plan made without the file's dialect: whether nothing in it can match, whatever that is."""
        return not _scanner((*self.usual, *_SIGNS_OF_COMPOSING)).match_ends(whole_file, 0, len(whole_file), 1)


@lru_cache(maxsize=32)
def _scanner(patterns: tuple[str, ...], alarms: tuple[str, ...] = ()) -> BlockScanner:
    return BlockScanner([f"(?i){pattern}" for pattern in patterns], [f"(?i){alarm}" for alarm in alarms])


@lru_cache(maxsize=32)
def plan(required: Requirements, dialect: Dialect, known: tuple[Mark, ...] = ()) -> Prefilter | None:
    """`known` are addresses that pseudonyms in the filters were found to stand for."""
    doubts = dialect.doubts
    if doubts is None:
        return None
    choices: list[Prefilter] = []
    for options, is_composed, in_any_field in required.texts:
        may_be_duration = in_any_field and any(map(_is_part_of_a_number, options))
        if may_be_duration and (dialect.table or any(known.duration for known in dialect.formats)):
            continue
        by_words = is_composed or dialect.keys.renders
        needles = [needle for option in options if (needle := _needle(option, by_words, known))]
        if needles and len(needles) == len(options):
            choices.append(_any_of(needles, (*doubts, *_DERIVED_DURATION) if may_be_duration else doubts))
    if choices:
        return max(choices, key=lambda choice: choice.length)
    return _by_level(required.min_level, dialect) if required.min_level > INFO else None


def _is_part_of_a_number(term: str | Mark) -> bool:
    return isinstance(term, str) and bool(_PART_OF_A_NUMBER.fullmatch(term.strip()))


def _any_of(needles: list[Prefilter], doubts: tuple[str, ...]) -> Prefilter:
    usual = dict.fromkeys(chain(*(needle.usual for needle in needles), doubts))
    careful = dict.fromkeys(chain(*(needle.careful for needle in needles), doubts))
    return Prefilter(tuple(usual), tuple(careful), min(needle.length for needle in needles))


def _needle(term: str | Mark, by_words: bool, known: tuple[Mark, ...]) -> Prefilter | None:
    if isinstance(term, Mark):
        return None if by_words else _address(next((mark for mark in known if mark.tag == term.tag), term))
    # Framing joins lines and replaces what it cannot decode, so a needle stays between such places.
    runs = re.findall(
        r"[^\W_]++" if by_words else r"[^\x00-\x1f\x7f\ufffd\ufeff\u0130\u0307\U00010000-\U0010ffff]++", term
    )
    text = max((run.strip() for run in runs), key=len, default="")[:_LONGEST]
    if len(text.encode()) < _SHORTEST or max(text) > "\uffff" or "\u0130" in text:
        return None
    doubts: list[str] = []
    if re.fullmatch(r"[-+.\deE]++", text):
        doubts += _respellings(text)
    if by_words:
        # A word in a rendered message is in the record, unless it runs into a hole of the template.
        inside = "".join(filter(str.isascii, text)) + r"\\\x80-\xff\x1b"
        doubts += [rf"\}}[{inside}{{]", rf"[{inside}]\{{", r'"inner" *: *\{']
    usual = "".join(_character(character, escaped=False) for character in text)
    careful = _character(text[0], escaped=True)
    for before, character in pairwise(text):
        careful += "" if (before + character).isalnum() and (before + character).isascii() else _COLOURS
        careful += _character(character, escaped=True)
    wary = (careful, *doubts, _ESCAPED_LETTER, _COLOUR_IN_A_WORD, _FOLDS_TO_ASCII, *([r"\\u[0-9a-f]{4}\{"] * by_words))
    folding = [pattern for letter, pattern in _FOLDS_TO.items() if letter in text.casefold()]
    return Prefilter((usual, *doubts, *folding), wary, len(text))


def _respellings(number: str) -> Iterable[str]:
    """Patterns for the JSON numbers that Python may write with this text in them, though the log does not.

    A float keeps 15 digits as they were written, but for a carry and for zeros at its ends. Only its point moves.
    """
    digits = number.replace(".", "")
    kept = digits[:-2].rstrip("0")[:-1].lstrip("0")
    if not (digits.isascii() and digits.isdigit()) or len(kept) < _FEWEST_TELLING_DIGITS:
        return _RESPELLED_NUMBER
    return [kept, *(rf"{kept[:point]}\.{kept[point:]}" for point in range(1, len(kept)))]


def _character(character: str, *, escaped: bool) -> str:
    """A character's bytes in either case, as it is or as JSON may write it, also within a JSON string."""
    if character.isascii() and character.isalnum():
        return character
    cases = [character] if character.isascii() else _cases().get(character.casefold(), [character])
    forms = ["".join(f"\\x{byte:02x}" for byte in case.encode()) for case in cases]
    if character in '"\\/':
        forms = [rf"\\*{forms[0]}" + '"?' * (character == '"')]  # CSV writes a quote twice
    if escaped:
        forms += [rf"\\+u{ord(case):04x}" for case in cases]
    return forms[0] if len(forms) == 1 else f"(?:{'|'.join(forms)})"


@cache
def _cases() -> dict[str, list[str]]:
    characters = list(map(chr, chain(range(0xD800), range(0xE000, 0x10000))))
    cases = split_by(map(str.casefold, characters), characters)
    return {folded: forms for folded, forms in cases.items() if len(forms) > 1}


def _address(mark: Mark) -> Prefilter | None:
    """A hidden address, which the masker also knows in encoded and padded forms."""
    patterns: tuple[str, ...]
    if mark.category == RANDOM_TOKEN and mark.address:
        part = max(re.findall("[A-Za-z0-9]++", mark.address), key=len)[:_LONGEST]
        patterns = (part, *_ENCODED_ADDRESS)
        return Prefilter(patterns, patterns, len(part)) if _ENCODED.isdisjoint(mark.address) else None
    if mark.category not in _ANY_ADDRESS or not (mark.address or "").isascii():
        return None
    if not mark.address:
        patterns = _ANY_ADDRESS[mark.category]
    elif mark.category == "ipv4":
        patterns = ("[.-]0*".join(str(int(part)) for part in re.split("[.-]", mark.address)),)
    else:
        patterns = ("".join(_character(character, escaped=False) for character in mark.address[:_LONGEST]),)
    patterns += (*_ENCODED_ADDRESS, ":ffff:" if mark.category == "ipv4" else _FOLDS_TO_ASCII)
    return Prefilter(patterns, patterns, len(mark.address or "."))


def _by_level(least: int, dialect: Dialect) -> Prefilter | None:
    """For JSON, where a level is a value. Text has its level in a column, which is quicker to cut out."""
    if not (dialect.mostly_json and dialect.keys.usual_level) or dialect.envelopes or dialect.formats:
        return None
    patterns = signs_of_level(least, dialect.keys)
    return Prefilter(patterns, (*patterns, _ESCAPED_LETTER, r"\\u00(?:1b|2[0e]|40|5f)|\x1b|\^\[\[|#033"))
