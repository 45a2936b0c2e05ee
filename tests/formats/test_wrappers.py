import json

import pytest

NOON = "2026-09-01T12:00:00.000Z"
STAMP = "2026-09-01T12:00:00.000000000Z"
TRACE = ["Traceback (most recent call last):", '  File "mill.py", line 4, in jam', "    turn()", "ValueError: stuck"]


def docker(text, stream="stdout", whole=True):
    return json.dumps({"log": text + "\n" * whole, "stream": stream, "time": STAMP})


def cri(text, stream="stdout", whole=True):
    return f"{STAMP} {stream} {'F' if whole else 'P'} {text}"


WRAPPERS = {
    "docker-json": docker,
    "cri": cri,
    "compose": lambda text: f"mill-1  | {STAMP} {text}",
    "timestamped": lambda text: f"{STAMP} {text}",
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_the_inner_lines_are_read_in_turn(read, open_log, name):
    inner = [
        '{"level":"warn","msg":"slow","time":"2026-09-01T11:59:59Z"}',
        "2026-09-01 14:00:00,000 - mill - ERROR - failed",  # in a zone that only the wrapper's time shows
        *TRACE,
        "plain words",
    ]
    lines = list(map(WRAPPERS[name], inner))
    events = read(lines)
    assert [(event["time"], event["level"], event["message"], event["exception"].get("type")) for event in events] == [
        ("2026-09-01T11:59:59.000Z", "warning", "slow", None),
        (NOON, "error", "failed", "ValueError"),
        (NOON, "unknown", "plain words", None),
    ]
    assert open_log(lines).sources()["app.log"]["format"].startswith(name)


@pytest.mark.parametrize("wrap", [docker, cri])
def test_parts_are_joined_within_their_stream(open_log, wrap):
    logs = open_log([wrap('{"level":"error","msg":"wheel ja', whole=False), wrap("other", "stderr"), wrap('mmed"}')])
    assert [(event["level"], event["content"]["message"]) for event in logs.events()] == [
        ("error", "wheel jammed"),
        ("unknown", "other"),
    ]
    assert len(logs.events(text="jammed")) == 1


def test_compose_services_keep_their_own_traces_and_formats(read):
    lines = [f"mill-1  | {line}" for line in ["2026-09-01 12:00:00 ERROR failed", *TRACE]]
    lines.insert(3, "cache-1 | 1:M 01 Sep 2026 12:00:00.000 * Ready")
    got = [(event["fields"]["service"], event["level"], event["exception"].get("type")) for event in read(lines)]
    assert got == [("mill-1", "error", "ValueError"), ("cache-1", "info", None)]


def test_an_otlp_line_holds_many_events(read):
    def record(number, body):
        attributes = [{"key": "bin", "value": {"intValue": "4"}}]
        return {
            "timeUnixNano": "1788264000000000000",
            "severityNumber": number,
            "body": {"stringValue": body},
            "attributes": attributes,
        }

    scope = {"scope": {"name": "mill"}, "logRecords": [record(9, "ready"), record(17, "jammed")]}
    events = read([json.dumps({"resourceLogs": [{"scopeLogs": [scope]}]})])
    assert [
        (event["time"], event["level"], event["logger"], event["message"], event["fields"]) for event in events
    ] == [
        (NOON, "info", "mill", "ready", {"bin": 4}),
        (NOON, "error", "mill", "jammed", {"bin": 4}),
    ]
