"""Whether text that states no level plainly reports a crash or a failure.

A word is never enough: each rule is a phrase that programs write only when something has gone wrong.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from loglens.formats import exceptions, traces
from loglens.model import ERROR, FATAL, UNKNOWN
from loglens.raw_lines import line_numbers
from loglens.regexes import ByteRegex


class Clue(NamedTuple):
    pattern: str  # for RE2, on the UTF-8 of many lines at once, so it must not match a line end
    example: str


_CLAUSE = r"(?:^ *|: +|\] +| - )"  # where a statement begins: a program's name or a time since boot may stand before it
_END = r"(?:[.!]* *$|[:,;] |\. | \(| - )"
_SOME = r"[1-9]\d*"
_SIGNAL = "(?:Segmentation fault|Bus error|Illegal instruction|Floating point exception|Aborted|Abort trap|Killed)"
_FAULT = "SIG(?:SEGV|ABRT|BUS|ILL|FPE)"

# A process or a machine died.
CRASHES = (
    Clue(rf"(?:^|line \d+: +\d+ ){_SIGNAL}(?:: \d+)?(?: *\(core dumped\)| *$|  )", "Segmentation fault (core dumped)"),
    Clue(rf"\d +(?i:{_SIGNAL})(?: \(core dumped\))?  ", "[1]    4021 segmentation fault  ./mill"),
    Clue(r"\(core dumped\)|\) of user \d+ dumped core", "Process 912 (mill) of user 0 dumped core."),
    Clue(rf"{_CLAUSE}(?:{'|'.join(map(re.escape, traces.CRASH_OPENINGS))})", "app: panic: nil map"),
    Clue(r"thread '.*' (?:\(\d+\) )?(?:panicked at|has overflowed its stack)", "thread 'a' has overflowed its stack"),
    Clue(r"(?i:\bfatal(?: \w+)? error(?::| has been detected))", "# A fatal error has been detected by the Java VM:"),
    Clue(
        r"(?i:\b(?:unhandled|uncaught) (?:exception|(?:promise )?rejection)(?:[:.]| in | of |$))", "Uncaught exception"
    ),
    Clue(r"\bUncaught [\w\\]*(?:Error|Exception)\b", "Uncaught TypeError: grain is not a function"),
    Clue(r"^\S+:\d+:in [`'].*': .* \([A-Z][\w:]*\)$", "mill.rb:2:in 'grind': no grain (RuntimeError)"),
    Clue(r"Assertion .* failed\.$|Assertion failed: ", "mill: a.c:2: main: Assertion `wet == 0' failed."),
    Clue(r"\*\*\* .* detected \*\*\*|double free (?:detected|or corruption)", "*** stack smashing detected ***"),
    Clue(r"\(\): (?:invalid (?:pointer|size|next size)|corrupted )", "free(): invalid pointer"),
    Clue(r"ERROR: \w+Sanitizer|: \[BUG\] ", "==7==ERROR: AddressSanitizer: heap-use-after-free"),
    Clue(r"memory allocation of \d+ bytes failed|^(?:Stack overflow|Out of memory)[.!]$", "Stack overflow."),
    Clue(r"Kernel pid terminated|Crash dump (?:is being|was) written", "Crash dump is being written to: a.dump"),
    Clue(r"Kernel panic - |kernel BUG at |\bOops: |general protection fault", "Kernel panic - not syncing: no init"),
    Clue(r"segfault at [0-9a-f]+ |traps: .* (?:trap|general protection)", "mill[9]: segfault at 0 ip 5d sp 7f error 4"),
    Clue(r"(?i:out of memory): Kill", "Memory cgroup out of memory: Killed process 5 (mill)"),
    Clue(rf"code=dumped|(?i:fatal signal) \d|(?i:signal|by|with|received|caught):? {_FAULT}", "killed by SIGSEGV"),
)

FAILURES = (
    Clue(r"(?i:\berror)(?:\[\w+\]| \[\w+\]| [A-Z]*\d+| \(\w+\))?(?:: |:$|!)", "a.ts(3,1): error TS2304: no such name"),
    Clue(rf"{_CLAUSE}(?:Uncaught )?[\w.$:\\]*[a-z\d](?:Error|Exception)(?: \[\w+\])?(?::|$)", "KeyError: 'grain'"),
    Clue(rf"{_CLAUSE}(?:Traceback \(most recent call last\)|\*\* \([\w.]+\) )", "** (RuntimeError) no grain"),
    Clue(rf"{_CLAUSE}(?:fatal: |FATAL\b|ERROR\b|FAIL(?:ED)?\b|\[(?:FAILED|ERROR)\])", "git: fatal: bad object"),
    Clue(r"^(?:npm (?:ERR!|error) |E: |--- FAIL: |=(?:CRASH|ERROR|SUPERVISOR) REPORT=)", "npm ERR! code ELIFECYCLE"),
    Clue(r"\bBUILD FAIL|: \*\*\* .*(?:Error \d|Stop\.)", "make: *** [Makefile:2: all] Error 1"),
    Clue(r"(?i:\bfailed (?:to \w|with |because |due to |after \d|at step ))", "Failed to start mill.service."),
    Clue(
        rf"[\w)'\"] (?:failed|FAILED)(?:{_END}| after \d)|Dependency failed for |entered failed state",
        "backup failed: disk full",
    ),
    Clue(rf"\b{_SOME} (?:\w+ )?failed\b|\bFound {_SOME} errors?\b", "2 tests failed"),
    Clue(rf"{_CLAUSE}(?i:unable to|could not|couldn't|cannot|can't) \w", "rm: cannot remove 'sack'"),
    Clue(rf"{_CLAUSE}(?i:error (?:while|when|during|in|on|from|[a-z]{{3,}}ing) )", "Error opening the sluice"),
    Clue(r"(?i:\b(?:an error (?:has )?occurred|internal server error|syntax error))", "sh: 3: Syntax error near fi"),
    Clue(r"\bI/O error|\b(?:Medium|Hardware) Error|-fs error|Remounting filesystem read-only", "I/O error, dev sda"),
    Clue(r"invoked oom-killer|killed by the OOM killer|\bOOMKilled\b|due to memory pressure", "a invoked oom-killer:"),
    Clue(rf"{_CLAUSE}BUG: |blocked for more than \d+ seconds|detected stalls? on CPU", "watchdog: BUG: soft lockup"),
    Clue(
        r"(?i:\b(?:permission denied|connection refused|no space left on device|no such file or directory"
        r"|too many open files|cannot allocate memory|read-only file system|address already in use|no route to host"
        rf"|connection timed out|network is unreachable|disk quota exceeded|out of memory|exec format error"
        rf"|connection reset by peer|broken pipe))(?:{_END}|['\")])",
        "cat: sack: No such file or directory",
    ),
    Clue(r"\bE(?:CONNREFUSED|CONNRESET|ADDRINUSE|TIMEDOUT|NOSPC|NOTFOUND)\b", "connect ECONNREFUSED"),
    Clue(r": (?:command not found|unbound variable|bad substitution|parameter not set)", "sh: x: command not found"),
    Clue(r": \d+: .*: not found$|: No module named |: division by 0", "sh: 1: grind: not found"),
    Clue(r" at \S+ line \d+(?:, <\S*> \w+ \d+)?\.$", "no grain at mill.pl line 3."),
    Clue(r"^(?:lua[\d.]*|luajit): \S+:\d+: |^Execution halted$", "lua: mill.lua:1: attempt to index a nil value"),
    Clue(r"(?i:\b(?:unexpected|threw an|caught) exception\b|\bexception (?:occurred|while))", "Unexpected exception"),
    Clue(rf"(?i:\bexit(?:ed with)? (?:exit )?(?:code|status):? ){_SOME}", "mill exited with code 137"),
    Clue(rf"code=exited, status={_SOME}|code=killed, status=(?:4|6|7|8|9|11)/", "code=exited, status=1/FAILURE"),
    Clue(r"(?i:\b(?:killed|terminated|exited) (?:by|on|with) signal (?:4|6|7|8|9|11|SIGKILL)\b)", "killed by signal 9"),
    Clue(rf"\b(?:app|process|worker|server|service|has) crashed(?:{_END}| with )", "app crashed - waiting for changes"),
    Clue(r"CrashLoopBackOff|repeated too quickly|(?i:deadlock detected)", "Start request repeated too quickly."),
)

# These outweigh the rules above. Each example also holds one of those.
CALM = (
    Clue(r"(?i:(?:(?:^|[,;:(|]|with|and) *0|\b(?:no|zero|none|nothing)) (?:\w+ ){0,3}failed)", "9 passed, 0 failed"),
    Clue(r"(?i:\b(?:no|without) error:)", "Finished without error: 3 sacks"),
    Clue(r"(?i:\berror: +(?:0|none|null|nil|<nil>|false|no error|success|undefined|\"\")(?:$|[ ,;.)]))", "error: none"),
    Clue(r"(?i:\bfailed: +(?:0|none|false)\b)", "jobs failed: 0"),
    Clue(
        r"(?i:\b(?:mean|squared|absolute|relative|standard|std|train\w*|test|val\w*|max) error: +[\d.])", "std error: 2"
    ),
    Clue(rf"{_CLAUSE}(?i:\[?(?:warn(?:ing)?|info|debug|notice|note|hint)[:\]])", "a.c:3: warning: unable to inline"),
    Clue(r"(?i:\D \(?(?:ignor(?:ed|ing)|harmless|non-?fatal|as expected|falling back)\b)", "Failed to lock, ignoring"),
    Clue(r"(?i:^[^:\n]*\b(?:if|unless|in case|will) [^:\n]*(?:fail|error|refused))", "if a step failed, retry"),
    Clue(r"(?i:\berror (?:report|track|logg|monitor|correct)ing )", "Error reporting is on"),
    Clue(r"Unable to find image .* locally|^ *WARN(?:ING)?\b", "Unable to find image 'mill:2' locally"),
    Clue(
        r"(?:uninitialized value|deprecated|redefined|isn't numeric|Wide character|masks earlier|only once)"
        r".* line \d",
        "Use of uninitialized value $x in addition (+) at mill.pl line 3.",
    ),
    Clue(r"^ *(?:\xe2\x9c[\x93\x94]|ok \d|PASS\b)|\bPASSED\b|\.\.\. ok$", "✓ reports connection refused"),
    Clue(r"^ *(?:\++ |\$ |# [a-z]|// |echo |\"|'|\d+ +\|)|\bCMD \(|COMMAND=", "+ echo 'error: no grain'"),
)

# A trace with none of these, in any case, tells of no failure. It may be a dump of threads.
_SIGNS = (
    r"err(?:or|!)", "fail", "fatal", "panic", "exception", r"(?:\b|seg)fault", "abort", "kill", "crash", "dumped",
    "signal", "sig(?:segv|abrt|bus|ill|fpe)", "illegal", "overflow", "uncaught", "unhandled", "traceback", "terminat",
    "detected", "corrupt", "invalid", r"\bbug", "oops", "traps", "memory", "unable", "could ?n", r"can(?:not|['\\])",
    "denied", "refused", "no (?:space|such|route|module)", "too (?:many|quickly)", "read-only", "in ?use", "timed ?out",
    "unreachable", "exceeded", "econnreset", "enospc", "not ?(?:found|set)", "unbound", "substitution", "division",
    "exit", "halted", r"\blua", r" line \d", ":in ", "broken", "reset by", "blocked for", r"\*\* ", r"\be: ", "report=",
)  # fmt: skip
_SHORTEST = len("E: x")


def _any_of(*rules: Clue) -> ByteRegex:
    return ByteRegex("(?m)" + "|".join(rule.pattern for rule in rules))


_ANY, _CRASH, _CALM = _any_of(*CRASHES, *FAILURES), _any_of(*CRASHES), _any_of(*CALM)
_SIGN = ByteRegex("(?i)" + "|".join(_SIGNS))


def levels_of(texts: Sequence[str]) -> bytes:
    """For each unmasked message, with the lines below it: FATAL, ERROR, or UNKNOWN if it reports no failure."""
    levels, joined = bytearray(len(texts)), "\n".join(texts)
    if joined.count("\n") >= len(texts):
        for row, text in enumerate(texts):
            if "\n" in text and _holds(_SIGN, text.encode(errors="replace")):
                levels[row] = level_of_trace(text.lstrip("\n"))
        joined = "\n".join([text.lstrip().partition("\n")[0] if "\n" in text else text for text in texts])
    data = joined.encode(errors="replace")
    spans = dict(_ANY.lines(data, 0, len(data)))
    for row, (start, end) in zip(line_numbers(data, spans), spans.items(), strict=True):
        if not _holds(_CALM, line := data[start:end].removesuffix(b"\n")):
            levels[row] = max(levels[row], FATAL if _holds(_CRASH, line) else ERROR)
    return bytes(levels)


def level_of(text: str) -> int:
    return levels_of([text])[0] if len(text) >= _SHORTEST else UNKNOWN


def level_of_trace(text: str) -> int:
    """The level of text that declares none: a trace is trouble, and the rest is unknown."""
    first, _, rest = text.partition("\n")
    if "\nNode.js v" in text or (traces.is_crash(first) and (rest or not traces.NODE_PLACE.match(first))):
        return FATAL
    return ERROR if rest and exceptions.split(text)[1] else UNKNOWN


def _holds(regex: ByteRegex, line: bytes) -> bool:
    return regex.span(line, 0, len(line)) is not None
