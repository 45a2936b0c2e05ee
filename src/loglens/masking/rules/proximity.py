"""A random-looking word near a word for a secret, in a syntax that no other rule knows."""

import re

from loglens.masking.rules import names, values
from loglens.masking.rules.rule import Rule, Span

SECRET_WORD = (
    r"(?i:passw|passphrase|secret|token|credential|(?:api|access|private|license|master)[ _-]?key"
    r"|(?:unseal|recovery)[ _-]key|login |auth )"
)
# A word that is the value of no other name. What is hidden must start as a word does, not after a prefix and `_`.
_OPENING = r"""[ \t\[(>,][\\"'`]*"""
_WORD = rf"[A-Za-z0-9+/]*{values.MIXED}[\w+/=-]*"

# Looser than values.MIXED, and far cheaper for Hyperscan.
_ANY_MIX = r"(?:\d[a-z]+[A-Z]|[a-z]\d+[A-Z]|[A-Z]\d+[a-z])"
_VALUE_LABEL = r"""(?:[Vv]alue|result)["' \\]*[:=] ["'\\]*"""
LABELLED_WORD = rf"""{_VALUE_LABEL}{_WORD}(?:\\?"|')?,?(?: -(?:>|.u003e) null)?"""
_DESCRIBED = " (?:is|was|as) (?:[a-zA-Z]+ )?(?:[a-z]+ )?(?:[a-z]+ )?(?:[a-zA-Z]+ )?"

_DESCRIBED_AS_SECRET = re.compile(rf"""["'`)\]]?{_DESCRIBED}{SECRET_WORD}""".encode())
_NEAR = re.compile(SECRET_WORD.encode())
_LABEL = re.compile(rb"""([\w-]{1,40}+)["']?:? {0,8}+["'\[(]?\Z""")
_NAMES_AN_ID = frozenset(b"for by client request trace jti kid sub nonce etag session job pod account tenant".split())
_SHORTEST = 14
_REACH_BEFORE = 100
_REACH_ABOVE = 300
_REACH_AFTER = 64


def _near_a_secret_word(data: bytes, start: int, end: int) -> Span | None:
    word = data[start:end]
    if len(word) < _SHORTEST or not values.looks_random(word) or values.is_path(word) or b"=" in word.rstrip(b"="):
        return None
    before = data[max(0, start - _REACH_BEFORE) : start].rpartition(b"\n")[2].rpartition(b'","')[2]
    if before.endswith((b'": "', b"': '")) or data[end : end + 2] in (b'":', b"':"):
        return None
    if not (_NEAR.search(before) or _DESCRIBED_AS_SECRET.match(data, end, end + _REACH_AFTER)):
        return None
    label = _LABEL.search(before[-48:])
    if label and (
        label[1].lower() in _NAMES_AN_ID or (names.is_about_a_secret(label[1]) and not before.endswith(b"'"))
    ):
        return None
    return start, end


def _below_a_secret_word(data: bytes, start: int, end: int) -> Span | None:
    is_random = end - start >= _SHORTEST and values.looks_random(data[start:end])
    return (start, end) if is_random and _NEAR.search(data, max(0, start - _REACH_ABOVE), start) else None


RULES = (
    Rule(
        category="secret",
        pattern=rf"""{_VALUE_LABEL}({_WORD})["']?,?(?: -> null)?[ \t\r]*(?m:$)""",
        hints=(values.MIXED,),
        triggers=(rf"{SECRET_WORD}[^\n]*{_VALUE_LABEL}[A-Za-z0-9+/\\]*{_ANY_MIX}",),
        needs_name=True,
        confirm=_below_a_secret_word,
        hides=("Password was reset.\nNew value: «q7Z4xK9mW2pL8vB3»",),
        keeps=("Cursor was reset.\nNew value: q7Z4xK9mW2pL8vB3",),
    ),
    Rule(
        category="secret",
        pattern=rf"""(?:(?m:^)[\\"']*|{_OPENING})({_WORD})""",
        hints=(values.MIXED,),
        triggers=(
            rf"{SECRET_WORD}[^\n]*(?:{_OPENING}|\\t)[A-Za-z0-9+/\\]*{_ANY_MIX}",
            rf"""[\w+/=]{{8}}\\*["'`)\]]?{_DESCRIBED}{SECRET_WORD}""",
        ),
        is_local=True,
        confirm=_near_a_secret_word,
        hides=("the new password of bo, as agreed: «q7Z4xK9mW2pL8vB3»", "«q7Z4xK9mW2pL8vB3» is not a valid token"),
        keeps=("token refreshed, request id q7Z4xK9mW2pL8vB3", "no token from OAuth2AccessTokenProvider"),
    ),
)
