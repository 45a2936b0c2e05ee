"""Hiding the addresses and random tokens in a column of any JSON values, with few calls of the masker."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, repeat
from operator import is_, is_not
from typing import Any

from loglens.cells import Rows, pick, replaced, split_by, where
from loglens.formats.json.jsontext import as_text
from loglens.masking import Masker
from loglens.masking.rules.random_tokens import names_an_id
from loglens.model import MISSING, unused_key

Rewrite = Callable[[Sequence[str], str], Sequence[str]]  # of distinct texts, given the name of their field


def hidden(values: Sequence[Any], name: str, masker: Masker) -> Sequence[Any]:
    """The values of a field, masked."""
    if not masker.policy.enabled:
        return values
    return map_texts(values, name, lambda texts, label: masker.addresses.hide(texts, name=label))


def map_texts(values: Sequence[Any], name: str, change: Rewrite) -> Sequence[Any]:
    """The values of a field with every text in them changed, keys too. If none does change, this is `values` itself."""
    kinds = set(map(type, values))
    if kinds.isdisjoint((str, list, dict)):
        return values
    if len(kinds) > 1:
        changes: dict[int, Any] = {}
        for kind in kinds.intersection((str, list, dict)):
            rows = where(map(is_, map(type, values), repeat(kind)))
            if (masked := map_texts(alike := pick(values, rows), name, change)) is not alike:
                changes.update(zip(rows, masked, strict=True))
        return replaced(values, changes)
    if kinds == {str}:
        distinct = list(dict.fromkeys(values))
        if (masked := change(distinct, name)) is distinct or masked == distinct:
            return values
        return list(map(dict(zip(distinct, masked, strict=True)).__getitem__, values))
    if kinds == {dict}:
        return _in_objects(values, change)
    if (masked := map_texts(items := list(chain.from_iterable(values)), name, change)) is items:
        return values
    return list(map(list, map(islice, repeat(iter(masked)), map(len, values))))


def _in_objects(objects: Sequence[dict[str, Any]], change: Rewrite) -> Sequence[dict[str, Any]]:
    keys, members = list(chain.from_iterable(objects)), list(chain.from_iterable(map(dict.values, objects)))
    changes: dict[int, Any] = {}
    ids = set(filter(names_an_id, set(keys)))
    by_name = split_by(map(ids.__contains__, keys), range(len(keys))) if ids else {False: range(len(keys))}
    for is_id, rows in by_name.items():
        if (masked := map_texts(alike := pick(members, rows), keys[rows[0]] if is_id else "", change)) is not alike:
            changes.update(zip(rows, masked, strict=True))
    if (masked_keys := map_texts(keys, "", change)) is keys and not changes:
        return objects
    pairs = zip(masked_keys, replaced(members, changes), strict=True)
    return list(
        map(dict if masked_keys is keys else _with_distinct_keys, map(islice, repeat(pairs), map(len, objects)))
    )


def _with_distinct_keys(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        members[unused_key(key, members)] = value
    return members


def leaf_texts(values: Sequence[Any], *, with_numbers: bool = False) -> tuple[Rows, Sequence[str]]:
    """The texts in these values, in order, and the index of the value that each is in.

    Numbers, booleans and nulls are spelled as in JSON, or else left out.
    """
    indexes: Rows = range(len(values))
    while (kinds := set(map(type, values))) & {list, dict}:
        parts = [
            value.values() if type(value) is dict else value if type(value) is list else (value,) for value in values
        ]
        indexes = list(chain.from_iterable(map(repeat, indexes, map(len, parts))))
        values = list(chain.from_iterable(parts))
    if kinds == {str}:
        return indexes, values
    if not (with_numbers or str in kinds):
        return (), ()
    kept = where(map(is_not, values, repeat(MISSING)) if with_numbers else map(is_, map(type, values), repeat(str)))
    return pick(indexes, kept), list(map(as_text, pick(values, kept))) if with_numbers else pick(values, kept)
