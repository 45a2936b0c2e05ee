"""How much each line of a failed step tells: by what it says, where it stands, how rare it is, and a good run's log."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from loglens import limits
from loglens.analysis.failure.outcome import Failure, Outcome
from loglens.analysis.failure.programs import PROGRAMS
from loglens.analysis.failure.transcript import CROSS, TICK, Transcript
from loglens.cells import split_by
from loglens.scan.shapes import outlines

# What a line is worth, before its place and its repeats are counted.
_EVIDENCE = 100  # a known program's assertion or error
_SUMMARY = 95
_VERDICT = 90
_ERROR = 80
_COMMAND = 50
_TITLE = 45
_NEW = 40  # not in the good run
_TROUBLE = 35
_RARE = 10
# The share of its worth that a line keeps.
_LATER_FAILURE, _EARLIER_COMMAND, _ANOTHER_STEP, _IN_A_GOOD_RUN = 0.7, 0.4, 0.3, 0.1
_COMMON = 8  # A line whose outline comes this often is routine.
_FIRST_OF_A_KIND, _LAST_OF_A_KIND, _MOST_ALIKE = 150, 50, 16
_EACH_REPEAT = 0.8

_PROGRAMS_LINES = {program.failed: _SUMMARY for program in PROGRAMS} | {
    pattern: _EVIDENCE for program in PROGRAMS for pattern in program.evidence
}
ERROR_LINE = (
    r"(?i:\b(?:error|fatal|panic|failure|critical)(?:\[\w+\]| \w+)?(?::|!|\]))|\b[A-Z]\w*(?:Error|Exception)(?::|$)"
    rf"|\b(?:ERROR|FATAL|FAIL|FAILED|ERR!)(?:[ :]|$)|^ *(?:{CROSS} \S+ |Caused by|Traceback \()"
    r"|Segmentation fault|\bKilled\b"
)
_TROUBLE_LINE = (
    r"(?i)(?:^|[ \t(\[\"'])(?:errors?|fail(?:s|ed|ure|ing)?|denied|refused|forbidden|unauthorized|cannot"
    r"|can't|could not"
    r"|couldn't|unable to|not found|no such|missing|invalid|unexpected|expected|mismatch|conflict|timed out|timeout"
    r"|exceeded|out of memory|no space left|not allowed|violat\w+|abort\w*|crash\w*)(?:$|[ :,!)\]]|\.(?: |$))"
)
_SUCCESS_OR_PROGRESS = (
    rf"^ *(?:{TICK} |PASS(?:ED)?\b|ok[ \t]|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|Passed |\[ +(?:OK|RUN) +\])"
    r"|\b(?:PASSED|SKIPPED|XFAIL)(?: .*)?$|\.\.\. ?(?:ok|Passed|Skipped|ignored)$"
    r"|^\S* ?[.sxX]+ +\[ *\d+%\]$|^[.sxXFE]{20,}"
    r"|^ *(?:\[INFO\] )?(?:Download(?:ing|ed)|Compiling|Checking|Collecting|Fetching|Unpacking|Extracting|Installing"
    r"|Requirement already|Using cached|Setting up|Preparing to unpack|Selecting previously|Get:\d+|Progress)[ :(]"
    r"|(?:Receiving|Resolving|Counting|Compressing|Updating) \w+: +\d+%|\d+% ?[|\[]|\[[=#>. -]{10,}\]"
    r"|\d+(?:\.\d+)? ?[kMG]i?B/s"
    r"|^[0-9a-f]{12}: (?:Pull|Wait|Verif|Download|Already)"
)
_BACKGROUND = (
    r"^[ \t]+(?:at |File |from ).*(?:node_modules|node:internal|site-packages|/gems/|org\.junit|org\.gradle|java\.base)"
    r"|^ *(?:\S+: |npm |\[|##\[)?(?i:warn(?:ing)?)\b|\wWarning: "
)


class Seed(NamedTuple):
    """A line that is worth showing for its own sake."""

    worth: float
    row: int
    kind: str  # Each line that is shown makes the others of its kind worth less.
    ends_step: bool = False  # What led up to it matters more than what follows it.


class Scores:
    def __init__(self, run: Transcript, outcome: Outcome, good_run: Collection[int]) -> None:
        """`good_run` holds the hashes of the outlines of the lines of a run that passed."""
        self.run, self._runner = run, outcome.runner
        self._outlines = outlines(run.texts)
        self._counts = Counter(self._outlines)
        self._good_run = good_run
        self.seeds: list[Seed] = []
        # The share of its neighbour's worth that a line takes on as context. A row that is not here is never shown.
        self.as_context: dict[int, float] = {}
        for number, failure in enumerate(outcome.failures):
            self._score(failure, _LATER_FAILURE if number else 1)
        self.fills_the_room = outcome.failed is None and not outcome.failures  # Any line may be the one that matters.
        if outcome.failures:
            self._score_other_steps(outcome)
            self.seeds += [Seed(_TITLE, hit.row, "title") for hit in run.find(self._runner.title)[:1]]
        elif self.fills_the_room:
            self._score(Failure(run.rows, [run.rows[-1]]), _LATER_FAILURE)
            self.seeds.append(Seed(_VERDICT, run.rows[-1], "last verdict", ends_step=True))

    def _score(self, failure: Failure, weight: float) -> None:
        rows = failure.rows
        noise = self._noise(rows)
        self._weigh_context(rows, noise)
        background = self._rows(_BACKGROUND, rows)
        kinds: dict[str, tuple[float, set[int]]] = {
            "rare": (_RARE, {row for row in rows if self._counts[self._outlines[row]] == 1} - noise - background),
            "trouble": (_TROUBLE, self._rows(_TROUBLE_LINE, rows) - noise - background),
            "new": (_NEW, set(rows) - noise - background if self._good_run else set()),
            "error": (_ERROR, self._rows(ERROR_LINE, rows) - noise),
        }
        kinds |= self._programs_lines(rows, noise)
        best = {row: kind for kind, (_, found) in sorted(kinds.items(), key=lambda kind: kind[1][0]) for row in found}
        telling = sorted(best.keys() - failure.verdict_rows)
        for kind, found in split_by(map(best.get, telling), telling).items():
            self._add_seeds(kind, kinds[kind][0], found, failure, weight)
        self._add_frame(failure, weight)

    def _score_other_steps(self, outcome: Outcome) -> None:
        """A later step may print the failed tests' reports, and a step that says nothing may judge an earlier one."""
        is_silent = not any(seed.kind == "error" or seed.kind in _PROGRAMS_LINES for seed in self.seeds)
        others = [
            step.rows
            for step in outcome.steps
            if not step.is_cleanup
            and not any(step.rows.start in failure.rows for failure in outcome.failures)
            and (is_silent or step.rows.start > outcome.failures[0].rows.start)
        ]
        for rows in others[-limits.SEARCHED_STEPS :]:
            noise = self._noise(rows)
            for kind, (worth, found) in self._programs_lines(rows, noise).items():
                if found:
                    self._add_seeds(kind, worth, sorted(found), Failure(rows, [rows.stop]), _ANOTHER_STEP)
                    self._weigh_context(range(min(found), min(max(found) + _LAST_OF_A_KIND, rows.stop)), noise)

    def _programs_lines(self, rows: range, noise: set[int]) -> dict[str, tuple[float, set[int]]]:
        """By pattern, the worth and the rows of the lines that a known program prints when it fails."""
        hits = self.run.find_each(_PROGRAMS_LINES, rows)
        return {
            pattern: (worth, {hit.row for hit in hits[pattern] if worth == _SUMMARY or hit.row not in noise})
            for pattern, worth in _PROGRAMS_LINES.items()
        }

    def _add_seeds(self, kind: str, worth: float, rows: list[int], failure: Failure, weight: float) -> None:
        """Of lines that say the same, the first stands for all, and is worth as much as the best placed."""
        groups = list(split_by(map(self._gist, rows), rows).values())
        del groups[_FIRST_OF_A_KIND:-_LAST_OF_A_KIND]
        for nth, group in enumerate(groups):
            best = weight * worth * self._by_place(worth, nth, group[-1], failure)
            for later, row in enumerate(group[:_MOST_ALIKE]):
                # A summary's outline hides its counts, so a good run's summary may have the same one.
                by_routine = _IN_A_GOOD_RUN if worth != _SUMMARY and hash(self._outlines[row]) in self._good_run else 1
                self.seeds.append(Seed(best * by_routine * _EACH_REPEAT**later, row, kind))
                if worth >= _ERROR:
                    self.as_context[row] = by_routine

    def _gist(self, row: int) -> str:
        """What a line says, without its values and paths."""
        return " ".join(word for word in self._outlines[row].split() if "/" not in word and "\\" not in word)

    def _add_frame(self, failure: Failure, weight: float) -> None:
        """The command, the verdicts, and the step's last line."""
        verdicts, rows = failure.verdict_rows, failure.rows
        self.seeds += [Seed(_VERDICT * weight, row, "verdict") for row in verdicts[:-1][:_FIRST_OF_A_KIND]]
        self.seeds.append(Seed(_VERDICT * weight, verdicts[-1], "last verdict", ends_step=True))
        if verdicts[-1] not in rows:
            last = next((row for row in reversed(rows) if row in self.as_context), rows[-1])
            self.seeds.append(Seed(_VERDICT * weight, last, "last line", ends_step=True))
            # A runner that fails by itself says why just before its verdict.
            near = range(max(rows.stop, verdicts[-1] - _LAST_OF_A_KIND), verdicts[-1])
            self.seeds += [Seed(_TROUBLE, row, "error") for row in self._rows(r"^(?:ERROR|\S+Exception): ", near)]
        if failure.command_row is not None:
            self.seeds.append(Seed(_COMMAND * weight, failure.command_row, "command"))

    def _by_place(self, worth: float, nth: int, row: int, failure: Failure) -> float:
        """Of known errors the first matter most, since they cause the rest. Of other lines the last do."""
        factor = _EARLIER_COMMAND if row < (failure.command_row or 0) else 1
        if worth == _EVIDENCE:
            return factor * (0.8 + 0.2 / (1 + nth / 4))
        distance = max(min(failure.verdict_rows[-1], failure.rows.stop) - row, 0)
        floor = 0.85 if worth == _SUMMARY else 0.5
        return factor * (floor + (1 - floor) / (1 + distance / 100))

    def _weigh_context(self, rows: range, noise: set[int]) -> None:
        background = self._rows(_BACKGROUND, rows)
        for row in rows:
            if row not in noise:
                outline = self._outlines[row]
                is_routine = row in background or self._counts[outline] >= _COMMON
                self.as_context[row] = 0.4 if hash(outline) in self._good_run else 0.75 if is_routine else 1

    def _rows(self, pattern: str, rows: range) -> set[int]:
        return {hit.row for hit in self.run.find(pattern, rows)}

    def _noise(self, rows: range) -> set[int]:
        hits = self.run.find(self._runner.boilerplate, rows)
        return self._rows(_SUCCESS_OR_PROGRESS, rows).union(*(range(hit.row, hit.last_row + 1) for hit in hits))
