"""Reading many lines of JSON.

A logger writes most of its records in a few layouts: the same keys in the same order, with values of the same kinds.
One regex call cuts all the lines of a layout, at a third of the cost of parsing them. The other lines are parsed.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import compress
from operator import itemgetter
from typing import Any, NamedTuple

import orjson

from loglens.cells import Rows, pick, where
from loglens.formats.cutting import Cut, GroupsRead
from loglens.formats.fields import ColumnObjects, Object, Objects, RowObjects
from loglens.formats.json.jsontext import load_objects, unescape_all
from loglens.formats.text.lines import LineFormat
from loglens.regexes import holds
from loglens.split_text import one_text

Outline = tuple[tuple[str, Any], ...]  # an object's keys, each with the pattern or the outline of its value

_SAMPLES = 16
_LEAST_STRIDE = 16
_ROWS_WORTH_A_PARSE = 3  # Passing over so many lines of other layouts costs what cutting one line saves.
_LONGEST_SAMPLE = 4096
_MOST_MEMBERS = 64
# What stands between quotes. Each is slower than the one before, and so is only for the lines that need it.
_TEXT = r'[^"]*+'
_TEXT_WITHOUT_QUOTES = rf"{_TEXT}(?<!\\)"
_TEXT_WITH_QUOTES = rf'(?>{_TEXT_WITHOUT_QUOTES}|(?>(?:[^"\\]++|\\.)*))'
_NUMBER = r"(?:[1-9]\d{0,18}+|0|-[1-9]\d{0,17}+|-0(?=\.))(?:\.\d{1,24}+|)"
_FLAT_ARRAY = rf'\[(?>(?:(?:"[^"\\\0-\x1f]*+"|{_NUMBER})(?:, ?(?!\])|(?=\]))){{0,32}})\]'
_LITERALS = {int: _NUMBER, float: _NUMBER, bool: "true|false", type(None): "null", list: _FLAT_ARRAY}
_SPACED = re.compile(r'\{"[^"]*+": ')


class _Layout(NamedTuple):
    format: LineFormat  # It matches only whole lines of valid JSON with no repeated key.
    tree: Object


def read_objects(lines: Sequence[str], rows: Rows, groups_read: GroupsRead) -> tuple[list[tuple[Rows, Objects]], Rows]:
    """The objects that these lines are, in sets with their `rows`, and the rows of the lines that are none."""
    sets: list[tuple[Rows, Objects]] = []
    for layout in _usual_layouts(lines):
        cut, fits, misfits = Cut(layout.format, lines, groups_read.of(layout.format)).sorted_out()
        sets.append((pick(rows, fits), ColumnObjects(layout.tree, cut)))
        lines, rows = pick(lines, misfits), pick(rows, misfits)
    objects = load_objects(lines)
    sets.append((list(compress(rows, objects)), RowObjects(list(filter(None, objects)))))
    return [pair for pair in sets if pair[0]], () if all(objects) else pick(rows, where(not one for one in objects))


def as_one_set(lines: Sequence[str], groups_read: GroupsRead) -> Objects:
    """The object that each line is, or else an empty one."""
    for layout in _usual_layouts(lines)[:1]:
        cut, _, misfits = Cut(layout.format, lines, groups_read.of(layout.format)).sorted_out()
        if not misfits:
            return ColumnObjects(layout.tree, cut)
    return RowObjects([found or {} for found in load_objects(lines)])


def _usual_layouts(lines: Sequence[str]) -> list[_Layout]:
    """Those that are worth a pass over the lines that the ones before them leave, the commonest first."""
    if len(spread := lines[:: max(len(lines) // _SAMPLES, _LEAST_STRIDE)]) < _SAMPLES // 2:
        return []
    sample = [line for line in spread if line.startswith('{"') and len(line) < _LONGEST_SAMPLE]
    votes: Counter[tuple[Outline, bool]] = Counter()
    for line, record in zip(sample, load_objects(sample), strict=True):
        if record and line.count('":') <= _MOST_MEMBERS:
            votes[_outline(record), bool(_SPACED.match(line))] += 1
    layouts, left, text = [], len(spread), _TEXT
    whole = one_text(lines)
    has_escapes = "\\" in whole
    if holds(whole, '\\"'):
        text = _TEXT_WITH_QUOTES if any('\\"' in line for line in sample) else _TEXT_WITHOUT_QUOTES
    for (outline, is_spaced), count in votes.most_common():
        if count < 2 or _ROWS_WORTH_A_PARSE * count < left:
            break
        layouts.append(_layout(outline, is_spaced, text, has_escapes))
        left -= count
    return layouts


def _outline(members: Object) -> Outline:
    return tuple(
        (key, _outline(value) if isinstance(value, dict) else _LITERALS.get(type(value), _TEXT))
        for key, value in members.items()
    )


@lru_cache(maxsize=64)
def _layout(outline: Outline, is_spaced: bool, text: str, has_escapes: bool) -> _Layout:
    groups, space = list[str](), " " * is_spaced

    def pattern_and_branch(kind: Outline | str) -> tuple[str, Object | Callable[[Cut], Sequence[Any]]]:
        if isinstance(kind, tuple):
            parts = {key: pattern_and_branch(inner) for key, inner in kind}
            members = (f"{re.escape(orjson.dumps(key).decode())}:{space}{part[0]}" for key, part in parts.items())
            return r"\{" + f",{space}".join(members) + r"\}", {key: part[1] for key, part in parts.items()}
        groups.append(group := f"value{len(groups)}")
        if kind != _TEXT:
            return f"(?P<{group}>{kind})", partial(_literals, group)
        return f'"(?P<{group}>{text})"', partial(_texts, group) if has_escapes else itemgetter(group)

    pattern, tree = pattern_and_branch(outline)
    assert isinstance(tree, dict)
    return _Layout(LineFormat("json", f"{pattern}$"), tree)


def _texts(group: str, cut: Cut) -> Sequence[str]:
    return unescape_all(cut[group])


def _literals(group: str, cut: Cut) -> Sequence[Any]:
    values: list[Any] = orjson.loads(f"[{','.join(cut[group])}]")
    return values
