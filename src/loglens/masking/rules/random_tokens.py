"""Tokens that nothing but their looks gives away: long, generated, and in both cases."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from string import ascii_letters, digits

from loglens.masking.rules.rule import run_start
from loglens.masking.rules.values import JUMBLE, roughness
from loglens.raw_lines import Span
from loglens.spelling import words_of

SHORTEST = 16
# Every token holds a match, so a text without one need not be read. It takes only letters and digits, so that it is
# found in a raw line however the punctuation there is escaped.
HINT = JUMBLE

_HINT = re.compile(HINT.encode())
_PUNCTUATION = b"+/!$*~^#@_-"
_CHARACTERS = (ascii_letters + digits).encode() + _PUNCTUATION
_REST_OF_RUN = re.compile(rb"[\w%b]*+(?:==?(?![\w=\"'][\w/]))?" % _PUNCTUATION)
_MANGLED_SYMBOL = re.compile(rb"__?(?:Z[NSTL\d]|R[NI][vCMN])")
_PART = re.compile(rb"[A-Za-z0-9]++={0,2}")
_NUMBER = re.compile(rb"[0-9a-f]{6,}+|[0-9A-F]{6,}+|[0-9a-z]{12,}+|[0-9A-Z]{16,}+")
# This reads backwards from a token: what joins it to a label, and then the label.
_LABEL_REVERSED = re.compile(rb"""([_/-]|["'\[(<{ ]{0,3}+(?:>?[=:]["'\] ]{0,2}+)?)([\w.-]{1,40}+)""")
_LONGEST_LABEL = 48
_LONGEST_REMEMBERED = 160

# A name that ends in one of these holds an id, a digest or a fingerprint.
_ID_WORD = re.compile(
    r"ids?|(?:u|uu|gu|r|c|x|tx|req|request|trace|span|k)id|jti|revision"
    r"|digest|hash|(?:check)?sum|sha|blake|integrity|fingerprint|thumbprint"
)
# These say so as a key or a prefix, but not in a sentence.
_THING_WITH_AN_ID = re.compile("req|request|trace|span|correlation|txn|transaction|job|task|run")
# Services put the type of an object before its id. After another word, as in kiln_user_, it may as well be a key's.
_ID_PREFIX = re.compile(
    "acct|asst|ba|batch|call|card|ch|chatcmpl|cmpl|cus|dp|evt|file|ii|in|inv|msg|ord|order|org|pi|pm|po|price"
    "|proj|py|resp|seti|si|src|sub|thread|toolu|tr|user|usr"
)


def find(data: bytes) -> Iterator[Span]:
    end = 0
    while (hint := _HINT.search(data, end)) and (rest := _REST_OF_RUN.match(data, hint.end())):
        start, end = run_start(data, end, hint.start(), _CHARACTERS), rest.end()
        run = data[start:end]
        if len(run) < SHORTEST or _MANGLED_SYMBOL.match(run) or (run.isalnum() and _follows_label_of_id(data, start)):
            continue
        for opening, low, high in _remembered(run) if len(run) <= _LONGEST_REMEMBERED else _tokens_in(run):
            if run.isalnum() or not any(_follows_label_of_id(data, start + offset) for offset in {opening, low}):
                yield start + low, start + high


@lru_cache(maxsize=1024)
def names_an_id(name: str) -> bool:
    return _is_label_of_id(name[-_LONGEST_LABEL:].encode(errors="replace"), b"=")


def _tokens_in(run: bytes) -> list[tuple[int, int, int]]:
    """Each token as where its stretch of the run opens, where it starts and where it ends.

    Words and numbers part a run into stretches, and short pieces at their ends are left out too. So a token is the
    same, and has one pseudonym, whether it stands alone, in a path or after a prefix.
    """
    if run.isalnum():
        return [(0, 0, len(run))] if _is_token(run) else []
    tokens = []
    for is_plain, group in groupby(_PART.finditer(run), lambda part: len(part[0]) > 4 and _is_plain(part[0])):
        parts = [] if is_plain else list(group)
        if core := [part for part in parts if not _is_plain(part[0])]:
            start, end = core[0].start(), core[-1].end()
            if _is_token(run[start:end]):
                tokens.append((parts[0].start(), start, end))
    return tokens


_remembered = lru_cache(maxsize=4096)(_tokens_in)


def _is_plain(part: bytes) -> bool:
    if len(part) <= 4 and (part.islower() or part.isupper() or part.isdigit()):
        return True
    return bool(_NUMBER.fullmatch(part)) or (len(part) > 2 and roughness(part) < 0.3)


def _is_token(text: bytes) -> bool:
    # A test runner's progress, such as xxXxXXxX, is rough too, but has few different characters.
    is_long_and_varied = len(text) >= SHORTEST and len(set(text)) >= 8
    return (
        is_long_and_varied and roughness(text.translate(None, _PUNCTUATION + b"=")) > 0.5 and bool(_HINT.search(text))
    )


def _follows_label_of_id(data: bytes, start: int) -> bool:
    label = _LABEL_REVERSED.match(data[max(0, start - _LONGEST_LABEL) : start][::-1])
    return label is not None and _is_label_of_id(label[2][::-1], label[1][::-1])


@lru_cache(maxsize=1024)
def _is_label_of_id(label: bytes, joint: bytes) -> bool:
    word = "".join(words_of(label.decode(errors="replace"))[-1:])
    if _ID_WORD.fullmatch(word) or label.lower().endswith((b"md5", b"h1", b"etag")):
        return True
    if _THING_WITH_AN_ID.fullmatch(word):
        return joint.strip(b"\"'") not in (b" ", b": ", b"/")
    return joint in (b"_", b"-") and bool(_ID_PREFIX.fullmatch(label.decode()))
