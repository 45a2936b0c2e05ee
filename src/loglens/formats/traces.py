"""Stack traces: which lines belong to one, and its type, message and top frame."""

import re
from collections.abc import Callable
from functools import lru_cache

from loglens.model import ERROR, FATAL, UNKNOWN

Parts = dict[str, str]
Found = tuple[int, Parts] | None  # the index of the trace's first line, and what it says

_HEAD = 2000  # no line is matched past this many characters, which bounds every pattern here
_CACHED = 8192  # the longest trace that is remembered
_NAME = r"[A-Za-z_][\w$`+]{0,120}+(?>(?:(?:\.|::|\\{1,2})[A-Za-z_][\w$`+<>]{0,120}+){0,20})"
_SUFFIXES = ("Error", "Exception", "Throwable", "Failure", "Fault", "Warning", "Interrupt", "Exit", "Timeout")
_THROWN = re.compile(rf"(?<![\w.$])({_NAME})(?: \[\w{{1,60}}+\]| \(\w{{1,20}}+\))?(?:: ?|$)")
_CAMEL_CASE = re.compile(r"[A-Z][a-z]++[A-Z][a-z]")
_PYTHON_START = re.compile(r"(?: {0,8}\+ Exception Group )?Traceback \(most recent call last\):\s*+$")
_PYTHON_FRAME = re.compile(r'[ |>]{1,16}+(File "[^"]{1,500}+", line \d++(?:, in \S++)?)')
_AT_FRAME = re.compile(r"\s++at (?=[^\s(]{1,300}+\(|.*?(?:\.\w{1,8}+:\d|:\d++:\d++\)?$|\(<anonymous>\)))(.++)")
_GOROUTINE = re.compile(r"goroutine \d++ .{0,60}?\[")
_GO_PLACE = re.compile(r"\t(\S{1,500}\.go:\d++)")
_GO_PANIC = re.compile(r"(panic|fatal error)(?: serving \S{1,100})?: (.*+)")
_RUST_PANIC = re.compile(r"thread '[^']{0,200}+'(?: \(\d++\))? panicked at (?:'(.{0,1000})', )?(\S{1,500}:\d++:\d++)")
_TAGS = r"(?>(?:\[[^\]]{1,100}+\] ){0,4})\s*+"  # Rails puts the request's id before every line
_RUBY_FRAME = re.compile(_TAGS + r"(?:from )?((?:[A-Z]:)?[^\s:]{1,500}+:\d++:in [`'][^']{1,200}+')(?:: (.*+))?")
_RUBY_TYPE_LAST = re.compile(rf"(.*) \(({_NAME})\)$")
_RUBY_TYPE_FIRST = re.compile(rf"{_TAGS}({_NAME}) \((.*)\):$")
_PHP_FRAME = re.compile(r"#0 (.++)")
_PHP_LINE = re.compile(r"#\d{1,4}+ (?:\{main\}|\[internal function\]|\S{1,500}\(\d++\): )")
_PHP_THROWN = re.compile(rf"(?:\[object\] \(|Uncaught )({_NAME})(?:\(code: \w++\))?: (.*+)")

_PYTHON_STARTS = ("Traceback (", "  + Exception Group Traceback (")
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
_LINKS = (
    *_CHAINED, "Caused by", "created by ", "[signal ", "exit status ", "stack backtrace:", "note: run with ",
    "note: Some details ", "--- End of ", "Stack trace:", "[stacktrace]", "}", '"}', "Node.js v",
)  # fmt: skip
_CRASHES = (
    "panic: ",
    "fatal error: ",
    "Exception in thread ",
    "Unhandled exception. ",
    "Unhandled Exception: ",
)


def is_crash(line: str) -> bool:
    """Whether a runtime, not a logger, wrote this line to begin a trace."""
    if line.startswith(_CRASHES):
        return True
    if line.startswith("thread '"):
        return bool(_RUST_PANIC.match(line[:_HEAD]))
    return ":in " in line and bool((frame := _RUBY_FRAME.match(line[:_HEAD])) and frame[2])


def begins_trace(line: str) -> bool:
    if line.startswith(_PYTHON_STARTS) or is_crash(line):
        return True
    return bool((thrown := _THROWN.match(line[:_HEAD])) and _names_exception(thrown[1]))


def continues(previous: str, line: str, *, after_header: bool) -> bool:
    """Whether `line` belongs with the non-blank line before it, which may be a logger's own line."""
    if line.startswith(_LINKS) or (line[0] in " \t" and not line.startswith(_PYTHON_STARTS)):
        return True
    previous, line = previous[:_HEAD], line[:_HEAD]
    if line.startswith(_PYTHON_STARTS):
        return after_header or previous.startswith(_CHAINED)
    if _GOROUTINE.match(line) or _GOROUTINE.match(previous) or _RUST_PANIC.match(previous):
        return True
    if line.endswith(")") and _GO_PLACE.match(previous):
        return True
    if ((frame := _RUBY_FRAME.match(line)) and not frame[2]) or _PHP_LINE.match(line):
        return True
    if after_header or (previous.startswith("  ") and not _AT_FRAME.match(previous)):
        thrown = _THROWN.match(line)
        return bool(thrown and (_names_exception(thrown[1]) or (not after_header and _CAMEL_CASE.match(thrown[1]))))
    return False


def level_of_bare(text: str) -> int:
    """The level of text that declares none: a trace is trouble, and the rest is unknown."""
    if is_crash(text):
        return FATAL
    return ERROR if "\n" in text and split(text)[1] else UNKNOWN


def split(body: str) -> tuple[str, Parts]:
    """A message and the exception that follows it, if any. The first line always stays in the message."""
    if "\n" not in body:
        return body, {}
    first, rest = body.split("\n", 1)
    # A failure repeats with the same trace under a message that varies.
    found = _find_cached("\n" + rest) if len(rest) < _CACHED and not begins_trace(first) else None
    if not found or "type" not in found[1]:
        found = _find(body)
    if not found:
        return body, {}
    start, parts = found
    lines = [first, *rest.split("\n")]
    return "\n".join(lines[: max(start, 1)]).rstrip(), parts | {"stack": "\n".join(lines[start:])}


def describe(stack: str) -> Parts:
    """What a trace that a structured record holds says of itself."""
    found = _find_cached(stack) if len(stack) < _CACHED else _find(stack)
    return dict(found[1]) if found else {}


def _find(text: str) -> Found:
    lines = [line[:_HEAD] for line in text.split("\n")]
    for runtime in _RUNTIMES:
        if found := runtime(lines):
            return found[0], {key: value.strip() for key, value in found[1].items() if value}
    return None


_find_cached = lru_cache(maxsize=256)(_find)


def _first(pattern: re.Pattern[str], lines: list[str], start: int = 0) -> tuple[int, re.Match[str]] | None:
    for index in range(start, len(lines)):
        if found := pattern.match(lines[index]):
            return index, found
    return None


def _names_exception(name: str) -> bool:
    last = re.split(r"[.:\\]", name)[-1]
    return last.endswith(_SUFFIXES) or (last != name and last[:1].isupper())


def _python(lines: list[str]) -> Found:
    """Of a chain, the last exception, since it is the one that escaped; of a group, the group."""
    starts = [index for index, line in enumerate(lines) if _PYTHON_START.match(line)]
    if not starts:
        return None
    parts: Parts = {}
    grouped = "Group" in lines[starts[-1]]
    for line in lines[starts[-1] + 1 :]:
        if frame := _PYTHON_FRAME.match(line):
            parts["top_frame"] = frame[1]
        elif thrown := _THROWN.match(line := line.lstrip().removeprefix("| ") if grouped else line):
            parts |= {"type": thrown[1], "message": line[thrown.end() :]}
            break
    return starts[0], parts


def _at_frames(lines: list[str]) -> Found:
    """Java, .NET and Node: a line that names the exception, then lines that begin with "at"."""
    if not (first := _first(_AT_FRAME, lines)):
        return None
    index, frame = first
    parts = {"top_frame": frame[1]}
    above = range(max(index - 30, 0), index)
    # A line of its own is surer than a name within the logger's message.
    for search in (lambda line: [_THROWN.match(line)], _THROWN.finditer):
        for start in above:
            line = lines[start].lstrip()
            for thrown in search(line):
                if thrown and _names_exception(thrown[1]):
                    message = line[thrown.end() :].split(" ---> ")[0]
                    return start, {"type": thrown[1], "message": message} | parts
    return index, parts


def _go(lines: list[str]) -> Found:
    places = [(index, place) for index, line in enumerate(lines) if index and (place := _GO_PLACE.match(line))]
    if not places:
        return None
    own = [(index, place) for index, place in places if not lines[index - 1].startswith(("runtime", "panic("))]
    index, place = (own or places)[0]
    function = lines[index - 1].rpartition("(")[0] if lines[index - 1].endswith(")") else lines[index - 1]
    parts = {"top_frame": f"{function} {place[1]}"}
    for start in range(index):
        if panic := _GO_PANIC.search(lines[start]):
            return start, {"type": panic[1], "message": panic[2]} | parts
    return (_first(_GOROUTINE, lines) or (places[0][0] - 1,))[0], parts


def _rust(lines: list[str]) -> Found:
    for index, line in enumerate(lines):
        if "panicked at" in line and (panic := _RUST_PANIC.search(line)):
            message = panic[1] or "".join(lines[index + 1 : index + 2])
            return index, {"type": "panic", "message": message, "top_frame": panic[2]}
    return None


def _ruby(lines: list[str]) -> Found:
    if not (first := _first(_RUBY_FRAME, lines)):
        return None
    index, frame = first
    parts = {"top_frame": frame[1]}
    for start in range(index, max(index - 4, -1), -1):
        line = (frame[2] or "") if start == index else lines[start].strip()
        if thrown := _RUBY_TYPE_LAST.match(line):
            return start, {"type": thrown[2], "message": thrown[1]} | parts
        if thrown := _RUBY_TYPE_FIRST.match(line):
            return start, {"type": thrown[1], "message": thrown[2]} | parts
        if (thrown := _THROWN.match(line)) and _names_exception(thrown[1]):
            return start, {"type": thrown[1], "message": line[thrown.end() :]} | parts
    return index, parts


def _php(lines: list[str]) -> Found:
    if not (first := _first(_PHP_FRAME, lines)):
        return None
    index, frame = first
    for start in range(index):
        if thrown := _PHP_THROWN.search(lines[start]):
            return start, {
                "type": thrown[1].replace("\\\\", "\\"),
                "message": thrown[2],
                "top_frame": frame[1],
            }
    return None


_RUNTIMES: tuple[Callable[[list[str]], Found], ...] = (_python, _rust, _at_frames, _go, _ruby, _php)
