"""Which lines begin a stack trace, and which go on with one."""

import re
from collections.abc import Sequence
from itertools import repeat

from loglens.cells import holding, where
from loglens.regexes import deferred
from loglens.spelling import RAILS_TAGS

LONGEST_LINE = 2000  # no line is matched past this many characters, which bounds every pattern here
TYPE_NAME = r"[A-Za-z_][\w$`+]{0,120}+(?>(?:(?:\.|::|\\{1,2})[A-Za-z_][\w$`+<>]{0,120}+){0,20})"
_SUFFIXES = (
    "Error",
    "Exception",
    "Throwable",
    "Failure",
    "Fault",
    "Warning",
    "Interrupt",
    "Exit",
    "Timeout",
    "Rejection",
)
THROWN = deferred(rf"(?<![\w.$])({TYPE_NAME})(?: \[\w{{1,60}}+\]| \(\w{{1,20}}+\))?(?:: ?|$)")
_CAMEL_CASE = deferred(r"[A-Z][a-z]++[A-Z][a-z]")
AT_FRAME = deferred(r"\s++at (?=[^\s(]{1,300}+\(|.*?(?:\.\w{1,8}+:\d|:\d++:\d++\)?$|\(<anonymous>\)))(.++)")
GOROUTINE = deferred(r"goroutine \d++ .{0,60}?\[")
GO_PLACE = deferred(r"\t(\S{1,500}\.go:\d++)")
RUST_PANIC = deferred(r"thread '[^']{0,200}+'(?: \(\d++\))? panicked at (?:'(.{0,1000})', )?(\S{1,500}:\d++:\d++)")
RUBY_FRAME = deferred(RAILS_TAGS + r"\s*+(?:from )?((?:[A-Z]:)?[^\s:]{1,500}+:\d++:in [`'][^']{1,200}+')(?:: (.*+))?")
_PHP_LINE = deferred(r"#\d{1,4}+ (?:\{main\}|\[internal function\]|\S{1,500}\(\d++\): )")
PHP_NEXT = deferred(rf"Next ({TYPE_NAME}): (.*+)")

INDENTED_START = "  + Exception Group Traceback ("  # Any other indented line goes on with the line of a trace above it.
_PYTHON_STARTS = ("Traceback (", INDENTED_START)
CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
_LINKS = (
    *CHAINED, "Caused by", "created by ", "[signal ", "exit status ", "stack backtrace:", "note: run with ",
    "note: Some details ", "--- End of ", "Stack trace:", "[stacktrace]", "}", '"}', "Node.js v",
    "caused by: ", "Wrapped by: ", "Causes:", "Information for cause: ", "[previous exception] ", "Stack backtrace:",
    "Require stack:", "- /", "Emitted 'error' event ", "(Use `node ", "----- Native stack trace", "Current thread 0x",
    "Thread 0x", "Extension modules: ", "runtime stack:", "fatal runtime error: ", "BEGIN failed--", "PHP Stack trace:",
    "stack traceback:", "Execution halted",
)  # fmt: skip
CRASH_OPENINGS = (
    "panic: ", "fatal error: ", "Exception in thread ", "Unhandled exception. ", "Unhandled Exception: ",
    "Fatal Python error: ", "terminate called ", "libc++abi: terminating ", "SIGSEGV: ", "SIGABRT: ",
)  # fmt: skip
# Python's threads and finalizers, and Django, write these above a traceback.
_ABOVE_A_TRACEBACK = ("Exception in thread ", "Exception ignored ", "Internal Server Error: ")
# Above an uncaught exception, Node prints its place, that line of the source, and a caret below it.
NODE_PLACE = deferred(
    r"(?:node:[\w/]{1,100}+|<anonymous_script>|\[(?:eval|stdin)\]|undefined"
    r"|(?:/|file:///|[A-Z]:\\)[^:\n]{1,500}+(?:(?<=\.[jt]s)|(?<=\.[cm][jt]s)|(?<=\.[jt]sx))):\d{1,9}+$"
)
CARET = deferred(r"\s*+\^++\s*+$")
_COMPILERS_PLACE = deferred(r"\S{1,500}:\d++: ")
# Python prints no heading above a syntax error in the script that it was asked to run.
PYTHON_SOURCE = deferred(r'  File "[^"]{1,500}+", line \d++$')

# No other line begins a trace, continues one, or lets the next line continue it. Blank lines and JSON match too.
MAY_BE_IN_A_TRACE = deferred(
    rf"[\s{{#^]|$|{'|'.join(map(re.escape, (*_PYTHON_STARTS, *_LINKS, *CRASH_OPENINGS, *_ABOVE_A_TRACEBACK)))}"
    rf"|goroutine |thread '|Next |{NODE_PLACE.pattern}"
    rf"|(?=[\w$`+<>.:\\]{{0,300}}?(?:[a-z.:\\][A-Z]|{'|'.join(_SUFFIXES)})){THROWN.pattern}"
    r"|.*:(?:in [`']|(?<=Causes:)$)"
)


def is_crash(line: str) -> bool:
    """Whether a runtime, not a logger, wrote this line to begin a trace."""
    if line.startswith(CRASH_OPENINGS) or NODE_PLACE.match(line):
        return True
    if line.startswith("thread '"):
        return bool(RUST_PANIC.match(line[:LONGEST_LINE]))
    return ":in " in line and bool((frame := RUBY_FRAME.match(line[:LONGEST_LINE])) and frame[2])


def crash_suspects(lines: Sequence[str]) -> list[int]:
    """The indexes of at least the lines that are a crash by themselves."""
    return [*where(map(str.startswith, lines, repeat((*CRASH_OPENINGS, "thread '")))), *holding(lines, ":in ")]


def begins_trace(line: str) -> bool:
    """Unless it `is_crash`, a logger and the runtime write the same."""
    if line.startswith((*_PYTHON_STARTS, *_ABOVE_A_TRACEBACK)) or is_crash(line) or PYTHON_SOURCE.match(line):
        return True
    return bool((thrown := THROWN.match(line[:LONGEST_LINE])) and names_exception(thrown[1]))


def continues(previous: str, line: str, *, after_header: bool) -> bool:
    """Whether `line` belongs with the non-blank line before it, which may be a logger's own line."""
    if line.startswith(_LINKS) or (line[0] in " \t" and not line.startswith(_PYTHON_STARTS)):
        return True
    previous, line = previous[:LONGEST_LINE], line[:LONGEST_LINE]
    if line.startswith(_PYTHON_STARTS):
        return after_header or previous.startswith((*CHAINED, *_ABOVE_A_TRACEBACK))
    if NODE_PLACE.match(previous) or CARET.match(line):
        return True
    if CARET.match(previous):
        return not _COMPILERS_PLACE.match(line)
    if GOROUTINE.match(line) or GOROUTINE.match(previous) or RUST_PANIC.match(previous):
        return True
    if line.endswith(")") and (GO_PLACE.match(previous) or previous == "runtime stack:"):
        return True
    if ((frame := RUBY_FRAME.match(line)) and not frame[2]) or _PHP_LINE.match(line):
        return True
    if (PHP_NEXT.match(line) and _PHP_LINE.match(previous)) or previous.endswith("Causes:"):
        return True
    if after_header or (previous.startswith("  ") and not AT_FRAME.match(previous)):
        thrown = THROWN.match(line)
        return bool(thrown and (names_exception(thrown[1]) or (not after_header and _CAMEL_CASE.match(thrown[1]))))
    return False


def names_exception(name: str) -> bool:
    last = re.split(r"[.:\\]", name)[-1]
    return last.endswith(_SUFFIXES) or (last != name and last[:1].isupper())
