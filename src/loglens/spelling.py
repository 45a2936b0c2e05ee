"""How logs spell the things that several layers read: names, colour codes, and Rails's tags."""

import re

# What follows the escape character in a colour code.
COLOUR_CODE = r"\[[0-9;:?]{0,40}+[A-Za-z]"
# `gh run view` and `cat -v` spell the escape character "^[", and rsyslog "#033". After those, only codes that colour
# or erase count, since "^[[" also begins regular expressions such as ^[[:alpha:]].
SPELLED_COLOUR = r"(?:\^\[|#033)\[[0-9;]{0,40}+[mK]"
# For searches of raw lines with RE2 or Hyperscan, where JSON may have escaped the character too.
RAW_COLOUR = r"(?:\x1b|\\+u001b|\^\[|#033)\[[0-9;:?]*[A-Za-z]"
# A text that is not JSON has no colour code unless one of these matches.
SIGN_OF_COLOUR = r"\x1b|\^\[\[|#033"
# Rails puts these, such as the request's id, before every line.
RAILS_TAGS = r"(?>(?:\[[^\]\n]{1,100}+\] ){0,4})"

_WORD = re.compile(r"[KMGT]iB(?![a-z])|[A-Z]{2,64}(?![a-z])|[A-Z]?[a-z\u00b5\u03bc]{1,64}+|[A-Z]|[0-9]{1,64}+")


def words_of(name: str, *, with_numbers: bool = False) -> list[str]:
    """The lowercase words of a name, so that DB_PASSWORD, dbPassword and db.password are alike."""
    return [word.lower() for word in _WORD.findall(name) if with_numbers or not word.isdigit()]
