"""The quick ways with columns give what the plain ways do."""

import random

import pytest
from harness import SEEDS

from loglens.cells import Interleaving, holding, map_values, pick, where, without
from loglens.split_text import SplitText, characters_at, joined_lines, one_text, rows_at


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("weights", [(1,), (1, 1, 1), (1, 200, 2)])
def test_groups_are_put_back_in_the_order_of_their_rows(seed, weights):
    rng = random.Random(seed)
    owners = {row: rng.choices(range(len(weights)), weights)[0] for row in sorted(rng.sample(range(900), 600))}
    groups = [[row for row in owners if owners[row] == number] for number in range(len(weights))]
    interleaving = Interleaving(groups)
    assert list(interleaving.rows) == list(owners)
    assert list(interleaving(bytes(row % 256 for row in rows) for rows in groups)) == [row % 256 for row in owners]
    assert list(interleaving([None, *groups[1:]], -1)) == [row if owners[row] else -1 for row in owners]


def test_rows_are_numbered_past_those_that_are_made_ahead():
    assert where(row % 20_000 == 1 for row in range(70_000)) == [1, 20_001, 40_001, 60_001]
    assert without(range(70_000), {-1, 0, 69_999, 80_000}) == list(range(1, 69_999))


def test_values_that_python_holds_equal_are_told_apart():
    for values in ([1, True, "1", 1.0], [0, False], [[1], 1], ["a", "a"], []):
        assert map_values(repr, values) == list(map(repr, values))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("ending", ["\n", ""])
def test_a_text_that_is_split_late_gives_its_lines(seed, ending):
    rng = random.Random(seed)
    lines = [*(rng.choice(["", "\tat a", "{", f"kiln {n} " + "-" * 900]) for n in range(400)), "end"]
    text = "\n".join(lines) + ending
    data = f"before\n{text}".encode()
    starts = [at + 1 for at in range(len(data) - 1) if data[at] == ord("\n")]

    def late():
        return SplitText(text, data, starts)

    for rows in ([], [400], sorted(rng.sample(range(401), 9)), range(3, 300)):
        assert list(pick(late(), rows)) == [lines[row] for row in rows]
    assert (list(late()), late()[::50], late()[-1]) == (lines, lines[::50], "end")
    assert (one_text(late()), joined_lines(late(), 2, 400)) == (one_text(lines), "\n".join(lines[2:]))
    assert characters_at(late(), 0) == characters_at(lines, 0) == "".join(line[:1] or "\n" for line in lines)
    for part in ("\tat", "\n", "absent", "-" * 5000):
        assert holding(late(), part) == [row for row, line in enumerate(lines) if part in line]
    places = [at for at, character in enumerate(text) if character == "{"]
    assert rows_at(late(), places) == rows_at(lines, places) == holding(lines, "{")
