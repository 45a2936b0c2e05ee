"""How cost grows with size, each figure beside the same job on less data. Memory is read from /proc."""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from statistics import median

from harness import COMMAND, Server, record, write

from benchmark.corpus import NEEDLE, Corpus, write_corpus
from benchmark.peers import fill_page_cache, timed

_GIB = 1 << 30
_BARE_SERVER = """
import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
async def tools(context, params):
    return types.ListToolsResult(tools=[])
async def main():
    server = Server("bare", on_list_tools=tools)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
anyio.run(main)
"""


@contextmanager
def peak_memory(server: Server) -> Iterator[list[int]]:
    """Afterwards the list holds the MiB of the server's and each worker's own peak, added up."""
    peaks: dict[str, int] = {}
    done, total = threading.Event(), []

    def watch() -> None:
        is_last = False
        while not is_last:
            is_last = done.wait(0.05)
            with suppress(OSError, IndexError):
                threads = Path(f"/proc/{server.process.pid}/task").iterdir()
                for pid in [
                    str(server.process.pid),
                    *(pid for task in threads for pid in (task / "children").read_text().split()),
                ]:
                    peaks[pid] = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield total
    finally:
        done.set()
        watcher.join()
        total.append(sum(peaks.values()) >> 10)


def _seeks(corpus: Corpus) -> dict[str, float]:
    with closing(Server(corpus.path)) as server:
        pages = server.pages("query_logs")
        page = next(pages)
        event = page["logs"][0]["id"]
        return {
            "The newest page": median(timed(lambda: server.call("query_logs"))[0] for _ in range(9)),
            "A later page": median(timed(lambda: next(pages))[0] for _ in range(200)),
            "get_context": median(timed(lambda: server.call("get_context", event_id=event))[0] for _ in range(9)),
        }


def _scans(corpus: Corpus) -> dict[str, float]:
    size = corpus.path.stat().st_size / _GIB
    fill_page_cache(corpus.path)
    with closing(Server(corpus.path)) as server, peak_memory(server) as memory:
        search, found = timed(lambda: server.events(text=NEEDLE))
        count, counted = timed(lambda: server.summary("aggregate_logs"))
        patterns, grouped = timed(lambda: server.summary("find_patterns", min_level="error"))
    if (len(found), counted["levels"], grouped["total"]) != (corpus.needles, corpus.levels, corpus.errors.total()):
        raise SystemExit("a full scan gave a wrong answer")
    per_gib = {"Find an id": search, "Count by level": count, "Error patterns": patterns}
    return {f"{name}, s/GiB": seconds / size for name, seconds in per_gib.items()} | {"Peak memory, MiB": memory[0]}


def _side_by_side(sizes: tuple[str, str], small: dict[str, float], large: dict[str, float]) -> None:
    print(f"\n| | {sizes[0]} | {sizes[1]} | Larger over smaller |\n|---|--:|--:|--:|")
    for name in small:
        print(f"| {name} | {small[name]:.3g} | {large[name]:.3g} | {large[name] / small[name]:.2f} |", flush=True)


def growth(folder: Path) -> None:
    small, medium, large = (write_corpus(folder / f"{size}.jsonl", size) for size in (_GIB // 10, _GIB, 10 * _GIB))
    _side_by_side(("100 MiB, s", "10 GiB, s"), _seeks(small), _seeks(large))
    _side_by_side(("1 GiB", "10 GiB"), _scans(medium), _scans(large))
    for corpus in (small, medium, large):
        corpus.path.unlink()


def many_files(folder: Path) -> None:
    for nth in range(10_000):
        events = [(nth + line / 20, f"parcel {nth}x{line} scanned") for line in range(20)]
        as_text = [f"{json.loads(record(*event))['time']} INFO depot.scanner: {event[1]}" for event in events]
        write(folder / f"{nth % 100}" / f"{nth}.log", as_text if nth % 2 else [record(*event) for event in events])
    print("\n| 10,000 files, first call of a new server | s | Complete |\n|---|--:|---|")
    for tool, arguments in (
        ("list_sources", {}),
        ("query_logs", {"text": "parcel 77x7 "}),
        ("query_logs", {}),
        ("aggregate_logs", {}),
    ):
        with closing(Server(folder, prefix=("prlimit", "--nofile=1024"))) as server:
            seconds, result = timed(lambda: server.call(tool, **arguments))  # noqa: B023
        print(f"| {tool} {json.dumps(arguments)} | {seconds:.2g} | {result['complete']} |", flush=True)


def ceiling(folder: Path) -> None:
    corpus = write_corpus(folder / "ceiling.jsonl", 50 * _GIB)
    print(f"\n| {corpus.path.stat().st_size / _GIB:.2f} GiB, one call | s | Complete |\n|---|--:|---|")
    with closing(Server(corpus.path)) as server, peak_memory(server) as memory:
        calls = [
            ("list_sources", {}),
            ("query_logs", {}),
            ("get_context", {"event_id": server.call("query_logs")["logs"][0]["id"]}),
        ]
        calls += [
            ("query_logs", {"text": NEEDLE}),
            ("find_patterns", {}),
            ("compare_windows", {}),
            ("aggregate_logs", {}),
        ]
        for tool, arguments in calls:
            seconds, result = timed(lambda: server.call(tool, **arguments))  # noqa: B023
            print(f"| {tool} {', '.join(arguments)} | {seconds:.3g} | {result['complete']} |", flush=True)
        seconds, pages = timed(lambda: list(server.pages("aggregate_logs")))
    verdict = "the exact total" if pages[-1]["levels"] == corpus.levels else "A WRONG TOTAL"
    print(f"\nResuming reached {verdict}, {pages[-1]['total']:,}, in {len(pages)} calls and {seconds:.0f} s.")
    print(f"Peak memory: {memory[0]} MiB.")
    corpus.path.unlink()


def launch(folder: Path, rounds: int) -> None:
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    requests = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages).encode()

    def seconds_to_tools(command: list[str]) -> float:
        def start() -> subprocess.Popen[bytes]:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
            process.stdin.write(requests)
            answers = open(process.stdout.fileno(), "rb", closefd=False)  # noqa: SIM115
            answers.readline(), answers.readline()
            return process

        seconds, process = timed(start)
        process.communicate()
        return seconds

    commands = [*COMMAND, str(folder)], [sys.executable, "-c", _BARE_SERVER]
    pairs = [tuple(map(seconds_to_tools, commands)) for _ in range(5 * rounds + 1)][1:]  # the first fills the caches
    ours, bare = map(median, zip(*pairs, strict=True))
    ratio = median(ours / bare for ours, bare in pairs)
    print(f"\nLaunch to tools/list: {ours:.2f} s, a bare SDK server {bare:.2f} s: {ratio:.2f} times.")
