"""Choose the lines to show within a budget: best first, each excerpt growing outwards from a telling line."""

import heapq
import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from loglens.analysis.failure.scoring import Scores, Seed
from loglens.masking import marks

_BYTES_AN_EXCERPT = 100  # its id, source, line and keys
_BYTES_A_MARKER = 26
_LEAST_WORTH = 5
# The share of a line's worth that the next takes on, and that the one before it does.
_ONWARDS, _BACKWARDS, _BACK_FROM_THE_END, _PAST_NOISE = 0.88, 0.7, 0.97, 0.5
_EACH_OF_A_KIND, _LEAST_OF_A_KIND = 0.9, 0.25
# The share of its worth that a seed keeps when it says little that is new.
_ONE_NEW_WORD, _NO_NEW_WORD, _REPEAT = 0.7, 0.3, 0.04
_REPEATED_CONTEXT = 0.5
_MOST_BLANK_LINES = 3
_WORD = re.compile(r"[A-Za-z_][A-Za-z_./-]{2,}+")


class Excerpt(NamedTuple):
    rows: list[int]
    text: str


class _QueuedLine(NamedTuple):
    negated_priority: float  # as it was when last computed. It can only fall.
    row: int
    worth: float
    kind: str  # empty for context
    is_in_tail: bool  # It is a step's last line, or was reached by going back from that.


def choose_excerpts(scores: Scores, budget: int, given: set[int]) -> tuple[list[Excerpt], bool]:
    """Excerpts of about `budget` bytes as JSON, the most decisive first, and whether more were worth showing.

    The rows in `given` were on earlier pages. They are chosen as before, but take no room and are not shown again.
    """
    excerpter = _Excerpter(scores, budget, given)
    excerpter.fill(scores.seeds)
    if scores.fills_the_room:
        excerpter.fill_from_the_end()
    return excerpter.excerpts(), excerpter.is_full


class _Excerpter:
    def __init__(self, scores: Scores, budget: int, given: set[int]) -> None:
        self._given, self._is_empty = given, True
        self._lines, self._as_context, self._room = scores.run.lines, scores.as_context, budget
        self._context_rows = sorted(self._as_context)
        self._chosen: dict[int, float] = {}  # each row's priority
        self._shown_words: set[str] = set()
        self._shown_texts: set[str] = set()
        self._shown_kinds: Counter[str] = Counter()
        self.is_full = False

    def fill(self, seeds: list[Seed]) -> None:
        heap = [_QueuedLine(-seed.worth, seed.row, seed.worth, seed.kind, seed.ends_step) for seed in seeds]
        heapq.heapify(heap)
        grown: set[tuple[int, bool]] = set()
        while heap:
            candidate = heapq.heappop(heap)
            row = candidate.row
            priority = candidate.worth if row in self._chosen else self._priority(candidate)
            if priority < _LEAST_WORTH or (row, candidate.is_in_tail) in grown:
                continue
            if heap and priority < -heap[0].negated_priority:
                heapq.heappush(heap, candidate._replace(negated_priority=-priority))
            elif row in self._chosen or self._take(candidate, priority):
                grown.add((row, candidate.is_in_tail))
                for neighbour in self._neighbours(candidate, priority):
                    heapq.heappush(heap, neighbour)

    def fill_from_the_end(self) -> None:
        for row in reversed(range(len(self._lines))):
            if row not in self._chosen and not self._take(_QueuedLine(0, row, 0, "", is_in_tail=True), 0):
                return

    def _neighbours(self, chosen: _QueuedLine, priority: float) -> Iterator[_QueuedLine]:
        """The lines on either side, as context. A step's tail goes on past noise, and minds routine lines less."""
        after, before = chosen.row + 1, chosen.row - 1
        if after in self._as_context and self._are_adjacent(after):
            worth = priority * _ONWARDS * self._as_context[after]
            yield _QueuedLine(-worth, after, worth, "", is_in_tail=False)
        if chosen.is_in_tail:
            index = bisect_left(self._context_rows, chosen.row)
            if index:
                earlier = self._context_rows[index - 1]
                share = self._as_context[earlier] ** 0.5 * (_BACK_FROM_THE_END if earlier == before else _PAST_NOISE)
                worth = (chosen.worth * priority) ** 0.5 * share
                yield _QueuedLine(-worth, earlier, worth, "", is_in_tail=True)
        elif before in self._as_context and self._are_adjacent(chosen.row):
            worth = priority * _BACKWARDS * self._as_context[before]
            yield _QueuedLine(-worth, before, worth, "", is_in_tail=False)

    def _priority(self, candidate: _QueuedLine) -> float:
        """A line is worth less if it is already shown, and a seed the more of its words, and of its kind, are."""
        if candidate.kind == "last verdict":
            return candidate.worth
        text = self._lines[candidate.row].text
        is_repeat = text.strip() in self._shown_texts
        if not candidate.kind:
            return candidate.worth * (_REPEATED_CONTEXT if is_repeat else 1)
        words = set(_WORD.findall(text))
        if novelty := len(words - self._shown_words) / len(words) if words else 1:
            by_novelty = _ONE_NEW_WORD + (1 - _ONE_NEW_WORD) * novelty
        else:
            by_novelty = _REPEAT if is_repeat else _NO_NEW_WORD
        by_kind = max(_EACH_OF_A_KIND ** self._shown_kinds[candidate.kind], _LEAST_OF_A_KIND)
        return candidate.worth * by_kind * by_novelty

    def _take(self, candidate: _QueuedLine, priority: float) -> bool:
        row, text = candidate.row, self._lines[candidate.row].text
        if row not in self._given:
            beside = (other for other in (row - 1, row + 1) if other in self._chosen and other not in self._given)
            joins = sum(self._are_adjacent(max(row, other)) for other in beside)
            blanks = min(self._blank_lines_before(row), _MOST_BLANK_LINES)
            cost = size_in_json(text) + 2 * blanks + _BYTES_AN_EXCERPT * (1 - joins)
            if cost > self._room and not self._is_empty:
                self.is_full = True
                return False
            self._room, self._is_empty = self._room - cost, False
        self._chosen[row] = priority
        self._shown_words.update(_WORD.findall(text))
        self._shown_texts.add(text.strip())
        self._shown_kinds[candidate.kind] += 1
        for between, beyond in ((row - 1, row - 2), (row + 1, row + 2)):
            if beyond in self._chosen and between not in self._chosen and self._is_cheaper_than_a_gap(between):
                self._take(candidate._replace(row=between, kind=""), 0)
        return True

    def _is_cheaper_than_a_gap(self, row: int) -> bool:
        return (
            self._are_adjacent(row) and self._are_adjacent(row + 1) and len(self._lines[row].text) < _BYTES_AN_EXCERPT
        )

    def _blank_lines_before(self, row: int) -> int:
        return max(self._lines[row].number - self._lines[row - 1].number - 1, 0)

    def _are_adjacent(self, row: int) -> bool:
        """Whether a row and the one before it can be in one excerpt."""
        return not self._lines[row].follows_gap and self._blank_lines_before(row) <= _MOST_BLANK_LINES

    def excerpts(self) -> list[Excerpt]:
        runs: list[list[int]] = []
        for row in sorted(self._chosen.keys() - self._given):
            if runs and runs[-1][-1] == row - 1 and self._are_adjacent(row):
                runs[-1].append(row)
            else:
                runs.append([row])
        runs.sort(key=lambda rows: -max(map(self._chosen.__getitem__, rows)))
        return [Excerpt(rows, self._text(rows)) for rows in runs]

    def _text(self, rows: list[int]) -> str:
        rest = ("\n" * (1 + self._blank_lines_before(row)) + self._lines[row].text for row in rows[1:])
        return self._lines[rows[0]].text + "".join(rest)


def size_in_json(text: str) -> int:
    """Its bytes in a JSON string, with its markers written out. The two quotes stand for its newline."""
    written = marks.MARK.sub("m" * _BYTES_A_MARKER, text)
    return len(json.dumps(written, ensure_ascii=False).encode(errors="replace"))
