"""The tools as commands."""

import sys
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from loglens import limits
from loglens.cli import options, render
from loglens.cli.calls import Caller, joined
from loglens.cli.pipe import EventPipe
from loglens.cli.places import Place, Places
from loglens.cli.screen import console
from loglens.cli.wording import Result
from loglens.errors import Refusal
from loglens.server.reply import serialize
from loglens.sources.roots import STDIN_NAME, matches_glob
from loglens.tools import TOOLS, get_context
from loglens.tools.events import FIELDS
from loglens.tools.tool import Tool

_TOOLS = {
    "sources": "list_sources",
    "query": "query_logs",
    "context": "get_context",
    "patterns": "find_patterns",
    "compare": "compare_windows",
    "aggregate": "aggregate_logs",
    "explain": "explain_events",
    "failure": "explain_failure",
}
_HELP = {
    "sources": "a file's name, or a glob; repeatable",
    "baseline_sources": "the name of a known good run's file, or a glob; repeatable",
    "fields": "a field to show, or a glob; repeatable (default: all)",
    "limit": "rows to show (default: a screenful on a terminal, else all)",
}
_MORE_ROWS = "There may be more rows; raise --limit, or pipe the output to get all."
_IF_TRUNCATED = {
    "explain_failure": "Less telling lines were left out; raise --max-bytes to see them.",
    "get_context": "The farthest events were left out; ask for the context of the last one shown.",
}
_SCREENFUL = 40
# explain_failure fills the room that it is given, with ever less telling lines.
_EXCERPT_BYTES = 8000


def run(command: str, arguments: list[str]) -> int:
    tool = TOOLS[_TOOLS[command]]
    # To argparse, the place -:12 would be a flag.
    arguments = [STDIN_NAME + word[1:] if command == "context" and word[:2] == "-:" else word for word in arguments]
    flags = _parser(command, tool).parse_intermixed_args(arguments)
    given = {
        name.removeprefix("tool_"): value
        for name, value in vars(flags).items()
        if name.startswith("tool_") and value is not None
    }
    if given.get("limit", 1) < 1:
        raise Refusal("--limit is not a positive number", "give the number of rows to show")
    if FIELDS in tool.arguments:  # A terminal has room for them all.
        given.setdefault(FIELDS.name, ["*"])
    place = Place.read(flags.place) if command == "context" else None
    if place and not flags.roots:
        flags.roots = [place.root()]
    with (
        closing(Caller(options.read_settings(flags, may_read_stdin=True))) as caller,
        closing(Places(caller)) as places,
    ):
        _resolve_ids(caller, given)
        is_plain = given.get(FIELDS.name) == ["*"] and not (flags.json or given.keys() & {"by", "limit"})
        if command == "query" and is_plain and not sys.stdout.isatty():
            caller.print_notes(caller.stream(given, EventPipe(places)))
            return 0
        pages: Iterable[Result]
        if place:
            pages = [_context(caller, places.event_at(place), given)]
        elif command == "failure":
            pages = [caller.first_page(tool.name, {"max_bytes": _EXCERPT_BYTES} | given)]
        else:
            limit = given.pop("limit", _SCREENFUL if sys.stdout.isatty() and not flags.json else None)
            pages = caller.pages(tool.name, given, limit)
        if flags.json:
            _print_json(tool.name, pages)
        else:
            _show(caller, places, tool.name, pages)
    return 0


def _parser(command: str, tool: Tool) -> options.Parser:
    parser = options.Parser(command, tool.purpose)
    if command == "context":
        parser.add_argument("place", metavar="FILE:LINE", help="as query prints it; no ROOT is needed")
    parser.add_argument("--json", action="store_true", help="print the tool's result as JSON, its pages joined")
    add = parser.add_argument_group(f"arguments of {tool.name}").add_argument
    for argument in tool.arguments:
        name, flag = argument.name, "--" + argument.name.replace("_", "-")
        common: dict[str, Any] = {"dest": f"tool_{name}", "help": _HELP.get(name, argument.description)}
        is_cursor = name == "after" and argument.kind == "string"
        if is_cursor or name in ("continuation_token", "event_id"):
            continue  # None of them outlives a process.
        if name == "redact":
            add(flag, metavar="BOOLEAN", **common)
        elif argument.kind == "boolean":
            add(flag, action="store_const", const=True, **common)
        else:
            action = "append" if argument.kind == "array" else "store"
            add(
                flag, action=action, type=int if name == "limit" else str, metavar=name.split("_")[-1].upper(), **common
            )
    options.add_serving_options(parser, "--exclude" if command == "sources" else "--exclude-files")
    return parser


def _resolve_ids(caller: Caller, given: dict[str, Any]) -> None:
    """Ids last only as long as a process, so files are given by name, and a pattern is found again."""
    for argument in {"sources", "baseline_sources"} & given.keys():
        sources = caller.listing().sources
        given[argument] = [one.id for one in sources if any(matches_glob(one.name, glob) for glob in given[argument])]
        if not given[argument]:
            raise Refusal(f"No file matches --{argument.replace('_', '-')}", "see the names with: loglens sources ROOT")
    if wanted := given.get("pattern"):
        taken = {argument.name for argument in TOOLS["find_patterns"].arguments} - {"pattern", "limit", "sort"}
        for filters in ({name: value for name, value in given.items() if name in taken}, {}):
            if any(row["id"] == wanted for page in caller.pages("find_patterns", filters) for row in page["patterns"]):
                return
        raise Refusal(
            "--pattern is not a pattern of these logs", "take an id from loglens patterns, and give the same filters"
        )


def _context(caller: Caller, event_id: str, given: dict[str, Any]) -> Result:
    try:
        return caller.first_page("get_context", {"event_id": event_id, "max_bytes": limits.RESULT_BYTES} | given)
    except Refusal as refusal:
        if refusal.args[0] != get_context.NOT_THERE:
            raise
        raise Refusal("No event is at that place, which may be a header or too long a line", "try the next") from None


def _print_json(tool: str, pages: Iterable[Result]) -> None:
    """Events are written as they come, since there may be more than memory holds."""
    whole: Result = {}
    is_streamed, separator = tool == "query_logs", ""
    for page in pages:
        if is_streamed:
            sys.stdout.write("" if whole else '{"logs":[')
            for event in page.pop("logs"):
                sys.stdout.write(separator + serialize(event))
                separator = ","
        whole = joined(whole, page)
    print("]," + serialize(whole)[1:] if is_streamed else serialize(whole))


def _show(caller: Caller, places: Places, tool: str, pages: Iterable[Result]) -> None:
    screen = console()
    whole: Result = {}
    for page in pages:
        rows = [*page.get("logs", ()), *page.get("excerpts", ())]
        for row, place in zip(rows, places.of_ids(row["id"] for row in rows), strict=True):
            # An excerpt may begin in the middle of its record.
            row["place"] = f"{place.rpartition(':')[0]}:{row['line']}" if "line" in row else place
        if tool == "query_logs":
            render.RENDERERS[tool](screen, page)
            del page["logs"]
        whole = joined(whole, page)
    if tool != "query_logs":
        render.RENDERERS[tool](screen, whole)
    caller.print_notes(whole, *[_IF_TRUNCATED.get(tool, _MORE_ROWS)] * whole["truncated"])
