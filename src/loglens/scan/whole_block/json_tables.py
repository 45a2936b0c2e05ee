"""Tables of JSON records.

The roles of keys are not restated here. Records are sorted by all that the reader looks at. Then the reader is given
a probe, which is one record with each value replaced by its path, and its event shows where each part comes from.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from itertools import zip_longest
from operator import attrgetter
from typing import Any, NamedTuple

from loglens.formats.json import structured
from loglens.formats.json.causes import exception_holders
from loglens.formats.json.structured import JsonKeys, Place, Roles
from loglens.formats.time.times import TimestampParser
from loglens.masking import Masker
from loglens.masking.address_columns import hinted_rows
from loglens.model import MISSING, Event, follow
from loglens.scan.batch import Column
from loglens.scan.rows import Rows, split_by
from loglens.scan.search import leaves
from loglens.scan.whole_block.json_records import Path, Records
from loglens.scan.whole_block.tables import ByRow, Search, Table, Unsupported, at, by_row, has_none

FEWEST_ROWS = 4  # Fewer are read sooner than they are probed.
_DEEPEST_ROLE = 3
_MOST_LEAVES = 64
_KINDS = {str: "text", dict: "object", list: "array", type(None): "null"}


class _Value(NamedTuple):
    """Stands in a probe for a value that the reader passes on unread."""

    path: Path


class _Text(str):
    """Stands in a probe for a string. It equals no other, since the reader may return a plain copy of it."""

    path: Path


class _Usual(NamedTuple):
    """A field that every access log is given, and where it comes from."""

    place: Place | None
    read: Callable[[Any], Any]


def masked_values(cells: Sequence[Any], masker: Masker) -> Column:
    column = Column.of(cells)
    values = list(column.values)
    kinds = set(map(type, values))
    if kinds == {str}:
        return column._replace(values=masker.addresses.hide(values))
    if kinds & {float, list, dict}:
        _check_exact(values)
    hidden = iter(masker.addresses.hide([value for value in values if type(value) is str]))
    masked = (
        next(hidden) if type(value) is str else masker.tree(value) if type(value) in (list, dict) else value
        for value in values
    )
    return column._replace(values=list(masked))


def leaf_texts(cells: Sequence[Any], search: Search) -> Iterator[Sequence[str]]:
    """The texts that `search.leaves` finds in each cell, as columns."""
    kinds = set(map(type, cells))
    if kinds == {str}:
        yield cells
    elif kinds == {dict} and len(set(map(tuple, cells))) == 1:
        for members in zip(*map(dict.values, cells), strict=True):
            yield from leaf_texts(members, search)
    elif search.numbers or kinds & {str, dict, list}:
        column = Column.of(cells)
        _check_exact(column.values)
        texts = [list(leaves([value])) for value in column.values]
        if max(map(len, texts)) > _MOST_LEAVES:
            raise Unsupported
        for nth_texts in zip_longest(*texts, fillvalue=""):
            yield Column(nth_texts, column.codes).cells()


def _check_exact(values: Sequence[Any]) -> None:
    """The parser of whole blocks turns an integer of over 64 bits into a float, which the reader does not."""
    for value in values:
        if type(value) is float and abs(value) >= 2.0**63:
            raise Unsupported
        if type(value) in (list, dict):
            _check_exact(value if type(value) is list else list(value.values()))


class JsonTable(Table):
    is_written_as_text = False
    time_key: str | None = None  # the key of the records that gave their times

    def __init__(self, records: Records, rows: Rows, times: Sequence[int | None], levels: bytes) -> None:
        self.rows, self.times, self.levels, self._records = rows, times, levels, records
        self._probe = Event(None, 0)
        self._paths: dict[str, Path] = {}
        self._usual: dict[str, Any] = {}
        self._exception: dict[str, str] = {}
        self._rendering: tuple[Roles, JsonKeys] | None = None
        self._statuses: ByRow | None = None
        self._rendered: ByRow | None = None

    def probe(self, roles: Roles, keys: JsonKeys, header: Sequence[Place], statuses: ByRow | None) -> None:
        """Learn where the parts are, once the places of the time and the level have been taken."""
        sample = self._records.record(self.rows[0])
        probe = _probe_of(sample, roles, self._paths, is_one_layout=self._records.is_one_layout)
        for place in header:
            structured.remove(probe, place)
        if (roles.stack or roles.exception_type) and not roles.is_herald:
            self._exception = structured.take_exception(_copy_of(probe), roles, keys.renders)
        self._probe.status, self._statuses = "200" if statuses else "", statuses
        self._rendering = (roles, keys) if keys.renders and structured.content(sample, roles, False).text else None
        if log := roles.access_log(sample):
            self._usual = {name: _Usual(roles.place_of(path), read) for name, (path, read) in log.fields().items()}
            roles = copy(roles)
            roles.access_logs = []  # Those fields are computed from values, which a probe does not have.
        structured.fill(self._probe, probe, structured.content(probe, roles, False).text, roles, keys.renders)
        is_composed = not self._paths.keys() >= set(self._exception.values())
        if self._probe.exception and (is_composed or not self._exception or exception_holders(self._probe.fields)):
            raise Unsupported

    def render(self) -> Sequence[str]:
        """The messages that the reader composes from templates. They must be screened, like the lines."""
        if not self._rendering:
            return ()
        roles, keys = self._rendering
        texts = [
            structured.content(record, roles, keys.renders).text for record in self._records.values_at(self.rows, ())
        ]
        self._rendered = by_row(self.rows, texts)
        return texts

    def messages(self, rows: Rows) -> Sequence[str]:
        if self._rendered is not None:
            return at(self._rendered, rows)
        if not self._probe.message and self._statuses and self._usual:
            return ["" if path is MISSING else path for path in self._cells(self._usual["path"], rows)]
        return self._texts(self._probe.message, rows) or [""] * len(rows)

    def loggers(self, rows: Rows) -> Sequence[str] | None:
        return self._texts(self._probe.logger, rows)

    def templates(self, rows: Rows) -> Sequence[str] | None:
        return self._texts(self._probe.template, rows)

    def exceptions(self, rows: Rows) -> dict[str, Sequence[str]]:
        return {part: self._records.values_at(rows, self._paths[found]) for part, found in self._exception.items()}

    def statuses(self, rows: Rows) -> Sequence[str] | None:
        return at(self._statuses, rows) if self._statuses else None

    def field(self, name: str, rows: Rows, masker: Masker) -> Column | None:
        if hinted_rows([name]):
            raise Unsupported  # The reader would have hidden such a key.
        column = None
        for found, rest in _candidates(self._usual | self._probe.fields, name):
            cells = self._cells(found, rows)
            if rest is not None:
                cells = [follow(cell, rest) if type(cell) is dict else MISSING for cell in cells]
            own = masked_values(cells, masker)
            column = column.or_else(own) if column else own
        return column

    def field_texts(self, rows: Rows, search: Search) -> Iterator[Sequence[str]]:
        usual = dict(self._usual)
        # A usual field that has no value does not move the record's own field of that name to the front.
        for name in usual.keys() & self._probe.fields.keys():
            if missing := self._cells(usual[name], rows).count(MISSING):
                if missing < len(rows):
                    raise Unsupported
                del usual[name]
        pending = list(reversed((usual | self._probe.fields).values()))
        while pending:
            if isinstance(found := pending.pop(), dict):
                pending += reversed(found.values())
            elif isinstance(found, _Usual):
                yield from leaf_texts(["" if cell is MISSING else cell for cell in self._cells(found, rows)], search)
            else:
                yield from leaf_texts(self._cells(found, rows), search)

    def _texts(self, found: str, rows: Rows) -> Sequence[str] | None:
        return self._records.values_at(rows, self._paths[found]) if found else None

    def _cells(self, found: Any, rows: Rows) -> Sequence[Any]:
        if isinstance(found, dict):
            members = {key: self._cells(member, rows) for key, member in found.items()}
            return [dict(zip(members, cells, strict=True)) for cells in zip(*members.values(), strict=True)] or [
                {}
            ] * len(rows)
        if isinstance(found, _Usual):
            column = Column.of(_peeked(self._records, rows, found.place))
            return Column(list(map(found.read, column.values)), column.codes).cells()
        if isinstance(found, _Value | _Text):
            return self._records.values_at(rows, found.path)
        return [found] * len(rows)


def _candidates(tree: dict[str, Any], name: str) -> Iterator[tuple[Any, str | None]]:
    """Where `model.follow` looks for a name, in its order: a member, and what is left to follow inside it."""
    if name in tree:
        yield tree[name], None
        return
    for dot in (position for position, character in enumerate(name) if character == "."):
        branch = tree.get(name[:dot])
        if isinstance(branch, dict):
            yield from _candidates(branch, name[dot + 1 :])
        elif isinstance(branch, _Value):
            yield branch, name[dot + 1 :]


def _probe_of(sample: dict[str, Any], roles: Roles, paths: dict[str, Path], *, is_one_layout: bool) -> dict[str, Any]:
    def stand_in(value: Any, path: Path) -> Any:
        has_role = path[0] in roles.keys and len(path) <= _DEEPEST_ROLE
        if isinstance(value, dict) and (has_role or is_one_layout):
            return {key: stand_in(member, (*path, key)) for key, member in value.items()}
        if not has_role:
            return _Value(path)
        if isinstance(value, list) and len(path) == 1:
            raise Unsupported  # Some loggers write a chain of exceptions as an array.
        if not (isinstance(value, str) and value):
            return value if value in ("", None) else _Value(path)
        text = _Text(f"\0{len(paths)}")
        text.path = paths[text] = path
        return text

    return {key: stand_in(value, (key,)) for key, value in sample.items()}


def _copy_of(probe: dict[str, Any]) -> dict[str, Any]:
    return {key: _copy_of(member) if isinstance(member, dict) else member for key, member in probe.items()}


def _alike(records: Records, rows: Rows, path: Path) -> list[Rows]:
    """Rows whose values at `path` give the same probe."""
    values = records.values_at(rows, path)
    kinds = set(map(type, values))
    if len(kinds) > 1 and len(by_kind := split_by(map(_KINDS.get, map(type, values)), rows)) > 1:
        return [alike for own in by_kind.values() for alike in _alike(records, own, path)]
    if kinds == {str} and "" in values:
        return list(split_by(map(bool, values), rows).values())
    if kinds != {dict}:
        return [rows]
    groups: list[Rows] = []
    for keys, own in split_by(map(tuple, values), rows).items():
        is_read = len(path) < _DEEPEST_ROLE and len(own) >= FEWEST_ROWS
        groups += _alike_in(records, own, [(*path, key) for key in keys] if is_read else [])
    return groups


def _alike_in(records: Records, rows: Rows, paths: Sequence[Path]) -> list[Rows]:
    groups = [rows]
    for path in () if records.is_one_layout else paths:
        groups = [
            alike for own in groups for alike in (_alike(records, own, path) if len(own) >= FEWEST_ROWS else [own])
        ]
    return groups


def json_tables(
    records: Records, rows: Rows, keys: JsonKeys, times: TimestampParser, *, needs_content: bool
) -> Iterator[JsonTable]:
    """Rows that end up in no table are left to the reader."""
    for own in records.by_keys(rows):
        if len(own) < FEWEST_ROWS:
            continue
        roles = structured.roles_of(records.record(own[0]), keys)
        signs = (roles.place_of(sign) for log in roles.access_logs for sign in log.signs)
        places = filter(None, [*roles.time, *_level_places(roles), *signs])
        read = sorted(roles.keys if needs_content else {key for key, below in places if below})
        for alike in _alike_in(records, own, [(key,) for key in read]):
            for time_place, timed, own_times in (
                _by_time(records, alike, roles, times) if len(alike) >= FEWEST_ROWS else ()
            ):
                for table, level_place, statuses in _by_level(records, timed, own_times, roles):
                    try:
                        if needs_content:
                            table.probe(roles, keys, [place for place in (time_place, level_place) if place], statuses)
                    except Unsupported:
                        continue
                    table.time_key = time_place and time_place[0]
                    yield table


def _peeked(records: Records, rows: Rows, place: Place | None) -> Sequence[Any]:
    """`structured.peek` for rows that are alike."""
    path = place and structured.path_of(records.record(rows[0]), place)
    return [MISSING] * len(rows) if path is None else records.values_at(rows, path)


def _by_time(
    records: Records, rows: Rows, roles: Roles, parser: TimestampParser
) -> Iterator[tuple[Place | None, Rows, Sequence[int | None]]]:
    """The rows that have their time in each place, as `structured.stamp_of` finds it, with those times."""
    for place in roles.time:
        times = parser.read_all(_peeked(records, rows, place))
        if not has_none(times):
            yield place, rows, times
            return
        if timed := [row for row, time in zip(rows, times, strict=True) if time is not None]:
            yield place, timed, [time for time in times if time is not None]
            rows = [row for row, time in zip(rows, times, strict=True) if time is None]
    yield None, rows, [None] * len(rows)


def _level_places(roles: Roles) -> list[Place]:
    """All that `structured.level_in` reads, in its order."""
    statuses = filter(None, (roles.place_of(path) for log in roles.access_logs for path in (log.status, log.flags)))
    return list(dict.fromkeys([*(place for place, _ in roles.level), *roles.status, *statuses]))


def _by_level(
    records: Records, rows: Rows, times: Sequence[int | None], roles: Roles
) -> Iterator[tuple[JsonTable, Place | None, ByRow | None]]:
    """A table for each place that gives a level, with that place, or with the statuses if they give it."""
    codes: Sequence[int] = bytes(len(rows))
    outcomes = [structured.level_in(records.record(rows[0]), roles)]
    for nth, place in enumerate(places := _level_places(roles)):
        own = Column.of(_peeked(records, rows, place))
        own = (Column.of_texts(zip(codes, own.codes, strict=True)) if nth else own).packed()
        codes, first_rows = own.codes, own.first_rows()
        outcomes = [
            structured.level_in(records.record(rows[first_rows[code]]), roles) for code in range(len(first_rows))
        ]
        if not roles.access_logs and all(outcome.place in places[: nth + 1] for outcome in outcomes):
            break  # No later key has a say.
    levels = Column(outcomes, codes).mask(attrgetter("level"))
    sources = [(outcome.place, bool(outcome.status)) for outcome in outcomes]
    stated = [outcome.status for outcome in outcomes]
    statuses = by_row(rows, Column(stated, codes).cells()) if any(stated) else None
    is_one = len(set(sources)) == 1
    positions = {sources[0]: range(len(rows))} if is_one else split_by(Column(sources, codes).cells(), range(len(rows)))
    for (place_of_level, has_status), own_positions in positions.items():
        table = JsonTable(records, at(rows, own_positions), at(times, own_positions), bytes(at(levels, own_positions)))
        yield table, place_of_level, statuses if has_status else None
