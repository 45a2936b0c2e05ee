"""What is learned of a file beyond one layout: wrappers, odd lines, zones apart from times, and numbers."""

import json

import pytest

NOON = "2026-09-01T12:00:00.000Z"
SECRET = "Vb7" + "kQ2mZp9xT4wL8nR1"
LEVELS = ("info", "error", "warning")
RECORDS = {
    "json": lambda level: json.dumps({"time": NOON, "level": level, "msg": "turn", "bin": 4}),
    "logfmt": lambda level: f"time={NOON} level={level} msg=turn bin=4",
    "glog": lambda level: f"{level[0].upper()}0901 12:00:00.000000 17 mill.go:8] turn bin=4",
}


def heads(events):
    return [(event["time"], event["level"]) for event in events]


def notices(logs):
    return str(logs.call("aggregate_logs").get("notices"))


@pytest.mark.parametrize("inner", RECORDS)
@pytest.mark.parametrize(
    "prefix",
    [
        "mill-7d9-x{} mill ",
        "/apps/mill web/{} 2026-09-01T12:00:00.000Z ",
        "Sep  1 12:00:00 edge-{} ",
        "[mill{}] ",
        "12:00:00 web.{}  | ",
    ],
)
def test_a_record_behind_a_prefix(open_log, read, prefix, inner):
    lines = [prefix.format(nth % 2) + RECORDS[inner](level) for nth, level in enumerate(LEVELS * 30)]
    events = read(lines)
    assert sorted(heads(events)) == sorted((NOON, level) for level in LEVELS * 30)
    assert open_log(lines).summary("aggregate_logs", where=["bin=4"], min_level="error")["total"] == 30


def test_a_priority_before_pairs_gives_the_level_and_an_epoch_the_time(read):
    line = '<{}>date=2026-09-01 time=14:00:00 eventtime=1788264000000000000 action="deny"'
    events = read([line.format(189), line.format(187)])
    assert heads(events) == [(NOON, "info"), (NOON, "error")]
    assert events[0]["fields"]["action"] == "deny"


def test_a_trace_behind_a_prefix_joins_its_own_writers_line(read):
    events = read(
        [
            "mill-1 app 2026-09-01 12:00:00 ERROR failed",
            "mill-1 app Traceback (most recent call last):",
            "mill-2 app 2026-09-01 12:00:00 INFO fine",
            'mill-1 app   File "a.py", line 1, in turn',
            "mill-1 app ValueError: jam",
            "mill-2 app 2026-09-01 12:00:00 INFO fine again",
        ]
    )
    assert [event["exception"].get("type") for event in events] == ["ValueError", None, None]


@pytest.mark.parametrize("prefix", ["mill app ", "mill-1 ", "2026-09-01T12:00:00Z edge "])
@pytest.mark.parametrize("stray", ["password: {}", "Bearer {}", "sent Bearer {}", "db password {}"])
def test_a_prefix_parts_no_secret_from_its_name(open_log, prefix, stray):
    stray = prefix[:21] * prefix[0].isdigit() + stray.format(SECRET)
    records = [prefix + RECORDS["json"]("info")] * 200
    is_hidden_alone = SECRET not in str(open_log([stray]).events())
    events = open_log([*records, stray, *records]).events()
    assert (SECRET not in str(events)) >= is_hidden_alone


def test_a_loggers_own_header_before_an_object_is_no_prefix(read):
    (event,) = read([f'{NOON}\tERROR\tmill.Wheel\tjammed\t{{"time": "2020-01-01T00:00:00Z", "level": "info"}}'])
    assert (event["time"], event["level"]) == (NOON, "error")


@pytest.mark.parametrize("inner", RECORDS)
@pytest.mark.parametrize(("time", "key"), [("@timestamp", "message"), ("timestamp", "textPayload"), ("time", "log")])
def test_a_record_in_a_shippers_message(open_log, read, time, key, inner):
    lines = [json.dumps({time: NOON, "pod": "a", key: RECORDS[inner](level) + "\n"}) for level in LEVELS * 30]
    assert heads(read(lines)) == [(NOON, level) for level in LEVELS * 30]
    assert open_log(lines).summary("aggregate_logs", where=["bin=4", "pod=a"], min_level="error")["total"] == 30


@pytest.mark.parametrize("inner", RECORDS)
def test_a_shippers_own_fields_are_named_as_any_records_are(read, inner):
    line = json.dumps({"time": NOON, "message": RECORDS[inner]("error"), "fields": {"site": "north"}})
    assert [event["fields"]["site"] for event in read([line] * 3)] == ["north"] * 3


def test_a_record_whose_message_is_json_keeps_its_numbered_level(read):
    line = json.dumps({"time": NOON, "level": 50, "msg": json.dumps({"time": NOON, "msg": "turn"})})
    assert heads(read([line])) == [(NOON, "error")]


@pytest.mark.parametrize("header", ["[12:00:00] [ERR] [7]", "2026/09/01 12:00:00 [error]", "12:00:00.120 [main] ERROR"])
def test_a_programs_own_header_in_a_system_logs_message(read, header):
    plain = ["Sep  1 12:00:00 web mill[7]: the wheel turns"] * 30
    assert [event["level"] for event in read([*plain, f"Sep  1 12:00:00 web mill[7]: {header} jam"])][-1] == "error"


@pytest.mark.parametrize(
    "layout", ["2026-09-01 12:00:00,000 - mill - {} - turn", "[2026-09-01 12:00:00] {} mill.Wheel: turn"]
)
@pytest.mark.parametrize(
    "before", ["\r 10%|#   | 1/9 [00:01<00:08]\r 20%|##  | 2/9 [00:02<00:07]", "....", "Loading", "(pid=7) ", "gpu-3: "]
)
def test_a_record_that_does_not_start_its_line(read, layout, before):
    usual = [layout.format("INFO")] * 150
    (error,) = [event for event in read([*usual, before + layout.format("ERROR"), *usual]) if event["level"] == "error"]
    assert (error["time"], error["message"]) == (NOON, "turn")


@pytest.mark.parametrize("quoting", ["  seen at {} ERROR x", "Expected: {} ERROR x", 'got "{} ERROR x"', "bin-{}"])
def test_a_time_that_a_message_quotes_begins_no_event(read, quoting):
    usual = ["2026-09-01 12:00:00 INFO turn"] * 150
    assert len(read([*usual, quoting.format("2026-08-01 10:00:00"), *usual])) == 300


@pytest.mark.parametrize("usual", ["2026-09-01 12:00:00,000 - mill - INFO - turn", "2026-09-01 12:00:00 INFO turn"])
@pytest.mark.parametrize(
    "odd", ["[2026-09-01 12:00:00 +0000] [7] [CRITICAL] late", "2026-09-01T12:00:00Z 7 FATAL late"]
)
def test_one_line_in_a_second_layout(read, usual, odd):
    assert (NOON, "fatal") in heads(read([usual] * 150 + [odd] + [usual] * 150))


@pytest.mark.parametrize(
    "stamp",
    [
        "[CEST Sep  1 14:00:00]",
        "+0200 2026-09-01 14:00:00",
        "2026-09-01 CEST 14:00:00",
        "[2026-09-01 14:00:00] [CEST]",
        "2026-09-01 14:00:00 Europe/Berlin",
        "2026-09-01 17:30:00 (UTC+5:30)",
        "2026-09-01 14:00:00 web1 +0200",
        "14:00:00.000 CEST Tue Sep 1 2026",
        "12:00:00 01-Sep-2026",
        "Sep-01-26 12:00:00",
        "2026:09:01-12:00:00",
        "51: edge: .Sep  1 12:00:00.000 GMT:",
    ],
)
def test_a_date_a_time_and_a_zone_in_any_order(read, stamp):
    assert heads(read([f"{stamp} INFO up", f"{stamp} ERROR down"])) == [(NOON, "info"), (NOON, "error")]


@pytest.mark.parametrize(
    "lines",
    [
        ['{"time": "2026-09-01 14:00:00", "tz": "Europe/Berlin", "msg": "up"}'],
        ['date=2026-09-01 time=14:00:00 timezone="CEST" msg=up'],
        ["date,time,Time Zone,message", "2026-09-01,07:00:00,UTC-5,up"],
        ["Started 2026-09-01 14:00:00", "Agent 4, server timezone: Europe/Berlin", "[14:00:00]i: up"],
    ],
)
def test_a_zone_that_is_named_apart(read, lines):
    assert [event["time"] for event in read(lines) if event["message"] == "up"] == [NOON]


@pytest.mark.parametrize(
    "lines",
    [
        ["2026-09-01 12:00:00 INFO MSK is up"] * 2,
        ["2026-09-01 12:00:00 INFO Moved to CEST today"],
        [f'{{"time": "2026-09-01 12:00:00", "timezone": "{zone}"}}' for zone in ("Asia/Tokyo", "Europe/Rome")],
    ],
)
def test_a_zone_that_a_record_only_speaks_of_is_not_its_own(read, lines):
    assert {event["time"] for event in read(lines)} == {NOON}


@pytest.mark.parametrize(
    "lines",
    [
        ['{{"time": "2026-09-01 {}:00:00", "tz": "{}", "msg": "up"}}'],
        ["date,time,Time Zone,message", "2026-09-01,{}:00:00,{},up"],
        ['date=2026-09-01 time={}:00:00 tz="{}" level=info msg=up'],
        ["2026-09-01 {}:00:00 INFO [{}] up"],
    ],
    ids=["json", "table", "pairs", "column"],
)
def test_each_record_is_read_in_the_offset_that_it_names(open_log, lines):
    *header, line = lines
    summer, winter = [line.format(14, "+02:00")] * 20, [line.format(13, "+01:00")] * 3
    logs = open_log([*header, *summer, *winter, *summer])
    assert logs.call("aggregate_logs", since=NOON, until="2026-09-01T12:00:01Z")["total"] == 43
    assert "zone" not in notices(logs)


def test_a_cmtrace_record_of_several_lines_is_one_event(read):
    end = ']LOG]!><time="12:00:0{}.000+000" date="09-01-2026" component="Mill" context="" type="{}" thread="7" file="">'
    calm = ["<![LOG[turn" + end.format(0, 1)] * 3
    events = read(
        [*calm, "<![LOG[The wheel stopped:", "ERROR: no water", "", "Call the miller" + end.format(5, 3), *calm]
    )
    assert [event["level"] for event in events].count("info") == len(events) - 1 == 6
    [stopped] = (event for event in events if event["level"] == "error")
    assert stopped["time"] == "2026-09-01T12:00:05.000Z"
    assert stopped["message"] == "The wheel stopped:\nERROR: no water\n\nCall the miller"


@pytest.mark.parametrize("calm_lines", [0, 2, 300])
def test_erlangs_reports_have_their_levels_wherever_they_stand(read, calm_lines):
    heading = "={} REPORT==== 1-Sep-2026::12:00:00.000000 ==="
    reports = [
        heading.format("CRASH"),
        "  crasher:",
        "    pid: <0.9.0>",
        "",
        heading.format("PROGRESS"),
        "  started: mill",
    ]
    events = read(["2026-09-01 12:00:00.000 [debug] turn"] * calm_lines + reports)
    assert heads(events[calm_lines:]) == [(NOON, "error"), (NOON, "info")]
    assert events[calm_lines]["message"].startswith("crasher:")


def test_dates_that_are_certain_settle_those_in_an_earlier_style(read):
    lines = ["01/09/2026 12:00:00 INFO a", *(f"2026-09-02 12:00:00 INFO {word}" for word in "bcdefghijklmn")]
    assert read(lines)[0]["time"] == NOON


@pytest.mark.parametrize(
    "layout",
    [
        "2026-09-01 12:00:00 web {method} /a?b=1 {status} 250ms",
        "2026-09-01T12:00:00Z,{method},/a,{status},404",
        "2026-09-01T12:00:00Z | {status} | 250ms | web | {method} /a",
        '[01/Sep/2026:12:00:00 +0000] - - {status} - {method} https mill.example "/a" [Length 404]',
        "{method} /a -> {status}",
        "{method} /a {status} 250.0 ms - 12",
    ],
)
def test_a_method_a_path_and_a_status_make_an_access_line(read, layout):
    events = read([layout.format(method="GET", status=200), layout.format(method="PROPFIND", status=503)])
    assert [(one["level"], *map(one["fields"].get, ("method", "path", "status"))) for one in events] == [
        ("info", "GET", "/a", 200),
        ("error", "PROPFIND", "/a", 503),
    ]
    assert events[0]["fields"].get("duration_ms") == (250 if "250" in layout else None)


def test_an_access_line_with_a_column_missing(read):
    line = '::1 - {}[01/Sep/2026:12:00:00 +0000] "GET /a HTTP/1.1" {} 12'
    assert (NOON, "error") in heads(read([line.format("- ", 200)] * 20 + [line.format("", 502)]))


@pytest.mark.parametrize(
    ("tail", "took"),
    [("0.250", 250), ('"-" 0.250 0.100', 250), ('rt=0.250 urt="0.1"', 250), ("250", None), ("1.250 ms", None)],
)
def test_seconds_after_the_combined_format(read, tail, took):
    (event,) = read([f'::1 - - [01/Sep/2026:12:00:00 +0000] "GET /a HTTP/1.1" 200 12 "-" "curl/8.100" {tail}'])
    assert event["fields"].get("duration_ms") == took
    assert event["fields"].get("request_time") == (took and 0.25)


@pytest.mark.parametrize(
    "layout",
    ["2026-09-01 12:00:00 [ALERT] {} turn", "NOTICE 2026-09-01 12:00:00 {} turn", "2026-09-01 12:00:00 {} turn"],
)
@pytest.mark.parametrize("words", [("INFO", "ERROR"), ("Info", "Error")])
def test_a_column_that_varies_wins_over_a_constant(read, layout, words):
    assert [event["level"] for event in read(list(map(layout.format, words)))] == ["info", "error"]


def test_a_level_after_the_logger_on_a_few_lines(read):
    lines = [
        f"[2026.09.01-12.00.00:000][  {nth}]LogMill: {said}" for nth, said in enumerate(["up", "on", "Error: jam"])
    ]
    assert [event["level"] for event in read(lines)] == ["unknown", "unknown", "error"]


@pytest.mark.parametrize(
    "layout", ["2026-09-01 12:00:00 {} turn", '{{"time": "2026-09-01T12:00:00Z", "level": "{}", "msg": "turn"}}']
)
def test_full_width_levels(open_log, layout):
    words = ["".join(chr(ord(letter) + 0xFEE0) for letter in word) for word in ("INFO", "ERROR")]
    logs = open_log([layout.format(words[0])] * 200 + [layout.format(words[1])])
    assert heads(logs.events(min_level="error")) == [(NOON, "error")]


def test_no_break_spaces_in_a_header(read):
    (event,) = read(["2026-09-01 12:00:00 ERROR mill.Wheel: jam bin=4 turn=2".replace(" ", "\xa0")])
    assert (event["time"], event["level"], event["logger"]) == (NOON, "error", "mill.Wheel")
    assert event["fields"] == {"bin": 4, "turn": 2}


@pytest.mark.parametrize(
    ("delimiter", "cells", "numbers", "is_told"),
    [
        (",", ["12.5", "1,250.75", "2,100"], [12.5, 1250.75, 2100], False),
        (";", ["12,5", "1.250,75", "2.100"], [12.5, 1250.75, 2100], False),
        (";", ["1\xa0250,75", "-3,5"], [1250.75, -3.5], False),
        (",", ["1'250.75", "12,34,567.5"], [1250.75, 1234567.5], False),
        (",", ["7"] * 60 + ["1,250.75"] + ["7"] * 60, [7] * 60 + [1250.75] + [7] * 60, False),
        (",", ["300", "2,100"], [300, 2100], True),
        (";", ["300", "2,125"], [300, 2.125], True),
        (";", ["300", "2.125"], [300, 2.125], False),
        (",", ["1,2,3", "4,5", "a"], ["1,2,3", "4,5", "a"], False),
    ],
)
def test_a_column_settles_its_numbers(open_log, delimiter, cells, numbers, is_told):
    logs = open_log([f"time{delimiter}took", *(f'{NOON}{delimiter}"{cell}"' for cell in cells)])
    assert [event["content"]["fields"]["took"] for event in logs.events()] == numbers
    large = sum(not isinstance(number, str) and number > 1000 for number in numbers)
    assert logs.summary("aggregate_logs", where=["took>1000"])["total"] == large
    assert ("two ways" in notices(logs)) == is_told


def test_a_spreadsheets_count_of_days_is_a_time(read):
    assert [event["time"] for event in read(["time;message", "46266,5;a b", "46266,5000116;c"])] == [
        NOON,
        "2026-09-01T12:00:01.000Z",
    ]
    assert [event["time"] for event in read(["time,message", "31250.125,a b", "46266.500,c"])] == [None, None]


def test_an_address_is_no_number_in_thousands(open_log):
    assert "redacted-ipv4" in str(open_log(["time;peer;took", f"{NOON};192.168.100.200;1,5"]).events())


def test_a_first_row_like_the_others_is_no_header(read):
    assert len(read(["oats,sack,filled", "rye,bin,emptied", "wheat,bin,filled"])) == 3
    assert len(read(["grain,sacks", "rye,12", "wheat,4"])) == 2


def test_elasticsearch_breaks_a_record_at_each_frame(read):
    start = f'{{"type": "server", "timestamp": "{NOON}", "cluster.name": "mill", "message": "a", "level": '
    frames = ['"stacktrace": ["mill.JamException: jam",', '"at mill.Wheel.turn(Wheel.java:12)",', '"... 3 more"] }']
    first, second = read([start + '"WARN" , ', *frames, start + '"INFO" }'])
    assert (first["exception"]["type"], second["level"]) == ("mill.JamException", "info")


def test_log4j_lists_frames_as_objects(read):
    frame = {"class": "mill.Wheel", "method": "turn", "file": "Wheel.java", "line": 12}
    thrown = {"name": "mill.JamException", "message": "jam", "extendedStackTrace": [frame]}
    (event,) = read([json.dumps({"time": NOON, "level": "ERROR", "message": "a", "thrown": thrown})])
    assert "mill.Wheel.turn" in event["exception"]["top_frame"]


def test_websphere_puts_a_header_before_each_frame(read):
    lines = ["java.lang.IllegalStateException: jam", "\tat mill.Wheel.turn(Wheel.java:12)"]
    (event,) = read([f"[9/1/26 12:00:00:000 UTC] 0000006b SystemErr     R {line}" for line in lines])
    assert event["exception"]["type"] == "java.lang.IllegalStateException"


def test_an_operators_w3c_field_keeps_its_name_unless_it_may_be_a_secret(read):
    (event,) = read([f"#Fields: date time sc-status Mill-RouteID {SECRET}", "2026-09-01 12:00:00 200 a b"])
    assert (event["fields"]["Mill-RouteID"], event["fields"]["column5"]) == ("a", "b")


def test_a_count_sees_the_error_that_interrupts_a_calm_line(read):
    calm = ["2026-09-01 12:00:00,000 INFO  [main] mill.Wheel - turn"] * 3
    torn = "2026-09-01 12:00:00,000 INFO  [ma2026-09-01 12:00:00,000 ERROR [main] mill.Wheel - jammed"
    assert [event["message"] for event in read([*calm, torn, *calm]) if event["level"] == "error"] == ["jammed"]


def test_a_blank_entry_below_a_trace_is_an_event_wherever_a_block_ends(root, dispatch):
    def entry(message, pid):
        return json.dumps({"__REALTIME_TIMESTAMP": "1788264000000000", "_PID": pid, "MESSAGE": message})

    trace = [entry(line, "7") for line in ("mill.JamException: stuck", "\tat mill.Wheel.turn(Wheel.java:3)")]
    (root / "app.log").write_text("\n".join([*trace, entry("turn", "8"), entry("", "7")] * 30))
    assert {dispatch(root, block_bytes=size).summary("aggregate_logs")["total"] for size in (700, 1 << 20)} == {90}
