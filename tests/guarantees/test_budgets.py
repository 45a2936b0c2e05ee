"""Guarantee 5: every call is bounded, says so, and can be continued."""

import base64
import gc
import gzip
import json
import re
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from guarantees.support import (
    MIB,
    arguments_for,
    audit_lines,
    eventually,
    open_files,
    start_scan,
    takes,
    with_proc,
    with_workers,
    workers_of,
)
from harness import WIDE, Server, messages, record, write

from loglens import limits
from loglens.errors import Refusal
from loglens.execute.budget import Budget
from loglens.server import tokens
from loglens.server.admission import Admission
from loglens.server.tokens import ContinuationTokens
from loglens.tools import TOOLS

PAGED = [tool for tool in TOOLS if takes(tool, "continuation_token")]
EVENTS = 1200
WORDS = ["alpha", "bravo charlie", "delta echo foxtrot", "golf hotel india juliet"]


def message(n):
    return f"{WORDS[n % 4] if n else 'first of all'} {n}"


def line(n):
    """Two of the hosts fail, so that there is more than one factor to page through."""
    level, wide = "error" if n % 10 < 2 else "info", ["é" + "x" * 290] * 25 * (n > 1040)
    return record(n, message(n), level, host=f"web-{n % 10}", wide=wide)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    root = tmp_path_factory.mktemp("budgets")
    for part in range(3):
        numbers = range(part, EVENTS, 3)
        write(root / f"{part}.log", map(line, numbers))
    return root


@pytest.fixture(scope="module")
def server(logs):
    yield (server := Server(logs, "--allow-raw"))
    server.close()


def first_page(client, tool):
    query = arguments_for(client, tool, limit=1)
    return query, client.call(tool, **query)["continuation_token"]


def test_a6_a_result_ends_at_1000_events(server):
    result = server.call("query_logs", order="oldest", **WIDE)
    assert (len(result["logs"]), result["truncated"], result["complete"]) == (1000, True, True)


def test_a6_context_ends_at_1000_events(served):
    server, root = served
    write(root / "app.log", (record(n, "tick") for n in range(EVENTS)))
    context = server.call("get_context", event_id=server.events()[600]["id"], before=1000, after=1000, max_bytes=MIB)
    assert (len(context["logs"]), context["truncated"]) == (1000, True)


def test_a6_a_result_ends_at_1_mib(server):
    text = server.text("query_logs", fields=["*"], **WIDE)
    result = json.loads(text)
    assert MIB - 10_000 < len(text.encode()) <= MIB
    assert len(result["logs"]) < 1000
    assert result["truncated"]


@pytest.mark.parametrize("tool", TOOLS)
def test_a6_every_tool_keeps_to_max_bytes_and_no_caller_lifts_the_caps(server, tool):
    whole = server.text(tool, **arguments_for(server, tool, max_bytes=4000))
    most = min(len(whole.encode()) - 50, 2000)
    cut = server.text(tool, **arguments_for(server, tool, max_bytes=most))
    assert len(cut.encode()) <= most
    assert json.loads(cut)["truncated"]
    assert "max_bytes" in server.error(tool, **arguments_for(server, tool, max_bytes=MIB + 1))
    assert "limit" in server.error(tool, **arguments_for(server, tool, limit=1001))


@pytest.mark.parametrize("order", ["oldest", "newest"])
def test_a6_paging_gives_each_event_once(server, order):
    expected = [message(n) for n in range(EVENTS)][:: 1 if order == "oldest" else -1]
    assert messages(server.events(order=order, limit=333, max_bytes=300_000)) == expected


def test_a6_the_time_limit_ends_a_scan_and_a_token_finishes_it(root, configure):
    for part in range(3):
        (root / f"{part}.gz").write_bytes(gzip.compress(f"{record(part, message(part))}\n".encode()))
    server = configure(root, "--time-limit", "0.000001")
    for tool in PAGED:
        pages = list(server.pages(tool, **WIDE))
        assert not pages[0]["complete"], tool
        assert pages[0]["coverage"]["bytes_read"] < pages[0]["coverage"]["bytes_total"], tool
        assert pages[-1]["complete"], tool
    assert server.summary("aggregate_logs")["total"] == server.summary("find_patterns")["total"] == 3
    assert messages(server.events()) == [message(n) for n in range(3)]


def test_a6_calls_past_four_wait_and_past_32_waiting_are_refused(tmp_path, endless_log, serve):
    audit_log = tmp_path / "audit.jsonl"
    server = serve(endless_log, "--time-limit", 100_000, "--audit-log", audit_log)

    def outcomes(count):
        eventually(lambda: len(audit_lines(audit_log)) >= count)
        return [line["outcome"] for line in audit_lines(audit_log)]

    running = [start_scan(server) for _ in range(4)]
    waiting = [server.send("tools/call", name="list_sources") for _ in range(33)]
    refused = server.first_answered(waiting)
    assert "limit on concurrent calls" in str(server.reply_to(refused))
    waiting.remove(refused)
    server.notify("notifications/cancelled", requestId=waiting.pop())
    assert outcomes(2) == ["refused", "cancelled"]

    for id in running:
        server.notify("notifications/cancelled", requestId=id)
    assert all(endless_log.name in str(server.reply_to(id)) for id in waiting)
    assert sorted(outcomes(37)[2:]) == ["cancelled"] * 4 + ["ok"] * 31


def test_a6_a_call_waits_no_longer_than_the_time_limit():
    admission = Admission()
    with ExitStack() as running:
        for _ in range(4):
            running.enter_context(admission.turn(Budget(0)))
        with pytest.raises(Refusal, match="time limit passed"), admission.turn(Budget(0)):
            pass
    with admission.turn(Budget(0)):
        pass


@with_proc
@with_workers
def test_a6_a_cancelled_call_stops_its_workers(tmp_path, endless_log, serve):
    audit_log = tmp_path / "audit.jsonl"
    server = serve(endless_log, "--time-limit", 100_000, "--audit-log", audit_log)
    id = start_scan(server)
    processes = [server.process.pid, *eventually(lambda: workers_of(server))]
    eventually(lambda: any(endless_log.resolve() in open_files(pid) for pid in processes[1:]))
    server.notify("notifications/cancelled", requestId=id)
    (line,) = eventually(lambda: audit_lines(audit_log))
    assert line["outcome"] == "cancelled"
    assert not any(endless_log.resolve() in open_files(pid) for pid in processes)
    read = sum(int(re.match(r"rchar: (\d+)", Path(f"/proc/{pid}/io").read_text())[1]) for pid in processes)
    assert read < endless_log.stat().st_size


@pytest.mark.parametrize("tool", PAGED)
def test_a6_an_altered_token_is_refused(server, tool):
    query, token = first_page(server, tool)
    altered = [token[:at] + ("0" if token[at] != "0" else "1") + token[at + 1 :] for at in range(len(token))]
    for forged in (*altered, token[:-1], token + "a", token.upper(), "é"):
        assert "altered" in server.error(tool, **query, continuation_token=forged)
    once, again = (server.call(tool, **query, continuation_token=token) for _ in range(2))
    assert once | {"continuation_token": None} == again | {"continuation_token": None}


@pytest.mark.parametrize("tool", PAGED)
def test_a6_a_token_is_bound_to_its_tool_query_files_and_mode(server, tool):
    query, token = first_page(server, tool)
    source = server.sources()["0.log"]["id"]
    others = {"text": "alpha", "sources": [source], "name": "0.log", "order": "oldest", "redact": False}
    for name, value in others.items():
        if takes(tool, name):
            assert "another query" in server.error(tool, **query | {name: value}, continuation_token=token)
    for other in set(PAGED) - {tool}:
        assert "another query" in server.error(other, continuation_token=token)
    raw = server.call(tool, **query, redact=False)["continuation_token"]
    assert "another query" in server.error(tool, **query, continuation_token=raw)


def test_a6_a_token_is_worth_nothing_to_another_process(server, served):
    query, token = first_page(server, "query_logs")
    assert "restarted" in served[0].error("query_logs", **query, continuation_token=token)


@pytest.mark.parametrize("tool", PAGED)
def test_a6_a_token_carries_no_log_content(server, tool):
    _, token = first_page(server, tool)
    assert re.fullmatch("[a-z0-9]{1,48}", token)  # the same few characters, however much state is behind it
    forms = [token.encode()]
    for start in range(4):
        with suppress(ValueError):
            forms.append(base64.b64decode(token[start:] + "=="))
    assert not any(word in form for form in forms for word in (b"alpha", b"juliet", b".log"))


def test_a6_a_token_expires_after_five_minutes(logs, dispatch, monkeypatch):
    class Clock:
        now = 1000.0

        def monotonic(self):
            return self.now

    monkeypatch.setattr(tokens, "time", clock := Clock())
    client = dispatch(logs)
    query, token = first_page(client, "query_logs")
    clock.now += 299
    assert client.call("query_logs", **query, continuation_token=token)["logs"]
    clock.now += 1
    assert "expired after 5 minutes" in client.error("query_logs", **query, continuation_token=token)


def test_a6_an_evicted_token_is_refused(logs, dispatch, monkeypatch):
    monkeypatch.setattr(limits, "TOKEN_STATE_BYTES", 1)
    client = dispatch(logs)
    (query, older), (_, newer) = first_page(client, "query_logs"), first_page(client, "query_logs")
    assert "evicted" in client.error("query_logs", **query, continuation_token=older)
    assert client.call("query_logs", **query, continuation_token=newer)["logs"]


@pytest.mark.parametrize("tool", PAGED)
def test_a6_a_call_frees_its_state_without_the_cycle_collector(logs, dispatch, tool):
    """Full collections are rare, so state in a cycle would pile up with each continuation."""
    query, token = first_page(client := dispatch(logs), tool)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        client.call(tool, **query, continuation_token=token)
        client.call(tool, **query)
        gc.collect()
        in_cycles = {repr(type(one)) for one in gc.garbage}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert not sorted(name for name in in_cycles if "loglens" in name)


def test_a6_a_token_copies_its_state_but_not_what_is_known_of_each_file(logs, dispatch):
    catalog, tokens = dispatch(logs).session.engine.catalog, ContinuationTokens(b"key")
    source = catalog.list().sources[0]
    state = [source, catalog.profile(source), ["unread"]]
    token = tokens.issue("query", state)
    tokens.redeem("query", token)[2].clear()
    thawed = tokens.redeem("query", token)
    assert thawed == state and thawed[0] is state[0] and thawed[1] is state[1]
