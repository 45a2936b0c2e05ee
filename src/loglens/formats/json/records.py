"""Records whose parts all have names: those of JSON, and the rows of a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import repeat
from operator import is_not, not_, or_
from typing import Any, NamedTuple, Self

from loglens.cells import (
    Rows,
    first_present,
    first_true,
    holding,
    map_distinct,
    map_values,
    pick,
    replaced,
    split_by,
    where,
    without,
)
from loglens.formats import levels
from loglens.formats.fields import (
    ColumnObjects,
    ColumnReader,
    Fields,
    Object,
    Objects,
    Overlay,
    Removal,
    RowObjects,
    carried,
    lifted,
    take,
    values_at,
)
from loglens.formats.json import templates
from loglens.formats.json.access_logs import AccessLog, status_in
from loglens.formats.json.causes import chained_stack, exception_holders, root_cause, stack_text
from loglens.formats.json.jsontext import as_text
from loglens.formats.json.structured import JsonKeys, KeyPath, Roles, join_date, paths_of, roles_of
from loglens.formats.records import Framed, Hide, Records
from loglens.formats.time.calendar import in_offset
from loglens.formats.time.times import TimestampParser
from loglens.model import MISSING, UNKNOWN, Content, MaskedContent, openings_of


def frame_objects(rows: Rows, objects: Objects, keys: JsonKeys, times: TimestampParser) -> Iterator[Framed]:
    """The objects in groups that give their keys the same roles, with their times and levels taken out."""
    zoned = map_values(partial(in_offset, times), objects.values((keys.zone,))) if keys.zone else [times]
    for parser, zoned_rows, zoned_objects in _split(zoned, rows, objects):
        yield from _framed(zoned_rows, zoned_objects, keys, parser)


def _framed(rows: Rows, objects: Objects, keys: JsonKeys, times: TimestampParser) -> Iterator[Framed]:
    if keys.date_and_time:
        objects = RowObjects([join_date(record, keys, times) for record in objects.dicts()])
    of_shapes = map_distinct(lambda names: roles_of(names, keys), list(map(tuple, objects.shapes)))
    for roles, alike_rows, alike in _split(of_shapes, rows, objects):
        for log, log_rows, requests in _split(_access_logs(alike, roles), alike_rows, alike):
            time_paths = paths_of(requests.shapes, roles.time)
            found_times, of_times = take(requests, zip(time_paths, repeat(times.read_all), strict=False))
            found_levels, statuses, of_levels = _levels(requests, roles, log)
            records = JsonRecords(log_rows, requests.without(of_times + of_levels), roles, keys.renders, log, statuses)
            yield Framed(records, found_times, found_levels, requests.values(time_paths[0]) if time_paths else None)


def _split(keys: Sequence[Any], rows: Rows, objects: Objects) -> Iterator[tuple[Any, Rows, Objects]]:
    """`keys` has a key for each object, or one for all."""
    if keys.count(keys[0]) == len(keys):
        yield keys[0], rows, objects
    else:
        for key, indexes in split_by(keys, range(len(keys))).items():
            yield key, pick(rows, indexes), objects.at(indexes)


def _access_logs(objects: Objects, roles: Roles) -> Sequence[AccessLog | None]:
    """The first access log whose marks each record has."""

    def where_marked(log: AccessLog) -> list[AccessLog | None]:
        marks = (map(is_not, _values(objects, roles, path), repeat(MISSING)) for path in log.marks)
        return [log if all(has) else None for has in zip(*marks, strict=True)]

    return first_true(map(where_marked, roles.access_logs)) or [None]


def _values(objects: Objects, roles: Roles, path: str) -> Sequence[Any]:
    """What each record holds at a path that is written as in `json_keys`."""
    paths = paths_of(objects.shapes, filter(None, [roles.place_of(path)]))
    return first_present(map(objects.values, paths)) or [MISSING] * len(objects)


def _levels(
    objects: Objects, roles: Roles, log: AccessLog | None
) -> tuple[Sequence[int], Sequence[str] | None, list[Removal]]:
    """The level of each record, and its status if it is a request, whose status has a say."""
    readers = (
        (path, partial(levels.stated_levels, scale))
        for place, scale in roles.level
        for path in paths_of(objects.shapes, [place])
    )
    stated, removals = take(objects, readers)
    if log:  # Some proxies call every request "info", so a known access log's status may raise its level.
        statuses = [0] * len(objects) if log.omits_zero else map_values(status_in, _values(objects, roles, log.status))
        if 0 in statuses:
            flags = map_values(levels.of_envoy_flags, _values(objects, roles, log.flags))
            unanswered = flags if log.flags else repeat(log.unanswered)
            triples = zip(stated, statuses, unanswered, strict=False)
            stated = [max(level or UNKNOWN, least) if status == 0 else level for level, status, least in triples]
    elif all(stated):
        return stated, None, removals
    else:
        read: ColumnReader = partial(map_values, lambda value: status_in(value) or None)
        status_paths = paths_of(objects.shapes, roles.status)
        statuses, _ = take(objects, zip(status_paths, repeat(read), strict=False), where(map(not_, stated)))

    def level_of(pair: tuple[int | None, int | None]) -> int:
        level, status = pair
        return level or roles.default_level if status is None else max(level or UNKNOWN, levels.HTTP_STATUS(status))

    spelled = map_distinct(lambda status: "" if status is None else str(status), statuses)
    return map_distinct(level_of, list(zip(stated, statuses, strict=True))), spelled if any(spelled) else None, removals


class _RoleColumns(NamedTuple):
    messages: Sequence[str]
    templates: Sequence[str]
    loggers: Sequence[str]
    exceptions: dict[int, dict[str, str]]
    rest: Objects


@dataclass
class JsonRecords(Records):
    objects: Objects  # without their times and levels
    roles: Roles
    renders: bool
    access_log: AccessLog | None = None
    request_statuses: Sequence[str] | None = None
    possible_names: tuple[str, ...] = ()  # in a damaged row of a table, any cell may belong under any of these
    masked_sentences: Sequence[str] | None = None

    def at(self, indexes: Rows) -> Self:
        return replace(
            self,
            rows=pick(self.rows, indexes),
            objects=self.objects.at(indexes),
            request_statuses=self.request_statuses and pick(self.request_statuses, indexes),
            masked_sentences=pick(self.sentences, indexes) if self.sentences else None,
        )

    @cached_property
    def sentences(self) -> Sequence[str] | None:
        """The templates of records with no message, filled in. Masking must see them, as one may give a value away."""
        if self.masked_sentences or not self.roles.template:
            return self.masked_sentences
        messages, _ = self._take(self.roles.message)
        unsaid = where(map(not_, messages))
        found, _ = self._take(self.roles.template, unsaid)
        if not (self.renders and any(found)):
            return found
        properties = self.objects.dicts()  # The caller's data comes before the logger's own keys.
        for path in paths_of(self.objects.shapes, self.roles.carriers):
            properties = list(map(or_, properties, carried(properties, path, is_boxed=self.roles.is_herald)))
        return list(map(templates.render, found, properties))

    def contents(self) -> list[Content]:
        return [
            Content(sentence, members=record, known_names=self.roles.names, possible_names=self.possible_names)
            for sentence, record in zip(self.sentences or repeat(""), self.objects.dicts(), strict=False)
        ]

    def masked(self, contents: Sequence[MaskedContent]) -> "JsonRecords":
        objects = RowObjects([content.members or {} for content in contents])
        return replace(self, objects=objects, masked_sentences=[content.pieces[0] for content in contents])

    def stated_messages(self) -> Sequence[str]:
        return self._take(self.roles.message)[0]

    def messages(self) -> Sequence[str]:
        parts = self._parts
        messages = first_true((parts.messages, self.sentences)) or ()
        if self.request_statuses and not all(messages):
            rows = where(status and not text for status, text in zip(self.request_statuses, messages, strict=True))
            targets, _ = self._take(self.roles.request, rows)
            paths = (self._usual_fields and self._usual_fields.find("path")) or [MISSING] * len(self)
            messages = replaced(messages, {row: targets[row] or _text_or_none(paths[row]) or "" for row in rows})
        longer = without(holding(messages, "\n"), parts.exceptions)
        return replaced(messages, {row: messages[row].rstrip("\n") for row in longer})

    def loggers(self) -> Sequence[str]:
        return self._parts.loggers

    def templates(self) -> Sequence[str] | None:
        return self._parts.templates if self.roles.template else None

    def statuses(self) -> Sequence[str] | None:
        return self.request_statuses

    def exceptions(self) -> dict[int, dict[str, str]]:
        stated, rest = self._parts.exceptions, self._parts.rest
        if not (stated and exception_holders(set().union(*rest.shapes))):
            return stated
        causes = map(root_cause, rest.at(list(stated)).dicts())
        return {index: parts | cause for (index, parts), cause in zip(stated.items(), causes, strict=True)}

    def fields(self, hide: Hide) -> Fields:
        fields = _RemainingFields(self.objects, self.roles, lambda: self._parts.rest)
        return Overlay(self._usual_fields, fields, first_wins=False) if self._usual_fields else fields

    @cached_property
    def _usual_fields(self) -> ColumnObjects | None:
        """Those that every access log is given."""

        def column(path: str, read: Callable[[Any], Any], objects: Objects) -> list[Any]:
            return map_values(read, _values(objects, self.roles, path))

        sources = self.access_log.fields().items() if self.access_log else ()
        tree = {name: partial(column, *source) for name, source in sources}
        return ColumnObjects(tree, self.objects) if tree else None

    @cached_property
    def _parts(self) -> _RoleColumns:
        roles = self.roles
        exceptions, removals = self._take_exceptions()
        taken = [self._take(places) for places in (roles.message, roles.template, roles.logger)]
        rest = self.objects.without([*removals, *(removal for _, of_role in taken for removal in of_role)])
        for path in paths_of(rest.shapes, roles.carriers):
            rest = rest.reshaped(partial(lifted, path=path, is_boxed=roles.is_herald))
        return _RoleColumns(taken[0][0], taken[1][0], taken[2][0], exceptions, rest)

    def _take(self, places: Iterable[KeyPath], rows: Rows | None = None) -> tuple[Sequence[str], list[Removal]]:
        """The first text at these places in each record. One that is empty or null is removed on the way."""
        paths = paths_of(self.objects.shapes, places)
        if not paths:
            return [""] * len(self), []
        texts, removals = take(self.objects, zip(paths, repeat(_texts), strict=False), rows)
        return texts if all(texts) else [text or "" for text in texts], removals

    def _take_exceptions(self) -> tuple[dict[int, dict[str, str]], list[Removal]]:
        roles, thrown = self.roles, self._thrown_in_context()
        if not (roles.stack or roles.exception_type or thrown):
            return {}, []
        stacks, removals = self._take([*(("context", f"{key}.stacktrace") for key in thrown), *roles.stack])
        for path in paths_of(self.objects.shapes, roles.stack):  # One that is a list stays a field too.
            if list in map(type, listed := self.objects.values(path)):
                stacks = first_true((stacks, [stack_text(stack) or "" for stack in listed])) or ()
        kinds, of_kinds = self._take([*(("context", f"{key}.type") for key in thrown), *roles.exception_type])
        rows = where(first_true((stacks, kinds)) or ())
        places = [*(("context", f"{key}.message") for key in thrown), *roles.exception_message]
        messages, of_messages = self._take(places, rows)
        removals += of_kinds + of_messages
        if roles.place_of("record"):  # loguru prints the trace only in its formatted text.
            texts, of_texts = self._take([("text", "")], [row for row in rows if not stacks[row]])
            stacks, removals = first_true((stacks, texts)) or (), removals + of_texts
        for path in paths_of(self.objects.shapes, [("context", f"{key}.inner") for key in thrown]):
            chains = self.objects.values(path)
            chained = [row for row in rows if chains[row] is not MISSING and (self.renders or not chains[row])]
            stacks = replaced(stacks, {row: chained_stack(stacks[row], chains[row]) for row in chained})
            removals.append((path, chained))
        said = {row: {"type": kinds[row], "message": messages[row], "stack": stacks[row]} for row in rows}
        raised = _values(self.objects, roles, "exception")  # structlog's dict_tracebacks; the frames stay a field
        for row in where(map(isinstance, raised, repeat(list))):
            if row not in said and raised[row] and isinstance(first := raised[row][0], dict):
                said[row] = {"type": as_text(first.get("exc_type", "")), "message": as_text(first.get("exc_value", ""))}
        stated = ((row, {key: text for key, text in parts.items() if text}) for row, parts in sorted(said.items()))
        return {row: parts for row, parts in stated if parts}, removals

    def _thrown_in_context(self) -> list[str]:
        """The lowercase keys under which Herald's context holds an exception."""
        contexts = values_at(self.objects.shapes, ("context",)) if self.roles.is_herald else ()
        return list(
            {
                key.lower(): None
                for context in contexts
                if isinstance(context, dict)
                for key, member in context.items()
                if isinstance(member, dict) and "type" in member and ("stackTrace" in member or "message" in member)
            }
        )


@dataclass
class _RemainingFields:
    """What is left of some objects once their parts have roles. Most names can be found without taking those out."""

    objects: Objects
    roles: Roles
    rest: Callable[[], Objects]

    def __len__(self) -> int:
        return len(self.objects)

    def at(self, rows: Rows) -> Fields:
        return self.rest().at(rows)

    def dicts(self) -> Sequence[Object]:
        return self.rest().dicts()

    def find(self, name: str) -> Sequence[Any] | None:
        is_untouched = not self.roles.carriers and "#" not in name and self.roles.keys.isdisjoint(openings_of(name))
        return (self.objects if is_untouched else self.rest()).find(name)

    def columns(self, *, in_full: bool) -> Iterator[tuple[str, Sequence[Any]]]:
        return self.rest().columns(in_full=in_full)


def _texts(values: Sequence[Any]) -> Sequence[str | None]:
    return values if set(map(type, values)) == {str} else list(map(_text_or_none, values))


def _text_or_none(value: Any) -> str | None:
    return value if isinstance(value, str) else "" if value is None else None
