"""Records of several lines, and files that do not keep to one format."""

import json

import pytest

NOON = "2026-09-01T12:00:00.000Z"
TRACEBACK = ["Traceback (most recent call last):", '  File "mill.py", line 4, in <module>', "KeyError: 4"]
BANNER = [
    "/usr/sbin/mysqld, Version: 8.0.36 (MySQL Community Server - GPL). started with:",
    "Tcp port: 3306  Unix socket: /run/mysqld/mysqld.sock",
    "Time                 Id Command    Argument",
]
SLOW_QUERY = [
    "# User@Host: ann[ann] @ localhost []  Id:    41",
    "# Thread_id: 41  Schema:   QC_hit: No",
    "# Query_time: 2.500000  Lock_time: 0.000100 Rows_sent: 3  Rows_examined: 900",
    "use mill;",
    "SET timestamp=1788263998;",
    "SELECT kg",
    "FROM bins;",
]


def test_mysqls_slow_log(read, open_log):
    lines = [*BANNER, "# Time: 2026-09-01T14:00:00.000000+02:00", *SLOW_QUERY, *SLOW_QUERY]
    lines += [*BANNER, "# Time: 260901 13:59:58", *SLOW_QUERY]
    events = read(lines * 5, block_bytes=512)
    assert [event["time"] for event in events] == sorted([NOON, *["2026-09-01T11:59:58.000Z"] * 2] * 5)
    assert {event["message"] for event in events} == {"SELECT kg\nFROM bins;"}
    assert events[0]["fields"] == {
        "user": "ann",
        "host": "localhost",
        "Id": 41,
        "Thread_id": 41,
        "QC_hit": "No",
        "database": "mill",
        "Query_time": 2.5,
        "Lock_time": 0.0001,
        "Rows_sent": 3,
        "Rows_examined": 900,
        "duration_ms": 2500,
    }
    assert len(open_log(lines).events(where=["duration_ms=2500"])) == 3


def test_a_plan_and_a_remark_in_a_slow_log_are_no_part_of_the_statement(read):
    notes = ["# No InnoDB statistics available for this query", "#", "# explain: id\ttable", "# explain: 1\tbins", "#"]
    (event,) = read([*SLOW_QUERY[:3], *notes, *SLOW_QUERY[3:]])
    assert (event["time"], event["message"]) == ("2026-09-01T11:59:58.000Z", "SELECT kg\nFROM bins;")
    assert event["fields"]["explain"] == "id\ttable\n1\tbins"


@pytest.mark.parametrize(
    "line",
    [
        'time=2026-09-01T12:00:00Z level=error msg="wheel jammed"',
        "E0901 12:00:00.000000    17 mill.go:88] wheel jammed",
        "[2026-09-01 12:00:00] production.ERROR: wheel jammed",
        "ERROR:mill:wheel jammed",
        '{"time":"2026-09-01T12:00:00Z","level":"error","msg":"wheel jammed"}',
    ],
)
@pytest.mark.parametrize("usual", ["2026-09-01 12:00:00,000 INFO mill: " + "x" * 500, json.dumps({"msg": "x" * 500})])
def test_a_format_that_neither_end_of_the_file_shows(open_log, usual, line):
    events = open_log([*[usual] * 150, line, line, *[usual] * 150]).events(min_level="error")
    assert [event["content"]["message"] for event in events] == ["wheel jammed"] * 2


@pytest.mark.parametrize("wrap", ["{}", "2026-09-01T12:00:00Z stderr F {}"])
@pytest.mark.parametrize(
    ("above", "levels"),
    [
        ("INFO mill: wheel turns", ["info", "error"]),
        ("DEBUG mill: wheel turns", ["debug", "error"]),
        ("INFO mill: retrying the turn", ["info"]),
        ("WARNING mill: wheel is slow", ["warning"]),
        ("ERROR mill: wheel jammed", ["error"]),
    ],
)
def test_an_uncaught_traceback_is_an_error_of_its_own(open_log, wrap, above, levels):
    events = open_log(map(wrap.format, [f"2026-09-01 12:00:00,000 {above}", *TRACEBACK])).events()
    assert sorted(event["level"] for event in events) == sorted(levels)
    assert [event["level"] for event in events if "exception" in event["content"]] == levels[-1:]


def test_indented_records_may_hold_lines_that_look_like_records(read, open_log):
    record = ["{", f'  "at": "{NOON}",', '  "loads": [', '    {"kg": 3}', "  ],", '  "said": "wheel is slow"', "}"]
    events = read(record * 2)
    assert [(event["time"], event["message"], event["fields"]) for event in events] == [
        (NOON, "wheel is slow", {"loads": [{"kg": 3}]})
    ] * 2
    assert open_log(record).sources()["app.log"]["format"] == "json"


THEN = "2020-01-01T00:00:00Z"


@pytest.mark.parametrize(
    ("own", "callers"),
    [
        (
            {"@t": NOON, "@mt": "in"},
            {"Level": "Critical", "Message": "hi", "Time": THEN, "Exception": "no", "Logger": "a"},
        ),
        ({"level": 30, "time": NOON, "pid": 7, "hostname": "web", "msg": "in"}, {"message": "hi", "timestamp": THEN}),
        ({"level": "info", "ts": 1788264000, "caller": "a.go:1", "msg": "in"}, {"message": "hi", "time": THEN}),
    ],
)
def test_a_loggers_own_keys_win_over_the_callers(read, own, callers):
    (event,) = read([json.dumps(callers | own)])
    assert (event["time"], event["level"], event["message"]) == (NOON, "info", "in")
    assert callers.items() <= event["fields"].items()


def test_the_keys_that_every_record_has_are_the_loggers(read):
    own = {"time": NOON, "level": "INFO", "msg": "in"}
    events = read([json.dumps(own), json.dumps(own | {"message": "hi", "timestamp": THEN})])
    assert [(event["time"], event["message"]) for event in events] == [(NOON, "in")] * 2


def test_a_learned_key_outside_ascii(open_log):
    lines = [
        json.dumps({"级别": level, "msg": "in"}, ensure_ascii=escapes)
        for level in ("info", "error")
        for escapes in (0, 1)
    ]
    assert len(open_log(lines).events(min_level="error")) == 2


@pytest.mark.parametrize("wrap", ["{}", "2026-09-01T12:00:00Z stderr F {}"])
def test_postgresqls_details_are_lines_of_their_message(read, wrap):
    said = [
        "ERROR:  duplicate key",
        "DETAIL:  It exists.",
        "HINT:  ERROR:  is a word.",
        "STATEMENT:  INSERT\n\tINTO bins",
    ]
    entry = "\n".join(f"2026-09-01 12:00:00.000 UTC [41] ann@mill {text}" for text in [*said, "LOG:  ready"])
    events = read(map(wrap.format, entry.split("\n") * 20), block_bytes=4096)
    message = "\n".join(said).removeprefix("ERROR:  ")
    assert [(event["level"], event["message"]) for event in events] == [("error", message), ("info", "ready")] * 20


@pytest.mark.parametrize("first", ["ready", '{"msg":"ready"}'])
def test_a_folded_repeat_is_the_message_that_it_repeats(open_log, first):
    lines = [first, "error: no key for ann", "message repeated 5 times: [ error: no key for ann]"]
    logs = open_log(f"Sep  1 12:00:00 web sshd[7]: {text}" for text in lines)
    _, once, folded = logs.events()
    assert (folded["level"], folded["content"]) == (once["level"], once["content"])
    assert logs.events(text=lines[2]) == [folded]
    assert lines[2] in logs.call("get_context", event_id=folded["id"], before=0)["logs"][0]["content"]["raw"]


def test_a_fold_that_does_not_quote_its_message_gets_a_notice(open_log):
    logs = open_log(["Sep  1 12:00:00 web sshd[7]: no key", "Sep  1 12:00:09 web last message repeated 3 times"])
    summary = logs.summary("aggregate_logs")
    assert summary["total"] == 2
    assert "last message repeated" in str(summary["notices"])


@pytest.mark.parametrize(
    "opening",
    [
        ["time,level,message", f"{NOON},info,ready"],
        ["# Time: " + NOON, *SLOW_QUERY[:3]],
        ["2026-09-01 12:00:00.000 UTC [41] LOG:  ready"],
        ['Sep  1 12:00:00 web mill: {"msg":"ready"}'],
        ["[pod/mill/app] 2026-09-01T12:00:00.000000000Z ready"],
        ["unit\tRun\t2026-09-01T12:00:00.0000000Z ready"],
    ],
    ids=["table", "slow log", "postgresql", "syslog", "kubectl", "github"],
)
def test_bait_in_a_file_of_records_ends(open_log, opening):
    """Anything quadratic would take many minutes."""
    baits = ['",', ",", "a\t", "# a: ", "a, Version: 1", "message repeated 1 times: [", "[pod/a", "a |", "HINT:  "]
    lines = [start + bait * (50_000 // len(bait)) for bait in baits for start in ("", opening[-1])]
    logs = open_log([*opening * 100, *lines, *opening * 100])
    assert logs.summary("aggregate_logs")["total"] >= 200


def test_a_statement_that_quotes_a_log_line_stays_in_its_slow_query(dispatch, root):
    head = (
        "# Time: 2026-09-01T12:00:00Z\n# User@Host: a[a] @ web []\n# Query_time: 2.000000\nINSERT INTO jobs VALUES ('\n"
    )
    (root / "app.log").write_text((head + "2026-09-01 10:00:00 jammed\n" * 9 + "');\n") * 90)
    assert dispatch(root, block_bytes=2048).summary("aggregate_logs")["total"] == 90
