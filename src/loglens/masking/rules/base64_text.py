"""Base64 that decodes to text with a secret in it."""

import re
from binascii import a2b_base64
from collections.abc import Callable

from loglens.masking.rules import values
from loglens.masking.rules.rule import Rule
from loglens.raw_lines import Span

# Four characters that stand for three of ASCII text. About one random group in ten does.
_TEXT_GROUP = r"[CDI-Za-f][AC-HQS-Xgi-nwyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589](?:[\w+-]|\\*/)"
# SASL's PLAIN starts with a NUL and a letter instead.
_OPENING = rf"(?:(?:{_TEXT_GROUP}){{4}}|A[E-H][A-Za-z0-9]{{10}})"
# A word also starts after an escape such as \n, and after an address that is hidden.
HINT = rf"(?:\b|\\[bfnrt]|\.\d+){_OPENING}"
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_SASL_PLAIN = re.compile(rb"\0[\w.@+-]{1,64}+\0[ -~]{1,256}+")
_USER_AND_PASSWORD = re.compile(rb"[\w.@-]{1,64}+:([!-9;-~]{6,128}+)\n?")


def rule(holds_a_secret: Callable[[bytes], bool]) -> Rule:
    """Decoded text is a quarter shorter, so that base64 within base64 takes linear time too."""

    def confirm(data: bytes, start: int, end: int) -> Span | None:
        digits = data[start:end].translate(_URL_SAFE, b"=\\")
        decoded = a2b_base64(digits[: len(digits) - (len(digits) % 4 == 1)] + b"==")
        pair = _USER_AND_PASSWORD.fullmatch(decoded)
        # An opaque id such as "Order:1042" has the same form.
        is_login = pair and values.is_out_of_place(pair[1]) and not values.UUID.fullmatch(pair[1])
        return (start, end) if is_login or _SASL_PLAIN.fullmatch(decoded) or holds_a_secret(decoded) else None

    return Rule(
        category="secret",
        pattern=rf"\b{_OPENING}[A-Za-z0-9+/_-]*={{0,2}}",
        hints=(HINT,),
        is_local=True,
        confirm=confirm,
        hides=("env «" + "cGFzc3dvcmQ9" + "aHVudGVyMg==» set", "«" + "Ym86aHVu" + "dGVyMiEh»"),
        keeps=("aGVsbG8gdGhlcmUsIHdvcmxk", "T3JkZXI6MTA0Mjk5OTk5"),
    )
