"""`loglens redact`: a masked copy of a file, for people who would rather serve that."""

import io
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, TextIO

from loglens import limits
from loglens.cli import options
from loglens.errors import Refusal
from loglens.masking import Masker
from loglens.reply import printable
from loglens.sources.streams import DAMAGE, container_of, decoder_for, is_compressed


def run(command: str, arguments: list[str]) -> int:
    parser = options.Parser(
        command, "Write a masked copy of FILE to stdout, in UTF-8, and count what was hidden on stderr."
    )
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="it may be compressed (default: stdin)")
    options.add_masking_options(parser)
    flags = parser.parse_args(arguments)
    masker, encoding = Masker(options.read_policy(flags)), options.read_encoding(flags)
    counts: Counter[str] = Counter()
    dropped: list[None] = []
    is_terminal = sys.stdout.isatty()
    with _opened(flags.file) as file:
        for line in masker.redact_stream(_lines(_decoded(file, encoding), dropped), counts):
            shown = "\t".join(map(printable, line.rstrip("\r\n").split("\t"))) + "\n" if is_terminal else line
            sys.stdout.buffer.write(shown.encode(errors="replace"))
    sys.stdout.buffer.flush()
    hidden = ", ".join(f"{category} {count}" for category, count in counts.most_common())
    print(f"masked {counts.total()}" + (f": {hidden}" if hidden else ""), file=sys.stderr)
    if dropped:
        print(f"left out {len(dropped)} of the lines, for being over 1 MiB", file=sys.stderr)
    return 0


def _opened(path: str) -> Any:
    try:
        return nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb")
    except OSError as error:
        raise Refusal(f"{path!r} cannot be read ({error.strerror})", "name a log file, or pipe one in") from None


def _decoded(file: Any, encoding: str) -> TextIO:
    """The same table of leading bytes as for a served file: a secret in UTF-16 would pass unseen."""
    container = container_of(file.peek(8))
    if container and is_compressed(container):
        file = decoder_for(container, file)
        container = container_of(file.peek(8))
    return io.TextIOWrapper(
        file, encoding if not container or is_compressed(container) else container, "replace", newline="\n"
    )


def _lines(text: TextIO, dropped: list[None]) -> Iterator[str]:
    """A line over the limit is not masked in parts, since a secret could lie across two."""
    try:
        while line := text.readline(limits.LINE_BYTES + 1):
            while line and not line.strip("\0"):  # the hole that copytruncate leaves
                line = text.readline(limits.LINE_BYTES + 1)
            line = line.lstrip("\0") + (
                text.readline(limits.LINE_BYTES) if line[:1] == "\0" and line[-1] != "\n" else ""
            )
            if len(line) <= limits.LINE_BYTES or line.endswith("\n"):
                yield line
                continue
            dropped.append(None)
            while line and not line.endswith("\n"):
                line = text.readline(limits.LINE_BYTES)
    except DAMAGE:
        raise Refusal("The input is cut short or damaged, so the copy is incomplete", "check the file") from None
