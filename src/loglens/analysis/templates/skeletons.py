"""A shape's skeleton: its words, with VALUE for whatever its punctuation shows to be a value.

Each word keeps the punctuation that tells its role: a bracket, quote or comma before it, and a bracket, quote,
`=` or `:` after it. All other punctuation is dropped, so `took [0]` and `took <0` have one skeleton.
"""

import re
from enum import IntEnum, auto
from functools import lru_cache

from loglens import limits
from loglens.scan.shapes import BREAKS, VALUE, without_port, without_set_off_values

Words = tuple[str, ...]

QUOTES = "\"'`"
OPENERS, CLOSERS = "([{<" + QUOTES, ")]}>" + QUOTES
PUNCTUATION = OPENERS + CLOSERS + ",:=."

# Lines that differ in one of these words tell of different outcomes, however alike they are otherwise.
_OUTCOME_WORDS = """
    ok success successful successfully succeeded passed accepted allowed granted healthy valid hit up enabled
    fail fails failed failure error errors fatal denied refused rejected declined unhealthy invalid miss down off
    disabled not cannot unable unavailable unreachable timeout expired aborted killed cancelled canceled lost out
"""
_OUTCOMES = {
    spelling + stop: word.removesuffix("s")
    for word in _OUTCOME_WORDS.split()
    for spelling in (word, word.title(), word.upper())
    for stop in ("", ".", "...")
}
_FLAG = re.compile(r"[=:] ?+(?:[Tt]rue|[Ff]alse)")

# `org.demo.Mail`, `team/repo` or `node[0]`, but not as the first word, which may be the name of an event.
_COMPOUND_NAME = re.compile(rf"([{BREAKS}])([^{BREAKS}.]++(?:[./]++[^{BREAKS}.]++|\[0\])++|localhost\b)(?!=)")
_NAMES_AN_OUTCOME = re.compile(r"(?:Error|Exception|\.[A-Z_]{2,}+|\.[a-z]{3,20}ed)$")
_VALUE_RUN = re.compile(r"0(?:[,:/*#|-]++ ?+0| [*#]++0?+(?![^ ]))++")
_WORD = re.compile(rf"""0|(?:, ?+|[(\[{{<"'`])?+[^{BREAKS}0]++[)\]}}>"'`:=]?+""")


class Form(IntEnum):
    """What a word looks like, which tells how readily it is taken for a variable."""

    VALUE = auto()
    IDENTIFIER = auto()  # `cart-db`, `[main]`: seldom a statement's own word
    CAPITALIZED = auto()
    PLAIN = auto()
    CONSTANT = auto()  # a name from the program's code: `RUNNING`, `TimeoutError`, `onResume`
    VERB = auto()
    KEY = auto()  # `size=`
    SIGN = auto()  # `-`, `...`


@lru_cache(maxsize=4096)
def skeleton_of(tokens: Words) -> tuple[Words, frozenset[str]]:
    """The skeleton, and the shape's outcomes."""
    if (portless := without_port(tokens)) != tokens:
        return skeleton_of(portless)
    text = without_set_off_values(tokens)
    if "." in text or "/" in text or "[0]" in text or "localhost" in text:
        text = _COMPOUND_NAME.sub(_value_unless_outcome, text)
    words = _WORD.findall(_VALUE_RUN.sub(VALUE, text))
    if words.count(VALUE) == len(words):  # Its names are all that this message has to be told by.
        words = _WORD.findall("".join(tokens))
    return tuple(words[: limits.SKELETON_WORDS]), outcomes_of(tokens)


def _value_unless_outcome(name: re.Match[str]) -> str:
    return name[0] if _NAMES_AN_OUTCOME.search(name[2]) else name[1] + VALUE


def outcomes_of(tokens: Words) -> frozenset[str]:
    """The words that name an outcome. One that is the name of a flag comes with its value: `ok=false`."""
    return frozenset(
        _OUTCOMES[word] + "".join(_FLAG.findall("".join(tokens[tokens.index(word) :][1:4])))
        for word in _OUTCOMES.keys() & tokens
    )


def is_outcome(word: str) -> bool:
    return word in _OUTCOMES


@lru_cache(maxsize=16384)
def form_of(word: str) -> Form:
    core = word.strip(PUNCTUATION + " ")
    if word == VALUE:
        return Form.VALUE
    if word.endswith("="):
        return Form.KEY
    if not any(map(str.isalpha, core)):
        return Form.SIGN
    is_camel_case = core.isalpha() and core[0].islower() and not core.islower()
    if (core.isupper() and len(core) > 1) or is_camel_case or _NAMES_AN_OUTCOME.search(core):
        return Form.CONSTANT
    if core[1:].islower() and len(core) > 4 and core.endswith(("ed", "ing")):
        return Form.VERB
    if not core.isalpha() or (word[0] in OPENERS and word[-1] in CLOSERS):
        return Form.IDENTIFIER
    return Form.PLAIN if core.islower() else Form.CAPITALIZED


def route_skeleton(tokens: Words) -> Words:
    """A request's method and the segments of its path."""
    return tuple("".join(tokens).partition("?")[0].split("/", limits.SKELETON_WORDS))
