"""Hyperscan patterns for the lines of a JSON log that may reach some level, or may have none."""

import re
from collections.abc import Sequence

from loglens.cells import split_by
from loglens.formats import levels
from loglens.formats.json import json_keys
from loglens.formats.json.access_logs import STATUS_KEYS
from loglens.formats.json.structured import JsonKeys
from loglens.model import TRACE, WARNING

_OTHER_SCRIPT = r"[a-z]{0,2}(?:[^ -~]|\\u)"  # A level may be in full-width letters.
_NO_OBJECT = r'[^{]|\{[^"]'  # It has its level in some other way.
_TORN = r"(?:[^},\r]|[^}],)\r?\n|[^}\n]\z"  # It may have lost its level, which calls for a notice.


def signs_of_level(least: int, keys: JsonKeys) -> tuple[str, ...]:
    """A line that matches none states a level below `least` under the usual key, and shows no higher one anywhere.

    That also finds a record that interrupts a calm line.
    """
    severe = levels.spellings_from(least)
    calm = [word for word in levels.spellings_from(TRACE) if word not in severe]
    stems = "|".join(sorted({_OTHER_SCRIPT, *(word[:3] if word[1:] else word + "[^a-z]" for word in severe)}))
    names = {path.rpartition(".")[2] for path in keys.level_scales}
    statuses = "|".join((*json_keys.STATUS, *STATUS_KEYS))
    return (
        rf"\n(?:{_NO_OBJECT}|{_not_stating(keys.usual_level, calm)})",
        rf'[".](?:{"|".join(map(re.escape, sorted(names)))})"\s*:\s*(?:"?[-0-9]|" *(?:{stems}))',
        rf'"(?:{statuses})"\s*:\s*"?[0{"45" if least == WARNING else "5"}]',
        _TORN,
    )


def _not_stating(key: str, words: Sequence[str]) -> str:
    """A line that has none of these words under the key, or in which an inner object may come before the key.

    Of a repeated key the first counts, so the rest of a line is not searched.
    """
    quoted = f'{key}"'
    up_to_key = rf'\{{(?:[^"{{\n]|\\"|"{_none_of([quoted])})*'
    other_value = rf'[^:]|:  |: ?[^" ]|: ?"{_none_of(words)}'
    return rf'{up_to_key}(?:[{{\n]|\z|"{re.escape(quoted)}(?:{other_value}))'


def _none_of(words: Sequence[str]) -> str:
    """A text, up to the character which shows that it is none of these words. Hyperscan cannot look ahead."""
    longer = [word for word in words if word]
    rests = split_by((re.escape(word[0]) for word in longer), (word[1:] for word in longer))
    # A space, a digit or a quote may follow a word.
    first = f"[^{''.join(rests)}{' -@' if '' in words else ''}]"
    later = (character + _none_of(rest) for character, rest in rests.items() if character != '"')
    return f"(?:{'|'.join([first, *later])})"
