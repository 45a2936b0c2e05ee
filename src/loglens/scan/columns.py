"""The columns that a batch can be asked for. A key names one in a job and in the cache, and reads it from events."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import compress, repeat
from operator import contains, eq, ne, not_
from typing import Any

from loglens import marks
from loglens.cells import Rows, concatenated, pick, replaced, where
from loglens.formats.text.records import TextRecords
from loglens.masking.address_hints import EMAIL_HINT, HINTS, IP_HINTS, IPV6_HINT, hinted_rows
from loglens.masking.policy import AddressType
from loglens.model import MISSING
from loglens.scan.batch import Column
from loglens.scan.events import Events
from loglens.scan.hiding import leaf_texts
from loglens.scan.kinds import kinds_of
from loglens.scan.lines import ShownLines
from loglens.scan.parameters import PREFIX, QUERY_HOLDERS, parameters_of
from loglens.scan.request_ids import ID_FIELDS, ids_in, ids_of
from loglens.scan.routes import PATH_FIELDS, routes_of
from loglens.scan.search import Literal, Regex, TooCostly
from loglens.scan.shapes import template_of_shape
from loglens.scan.statements import statements_in

_IN_A_NUMBER = re.compile(r"[-+.\deE]++")
_IN_IPV4 = re.compile("[0-9.]")
_ESCAPED = re.compile(r'["\\/\x00-\x1f]')
_EDGE_IN_A_REGEX = re.compile(r"(?<!\[)\^|\$|\\[AzB]")
_ADDRESS_TYPES: tuple[AddressType, AddressType] = ("ip", "email")
_TEXTS_AT_ONCE = 32
_TOO_COSTLY = "has events too long for so large a regex, which were not searched; use fewer or smaller repeats"
_literal, _regex = lru_cache(maxsize=64)(Literal), lru_cache(maxsize=8)(Regex)


@dataclass(frozen=True)
class Field:
    """The value that a NAME stands for, or MISSING."""

    name: str

    def column(self, events: Events) -> Column:
        if not (values := events.values(self.name)):
            return Column.constant(MISSING, len(events))
        column = Column.of(values)
        return column._replace(values=events.hidden(column.values, self.name))


@dataclass(frozen=True)
class Route:
    """The route of the first of PATH_FIELDS that holds a path or a URL, or MISSING."""

    def column(self, events: Events) -> Column:
        def routes(values: Sequence[Any]) -> Sequence[Any]:
            paths = where(isinstance(value, str) and value.startswith(("/", "http://", "https://")) for value in values)
            return replaced([MISSING] * len(values), dict(zip(paths, routes_of(pick(values, paths)), strict=True)))

        return _first_of(events, ((name, routes) for name in PATH_FIELDS))


@dataclass(frozen=True)
class RequestId:
    """The id of an event's request or trace, as text, or MISSING."""

    def column(self, events: Events) -> Column:
        def ids(values: Sequence[Any]) -> list[Any]:
            return [found or MISSING for found in ids_of(values)]

        in_fields = _first_of(events, ((name, ids) for name in ID_FIELDS))
        if MISSING not in in_fields.cells():
            return in_fields
        hide = partial(events.masker.addresses.hide, hints=(IPV6_HINT, EMAIL_HINT))
        found = ids_in(hide(events.lines or [""] * len(events)), hide(events.messages))
        return in_fields.or_else(Column.of_texts([one or MISSING for one in found]))


@dataclass(frozen=True)
class Parameter:
    """The field `query.NAME` where an event has one, or else that parameter of its URL, or MISSING."""

    name: str  # without PREFIX

    def column(self, events: Events) -> Column:
        def reader(holder: str) -> Callable[[Sequence[Any]], Sequence[Any]]:
            return lambda values: parameters_of(self.name, holder, values, events.masker.mask)

        return _first_of(events, [(PREFIX + self.name, list), *((holder, reader(holder)) for holder in QUERY_HOLDERS)])


@dataclass(frozen=True)
class Kinds:
    """Each event's MessageKind."""

    def column(self, events: Events) -> Column:
        return kinds_of(events)


@dataclass(frozen=True)
class Template:
    """An event's SQL statement, or else the template of its shape, or MISSING."""

    def column(self, events: Events) -> Column:
        kinds, messages = kinds_of(events), Column.of_texts(events.messages)
        statements = [found or MISSING for found in statements_in(events.hidden(messages.values))]
        templates = [(kind and template_of_shape(kind.shape)) or MISSING for kind in kinds.values]
        return messages._replace(values=statements).or_else(kinds._replace(values=templates))


@dataclass(frozen=True)
class FirstAddress:
    """The first IP or email address in an event, or MISSING."""

    is_email: bool

    def column(self, events: Events) -> Column:
        masker, kind = events.masker, _ADDRESS_TYPES[self.is_email]

        def first(texts: Sequence[str]) -> Sequence[str | None]:
            rows = [] if "".join(texts).isascii() else where(map(marks.MARK.search, texts))
            in_marked = (masker.first_address(text, kind) for text in masker.addresses.hide(pick(texts, rows)))
            return replaced(masker.addresses.first(texts, kind), dict(zip(rows, in_marked, strict=True)))

        def hinted(texts: Sequence[str]) -> Rows:
            if texts is lines:  # These have just been searched.
                return where(map(eq, found, repeat("")))
            rest = where(map(not_, found))
            return pick(rest, hinted_rows(pick(texts, rest), (EMAIL_HINT,) if self.is_email else IP_HINTS))

        found: Sequence[Any] = first(lines) if (lines := events.lines) else [None] * len(events)
        if not all(found):
            rows = [row for row in events.narrowed(hinted, ["\\u"]) if not found[row]] if lines else range(len(events))
            in_parts = _first_in_parts(events.at(rows), lambda values, _: _first_in_texts(values, first))
            found = replaced(found, dict(zip(pick(rows, list(in_parts)), in_parts.values(), strict=True)))
        column = Column.of_texts(found)
        return column._replace(values=[address or MISSING for address in column.values])


@dataclass(frozen=True)
class Contains:
    """Whether an event's text holds a literal."""

    literal: str
    case_sensitive: bool

    def column(self, events: Events) -> Column:
        literal = _literal(self.literal, events.masker, case_sensitive=self.case_sensitive)
        text, is_in_a_number = literal.text, bool(_IN_A_NUMBER.fullmatch(literal.text))
        with_numbers = is_in_a_number or any(text.lower() in word for word in ("true", "false", "null"))

        def holds(texts: Sequence[str]) -> list[bool]:
            return list(map(contains, texts if literal.case_sensitive else map(str.lower, texts), repeat(text)))

        def shows(name: str, texts: Sequence[str]) -> Sequence[bool]:
            """Hiding can only take a plain literal away, so only the texts that hold it are masked."""
            holding = pick(texts, hits := where(found := holds(texts)))
            hints = HINTS if _IN_IPV4.search(text) else (IPV6_HINT, EMAIL_HINT)
            masked = events.masker.addresses.hide(holding, hints, name=name)
            changed = where(map(ne, masked, holding))
            return replaced(found, dict(zip(pick(hits, changed), holds(pick(masked, changed)), strict=True)))

        def in_values(values: Sequence[Any], name: str) -> dict[int, Any]:
            search = partial(_first_in_texts, with_numbers=with_numbers)
            if literal.is_plain and set(map(type, values)).isdisjoint((list, dict)):
                return search(values, partial(shows, name))
            hits: Rows = sorted(search(values, holds)) if literal.is_plain else range(len(values))
            found = search(events.hidden(pick(values, hits), name), lambda texts: list(map(literal.is_in, texts)))
            return dict.fromkeys(pick(hits, list(found)), True)

        rows: Rows = range(len(events))
        if literal.is_plain and not is_in_a_number and "\n" not in text:
            escapes = ("\\", '""') if _ESCAPED.search(text) else ("\\u",)
            rows = events.narrowed(lambda texts: where(holds(texts)), escapes)
        codes = bytearray(len(events))
        for index in _first_in_parts(events.at(rows), in_values, word=text * (literal.is_plain and text.isalpha())):
            codes[rows[index]] = True
        return Column([False, True], bytes(codes))


@dataclass(frozen=True)
class Matches:
    """Whether a regex matches in an event's text. With `group`, what that group holds there, or MISSING."""

    pattern: str
    case_sensitive: bool
    group: str = ""

    def column(self, events: Events) -> Column:
        regex = _regex(self.pattern, events.masker, case_sensitive=self.case_sensitive)

        def match_in(text: str) -> Any:
            try:
                return text and regex.search(text)
            except TooCostly:
                return TooCostly

        def matches_in(texts: Sequence[str]) -> list[Any]:
            runs = (texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))
            return concatenated(map(match_in, run) if regex.may_be_in(run) else [None] * len(run) for run in runs)

        def in_values(values: Sequence[Any], name: str) -> dict[int, Any]:
            return _first_in_texts(events.hidden(values, name), matches_in, with_numbers=True)

        def value_of(match: Any) -> Any:
            if match is TooCostly:
                return MISSING
            return regex.group_of(match, self.group) if self.group else match is not None

        # A part of a line may match where the line does not, and it matters which text holds a group's match.
        is_logfmt = isinstance(events.records, TextRecords) and events.records.format.is_logfmt
        in_full = bool(_EDGE_IN_A_REGEX.search(self.pattern) or (self.group and is_logfmt))
        found = _first_in_parts(events, in_values, in_full=in_full)
        column = Column.of(list(map(value_of, map(found.get, range(len(events))))))
        return column._replace(problem=_TOO_COSTLY * (TooCostly in found.values()))


def _first_of(events: Events, readers: Iterable[tuple[str, Callable[[Sequence[Any]], Sequence[Any]]]]) -> Column:
    """In each event, the first thing that a reader makes of the distinct masked values of its NAME, or MISSING."""
    found = Column.constant(MISSING, len(events))
    for name, read in readers:
        if (column := Field(name).column(events)).values != [MISSING]:
            found = found.or_else(column._replace(values=read(column.values)))
            if MISSING not in found.values:
                break
    return found


def _first_in_texts(
    values: Sequence[Any], find: Callable[[Sequence[str]], Sequence[Any]], *, with_numbers: bool = False
) -> dict[int, Any]:
    """By index, the first true result for a text in each value. `find` is given each distinct text once."""
    indexes, texts = leaf_texts(values, with_numbers=with_numbers)
    distinct = list(dict.fromkeys(texts))
    if not any(results := find(distinct)):
        return {}
    if len(distinct) < len(texts):
        results = list(map(dict(zip(distinct, results, strict=True)).__getitem__, texts))
    return dict(compress(zip(reversed(indexes), reversed(results), strict=True), reversed(results)))


def _first_in_parts(
    events: Events, find: Callable[[Sequence[Any], str], dict[int, Any]], *, in_full: bool = False, word: str = ""
) -> dict[int, Any]:
    """By index, what `find` first finds in a part of each event. It is given only the events that are still open."""
    found: dict[int, Any] = {}
    for indexes, name, values in events.parts(found, in_full=in_full, word=word) if events else ():
        if found:
            is_open = where(map(not_, map(found.__contains__, indexes)))
            indexes, values = pick(indexes, is_open), pick(values, is_open)
        if values and (firsts := find(values, name)):
            found.update(zip(pick(indexes, list(firsts)), firsts.values(), strict=True))
        if len(found) == len(events):
            break
    return found


ColumnKey = Field | FirstAddress | Route | RequestId | Parameter | Template | Contains | Matches | Kinds | ShownLines
KINDS = Kinds()
ROUTE = Route()
REQUEST = RequestId()
COMPUTED_NAMES: dict[str, ColumnKey] = {
    "@ip": FirstAddress(False),
    "@email": FirstAddress(True),
    "@route": ROUTE,
    "@request": REQUEST,
    "@pattern": Template(),
}
