"""Which keys of a JSON record may hold which part of its event."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from loglens.cells import split_by
from loglens.formats import levels
from loglens.formats.fields import Object, Path, values_at
from loglens.formats.json import json_keys
from loglens.formats.json.access_logs import ACCESS_LOGS
from loglens.formats.json.jsontext import load_object
from loglens.formats.time.times import TimestampParser
from loglens.model import ERROR, INFO, MISSING, UNKNOWN

KeyPath = tuple[str, str]  # a record's own key, and the lowercase path below it

_MEMBER = re.compile(r'"([^"\\]{1,40}+)" {0,4}+: {0,4}+(?:"([^"\\]{0,64}+)"|([\d.]{1,32}+)(?= *+[,}]))')
_OBJECT_START = re.compile(r'\{ ?"')
_MOST_STARTS = 8
_CONTENT_PATHS = (
    *json_keys.MESSAGE, *json_keys.TEMPLATE, *json_keys.LOGGER, *json_keys.LOGGER_WITH, *json_keys.CARRIERS,
    *json_keys.STACK, *json_keys.EXCEPTION_TYPE, *json_keys.EXCEPTION_MESSAGE, *json_keys.REQUEST,
)  # fmt: skip
_VOCABULARY = frozenset({*_CONTENT_PATHS, *(path.partition(".")[0] for path in _CONTENT_PATHS)})
_TELLING_PATHS = (
    *_CONTENT_PATHS, *json_keys.TIME, *json_keys.LEVEL, *json_keys.LEVEL_WITH, *json_keys.STATUS, *json_keys.MARKS,
    *json_keys.KUBERNETES_KEYS, json_keys.VERBOSITY, "context", "text",
    *(path for log in ACCESS_LOGS.values() for path in (*log.paths, log.flags, log.time) if path),
)  # fmt: skip
# Every key that `Roles` looks for, but for those that a file's first lines add.
_TELLING_KEYS = frozenset({*_TELLING_PATHS, *(path.partition(".")[0] for path in _TELLING_PATHS)})


@dataclass(frozen=True)
class JsonKeys:
    """What a file's first lines add to the keys that every file shares."""

    time: tuple[str, ...] = ()
    level: tuple[str, ...] = ()
    message: tuple[str, ...] = ()
    preferred: tuple[str, ...] = ()  # the logger's own keys, which come before any other of their role
    usual_level: str = ""  # the key under which most records state their level, if it needs no other beside it
    renders: bool = False  # messages are composed from templates, so they are not in the file's bytes
    doubts_small_levels: bool = False  # on syslog's scale, most of the file would be fatal
    is_from_kubernetes: bool = False  # a record's keys give its level
    date_and_time: tuple[str, str] | None = None  # the two keys of a time whose date stands apart, as they are spelled
    zone: str = ""  # the key, also of a pair in text, under which each record names the offset of its time

    @property
    def level_scales(self) -> dict[str, levels.Scale]:
        marked = {path: scale for path, (_, scale) in json_keys.LEVEL_WITH.items()}
        scales = json_keys.LEVEL | marked | dict.fromkeys(self.level, levels.USUAL)
        if self.doubts_small_levels:
            return {key: levels.LARGE if scale is levels.USUAL else scale for key, scale in scales.items()}
        return scales


class Roles:
    """Where a record with a given set of keys may hold each part of an event."""

    def __init__(self, keys: Iterable[str], learned: JsonKeys) -> None:
        self._keys: dict[str, str] = {}
        for key in keys:
            self._keys.setdefault(key.lower(), key)
        self.names: set[str] = set()  # the keys that may have a role, but for those that were learned
        self.keys: set[str] = set()  # the keys that may be taken out of the fields, besides a time's and a level's
        scales = learned.level_scales
        if not self._keys.keys().isdisjoint(json_keys.WINDOWS_MARKS):
            scales = scales | {"level": levels.WINDOWS}
        unmarked = [path for path, (marker, _) in json_keys.LEVEL_WITH.items() if marker not in self._keys]
        marked_loggers = [path for path, markers in json_keys.LOGGER_WITH.items() if self._keys.keys() & markers]
        self._preferred = {*learned.preferred}.union(
            *(paths for marks, paths in json_keys.OWN_KEYS.items() if marks <= self._keys.keys())
        )
        self._is_compact = "@t" in self._keys and not self._keys.keys().isdisjoint(json_keys.COMPACT_SIGNS)
        self.access_logs = [log for log in ACCESS_LOGS.values() if all(map(self.place_of, log.marks))]
        request_times = [log.time for log in self.access_logs if log.time]
        self.time = self._places(self._by_precedence(dict.fromkeys((*json_keys.TIME, *learned.time, *request_times))))
        self.level = [
            (place, scales[path])
            for path in self._by_precedence(scales)
            if path not in unmarked
            for place in self._places([path])
        ]
        self.default_level = INFO if json_keys.INFO_UNLESS_STATED in self._keys else UNKNOWN
        if learned.is_from_kubernetes and self._keys.keys() >= json_keys.KUBERNETES_KEYS:
            self.default_level = INFO if json_keys.VERBOSITY in self._keys else ERROR
        self.request = self._places(json_keys.REQUEST)
        self.status = self._places(self._by_precedence(json_keys.STATUS)) if self.request else []
        self._places(path for log in self.access_logs for path in log.paths)
        self.keys.clear()
        self.message = self._places(self._by_precedence((*json_keys.MESSAGE, *learned.message)))
        self.template = self._places(self._by_precedence(json_keys.TEMPLATE))
        self.logger = self._places(("sourcecontext",) if self._is_compact else (*json_keys.LOGGER, *marked_loggers))
        self.stack = self._places(self._by_precedence(json_keys.STACK))
        self.exception_type = self._places(json_keys.EXCEPTION_TYPE)
        self.exception_message = self._places(json_keys.EXCEPTION_MESSAGE)
        self.carriers = self._places(self._by_precedence(json_keys.CARRIERS))
        self.is_herald = "level_rank" in self._keys or "message_template" in self._keys
        if self.is_herald or self.exception_type:
            self._places(("context", "text"))  # An exception may stand in these too.

    def _by_precedence(self, paths: Iterable[str]) -> list[str]:
        """The paths of one role, with the logger's own before those that the caller's data may have."""
        if self._is_compact:
            return [path for path in paths if path.startswith("@")]
        return sorted(paths, key=lambda path: path not in self._preferred)

    def place_of(self, path: str) -> KeyPath | None:
        top, _, below = (path, "", "") if path in self._keys else path.partition(".")
        return (self._keys[top], below) if top in self._keys else None

    def _places(self, paths: Iterable[str]) -> list[KeyPath]:
        places = []
        for path in paths:
            top, _, below = path.partition(".")
            if path in self._keys:
                places.append((self._keys[path], ""))
            if below and top in self._keys:
                places.append((self._keys[top], below))
        self.keys.update(key for key, _ in places)
        self.names.update(key for key, _ in places if key.lower() in _VOCABULARY)
        return places


@lru_cache(maxsize=512)
def _roles(keys: tuple[str, ...], learned: JsonKeys) -> Roles:
    return Roles(keys, learned)


@lru_cache(maxsize=512)
def _roles_among(keys: tuple[str, ...], learned: JsonKeys) -> Roles:
    """Records whose other keys differ, as where a key is an id, share their roles."""
    added = {*learned.time, *learned.level, *learned.message}
    telling = _TELLING_KEYS.union(added, (path.partition(".")[0] for path in added)) if added else _TELLING_KEYS
    first_spellings = {lower: key for key in reversed(keys) if (lower := key.lower()) in telling}
    return _roles(tuple(first_spellings.values()), learned)


def roles_of(names: Iterable[str], learned: JsonKeys) -> Roles:
    keys = tuple(names)
    small = len(keys) <= 64 and sum(map(len, keys)) <= 2048
    return (_roles_among if small else _roles_among.__wrapped__)(keys, learned)


def paths_of(shapes: Sequence[Any], places: Iterable[KeyPath]) -> list[Path]:
    """The keys that lead to these places, as any of these objects spell them."""

    @cache
    def spellings(path: Path) -> dict[str, list[str]]:
        keys = dict.fromkeys(key for value in values_at(shapes, path) if isinstance(value, dict) for key in value)
        return split_by(map(str.lower, keys), keys)

    return [path for key, rest in places for path in (_below((key,), rest, spellings) if rest else [(key,)])]


def _below(path: Path, rest: str, spellings: Callable[[Path], dict[str, list[str]]]) -> Iterator[Path]:
    yield from ((*path, key) for key in spellings(path).get(rest, ()))
    top, _, deeper = rest.partition(".")
    for key in spellings(path).get(top, ()) if deeper else ():
        yield from _below((*path, key), deeper, spellings)


def peek(record: Object, place: KeyPath) -> Any:
    return next((values_at([record], path)[0] for path in paths_of([record], [place])), MISSING)


def join_date(record: Object, learned: JsonKeys, time_parser: TimestampParser) -> Object:
    """The record with a date that has a key of its own moved to the time of day."""
    if learned.date_and_time and all(isinstance(record.get(key), str) for key in learned.date_and_time):
        date, time = learned.date_and_time
        stamp = f"{record[date]} {record[time]}" + "Z" * (json_keys.IN_UTC in record)
        if time_parser.read(stamp) is not None:
            return {key: value for key, value in record.items() if key != date} | {time: stamp}
    return record


def salvage_header(text: str, learned: JsonKeys, time_parser: TimestampParser) -> tuple[int | None, int]:
    """The time and level of a line that begins like a record but is not one, such as a torn line."""
    time, level = None, UNKNOWN
    for member in _MEMBER.finditer(text, 0, 2048):
        key, value = member[1].lower(), member[2] or member[3]
        if time is None and key in (*json_keys.TIME, *learned.time):
            time = time_parser.read(value)
        if not level and key in (*json_keys.LEVEL, *learned.level):
            level = levels.level_of(value, learned.level_scales[key])
    return time, level


def interrupting_record(line: str, learned: JsonKeys, time_parser: TimestampParser) -> Object | None:
    """The record that ends a line after other text, such as a progress bar or a torn record, with that as `prefix`.

    None if the torn record is the graver of the two, since its level would be lost.
    """
    for start in islice(_OBJECT_START.finditer(line, 1), _MOST_STARTS) if line.endswith("}") else ():
        prefix, rest = line[: start.start()], line[start.start() :]
        time, level = salvage_header(rest, learned, time_parser)
        if time is not None and (record := load_object(rest)):
            is_graver = salvage_header(prefix, learned, time_parser)[1] > max(level, INFO)
            return None if is_graver else record | {"2#prefix" if "prefix" in record else "prefix": prefix}
    return None
