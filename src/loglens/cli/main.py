"""Chooses the command. Each is imported only when it is run, so that none pays for the others."""

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from loglens import __version__, limits
from loglens.errors import OUT_OF_MEMORY, Refusal

if TYPE_CHECKING:
    from loglens.settings import Settings

# A command's module, its function there, and what it does.
COMMANDS = {
    "demo": ("demo", "run", "investigate a small made-up incident through the real server"),
    "sources": ("investigate", "run", "list the log files"),
    "query": ("investigate", "run", "search for events"),
    "context": ("investigate", "run", "show what surrounds FILE:LINE"),
    "patterns": ("investigate", "run", "group events into patterns"),
    "compare": ("investigate", "run", "find when trouble began, and what changed"),
    "aggregate": ("investigate", "run", "count, group and chart events"),
    "explain": ("investigate", "run", "find what some events have in common"),
    "failure": ("investigate", "run", "say why a CI job, build, test run or deploy failed"),
    "report": ("report", "run", "write the findings as one masked HTML page"),
    "reveal": ("reveal", "run", "print the address behind a pseudonym"),
    "redact": ("redact", "run", "write a masked copy of a file"),
    "config": ("setup", "config", "print the snippet for an MCP client"),
    "doctor": ("setup", "doctor", "check this installation, and which files would be served"),
    "audit": ("verify", "run", "verify an audit log's chain"),
}


def run(argv: Sequence[str] | None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    # The SDK imports OpenTelemetry, which these can crash or point at a collector.
    for name in [name for name in os.environ if name.upper().startswith("OTEL_")]:
        del os.environ[name]
    try:
        with _ungrouped_errors(), _rare_collections():
            is_command = arguments and arguments[0] in COMMANDS
            return _run_command(arguments[0], arguments[1:]) if is_command else _serve(arguments)
    except Refusal as refusal:
        _complain(refusal)
        return 2
    except MemoryError as error:
        error.__traceback__ = None  # Its frames hold what filled the memory.
        _complain(OUT_OF_MEMORY)
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if not (isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == 22)):
            _complain(Refusal(f"Input or output failed ({error.strerror})", "check the files and the disk"))
            return 1
        with suppress(OSError, ValueError):  # or Python would report it again on its way out
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.unraisablehook = _report_unless_from_a_pipe
        return 0


def _report_unless_from_a_pipe(unraisable: "sys.UnraisableHookArgs") -> None:
    """The SDK writes to a duplicate of stdout, which fails once more when Python finalizes it."""
    if not isinstance(unraisable.exc_value, OSError):
        sys.__unraisablehook__(unraisable)


@contextmanager
def _ungrouped_errors() -> Iterator[None]:
    """The SDK's task groups wrap whatever ends them, such as a closed pipe, a refusal or Ctrl-C."""
    try:
        yield
    except BaseExceptionGroup as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None


def _run_command(name: str, arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    module, function, _ = COMMANDS[name]
    with _loading():
        command = getattr(importlib.import_module(f"loglens.cli.{module}"), function)
    status: int = command(name, arguments)
    sys.stdout.flush()
    return status


def _complain(refusal: Refusal) -> None:
    from loglens.masking import Masker, Policy
    from loglens.server.reply import masked, printable

    print(f"loglens: {printable(masked(str(refusal), Masker(Policy(b'', pseudonyms=False))))}", file=sys.stderr)


def _serve(arguments: list[str]) -> int:
    if "--version" in arguments:
        print(f"loglens {__version__}")
        return 0
    with _loading():
        from concurrent.futures import ThreadPoolExecutor

        from loglens.server.session import Session

        session = Session(_server_settings(arguments))
        if sys.stdin.isatty():
            session.warn(
                "waiting for an MCP client on stdin. To look at logs yourself, press Ctrl-C and see: loglens --help"
            )
        with ThreadPoolExecutor(1) as thread:  # The engines compile without Python's lock, beside the SDK's import.
            thread.submit(session.compile_ahead)  # If that fails, the first call meets the same fault and tells of it.
            from loglens.server.stdio import serve
    with closing(session):
        serve(session)
    return 0


def _server_settings(arguments: list[str]) -> "Settings":
    from loglens.cli import options

    listed = "\n".join(f"  {name:10} {purpose}" for name, (_, _, purpose) in COMMANDS.items())
    parser = options.Parser(
        "",
        "A read-only MCP server, on stdio, that lets an AI agent investigate the log files under each ROOT.",
        f"commands for people (loglens COMMAND --help):\n{listed}",
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    options.add_serving_options(parser)
    options.add_client_options(parser)
    return options.read_settings(parser.parse_intermixed_args(arguments))


@contextmanager
def _rare_collections() -> Iterator[None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(limits.OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Python would look through every object on its way out.
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()


@contextmanager
def _loading() -> Iterator[None]:
    """Importing makes many objects and no garbage, and looking through them is a good part of a launch."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
