"""Card, social security, bank account and phone numbers."""

import re

from loglens.masking.rules.rule import Rule
from loglens.raw_lines import Span

# Issuer prefixes with the lengths that each issues. Nothing starts with 1, as epoch times do.
_ISSUED = re.compile(
    rb"4\d{12}(?:\d{3}){0,2}"
    rb"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|220[0-4])\d{12}"
    rb"|3[47]\d{13}"
    rb"|3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?"
    rb"|(?:35(?:2[89]|[3-8]\d)|6011|64[4-9]\d|6[25]\d\d|50(?:18|20|38)|5893|6304|6759|676[1-3])"
    rb"\d{12}(?:\d{3})?"
)
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")
# A number that goes on: part of a word, a fraction, a negative number or a dashed identifier.
_JOINED_BEFORE = re.compile(rb"(?<=\w)|(?<=[\d\x80]\.)|(?<=-)(?<![A-Za-z]-)")
_JOINED_AFTER = re.compile(rb"\w|[.-]\d")
_EXPIRY = re.compile(rb"-[01]\d/?\d\d\b")
_IBAN_LENGTHS = {
    country: length
    for length, countries in {
        15: b"NO",
        16: b"BE",
        18: b"DK FI FO GL NL",
        19: b"MK SI",
        20: b"AT BA EE KZ LT LU XK",
        21: b"CH HR LI LV",
        22: b"BG BH CR DE GB GE IE ME RS VA",
        23: b"AE GI IL IQ",
        24: b"AD CZ ES MD PK RO SA SE SK TN VG",
        25: b"PT",
        26: b"IS TR",
        27: b"FR GR IT MC MR SM",
        28: b"AL AZ BY CY DO GT HU LB PL SV",
        29: b"BR EG PS QA UA",
        30: b"JO KW MU",
        31: b"MT",
    }.items()
    for country in countries.split()
}


def _passes_luhn(digits: bytes) -> bool:
    return (sum(digits[::-2]) + sum(digits[-2::-2].translate(_DOUBLED)) - ord("0") * len(digits)) % 10 == 0


def _is_card(digits: bytes) -> bool:
    return bool(_ISSUED.fullmatch(digits)) and _passes_luhn(digits)


def _alone(data: bytes, start: int, end: int) -> Span | None:
    return None if _JOINED_BEFORE.match(data, start) or _JOINED_AFTER.match(data, end) else (start, end)


def _card(data: bytes, start: int, end: int) -> Span | None:
    # A last group of three is either part of the number or the security code after it.
    for stop in (end, end - 4) if data[end - 4] in b" .-" else (end,):
        digits = data[start:stop].translate(None, b" .-")
        if _is_card(digits):
            if data[start:stop].isdigit() and _EXPIRY.match(data, stop):
                return None if _JOINED_BEFORE.match(data, start) else (start, stop)
            return _alone(data, start, stop)
    return None


def _iban(data: bytes, start: int, end: int) -> Span | None:
    length = _IBAN_LENGTHS.get(data[start : start + 2].upper())
    if length is None:
        return None
    stop = start + length + ((length - 1) // 4 if data[start + 4] == ord(" ") else 0)
    account = data[start:stop].replace(b" ", b"").decode("latin-1")
    if stop > end or len(account) != length or data[stop : stop + 1].isalnum():
        return None
    number = int("".join(str(int(character, 36)) for character in account[4:] + account[:4]))
    return (start, stop) if number % 97 == 1 else None


def _phone(data: bytes, start: int, end: int) -> Span | None:
    digits = data[start:end].translate(None, b"+ ()-")
    is_whole = len(digits) == 11 and digits[1] > ord("1") if digits.startswith(b"1") else 10 <= len(digits) <= 14
    return (start, end) if is_whole and not _JOINED_AFTER.match(data, end) else None


_COUNTRY = b"|".join(_IBAN_LENGTHS).decode()
# In lowercase it must be mostly digits, or a hex id could pass for one.
_IBAN = (
    rf"(?:{_COUNTRY})\d\d(?:[A-Z0-9]{{11}}| [A-Z0-9]{{4}} [A-Z0-9]{{4}} )"
    rf"|(?:{_COUNTRY.lower()})\d\d(?:[a-z]{{4}}\d{{7}}|[a-z]?\d{{10}}| [a-z0-9]{{4}} \d{{4}} )"
)
_IBAN_HINT = rf"(?:\b|\\[bfnrt])(?:{_IBAN})"
_PHONE_HINT = r"\+[1-9](?:\d{9}|\d{0,2}[ -][\d(][\d ()-]{7})"
_PLAIN_CARD = re.compile(rb"\d{13,19}+(?!\d)")
# Stricter than the hints about what stands before a number, so that ids and times are not even looked at.
TRIGGER = (
    r"(?:(?m:^)|[^\w.\n-]|\\[bfnrt]|[^\d\n]\.|[A-Za-z]-)"
    r"(?:[2-6]\d{12}|[2-6]\d{3}[ .-](?:\d{6}|\d{4}[ .-]\d{4})[ .-]\d{4}|\d{3}-\d\d-\d{4})"
    rf"|{_IBAN_HINT}|{_PHONE_HINT}"
)


def may_be_hidden(data: bytes, start: int, end: int) -> bool:
    """Whether a match of TRIGGER could be part of a number to hide."""
    if data[start] == ord("+") or not data[end - 13 : end].isdigit() or data[end - 15 : end - 13].isalpha():
        return True
    digits = _PLAIN_CARD.match(data, end - 13)
    return bool(digits and _is_card(digits[0]))


RULES = (
    Rule(
        category="credit-card",
        pattern=r"\b[2-6]\d{3}(?:\d{9,15}|[ .-]\d{6}[ .-]\d{4,5}|(?:[ .-]\d{4}){3}(?:[ .-]\d{3})?)\b",
        hints=(r"\b[2-6]\d{12,18}\b", r"\d{4}[ .-]\d{4}(?:\d\d)?[ .-]\d{4}"),
        confirm=_card,
        may_overlap=True,
        hides=(
            "paid with «4242424242424242».",
            "«4242424242424242»-12/29",
            "«4242.4242.4242.4242»",
            "«3714 496353 98431»",
            "in 2026 «5105 1051 0510 5100» 123",
            "card-«6011-0009-9013-9424»",
        ),
        keeps=(
            "4242424242424241",
            "blk_-4242424242424242",
            "0.4242424242424242",
            "1788220800000004",
            "00-4242424242424242-01",
        ),
    ),
    Rule(
        category="ssn",
        pattern=r"\b\d{3}-\d\d-\d{4}\b",
        hints=(r"-\d\d-\d{4}",),
        confirm=_alone,
        hides=("applicant «078-05-1120», denied",),
        keeps=("7-078-05-1120", "078-05-1120-3", "2026-09-01"),
    ),
    Rule(
        category="iban",
        pattern=rf"\b(?:{_IBAN})(?:[A-Za-z0-9]{{1,4}} ?){{0,5}}",
        hints=(_IBAN_HINT,),
        confirm=_iban,
        may_overlap=True,
        hides=("to «GB82WEST12345698765432».", "«GB82 WEST 1234 5698 7654 32» OK", "«gb82west12345698765432»"),
        keeps=("GB83WEST12345698765432", "ZZ82WEST12345698765432"),
    ),
    Rule(
        category="phone",
        pattern=r"""(?:^|[\s"'=:(\[<,/])(\+[1-9](?:\d{9,13}|\d{0,2}[ -](?:\(\d{1,4}\) ?)?\d+(?:[ -]\d{2,8}){0,4}))""",
        hints=(_PHONE_HINT,),
        confirm=_phone,
        hides=("texted «+12025550143».", "to=«+44 20 7946 0958»", "«+1 (202) 555-0143» is busy"),
        keeps=("09:00:00 +0100 1234567", "+1788220800", "1.2+20260302090000", "+2026-03-02 09"),
    ),
)
