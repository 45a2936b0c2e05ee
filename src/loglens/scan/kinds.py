"""The kind of each event's message, by which events are counted into patterns."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import compress, repeat
from operator import ne
from typing import Any

from loglens.cells import pick, replaced, where
from loglens.formats.json.records import JsonRecords
from loglens.masking import Masker
from loglens.masking.address_hints import IPV6_HINT
from loglens.model import WARNING
from loglens.scan import shapes
from loglens.scan.batch import Column, MessageKind
from loglens.scan.events import Events

# In an outline: a value beside a character that a random token may hold, or what is left of an IPv6 address.
_MAY_SPAN_WORDS = re.compile(rf"{shapes.VALUE}[/!*#=]|[/!*#]{shapes.VALUE}|{IPV6_HINT.pattern}")
# The fields in which a structured record of trouble gives its reason, where it has no exception.
_ERROR_FIELDS = ("error", "err")
_IS_TROUBLE = bytes(level >= WARNING for level in range(256))
_STATES_AN_ERROR = re.compile(r'\berr(?:or)?+(?:=|": ?+")')


def kinds_of(events: Events) -> Column:
    """Events are sorted by the outlines of their messages, and only the first of each sort is looked at whole."""
    levels, messages, hide = bytes(events.levels), events.messages, events.masker.addresses.hide
    templates, statuses, exceptions = events.records.templates(), events.records.statuses(), events.exceptions
    # In JSON, a request's message may be only its path.
    if statuses and isinstance(events.records, JsonRecords) and (methods := events.values("method")):
        paths = (row for row in where(map(str.startswith, messages, repeat("/"))) if isinstance(methods[row], str))
        messages = replaced(messages, {row: f"{methods[row]} {messages[row]}" for row in paths})
    templates = events.hidden(templates) if templates and any(templates) else None
    texts = (
        ["" if template else text for template, text in zip(templates, messages, strict=True)]
        if templates
        else messages
    )
    texts = replaced(texts, {index: texts[index].partition("\n")[0] for index in events.longer})
    outlined = _masked_outlines(texts, events.masker)
    reasons = _reasons(events, messages, levels)
    keys: list[Sequence[Any]] = [outlined, *(part for part in (templates, statuses, reasons) if part)]
    if exceptions:
        keys[0] = replaced(keys[0], {index: (outlined[index], *parts.values()) for index, parts in exceptions.items()})
    column = _by_first_rows(keys[0] if len(keys) == 1 else zip(*keys, strict=True))
    if column.mask(levels.__getitem__) != levels:  # As a rule, a message is always logged at one level.
        column = _by_first_rows(zip(column.codes, levels, strict=True))
    indexes, kinds = column.values, []
    for index, message in zip(indexes, hide(pick(messages, indexes)), strict=True):
        template, status = templates[index] if templates else "", statuses[index] if statuses else ""
        shape = (
            shapes.shape_of_template(template, status) if template else shapes.shape_of(outlined[index], status=status)
        )
        if index in exceptions:
            shape = shapes.with_exception(shape, exceptions[index])
        elif reasons and reasons[index]:
            shape = shapes.with_reason(shape, reasons[index])
        kinds.append(MessageKind(shape, levels[index], shapes.marked_line(message, template)))
    return column._replace(values=kinds)


def _by_first_rows(keys: Iterable[Hashable]) -> Column:
    """For each row, the first that has the same key."""
    column = Column.of_texts(keys).packed()
    return column._replace(values=sorted(column.first_rows().values()))


def _masked_outlines(texts: Sequence[str], masker: Masker) -> Sequence[str]:
    """An outline leaves out a word with a digit or an @, hidden or not. Only what may span words is hidden first."""
    outlined, hide = shapes.outlines(texts), masker.addresses.hide
    distinct = list(set(outlined))
    exposed = set(compress(distinct, map(ne, distinct, hide(distinct, []))))
    exposed.update(filter(_MAY_SPAN_WORDS.search, distinct))
    rows = where(map(exposed.__contains__, outlined)) if exposed else []
    hidden = hide(written := pick(texts, rows), [IPV6_HINT])
    changed = where(map(ne, written, hidden))
    return replaced(outlined, dict(zip(pick(rows, changed), shapes.outlines(pick(hidden, changed)), strict=True)))


def _reasons(events: Events, messages: Sequence[str], levels: bytes) -> Sequence[str]:
    """The outline of the reason that each warning or worse gives in a field. Empty if none does."""
    if 1 not in (is_trouble := levels.translate(_IS_TROUBLE)):
        return ()
    troubles, stated = events.at(rows := where(is_trouble)), {}
    for name in reversed(_ERROR_FIELDS):
        for row, cell in zip(rows, troubles.hidden(troubles.values(name) or (), name), strict=False):
            if isinstance(cell, str) and not _STATES_AN_ERROR.search(messages[row]):
                stated[row] = cell
    outlined = dict(zip(stated, shapes.reason_outlines(stated.values()), strict=True))
    return replaced([""] * len(events), outlined) if stated else ()
