"""Whether a run failed, and in which steps. A runner's word is final; without one, the programs' own count."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from loglens import limits
from loglens.analysis.failure.programs import CHECKS, EXIT_CODE, PROGRAMS, Program
from loglens.analysis.failure.runners import NO_RUNNER, RUNNERS, Runner
from loglens.analysis.failure.transcript import Match, Text, Transcript
from loglens.cells import split_by

_NEAR_THE_END = 25  # lines
_UNNAMED_STEP = "UNKNOWN STEP"  # as `gh run view` writes it
_CONTINUATION = r"^(?:[ \t]|\S+:\d+[:,]|\S+: In |In file included)"
# Work that has begun, so that an earlier success was not the run's end.
_UNDER_WAY = (
    r"^[ \t]*(?:\[INFO\] |[-=>#*]+ )?(?:[A-Z][a-z]+ing |running \d+ tests?|RUN |Task :)|test session starts"
    r"|\[ *\d+%\]|\w ?\.\.\.$"
)
# In a step's name or first line: what a job is commonly told to do even after a failure.
_AFTERMATH = (
    r"(?i)upload|artifact|report|result|summary|annotat|comment|coverage|codecov|notif|slack|status|cache|debug|dump"
    r"|clean|tear|fail|hook|\b(?:logs?|down|stop|kill|rm|destroy|cat|tail|echo|print|show|describe|journalctl)\b"
)
# make prints a recipe with nothing before it.
_RECIPE = (
    r"^((?:\./\S+|(?:\S*/)?(?:cc|c\+\+|gcc|g\+\+|clang\S*|ld|go|cargo|rustc|javac|python3?|pytest|mypy"
    r"|ruff|npm|npx|yarn"
    r"|node|docker|mvn|bash|sh))(?: [^:\n]*| -.*)?)$"
)


class Step(NamedTuple):
    name: str
    rows: range
    is_cleanup: bool = False

    @property
    def does_work(self) -> bool:
        return not self.is_cleanup and len(self.rows) > 1


class Failure(NamedTuple):
    rows: range  # the output of the step that failed
    verdict_rows: list[int]  # the lines that say that it failed, which may come after its clean-up
    command_row: int | None = None
    step: str = ""
    command: str = ""
    exit_code: int | None = None


class Outcome(NamedTuple):
    failed: bool | None  # None if the log just stops, or does not say whether a failed step failed the job
    failures: list[Failure]  # the one that ended the run, and then the others in the order of the log
    runner: Runner
    steps: list[Step]


def outcome_of(run: Transcript) -> Outcome:
    signs = run.find_each((runner.signature for runner in RUNNERS), run.rows)
    runner = next((runner for runner in RUNNERS if signs[runner.signature]), NO_RUNNER)
    steps = _steps(run, runner)
    return Outcome(*_verdict(run, runner, steps), runner, steps)


def _verdict(run: Transcript, runner: Runner, steps: list[Step]) -> tuple[bool | None, list[Failure]]:
    passes = run.find(runner.passed)
    if passes and runner.has_verdict_first:
        return False, []
    rows = range(passes[-1].row + 1 if passes else 0, len(run.lines))
    verdicts, lost = _failed_steps(run, runner, steps, rows), [hit.row for hit in run.find(runner.lost, rows)[-1:]]
    if verdicts or lost:
        return _runners_verdict(run, runner, steps, verdicts, lost)
    if ends := passes + run.find(runner.ended):
        rest = range(max(ends).row + 1, len(run.lines))
        begun = {hit.row for hit in run.find(runner.step, rest)} - {hit.row for hit in run.find(runner.cleanup, rest)}
        if runner.is_run_by_scripts and not begun:
            failed, verdict_rows = _programs_verdict(run, rest)
            if failed:
                return True, [_described(run, NO_RUNNER, Step("", rest), verdict_rows)]
            return None if failed is None and _programs_commands(run, rest) else False, []
        if not (begun or (passes and run.find(runner.command, rest))):
            return False, []
    if runner.may_end_silently:
        failed, verdict_rows = _programs_verdict(run, run.rows)
        return failed, [_described(run, NO_RUNNER, Step("", run.rows), verdict_rows)] if failed else []
    # The runner's log was cut short. Its last step may be seen to have failed, but more steps might have followed.
    last = next((step for step in reversed(steps) if not step.is_cleanup), steps[-1])
    failed, verdict_rows = _programs_verdict(run, last.rows)
    return failed or None, [_described(run, runner, last, verdict_rows)] if failed else []


def _steps(run: Transcript, runner: Runner) -> list[Step]:
    """Every row is in one of the steps."""
    names = {0: ""} | {hit.row: hit.value for hit in run.find(runner.step)}
    previous = ""
    for row, line in enumerate(run.lines):
        if line.step not in ("", _UNNAMED_STEP) and (line.step != previous or row in names):
            names[row] = line.step
        previous = line.step
    cleanups = {hit.row for hit in run.find(runner.cleanup)}
    starts = sorted(names.keys() | cleanups)
    return [
        Step(names.get(start, ""), range(start, stop), start in cleanups)
        for start, stop in zip(starts, [*starts[1:], len(run.lines)], strict=True)
    ]


def _failed_steps(run: Transcript, runner: Runner, steps: list[Step], rows: range) -> dict[int, list[Match]]:
    """By a step's number, the runner's lines among these rows that fail it."""
    starts = [step.rows.start for step in steps]
    scripts = {bisect_right(starts, hit.row) - 1 for hit in run.find(runner.script)}
    annotations = [hit for hit in run.find(runner.annotation, rows) if bisect_right(starts, hit.row) - 1 not in scripts]
    # Some runners give their verdict after the clean-up. It is on the last step that did anything.
    blamed, last_working = [], 0
    for number, step in enumerate(steps):
        last_working = number if step.does_work else last_working
        blamed.append(last_working if step.is_cleanup and not runner.annotation else number)
    hits = sorted(run.find(runner.failed, rows) + annotations)
    return split_by((blamed[bisect_right(starts, hit.row) - 1] for hit in hits), hits)


def _runners_verdict(
    run: Transcript, runner: Runner, steps: list[Step], verdicts: dict[int, list[Match]], lost: list[int]
) -> tuple[bool | None, list[Failure]]:
    """`lost` has the row that fails the whole job, if there is one. A failure that more work follows did not end it."""
    work = _starts_of_work(run, steps) if runner.goes_on else []
    ends = [hit.row for hit in run.find(runner.ended)]

    def next_after(row: int, rows: list[int]) -> int:
        return rows[bisect_right(rows, row)] if rows and rows[-1] > row else len(run.lines)

    # A log may hold several jobs, and the work of the next is no sequel to a failure.
    starts = {number: steps[number].rows.start for number in verdicts}
    standing = [number for number, start in starts.items() if next_after(start, work) >= next_after(start, ends)]
    failed = True if standing or lost else None
    if not failed and next_after(end := next_after(min(starts.values()), ends), work) == len(run.lines):
        failed = _verdict_by_cache(run, runner, run.rows[end:])
    if failed is False:
        return False, []
    ending = standing[0] if standing else max(verdicts) if verdicts else _likeliest_to_blame(run, steps)
    failures = []
    for number in list(dict.fromkeys([ending, *verdicts]))[: limits.FAILED_STEPS]:
        hits = verdicts.get(number, [])
        closing = lost if number == ending and not (hits and runner.has_verdict_first) else []
        code = next((hit.value for hit in hits if hit.value), "")
        failures.append(_described(run, runner, steps[number], sorted({*closing, *(hit.row for hit in hits)}), code))
    return failed, failures


def _verdict_by_cache(run: Transcript, runner: Runner, cleanup: range) -> bool | None:
    """The step that saves a cache is run only after a job that passed."""
    if run.find(runner.cache_saved, cleanup):
        return False
    was_passed_by = cleanup and run.find(runner.cache_used) and not run.find(runner.cache_not_saved, cleanup)
    return True if was_passed_by else None


def _starts_of_work(run: Transcript, steps: list[Step]) -> list[int]:
    """The first rows of the steps that do the job's own work, as against reporting on it or tidying up."""
    titles = Text([f"{step.name} {run.texts[step.rows.start]}" for step in steps])
    aftermath = {hit.row for hit in titles.find(_AFTERMATH)}
    return [step.rows.start for number, step in enumerate(steps) if step.does_work and number not in aftermath]


def _likeliest_to_blame(run: Transcript, steps: list[Step]) -> int:
    """A job may be failed for its tests' results, though every step exited with 0."""
    latest = [number for number, step in enumerate(steps) if step.does_work][::-1][: limits.SEARCHED_STEPS] or [0]
    return next((number for number in latest if _programs_verdict(run, steps[number].rows)[0]), latest[0])


def _programs_verdict(run: Transcript, rows: range) -> tuple[bool | None, list[int]]:
    """Whether the programs failed, and the rows that say that they did."""
    hits = run.find_each((pattern for one in PROGRAMS for pattern in (one.passed, one.failed, one.stopped)), rows)

    def last(patterns: Iterable[str]) -> int:
        return max((hits[pattern][-1].row for pattern in patterns if hits[pattern]), default=-1)

    last_pass, last_stop = last(one.passed for one in PROGRAMS), last(one.stopped for one in PROGRAMS)
    ends_in_pass = (
        last_pass > last_stop
        and _is_last_word(run, last_pass, rows, _NEAR_THE_END)
        and not run.find(_UNDER_WAY, range(last_pass + 1, rows.stop))
    )
    # A build tool answers for the checks that it runs, and a test may run a build tool. No check answers for another.
    is_by_a_check = last_pass == last(one.passed for one in CHECKS)

    def stands(one: Program) -> bool:
        is_overruled = ends_in_pass and not (is_by_a_check and one in CHECKS)
        return one.passes_in_parts or last([one.failed]) > (last_pass if is_overruled else last([one.passed]))

    if (standing := last(one.failed for one in PROGRAMS if stands(one))) >= 0:
        return True, [standing]
    if last_stop > last_pass and _is_last_word(run, last_stop, rows, allowance=2):
        return True, [last_stop]
    return (False if ends_in_pass else None), []


def _is_last_word(run: Transcript, row: int, rows: range, allowance: int) -> bool:
    """Whether nothing new began after a line. A stack's frames and a compiler's notes belong to it."""
    rest = range(row + 1, rows.stop)
    return len(rest) - len(run.find(_CONTINUATION, rest)) <= allowance and not _programs_commands(run, rest)


def _described(run: Transcript, runner: Runner, step: Step, verdict_rows: list[int], code: str = "") -> Failure:
    before = range(step.rows.start, min(verdict_rows[0] + 1, step.rows.stop))
    searched = range(before.stop) if runner.commands_print_steps else before
    commands = run.find(runner.command, searched) or _programs_commands(run, before)
    command = next((hit for hit in reversed(commands) if not _is_output(run, hit.row)), None)
    # A command that is run after the failure, in the same step, is no part of it.
    later = run.find(runner.command, range(min(verdict_rows[-1] + 1, step.rows.stop), step.rows.stop))
    rows = range(step.rows.start, later[0].row if later else step.rows.stop)
    onwards = range(rows.start, len(run.lines))
    names = [
        *run.values(runner.failed_step, onwards),
        step.name or runner.default_step,
        *(name for program in PROGRAMS for name in _step_names(run, program.step, rows, bool(program.command))),
    ]
    codes = [code] if code else run.values(EXIT_CODE, range(max(rows.start, before.stop - _NEAR_THE_END), rows.stop))
    return Failure(
        rows,
        verdict_rows,
        command.row if command and command.row in rows else None,
        next(filter(None, names), ""),
        next(iter(run.values(runner.failed_command, onwards)), command.value if command else "").strip(),
        int(codes[0]) if codes and len(codes[0]) < 12 else None,
    )


def _is_output(run: Transcript, row: int) -> bool:
    """Whether a line only looks like a command: Yarn's echo of its script, or a line that a diff adds."""
    if row and run.lines[row - 1].text.startswith("yarn run v"):
        return True
    for line in reversed(run.lines[max(row - _NEAR_THE_END, 0) : row + 1]):
        if not line.text.startswith("+"):
            return line is not run.lines[row] and line.text.startswith(("- ", "? ", "@@ "))
    return False


def _step_names(run: Transcript, pattern: str, rows: range, names_every_step: bool) -> list[str]:
    """Of steps that failed, the first matters. Of steps that were begun, the last does."""
    return run.values(pattern, rows)[:: -1 if names_every_step else 1]


def _programs_commands(run: Transcript, rows: range) -> list[Match]:
    commands = sorted(hit for program in PROGRAMS for hit in run.find(program.command, rows))
    if make := run.find(r"^g?make(?:\[\d+\])?: \*\*\* ", rows):
        return run.find(_RECIPE, range(rows.start, make[0].row)) or commands
    return commands
