"""What a stack trace says of its exception: its type, message, top frame and root cause."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice, takewhile

from loglens.formats import traces
from loglens.formats.top_frames import top_frame
from loglens.regexes import ByteRegex, alternation, deferred
from loglens.spelling import RAILS_TAGS

ExceptionParts = dict[str, str]
FoundTrace = tuple[int, ExceptionParts] | None  # the index of the trace's first line, and what it says

_CACHED = 8192  # the longest trace that is remembered
_INNER = ("---> ", "Caused by: ")
_PYTHON_START = deferred(r"(?: {0,8}\+ Exception Group )?Traceback \(most recent call last\):\s*+$")
_PYTHON_FRAME = deferred(r'[ |>]{1,16}+(File "[^"]{1,500}+", line \d++(?:, in \S++)?)')
_GO_PANIC = deferred(r"(panic|fatal error)(?: serving \S{1,100})?: (.*+)")
_RUBY_TYPE_LAST = deferred(rf"(.*) \(({traces.TYPE_NAME})\)$")
_RUBY_TYPE_FIRST = deferred(rf"{RAILS_TAGS}\s*+({traces.TYPE_NAME}) \((.*)\):$")
_PHP_FRAME = deferred(r"#\d{1,4}+ (?!\{main\}$)(.++)")
_PHP_THROWN = deferred(rf"(?:\[object\] \(|Uncaught )({traces.TYPE_NAME})(?:\(code: \w++\))?: (.*+)")
_RAILS_CAUSE = deferred(rf"{RAILS_TAGS}\s*+(?:Caused by: |Information for cause: )?({traces.TYPE_NAME}) \((.*)\):?$")
_CAUSE = deferred(r"([ \t]{0,200}+)([Cc]aused by: |Wrapped by: |\[cause\]: \[?)(.*+)")
_NUMBERED_CAUSE = deferred(r" {2,16}+(?:\d{1,3}+: )?(\S.*+)")


def may_hold_trace(text: str) -> bool:
    """If not, `split` finds no exception."""
    data = text.encode(errors="surrogatepass")
    return _SIGN.span(data, 0, len(data)) is not None


def split(body: str) -> tuple[str, ExceptionParts]:
    """A message and the exception that follows it, if any.

    The first line stays in the message, unless it only leads to the line that says what went wrong.
    """
    if "\n" not in body:
        return body, {}
    first, rest = body.split("\n", 1)
    # A failure repeats with the same trace under a message that varies.
    found = _find_cached("\n" + rest) if len(rest) < _CACHED and not traces.begins_trace(first) else None
    if not found or "type" not in found[1]:
        found = _find(body)
    if not found:
        return body, {}
    start, parts = found
    lines = [first, *rest.split("\n")]
    if _is_preamble(first) and (said := _what_went_wrong(lines, parts)):
        return said, parts | {"stack": body}
    return "\n".join(lines[: max(start, 1)]).rstrip(), parts | {"stack": "\n".join(lines[start:])}


def _is_preamble(line: str) -> bool:
    if line.startswith(("thread '", "Exception in thread ")):
        return line.endswith(":")
    return any(
        pattern.match(line) for pattern in (_PYTHON_START, traces.PYTHON_SOURCE, traces.NODE_PLACE, traces.CARET)
    )


def _what_went_wrong(lines: list[str], parts: ExceptionParts) -> str:
    """The line that gives the exception's type and message, as it was written, so that a search for it finds it."""
    kind, message = parts.get("type", ""), parts.get("message", "")
    texts = (line.strip().removeprefix("| ") for line in lines[1:])
    return next(
        (text for text in texts if kind and (text == message or (text.startswith(kind) and message in text))), ""
    )


def describe(stack: str) -> ExceptionParts:
    """What a trace that a structured record holds says of itself."""
    found = _find_cached(stack) if len(stack) < _CACHED else _find(stack)
    if found:
        return dict(found[1])
    # A record states its type and message apart, so its trace may hold causes and no frames.
    lines = [line[: traces.LONGEST_LINE] for line in stack.split("\n")]
    # .NET's console may put a whole trace on one line.
    thrown = _thrown(lines[0].partition("   at ")[0]) if traces.begins_trace(lines[0]) else {}
    return _tidy(_with_causes(thrown, lines, 0))


def _find(text: str) -> FoundTrace:
    lines = [line[: traces.LONGEST_LINE] for line in text.split("\n")]
    for runtime in _RUNTIMES:
        if found := runtime(lines):
            return found[0], _tidy(found[1])
    return None


def _tidy(parts: ExceptionParts) -> ExceptionParts:
    return {key: value.strip() for key, value in parts.items() if value}


_find_cached = lru_cache(maxsize=256)(_find)


def _first(seek: Callable[[str], re.Match[str] | None], lines: list[str]) -> tuple[int, re.Match[str]] | None:
    return next(((index, found) for index, found in enumerate(map(seek, lines)) if found), None)


def _top_frame(pattern: re.Pattern[str], lines: list[str]) -> ExceptionParts:
    """Of a trace that lists the innermost frame first."""
    return {"top_frame": top_frame(frame[1] for frame in map(pattern.match, lines) if frame)}


def _thrown(text: str) -> ExceptionParts:
    """The type and message of text that begins with an exception's name."""
    thrown = traces.THROWN.match(text)
    return {"type": thrown[1], "message": text[thrown.end() :]} if thrown else {}


def _as_cause(parts: ExceptionParts) -> ExceptionParts:
    return {f"cause_{key}": parts[key] for key in ("type", "message") if key in parts}


def _python(lines: list[str]) -> FoundTrace:
    """Of a chain, the last exception, since it is the one that escaped; of a group, the group."""
    starts = [index for index, line in enumerate(lines) if _PYTHON_START.match(line)]
    if not starts:
        return None
    parts = _python_traceback(lines, starts[-1])
    # Causes come first, each followed by a sentence that links it to the next.
    start, cause = starts[-1], {}
    for link in reversed([index for index, line in enumerate(lines[:start]) if line.startswith(traces.CHAINED)]):
        if any(map(str.strip, lines[link + 1 : start])):
            break
        above = next((index for index in reversed(range(link)) if lines[index].startswith(traces.CHAINED)), -1)
        starts = [index for index in range(above + 1, link) if _PYTHON_START.match(lines[index])]
        # An exception that was never raised has no traceback.
        starts = starts or [index for index in range(above + 1, link) if traces.THROWN.match(lines[index])]
        if not starts:
            break
        start = starts[-1]
        cause = _thrown(lines[start]) or _python_traceback(lines, start)
    return min(start, starts[0]), parts | _as_cause(cause)


def _python_traceback(lines: list[str], start: int) -> ExceptionParts:
    frames: list[str] = []
    thrown: ExceptionParts = {}
    is_group = "Group" in lines[start]
    for line in islice(lines, start + 1, None):
        if frame := _PYTHON_FRAME.match(line):
            frames.append(frame[1])
        elif thrown := _thrown(line.lstrip().removeprefix("| ") if is_group else line):
            break
    return {"top_frame": top_frame(reversed(frames))} | thrown


def _python_syntax_error(lines: list[str]) -> FoundTrace:
    found = _first(traces.PYTHON_SOURCE.match, lines)
    return found and (found[0], _python_traceback(["", *lines[found[0] :]], 0))


def _node_value(lines: list[str]) -> FoundTrace:
    """Node has no frames for a thrown value that is not an Error, and prints it below the caret."""
    caret = _first(traces.CARET.match, lines) if lines[-1].startswith("Node.js v") else None
    value = next(filter(str.strip, lines[caret[0] + 1 : -1]), "") if caret else ""
    return (0, {"type": "Uncaught", "message": value}) if value else None


def _at_frames(lines: list[str]) -> FoundTrace:
    """Java, .NET and Node: a line that names the exception, then lines that begin with "at"."""
    if not (first := _first(traces.AT_FRAME.match, lines)):
        return None
    index = first[0]
    start, parts = _named_above(lines, index) or (index, {})
    # .NET names every inner exception before the first frame, the innermost last.
    _, arrow, innermost = "\n".join(lines[start:index]).rpartition("---> ")
    cause = _as_cause(_thrown(innermost.partition("\n")[0])) if arrow else {}
    indent = len(lines[index]) - len(lines[index].lstrip())
    return start, _with_causes(parts | _top_frame(traces.AT_FRAME, lines[index:]) | cause, lines[start:], indent)


def _named_above(lines: list[str], frame: int) -> FoundTrace:
    above = [index for index in range(max(frame - 30, 0), frame) if not lines[index].lstrip().startswith(_INNER)]
    # A line of its own is surer than a name within the logger's message.
    for search in (lambda line: [traces.THROWN.match(line)], traces.THROWN.finditer):
        for start in above:
            line = lines[start].lstrip()
            for thrown in search(line):
                if thrown and traces.names_exception(thrown[1]):
                    return start, {"type": thrown[1], "message": line[thrown.end() :].split(" ---> ")[0]}
    return None


def _with_causes(parts: ExceptionParts, lines: list[str], frame_indent: int) -> ExceptionParts:
    for index, found in enumerate(map(_CAUSE.match, lines)):
        if not found:
            continue
        indent, link, text = found.groups()
        # Java indents the causes of a suppressed exception as far as frames. Node indents each cause further.
        if len(indent) >= max(frame_indent, 1) and not link.startswith("[cause]"):
            continue
        if link.startswith("Wrapped"):  # logback can print the root first
            frame = _tidy(_top_frame(traces.AT_FRAME, lines[index + 1 :]))
            parts = _as_cause(parts) | parts | _thrown(text) | frame
        elif cause := _thrown(text.removesuffix(" {").removesuffix("]") if link.endswith("[") else text):
            parts = parts | _as_cause(cause)
    return parts


def _go(lines: list[str]) -> FoundTrace:
    places = [(index, place) for index, line in enumerate(lines) if index and (place := traces.GO_PLACE.match(line))]
    if not places:
        return None
    index = places[0][0]
    others = _first(traces.GOROUTINE.match, lines[index:])  # The other goroutines did not panic.
    end = index + others[0] if others else len(lines)
    frames = (f"{_go_function(lines[row - 1])} {place[1]}" for row, place in places if row < end)
    parts = {"top_frame": top_frame(frames)}
    if not (found := _first(_GO_PANIC.search, lines[:index])):
        return (_first(traces.GOROUTINE.match, lines) or (index - 1,))[0], parts
    start, panic = found
    first = {"type": panic[1], "message": panic[2].removesuffix(" [recovered]")}
    # A deferred function that panics in its turn is listed below the panic that it interrupted.
    later = [line.removeprefix("\tpanic: ") for line in lines[start:index] if line.startswith("\tpanic: ")]
    if later and later[-1] != first["message"]:
        return start, {"type": "panic", "message": later[-1]} | parts | _as_cause(first)
    return start, first | parts


def _go_function(call: str) -> str:
    return call.rpartition("(")[0] if call.endswith(")") else call


def _rust(lines: list[str]) -> FoundTrace:
    for index, line in enumerate(lines):
        if "panicked at" in line and (panic := traces.RUST_PANIC.search(line)):
            message = panic[1] or "".join(lines[index + 1 : index + 2])
            return index, {"type": "panic", "message": message, "top_frame": panic[2]} | _listed_cause(lines[index:])
    return None


def _rust_error(lines: list[str]) -> FoundTrace:
    """The report of anyhow, eyre or Cargo: a sentence and a list of its causes, none with a type."""
    if not (cause := _listed_cause(lines)):
        return None
    start = next((index for index in reversed(range(lines.index("Caused by:"))) if lines[index].strip()), 0)
    message = lines[start].removeprefix("Error: ").removeprefix("error: ")
    return (start, {"type": "Error", "message": message} | cause) if message else None


def _listed_cause(lines: list[str]) -> ExceptionParts:
    if "Caused by:" not in lines:
        return {}
    below = lines[len(lines) - lines[::-1].index("Caused by:") :]
    listed = [found for found in takewhile(bool, map(_NUMBERED_CAUSE.match, below)) if found]
    numbered = [found for found in listed if found[0].lstrip() != found[1]]
    return _as_cause({"type": "Error", "message": (numbered[-1] if numbered else listed[0])[1]}) if listed else {}


def _ruby(lines: list[str]) -> FoundTrace:
    if not (first := _first(traces.RUBY_FRAME.match, lines)):
        return None
    index, frame = first
    parts = _top_frame(traces.RUBY_FRAME, lines[index:]) | _ruby_cause(lines, index)
    for start in range(index, max(index - 8, -1), -1):
        line = (frame[2] or "") if start == index else lines[start].strip()
        if start < index and _is_rails_cause(lines, start):
            continue
        if thrown := _RUBY_TYPE_LAST.match(line):
            return start, {"type": thrown[2], "message": thrown[1]} | parts
        if thrown := _RUBY_TYPE_FIRST.match(line):
            return start, {"type": thrown[1], "message": thrown[2]} | parts
        if (thrown := traces.THROWN.match(line)) and traces.names_exception(thrown[1]):
            return start, _thrown(line) | parts
    return index, parts


def _ruby_cause(lines: list[str], first_frame: int) -> ExceptionParts:
    """Ruby prints each cause as it does the exception, below it. Rails lists them by type and message."""
    for index in reversed(range(1, len(lines))):
        frame = traces.RUBY_FRAME.match(lines[index]) if index > first_frame else None
        if frame and (thrown := _RUBY_TYPE_LAST.match(frame[2] or "")):
            return _as_cause({"type": thrown[2], "message": thrown[1]})
        if (thrown := _RAILS_CAUSE.match(lines[index])) and _is_rails_cause(lines, index):
            return _as_cause({"type": thrown[1], "message": thrown[2]})
    return {}


def _is_rails_cause(lines: list[str], index: int) -> bool:
    if "Caused by: " in lines[index] or "Information for cause: " in lines[index]:
        return True
    listed = takewhile(_RAILS_CAUSE.match, reversed(lines[max(index - 8, 0) : index + 1]))
    heading = index - len(list(listed))
    return 0 <= heading < index and lines[heading].endswith("Causes:")


def _php(lines: list[str]) -> FoundTrace:
    index = next((index for index, line in enumerate(lines) if line.startswith("#0 ")), 0)
    if not (found := _first(_PHP_THROWN.search, lines[:index])):
        return None
    return found[0], _php_chain(_php_thrown(found[1]) | _top_frame(_PHP_FRAME, lines[index:]), lines[index:])


def _php_chain(parts: ExceptionParts, lines: list[str]) -> ExceptionParts:
    """PHP prints the root first, and each wrapper after "Next". Monolog prints the root last."""
    for index, line in enumerate(lines):
        if thrown := traces.PHP_NEXT.match(line):
            parts = _as_cause(parts) | parts | _php_thrown(thrown) | _tidy(_top_frame(_PHP_FRAME, lines[index:]))
        elif line.startswith("[previous exception] ") and (thrown := _PHP_THROWN.search(line)):
            parts = parts | _as_cause(_php_thrown(thrown))
    return parts


def _php_thrown(thrown: re.Match[str]) -> ExceptionParts:
    return {"type": thrown[1].replace("\\\\", "\\"), "message": thrown[2]}


# Each finds nothing in a text that lacks its sign.
_RUNTIMES: dict[Callable[[list[str]], FoundTrace], str] = {
    _python: r"Traceback \(",
    _rust: "panicked at",
    _at_frames: r"(?m:^)[^!-~\n]+at ",
    _go: r"\.go:",
    _ruby: ":in ",
    _php: "#0 ",
    _rust_error: "Caused by:",
    _python_syntax_error: 'File "',
    _node_value: r"Node\.js v",
}
_SIGN = ByteRegex(alternation(_RUNTIMES.values()))
