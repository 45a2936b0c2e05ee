"""Guarantee 4: `loglens redact`."""

import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from guarantees import planted
from guarantees.planted import BEGIN, END, leaks
from guarantees.support import MIB
from harness import COMMAND, PATIENCE_SECONDS, environment, run_command, run_main, stamp

SEED = 5
LINE = "mail kim@example.org\n"
MASKED = b"mail [redacted-email]\n"


def redact(data, *flags, env=None):
    return run_main("redact", "--no-pseudonyms", *flags, input=data, env=env)


def test_a12_redact_masks_counts_and_changes_nothing_the_second_time(root):
    planted.plant(root, SEED)
    for path in root.iterdir():
        result = run_command("redact", path)
        assert result.returncode == 0
        assert leaks((result.stdout + result.stderr).decode(), SEED) == []
        assert result.stdout.count(b"\n") == path.read_bytes().count(b"\n")
        assert all(category.encode() in result.stderr for category in planted.secrets(SEED))
        if path.name == "app.log":
            assert all(json.loads(line)["time"] for line in result.stdout.splitlines())
        again = run_main("redact", input=result.stdout)
        assert (again.stdout, again.stderr.strip()) == (result.stdout, b"masked 0")


def test_a12_redact_keeps_other_bytes_and_ignores_the_servers_switches():
    result = redact(b"caf\xc3\xa9\r\n\n\tkim@example.org\r\nno newline", env={"LOGLENS_REDACTION": "off"})
    assert result.stdout == b"caf\xc3\xa9\r\n\n\t[redacted-email]\r\nno newline"
    assert result.stderr.strip() == b"masked 1: email 1"


def test_a12_redact_hides_stamped_keys_with_either_marker_missing():
    key, gap = planted.key_lines(25), ["quiet"] * 2000
    lines = [*key, END, *gap, BEGIN, *key, END, *gap, BEGIN, *key]
    copy = redact("".join(f"{stamp(0)} INFO {line}\n" for line in lines).encode()).stdout.decode()
    assert copy.count("quiet") == 4000
    assert [line for line in key if line[20:40] in copy] == []


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        (gzip.compress(LINE.encode("utf-16")), ()),
        (LINE.encode("utf-8-sig"), ()),
        (LINE.encode("utf-16-le"), ("--encoding", "utf-16-le")),
        (bytes(2 * MIB - 10) + LINE.encode(), ()),
    ],
    ids=["gzip of utf-16", "utf-8 mark", "named encoding", "hole"],
)
def test_a12_redact_decodes_before_it_masks(data, flags):
    assert redact(data, *flags).stdout == MASKED


def test_a12_redact_refuses_wide_text_that_it_would_not_mask():
    result = redact(LINE.encode("utf-16-le"))
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"--encoding" in result.stderr


@pytest.mark.parametrize(("length", "copy"), [(5, b""), (-4, MASKED)], ids=["header", "trailer"])
def test_a12_redact_says_when_its_input_is_damaged(length, copy):
    result = redact(gzip.compress(LINE.encode())[:length])
    assert (result.returncode, result.stdout) == (2, copy)
    assert b"incomplete" in result.stderr


def test_a15_redact_drops_a_line_over_1_mib():
    result = redact(("x" * (MIB - 10) + LINE + LINE + "y" * (2 * MIB)).encode())
    assert result.stdout == MASKED
    assert b"left out 2 of the lines" in result.stderr


def test_a12_redact_writes_before_its_input_ends():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*COMMAND, "redact"], env=environment(), **pipes) as process, ThreadPoolExecutor() as threads:
        try:
            threads.submit(process.stdin.write, (b"quiet " * 100 + b"\n") * 500)
            assert threads.submit(process.stdout.readline).result(PATIENCE_SECONDS).startswith(b"quiet")
        finally:
            process.kill()
            with suppress(OSError):
                process.stdin.close()


PASSWORD = "Zq7" + "kfw2Lx9Yv4hm"


@pytest.mark.parametrize("indent", [None, 2])
def test_a12_redact_hides_in_an_export_what_the_server_hides_and_keeps_its_shape(indent):
    messages = ["env:", "- name: DB_PASSWORD", f"  value: {PASSWORD}", f'said "password: {PASSWORD}x"', "all is well"]
    events = [{"timestamp": 1788264000000 + n, "message": text, "pin": 1234} for n, text in enumerate(messages)]
    written = json.dumps({"events": events, "next": "page 2", "owner": "kim@example.org"}, indent=indent)
    copy = redact(written.encode()).stdout.decode()
    assert PASSWORD not in copy and copy.count("\n") == written.count("\n")
    exported = json.loads(copy)
    assert (exported["next"], exported["owner"]) == ("page 2", "[redacted-email]")
    assert [event["message"] for event in exported["events"]][::4] == ["env:", "all is well"]


def test_a12_redact_copies_a_windows_export_as_the_json_that_is_served():
    event = (
        "<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'><System><EventID>7</EventID>"
        "<TimeCreated SystemTime='2026-09-01T12:00:00Z'/></System>"
        f"<EventData><Data Name='Password'>{PASSWORD}</Data></EventData></Event>\n"
    )
    copy = redact(event.encode()).stdout.decode()
    assert PASSWORD not in copy and "[redacted-password]" in json.dumps(json.loads(copy))


def test_a12_redact_wipes_no_harmless_lines_after_an_unclosed_bracket():
    lines = [f"{stamp(n)} INFO " + ("password: Some(" if n % 70 == 0 else f"shelf {n} is fine") for n in range(4000)]
    copy = redact("\n".join(lines).encode()).stdout.decode()
    assert copy.count("is fine") >= sum("is fine" in line for line in lines) - 4000 // 70 - 1


def test_a12_a_split_line_is_masked_whole_where_no_edge_of_a_block_is_free_of_one(dispatch, root):
    """Each of two streams always has a partial line open."""
    lines = [f"{stamp(0)} stdout P db password="]
    for n in range(500):
        opening, closing = ("stderr", "stdout") if n % 2 == 0 else ("stdout", "stderr")
        lines += [f"{stamp(n)} {opening} P {'shelf ' * 60}password=", f"{stamp(n)} {closing} F {PASSWORD}{n}"]
    (root / "app.log").write_text("\n".join([*lines, ""]))
    logs = dispatch(root, block_bytes=64 << 10)
    assert logs.summary("aggregate_logs")["total"] == 501
    assert logs.summary("aggregate_logs", text=PASSWORD[:8])["total"] == 0
    assert PASSWORD[:8].encode() not in run_command("redact", input=(root / "app.log").read_bytes()).stdout


def journal_line(**fields):
    return json.dumps({"__REALTIME_TIMESTAMP": "1788264000000000", **fields}) + "\n"


def test_a12_redact_hides_addresses_in_a_journals_byte_values():
    plain = journal_line(MESSAGE="mill[12] ground [1, 2]")
    coloured, in_a_field = list(b"\x1b[1mfrom 192.0.2.77"), list(b"kim@example.org")
    written = plain + journal_line(MESSAGE=coloured) + journal_line(MESSAGE="sent", TO=in_a_field)
    first, second, third = redact(written.encode()).stdout.decode().splitlines(keepends=True)
    assert first == plain
    assert (json.loads(second)["MESSAGE"], json.loads(third)["TO"]) == ("from [redacted-ipv4]", "[redacted-email]")


def test_a12_redact_learns_a_files_format_from_its_end_too():
    lines = [*["the mill is starting"] * 4000, *[f"{stamp(0)} stdout F turning"] * 30]
    lines += [f"{stamp(1)} stdout P password=", f"{stamp(1)} stdout F {PASSWORD}", ""]
    assert redact("\n".join(lines).encode()).stdout.endswith(b" stdout F password=[redacted-password]\n")


TIME = stamp(0)
TABLE = "time,message,request_id,level\n" + f"{TIME},ok,a1,info\n" * 3
REQUEST_ID = "Xk4mQ9vLp2RtY7wZ" + "c3NhB8dGs1JfU5aEo6Ki0Tn"
# In each, SECRET stands for a password and ADDRESS for an address.
KEPT_AROUND = {
    "elasticsearch": f'{{"type": "server", "timestamp": "{TIME}", "level": "WARN", "message": "ADDRESS", \n'
    '"stacktrace": ["password=SECRET",\n"at b"] }\n',
    "cells after a secret": f"{TABLE}{TIME},password=SECRET,a2,error\n",
    "cells after a name": f"{TABLE}{TIME},password:,error77x,info\n{TIME},all is well,a2,info\n",
    "quoted cells": f'{TABLE}{TIME},"password:\r\n  SECRET",a2,info\r\n{TIME}, "a, ""b"" password=SECRET" ,,ADDRESS\n',
    "ids": f'{TABLE}{TIME},from ADDRESS,{REQUEST_ID},info\n{TIME},password=SECRET,"{REQUEST_ID}",info\n',
    "surplus cells": "time,column4,note\n" + f"{TIME},a,b\n" * 9 + f"{TIME},a,password=SECRET,c,ADDRESS\n",
    "cri": f"{TIME} stdout F password=SECRET\r\n{TIME} stdout F \x1b[1mbold\x1b[0m password=SECRET\r\n",
    "docker": "".join(
        f'{{"log":"{text} password=SECRET\\n","stream":"stdout","time":"{TIME}"}}\r\n'
        for text in ("plain", r"\u001b[1mbold\u001b[0m")
    ),
}


@pytest.mark.parametrize("name", KEPT_AROUND)
def test_a12_redact_changes_nothing_but_what_it_hides(name):
    written = KEPT_AROUND[name].replace("SECRET", PASSWORD).replace("ADDRESS", "192.0.2.77")
    expected = KEPT_AROUND[name].replace("SECRET", "[redacted-password]").replace("ADDRESS", "[redacted-ipv4]")
    assert redact(written.encode()).stdout.decode() == expected


def test_a12_redact_keeps_a_key_of_several_lines_within_its_cell():
    key = "\n".join([BEGIN, *planted.key_lines(3), END])
    copy = redact(f'{TABLE}{TIME},"{key}",a2,info\n'.encode()).stdout.decode()
    assert copy == f'{TABLE}{TIME},"[redacted-private-key]\n\n\n\n",a2,info\n'


def export_of(messages):
    return [{"timestamp": 1788264000000 + n, "message": text} for n, text in enumerate(messages)]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [lambda rows: {"credentials": rows}, lambda rows: {"passwords": {"items": rows}}])
def test_a12_records_under_a_secrets_name_are_hidden_for_it(dispatch, root, wrap, indent):
    written = json.dumps(wrap([row | {"old": "plumtree"} for row in export_of(["set", "reset"])]), indent=indent)
    (root / "app.json").write_text(written)
    assert "plumtree" not in redact(written.encode()).stdout.decode() + dispatch(root).text("query_logs")


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("is_before", [False, True])
@pytest.mark.parametrize(("key", "message"), [("password", "echo {}"), ("note", "password={}")])
def test_a12_redact_hides_repeats_between_a_wrapper_and_its_records(key, message, is_before, indent):
    secret = "Zq7" + "kfw2Lx9Yv4hm"
    events, member = {"events": export_of(["ready", message.format(secret), "done"])}, {key: secret}
    copy = redact(json.dumps(member | events if is_before else events | member, indent=indent).encode()).stdout
    assert json.loads(copy) == {
        "events": export_of(["ready", message.format("[redacted-password]"), "done"]),
        key: "[redacted-password]",
    }


@pytest.mark.parametrize("colour", ["", "\x1b[1m"])
def test_a12_redact_keeps_the_lines_of_an_indented_record_that_carries_another(colour):
    def written(password):
        inner = {"time": "2026-09-01T12:00:00Z", "level": "info", "msg": "in", "password": password}
        return json.dumps({"events": export_of([colour + json.dumps(inner)] * 3)}, indent=2)

    assert redact(written(PASSWORD).encode()).stdout.decode() == written("[redacted-password]")
