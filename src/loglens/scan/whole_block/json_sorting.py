"""Sorts JSON records into tables, by all that the reader looks at in giving their keys roles."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, combinations
from operator import attrgetter
from typing import NamedTuple

from loglens.formats.json import structured
from loglens.formats.json.structured import JsonKeys, Place, Roles
from loglens.formats.time.times import TimestampParser
from loglens.scan.batch import Column
from loglens.scan.rows import Rows, split_by
from loglens.scan.whole_block.json_records import Path, Records
from loglens.scan.whole_block.json_tables import DEEPEST_ROLE, JsonTable, OpenTable
from loglens.scan.whole_block.tables import ByRow, Unsupported, at, by_row, has_none

_FEWEST_ROWS = 4  # Fewer are read sooner than they are probed.
_KINDS = {str: "text", dict: "object", list: "array", type(None): "null"}


def json_tables(
    records: Records, rows: Rows, keys: JsonKeys, times: TimestampParser, *, needs_content: bool
) -> Iterator[JsonTable]:
    """Rows that end up in no table are left to the reader."""
    sorting = _Sorting(records, keys, times, needs_content)
    by_roles: dict[Hashable, list[Rows]] = defaultdict(list)
    for own in records.by_keys(rows):
        signature = sorting.roles_of(own).signature if records.may_share_a_table else None
        by_roles[signature].append(own)
    of_same_keys = by_roles.pop(None, [])
    for several in by_roles.values():
        declined: list[int] = []
        yield from sorting.tables(sorted(chain.from_iterable(several)), OpenTable, declined)
        of_same_keys += records.by_keys(sorted(declined))
    for own in of_same_keys:
        yield from sorting.tables(own, JsonTable, [])


class _Sorting(NamedTuple):
    records: Records
    keys: JsonKeys
    times: TimestampParser
    needs_content: bool

    def roles_of(self, rows: Rows) -> Roles:
        return structured.roles_of(self.records.record(rows[0]), self.keys)

    def tables(self, rows: Rows, kind: type[JsonTable], declined: list[int]) -> Iterator[JsonTable]:
        """For rows that have the same roles. Those for which a table of this kind cannot stand are `declined`."""
        if len(rows) < _FEWEST_ROWS:
            return
        records, roles = self.records, self.roles_of(rows)
        signs = (roles.place_of(sign) for log in roles.access_logs for sign in log.signs)
        places = filter(None, [*roles.time, *_level_places(roles), *signs])
        read = roles.keys if self.needs_content else {key for key, below in places if below}
        inner_names = None
        if kind is OpenTable:
            read = read.intersection(key for key, _ in roles.places)
            inner_names = _pieces(frozenset(below for _, below in roles.places))
        for alike in _alike_in(records, rows, [(key,) for key in sorted(read)], inner_names):
            for time_place, timed, times in _by_time(records, alike, roles, self.times):
                for own, own_times, levels, level_place, statuses in _by_level(records, timed, times, roles):
                    table = kind(records, own, own_times, levels)
                    table.time_key = time_place and time_place[0]
                    try:
                        if self.needs_content:
                            table.probe(roles, self.keys, list(filter(None, (time_place, level_place))), statuses)
                    except Unsupported:
                        declined += own
                    else:
                        yield table


@lru_cache(maxsize=64)
def _pieces(paths: frozenset[str]) -> frozenset[str]:
    """Every key that these dotted paths could pass through, in lowercase."""
    parts = (path.split(".") for path in paths)
    return frozenset(".".join(own[low:high]) for own in parts for low, high in combinations(range(len(own) + 1), 2))


def _alike(records: Records, rows: Rows, path: Path, inner_names: Collection[str] | None) -> list[Rows]:
    """Rows whose values at `path` give the same probe. With `inner_names`, only those keys of an object count."""
    values = records.values_at(rows, path)
    kinds = set(map(type, values))
    if len(kinds) > 1 and len(by_kind := split_by(map(_KINDS.get, map(type, values)), rows)) > 1:
        return [alike for own in by_kind.values() for alike in _alike(records, own, path, inner_names)]
    if kinds == {str} and not all(values):
        return list(split_by(map(bool, values), rows).values())
    if kinds != {dict}:
        return [rows]
    orders = Column.of_texts(map(tuple, values))
    if inner_names is not None:
        orders = orders._replace(
            values=[tuple(key for key in keys if key.lower() in inner_names) for keys in orders.values]
        )
    groups: list[Rows] = []
    for keys, own in split_by(orders.cells(), rows).items():
        is_read = len(path) < DEEPEST_ROLE
        groups += _alike_in(records, own, [(*path, key) for key in keys] if is_read else [], inner_names)
    return groups


def _alike_in(records: Records, rows: Rows, paths: Sequence[Path], inner_names: Collection[str] | None) -> list[Rows]:
    groups = [rows]
    for path in () if records.is_one_layout else paths:
        groups = [
            alike for own in groups if len(own) >= _FEWEST_ROWS for alike in _alike(records, own, path, inner_names)
        ]
    return [own for own in groups if len(own) >= _FEWEST_ROWS]


def _by_time(
    records: Records, rows: Rows, roles: Roles, parser: TimestampParser
) -> Iterator[tuple[Place | None, Rows, Sequence[int | None]]]:
    """The rows that have their time in each place, as `structured.stamp_of` finds it, with those times."""
    for place in roles.time:
        times = parser.read_all(records.peeked(rows, place))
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
) -> Iterator[tuple[Rows, Sequence[int | None], bytes, Place | None, ByRow | None]]:
    """For each place that gives a level: its rows, their times and levels, the place, and any statuses that give it."""
    codes: Sequence[int] = bytes(len(rows))
    outcomes = [structured.level_in(records.record(rows[0]), roles)]
    for nth, place in enumerate(places := _level_places(roles)):
        own = Column.of(records.peeked(rows, place))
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
        own_rows, own_times, own_levels = (at(cells, own_positions) for cells in (rows, times, levels))
        yield own_rows, own_times, bytes(own_levels), place_of_level, statuses if has_status else None
