"""Masking a parsed JSON value, where names and neighbours say what is secret."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import Any

import orjson

from loglens.masking.echoes import NOTHING_KNOWN, SHORTEST_ANYWHERE, Known
from loglens.masking.finder import NO_CONTEXT
from loglens.masking.rules import names, random_tokens, values
from loglens.masking.rules.names import SecretKind
from loglens.masking.texts import TextMasker
from loglens.masking.views import narrow, without_whitespace_escapes
from loglens.memo import Memo
from loglens.model import unused_key

# The keys that give a record its shape stay, even when someone's password is "message".
_FRAME_KEYS = frozenset({"message", "logger", "template", "fields", "exception", "type", "stack", "envelope"})
_NAME_LABEL = re.compile(rf"(?i)(?:{names.NAME_LABELS})\Z")
_VALUE_LABEL = re.compile(rf"(?i)(?:{names.VALUE_LABELS})\Z")
_LONGEST_LABEL = 32
_FEW_SECRETS = 8
_is_value_label = Memo(lambda key: bool(_VALUE_LABEL.search(key[-_LONGEST_LABEL:])), 1024).__getitem__


def mask_tree(
    texts: TextMasker,
    value: Any,
    known: Known = NOTHING_KNOWN,
    found: set[str] | None = None,
    *,
    rendered: bool = False,
    known_names: Collection[str] = (),
) -> Any:
    """A masked copy, or the value itself if nothing in it is hinted at. Its secrets are added to `found`.

    `rendered` says that a message was filled in from the values beside it, however short they are.
    """
    if known == NOTHING_KNOWN and not texts.finder.has_operator_rules:
        # It takes the long way if it holds marks or a huge integer.
        with suppress(orjson.JSONEncodeError):
            if not texts.finder.hinted(without_whitespace_escapes(orjson.dumps(value))):
                return value
    first = _Walk(texts, known, known_names)
    masked = first.masked(value, None)
    if found is not None:
        found |= first.found
    repeatable = {secret for secret in first.found if rendered or len(secret) >= SHORTEST_ANYWHERE}
    if not repeatable or _stand_once(repeatable, "\n".join(first.seen), texts):
        return masked
    return _Walk(texts, known.adding(repeatable), known_names).masked(value, None)


def _stand_once(secrets: set[str], strings: str, texts: TextMasker) -> bool:
    """Whether each secret is surely nowhere but in the place where it was found, which spares a second walk."""
    if len(secrets) > _FEW_SECRETS or not strings.isascii() or texts.finder.is_encoded(strings):
        return False
    return all(0 <= strings.find(secret) == strings.rfind(secret) for secret in secrets)


class _Walk:
    def __init__(self, texts: TextMasker, known: Known, known_names: Collection[str]) -> None:
        self._texts, self._known_names = texts, known_names
        self._context = texts.context(*known)
        self._key_context = self._context._replace(near_key=False)
        self.found: set[str] = set()
        self.seen: list[str] = []  # every key and value, as written

    def masked(self, value: Any, kind: SecretKind | None, *, is_id: bool = False) -> Any:
        if isinstance(value, dict):
            return self._object(value, kind)
        if isinstance(value, list):
            return self._array(value, kind, is_id=is_id)
        if value is None or isinstance(value, bool):
            return value
        self.seen.append(text := str(value))
        context = self._context._replace(kind=kind, ids=text * is_id) if kind or is_id else self._context
        masked = self._texts.mask(text, context, self.found)
        return value if masked == text else masked

    def _object(self, members: dict[str, Any], outer: SecretKind | None) -> dict[str, Any]:
        masked = type(members)()  # The reader tells an object with repeated keys by its type.
        self.seen += members
        for (key, value), kind in zip(members.items(), kinds_of(members, outer), strict=True):
            is_kept = key in _FRAME_KEYS or key in self._known_names
            shown = key if is_kept else self._texts.mask(key, self._key_context, self.found)
            masked[unused_key(shown, masked)] = self.masked(value, kind, is_id=random_tokens.names_an_id(key))
        return masked

    def _array(self, items: list[Any], outer: SecretKind | None, *, is_id: bool) -> list[Any]:
        masked = [
            self.masked(item, outer or (_kind_named_by_neighbour(items, index) if index else None), is_id=is_id)
            for index, item in enumerate(items)
        ]
        if all(isinstance(item, str) for item in items) and any(item.startswith("-") for item in items):
            return self._command_line(masked)
        return masked

    def _command_line(self, masked: list[str]) -> list[str]:
        """Some flags take a secret only for certain programs, so the arguments are also read together."""
        spans = []
        start = 2
        for argument in masked:
            spans.append((start, start + len(argument)))
            start += len(argument) + len('","')
        return self._texts.slices('["' + '","'.join(masked) + '"]', spans, NO_CONTEXT, self.found)


def kinds_of(members: dict[str, Any], outer: SecretKind | None = None) -> list[SecretKind | None]:
    """The kind of secret that each member holds, by its own name or by another member that names it."""
    if members.get("kind") == "Secret":
        return [names.SECRET_DATA if key in ("data", "stringData") else names.kind_of(narrow(key)) for key in members]
    named = _kind_named_by_member(members) if any(map(_is_value_label, members)) else None
    return [
        named if named and _is_value_label(key) else _kind_of_key(key[-names.LONGEST_NAME :], outer) for key in members
    ]


@lru_cache(maxsize=1024)
def _kind_of_key(key_end: str, outer: SecretKind | None) -> SecretKind | None:
    return names.kind_within(outer, narrow(key_end))


@lru_cache(maxsize=256)
def may_name_secrets(keys: tuple[str, ...]) -> bool:
    """Whether `kinds_of` can give a kind for members of these names."""
    return any(_is_value_label(key) or names.kind_of(narrow(key)) for key in keys)


@lru_cache(maxsize=1024)
def _is_name_label(key_end: str) -> bool:
    return bool(_NAME_LABEL.search(key_end))


def _kind_named_by_member(members: dict[str, Any]) -> SecretKind | None:
    """The kind of "password" in {"name": "password", "value": "x"}."""
    for key, held in members.items():
        value = held.get("value") if isinstance(held, dict) else held  # some loggers box each value with its type
        if key == "loc" and isinstance(held, list) and held:  # the path to a field that failed validation
            key, value = "path", held[-1]
        if isinstance(value, str) and _is_name_label(key[-_LONGEST_LABEL:]) and (kind := _kind_of_word(value)):
            return kind
    return None


def _kind_named_by_neighbour(items: list[Any], index: int) -> SecretKind | None:
    """The kind that a flag, the first of a pair, or a header's name gives the item after it."""
    name, item = items[index - 1], items[index]
    if not isinstance(name, str) or not (kind := _kind_of_word(name)):
        return None
    if name.startswith("-"):
        return None if isinstance(item, str) and item.startswith("--") else kind
    # A longer list may just as well be one of field names.
    return kind if len(items) == 2 or (isinstance(item, str) and not values.is_prose(narrow(item))) else None


def _kind_of_word(text: str) -> SecretKind | None:
    is_name = len(text) <= names.LONGEST_NAME and "=" not in text and text.count(" ") <= 2
    return names.kind_of(narrow(text), assigned=False) if is_name else None
