"""The fields of many records, read a name at a time or a record at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, repeat
from operator import add, contains, is_, is_not, lt, not_, or_, setitem
from typing import Any, Protocol, Self

from loglens.cells import Rows, first_present, pick, where
from loglens.model import MISSING, follow, named_leaves, openings_of

Object = dict[str, Any]
Path = tuple[str, ...]  # the keys that lead to a value
Removal = tuple[Path, Rows]
ColumnReader = Callable[[Sequence[Any]], Sequence[Any]]


class Fields(Protocol):
    """A dict for each row, however it is held."""

    def __len__(self) -> int: ...

    def at(self, rows: Rows) -> "Fields": ...

    def dicts(self) -> Sequence[Object]:
        """They must not be changed."""

    def find(self, name: str) -> Sequence[Any] | None:
        """What `model.follow` finds in each dict. It may be None if that is MISSING in all."""

    def columns(self, *, in_full: bool) -> Iterator[tuple[str, Sequence[Any]]]:
        """The values, in order, as columns with their names. A cell may hold several values, or be MISSING.

        Unless `in_full`, those may be left out that are only parts of a line of text.
        """


class Objects(Fields, Protocol):
    """Fields that are a record's own members, and can be taken out to play a part in its event."""

    shapes: Sequence[Object]  # between them they show every key, at every depth

    def at(self, rows: Rows) -> "Objects": ...

    def values(self, path: Path) -> Sequence[Any]: ...

    def without(self, removals: Sequence[Removal]) -> "Objects": ...

    def reshaped(self, change: Callable[[Sequence[Object]], Sequence[Object]]) -> "Objects":
        """`change` may move values, but must not look into any that is no object."""


def take(
    objects: Objects, readers: Iterable[tuple[Path, ColumnReader]], rows: Rows | None = None
) -> tuple[Any, list[Removal]]:
    """For each of `rows`, the first true value that a reader makes of what its path holds. Other rows have None.

    A reader gives None for a value that is to stay. Those that it reads are in the removals.
    """
    size = len(objects)
    open_rows, cells, removals = range(size) if rows is None else rows, [None] * size, list[Removal]()
    for path, read in readers:
        found = read(pick(objects.values(path), open_rows))
        if len(found) == size and all(found):
            return found, [*removals, (path, range(size))]
        is_read = list(map(is_not, found, repeat(None)))
        if read_rows := list(compress(open_rows, is_read)):
            removals.append((path, read_rows))
            deque(map(cells.__setitem__, read_rows, compress(found, is_read)), maxlen=0)
        if not (open_rows := list(compress(open_rows, map(not_, found)))):
            break
    return cells, removals


class RowObjects:
    """A dict for each row."""

    def __init__(self, objects: Sequence[Object]) -> None:
        self.shapes = objects
        self._values: dict[Path, Sequence[Any]] = {(): objects}

    def __len__(self) -> int:
        return len(self.shapes)

    def at(self, rows: Rows) -> "RowObjects":
        return RowObjects(pick(self.shapes, rows))

    def dicts(self) -> Sequence[Object]:
        return self.shapes

    def find(self, name: str) -> Sequence[Any] | None:
        if self._keys.isdisjoint(openings_of(name)):
            return None
        return list(map(follow, self.shapes, repeat(name))) if "." in name else self.values((name,))

    def columns(self, *, in_full: bool) -> Iterator[tuple[str, Sequence[Any]]]:
        yield "", self.shapes

    def values(self, path: Path) -> Sequence[Any]:
        if path not in self._values:
            self._values[path] = members(self.values(path[:-1]), path[-1])
        return self._values[path]

    def without(self, removals: Sequence[Removal]) -> Objects:
        return RowObjects(removed(self.shapes, removals)) if removals else self

    def reshaped(self, change: Callable[[Sequence[Object]], Sequence[Object]]) -> Objects:
        return RowObjects(change(self.shapes))

    @cached_property
    def _keys(self) -> set[str]:
        return set().union(*self.shapes)


class RowSource(Protocol):
    """Whatever the cells of ColumnObjects are read from."""

    def __len__(self) -> int: ...

    def at(self, rows: Rows) -> Self: ...


class ColumnObjects:
    """Rows that share one tree of keys. Each leaf is a function that reads its column from the source."""

    def __init__(self, tree: Object, source: RowSource) -> None:
        self.shapes: Sequence[Object] = (tree,)
        self._tree, self._source = tree, source
        self._read: dict[Any, Sequence[Any]] = {}

    def __len__(self) -> int:
        return len(self._source)

    def at(self, rows: Rows) -> "ColumnObjects":
        return ColumnObjects(self._tree, self._source.at(rows))

    def dicts(self) -> Sequence[Object]:
        return self._column(self._tree)

    def find(self, name: str) -> Sequence[Any] | None:
        return None if (branch := follow(self._tree, name)) is MISSING else self._column(branch)

    def columns(self, *, in_full: bool) -> Iterator[tuple[str, Sequence[Any]]]:
        return ((name, self._column(leaf)) for name, leaf in named_leaves(self._tree))

    def values(self, path: Path) -> Sequence[Any]:
        [branch] = values_at(self.shapes, path)
        return [MISSING] * len(self) if branch is MISSING else self._column(branch)

    def without(self, removals: Sequence[Removal]) -> Objects:
        """The rows go on sharing a tree if each path is removed from all that have it."""
        if any(len(rows) < len(self) > len(rows) + self.values(path).count(MISSING) for path, rows in removals):
            return RowObjects(self.dicts()).without(removals)
        return self.reshaped(lambda trees: removed(trees, [(path, [0]) for path, _ in removals]))

    def reshaped(self, change: Callable[[Sequence[Object]], Sequence[Object]]) -> Objects:
        changed = ColumnObjects(change(self.shapes)[0], self._source)
        changed._read = self._read
        return changed

    def _column(self, branch: Any) -> Sequence[Any]:
        if not isinstance(branch, dict):
            if branch not in self._read:
                self._read[branch] = branch(self._source)
            return self._read[branch]
        columns = {key: self._column(member) for key, member in branch.items()}
        absent = {key: column.count(MISSING) for key, column in columns.items()}
        keys = [key for key in columns if absent[key] < len(self)]
        cells = zip(*map(columns.__getitem__, keys), strict=True) if keys else repeat((), len(self))
        objects: list[Object] = list(map(dict, map(zip, repeat(keys), cells)))
        for key in filter(absent.__getitem__, keys):
            deque(map(dict.pop, compress(objects, map(is_, columns[key], repeat(MISSING))), repeat(key)), maxlen=0)
        return objects


class Overlay:
    """Two sets of fields for each row, as one. Where both have a name, the winner's value stands under it."""

    def __init__(self, first: Fields, second: Fields, *, first_wins: bool, keeps_losers: bool = False) -> None:
        """With `keeps_losers`, another value under the same name is kept as `2#name`."""
        self._layers, self._first_wins, self._keeps_losers = (first, second), first_wins, keeps_losers

    def __len__(self) -> int:
        return len(self._layers[0])

    def at(self, rows: Rows) -> "Overlay":
        first, second = (layer.at(rows) for layer in self._layers)
        return Overlay(first, second, first_wins=self._first_wins, keeps_losers=self._keeps_losers)

    def dicts(self) -> Sequence[Object]:
        first, second = (layer.dicts() for layer in self._layers)
        if not (any(first) and any(second)):
            return first if any(first) else second
        merged = list(map(or_, first, second))
        for row in where(map(lt, map(len, merged), map(add, map(len, first), map(len, second)))):
            winner, loser = (first[row], second[row]) if self._first_wins else (second[row], first[row])
            merged[row] |= winner
            if self._keeps_losers:
                merged[row] |= {f"2#{name}": value for name, value in loser.items() if winner.get(name, value) != value}
        return merged

    def find(self, name: str) -> Sequence[Any] | None:
        if self._keeps_losers and name.startswith("2#"):
            return RowObjects(self.dicts()).find(name)
        return first_present(layer.find(name) for layer in self._layers[:: 1 if self._first_wins else -1])

    def columns(self, *, in_full: bool) -> Iterator[tuple[str, Sequence[Any]]]:
        return chain.from_iterable(layer.columns(in_full=in_full) for layer in self._layers)


def members(objects: Sequence[Any], key: str) -> Sequence[Any]:
    """What each object holds under a key. That is MISSING for a cell that is no object."""
    try:
        return list(map(dict.get, objects, repeat(key), repeat(MISSING)))
    except TypeError:
        return [cell.get(key, MISSING) if isinstance(cell, dict) else MISSING for cell in objects]


def values_at(objects: Sequence[Any], path: Path) -> Sequence[Any]:
    for key in path:
        objects = members(objects, key)
    return objects


def removed(objects: Sequence[Object], removals: Sequence[Removal]) -> list[Object]:
    """Copies of the objects, without those values and without the objects that this leaves empty."""
    copies = list(map(dict.copy, objects))
    for path, rows in removals:
        _remove(pick(copies, rows), path)
    return copies


def _remove(copies: Sequence[Object], path: Path) -> None:
    key, again = path[0], f"2#{path[0]}"
    if path[1:]:
        inner = list(map(dict.copy, map(dict.get, copies, repeat(key), repeat({}))))
        _remove(inner, path[1:])
        deque(map(setitem, copies, repeat(key), inner), maxlen=0)
        copies = list(compress(copies, map(not_, inner)))
    deque(map(dict.pop, copies, repeat(key), repeat(None)), maxlen=0)
    for copy in compress(copies, map(contains, copies, repeat(again))):  # A repeated key takes the first one's name.
        copy[key] = copy.pop(again)


def carried(records: Sequence[Object], path: Path, *, is_boxed: bool = False) -> list[Object]:
    """The members of an object that holds an event's own fields. A box holds a value with its type."""
    carriers = [carrier if isinstance(carrier, dict) else {} for carrier in values_at(records, path)]
    if not is_boxed:
        return carriers
    return [
        {key: box["value"] if isinstance(box, dict) and "value" in box else box for key, box in carrier.items()}
        for carrier in carriers
    ]


def lifted(records: Sequence[Object], path: Path, *, is_boxed: bool = False) -> list[Object]:
    """A carried field stays in its carrier only if the record has another of its name."""
    rests = removed(records, [(path, where(map(isinstance, values_at(records, path), repeat(dict))))])
    carriers = carried(records, path, is_boxed=is_boxed)
    merged = list(map(or_, carriers, rests))
    for record, carrier, rest in zip(merged, carriers, rests, strict=True):
        if len(record) < len(carrier) + len(rest):
            record[path[0]] = {key: value for key, value in carrier.items() if key in rest}
    return merged
