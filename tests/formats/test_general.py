"""Layouts that no named format covers, each in a long file and in tiny ones."""

from datetime import UTC, datetime

import pytest

LEVELS = ("info", "warning", "error", "debug")
UPPER = ("INFO", "WARN", "ERROR", "DEBUG")
LOWER = LEVELS
TITLE = ("Info", "Warning", "Error", "Debug")
SHORT = ("INF", "WRN", "ERR", "DBG")
LETTER = ("I", "W", "E", "D")
NONE = None
MESSAGES = (
    "wheel is turning",
    "no ERROR in this bin",
    "lost the belt at 2020-01-02 03:04:05",
    "the miller said INFO twice",
    "retry [3] of the last load",
    "bin 7 is full, and waits",
    "Reason: too much rain",
    "Error rates look normal",
    "done with 12 sacks",
    '"rye" is sold out',
    "* oats come first",
)
DOTTED = ("mill.Wheel", "mill.store.Bins", "mill.Gate")
PLAIN = ("wheel", "bins", "gate")

# {dotted} and {plain} are loggers, {s} is the second, and the message begins at {start} if there is one.
LAYOUTS = [
    ("2026-09-01 12:00:{s} {level} {message}", UPPER),
    ("2026-09-01 12:00:{s},000 {level:<8} {dotted}: {message}", UPPER),
    ("2026-09-01 12:00:{s},000 [{level}] {plain}: {message}", UPPER),
    ("2026-09-01 12:00:{s},000 {dotted} {level} {message}", UPPER),
    ("2026-09-01 12:00:{s},000 {plain:<12} {level:<8} {message}", UPPER),
    ("2026-09-01 12:00:{s},000 - {level} - {message}", UPPER),
    ("2026-09-01 12:00:{s},000 - {level} - {dotted} - {message}", UPPER),
    ("2026-09-01 12:00:{s},000:{level}:{dotted}:{message}", UPPER),
    ("2026-09-01 12:00:{s},000 {level}:{plain}:{message}", UPPER),
    ("2026-09-01 12:00:{s},000 [pool-1 thread {s}] {dotted} {level} {message}", UPPER),
    ("2026-09-01 12:00:{s},000 {level} [{dotted}] {message}", UPPER),
    ("2026-09-01 12:00:{s},000 {level} (MainThread) [{dotted}] {message}", UPPER),
    ("2026-09-01 12:00:{s},000 [myid:1] - {level:<5} {start}[Peer[id=1]:Vote@77] - {message}", UPPER),
    ("2026-09-01 12:00:{s}.000 4711 {level} {dotted} {start}[job-{s} - -] {message}", UPPER),
    ("2026-09-01 12:00:{s}.000000+00:00 [{level}] {start}<0.2{s}.0> {message}", LOWER),
    ("2026-09-01 12:00:{s}, {level:<21} {plain}    {message}", TITLE),
    ("2026-09-01T12:00:{s}.000000Z {level:>5} mill::{plain}: {message}", UPPER),
    ("2026-09-01T12:00:{s}Z {level}! {message}", LETTER),
    ("2026-09-01T12:00:{s}Z {level} {message}", SHORT),
    ("2026-09-01T12:00:{s}.000Z [{level}]: {message}", LOWER),
    ("2026-09-01T12:00:{s}.000Z web-1 [{level}] {message}", LOWER),
    ("2026-09-01T12:00:{s}.000Z {message}", NONE),
    ("2026-09-01T12:00:{s}.000Z\t{level}\t{dotted}\t{message}", UPPER),
    ("2026-09-01T12:00:{s}.000Z\t9f2c-{s}\t{level}\t{message}", UPPER),
    ("2026-09-01 12:00:{s}.0000|{level}|{dotted}|{message}", UPPER),
    ("2026-09-01 12:00:{s} | {level:<8} | {plain} | {message}", UPPER),
    ('2026-09-01T12:00:{s}Z,{level},{plain},"{message}"', LOWER),
    ('"2026-09-01 12:00:{s}","web1","{level}","{message}"', TITLE),
    ("2026-09-01;12:00:{s};{level};{message}", UPPER),
    ("2026/09/01 12:00:{s} {message}", NONE),
    ("2026/09/01 12:00:{s} [{level}] {message}", UPPER),
    ("[2026-09-01 12:00:{s},000] {level} {message}", UPPER),
    ("[2026-09-01 12:00:{s},000] {level} {start}in app: {message}", UPPER),
    ("[2026-09-01T12:00:{s},000][{level:<5}][{dotted:<25}] {start}[node-1] {message}", UPPER),
    ("[2026-09-01 12:00:{s}.000][17][{level}][{plain}] {message}", LOWER),
    ("[2026-09-01 12:00:{s}.000] [{plain}] [{level}] {message}", LOWER),
    ("[2026-09-01 12:00:{s} +0000] [71] [{level}] {message}", UPPER),
    ("[2026-09-01T12:00:{s}Z {level:<5} mill::{plain}] {message}", UPPER),
    ("[2026-09-01T12:00:{s}.000+0000] {{run.py:9}} {level} - {message}", UPPER),
    ("[2026-09-01][12:00:{s}][{dotted}][{level}] {message}", UPPER),
    ("[Tue Sep  1 12:00:{s} 2026] {message}", NONE),
    ("[01-Sep-2026 12:00:{s} UTC] {message}", NONE),
    ("01-Sep-2026 12:00:{s}.000 {level} [main] {dotted} {message}", ("INFO", "WARNING", "SEVERE", "FINE")),
    ("Tue, 01 Sep 2026 12:00:{s} GMT {level} {message}", UPPER),
    ("Tue Sep  1 12:00:{s} 2026 daemon.{level} {plain}[12]: {message}", ("info", "warn", "err", "debug")),
    ("Sep  1 2026 12:00:{s} mac-7 {plain}[12] <{level}>: {message}", TITLE),
    ("Sep  1 12:00:{s} mac-7 {plain}[12]: {message}", NONE),
    ("Sep-01 12:00:{s}.000 [main] {level} {dotted} - {message}", UPPER),
    ("26/09/01 12:00:{s} {level} {dotted}: {message}", UPPER),
    ("260901 1200{s} 148 {level} {dotted}: {message}", UPPER),
    ("01.09.2026 12:00:{s}.000 *{level}* {message}", UPPER),
    ("9/1/2026 12:00:{s} PM [{level}] {message}", TITLE),
    ("20260901-12:0:{n}:0|{plain}|3000{s}|{message}", NONE),
    ("20260901T1200{s}Z {level} {message}", UPPER),
    ("[09.01 12:00:{s}] {dotted} - {message}", NONE),
    ("17882640{s}.000 {level} {message}", UPPER),
    ("[17882640{s}] {message}", NONE),
    ("- 17882640{s} 2026.09.01 R1-N{s} 2026-09-01-05.00.{s}.000000 R1-N{s} SYS CORE {level} {message}", UPPER),
    ("- 17882640{s} 2026.09.01 n{s} Sep 1 05:00:{s} {start}n{s}/n{s} cron[7]: {message}", NONE),
    ("41{s} node-{s} unix.hw state_change 17882640{s} {start}1 {message}", NONE),
    ("{level} 2026-09-01 12:00:{s},000 {dotted} {message}", UPPER),
    ("{level:>5} 2026-09-01 12:00:{s} {message}", UPPER),
    ("{level:<5} [Flush Writer:{s}] 2026-09-01 12:00:{s},000 {dotted} - {message}", UPPER),
    ("{level}[2026-09-01T12:00:{s}Z] {message}", ("INFO", "WARN", "ERRO", "DEBU")),
    ("{level:<5}[09-01|12:00:{s}.000] {message}", UPPER),
    ("[{level}] [2026-09-01 12:00:{s}] {message}", LOWER),
    ("[{level} 2026-09-01 12:00:{s}.000 {dotted}] {message}", LETTER),
    ("[{level}] [17882640{s}.000000000] [{plain}]: {message}", UPPER),
    ("{level}|2026-09-01 12:00:{s}|{plain}|{message}", UPPER),
    ("[Nest] 71  - 09/01/2026, 12:00:{s} PM {level:>7} [{plain}] {message}", ("LOG", "WARN", "ERROR", "DEBUG")),
    ("web-{n} api.log 2026-09-01 12:00:{s} {level} {message}", UPPER),
    ("12:00:{s}.000 {level} {message}", UPPER),
    ("[12:00:{s}] [Server thread/{level}]: {message}", UPPER),
    ("[main] {level} {dotted} - {message}", UPPER),
    ("{level}:     {message}", UPPER),
    ("{plain} - {level} - {message}", UPPER),
]


def lines_and_events(layout, spellings, count):
    for n in range(count):
        values = {"s": f"{n:02}", "n": n, "dotted": DOTTED[n % 3], "plain": PLAIN[n % 3], "start": "\0"}
        message = MESSAGES[n % len(MESSAGES)]
        line = layout.format(**values, level=spellings and spellings[n % 4], message=message)
        logger = DOTTED[n % 3] if "{dotted" in layout else PLAIN[n % 3] if "{plain" in layout else ""
        yield (
            line.replace("\0", ""),
            {
                "time": f"2026-09-01T12:00:{n:02}.000Z" if "{s}" in layout or "{n}" in layout else None,
                "level": LEVELS[n % 4] if spellings else "unknown",
                "logger": "mill::" * ("mill::" in layout) + logger,
                "message": line.partition("\0")[2] or message,
            },
        )


@pytest.fixture
def modified():
    return datetime(2026, 9, 1, 13, tzinfo=UTC)


@pytest.mark.parametrize(("layout", "spellings"), LAYOUTS, ids=[layout for layout, _ in LAYOUTS])
@pytest.mark.costly
def test_a_layout_is_learned(read, modified, layout, spellings):
    lines, expected = zip(*lines_and_events(layout, spellings, 40), strict=True)
    events = read(lines, modified=modified)
    assert [{key: event[key] for key in expected[0]} for event in events] == list(expected)

    # A few lines may not show what is a logger, and then it stays in the message.
    for count in (1, 2, 3):
        events = read(lines[:count], modified=modified)
        assert len(events) == count
        for event, right in zip(events, expected, strict=False):
            assert (event["time"], event["level"]) == (right["time"], right["level"])
            assert event["message"].endswith(right["message"])
            assert event["logger"] in ("", right["logger"])


@pytest.mark.parametrize(
    "message",
    [
        "the user saw an ERROR page",
        "Error rates look normal",
        "I am ready",
        "Connection closed: timeout",
        "Reason: none given",
        "config reloaded from disk",
        "set log level to DEBUG",
        "Trace upload finished",
    ],
)
@pytest.mark.parametrize("count", [1, 30])
def test_a_sentence_is_neither_level_nor_logger(read, message, count):
    events = read([f"2026-09-01T12:00:{n:02}Z {message}" for n in range(count)])
    assert [(event["level"], event["logger"], event["message"]) for event in events] == [
        ("unknown", "", message)
    ] * count


def test_lines_with_no_time_are_each_an_event_and_a_notice_says_so(open_log):
    lines = [f"[{n:5}.123456] usb 1-{n}: new device 00:11:22:33:44:55" for n in range(20)]
    logs = open_log(lines)
    assert [(event.get("time"), event["content"]["message"]) for event in logs.events()] == [(None, x) for x in lines]
    assert "no time" in " ".join(logs.call("list_sources")["notices"])


def test_a_time_in_a_few_messages_is_not_the_lines_time(read):
    events = read(["fetching the index", "the lease ends 2026-09-01 12:00:00", "unpacking", "linking"])
    assert [event["time"] for event in events] == [None] * 4


def test_a_time_that_ends_the_line_leaves_the_message_whole(read):
    (event,) = read(["Backup finished at 2026-09-01 12:00:00"])
    assert (event["time"], event["message"]) == ("2026-09-01T12:00:00.000Z", "Backup finished at 2026-09-01 12:00:00")


def test_a_time_without_seconds(read, modified):
    events = read(["11:59AM INF wheel is turning bin=4", "12:01PM ERR jammed"], modified=modified)
    assert [(event["time"][11:16], event["level"]) for event in events] == [("11:59", "info"), ("12:01", "error")]


@pytest.mark.parametrize(
    ("rest", "logger", "message"),
    [
        ("INFO:root:ready", "root", "ready"),
        ("INFO:mill.wheel:Reason: rain", "mill.wheel", "Reason: rain"),
        ("INFO:root:/srv/mill is full", "root", "/srv/mill is full"),
        ("INFO:mill::wheel - ready", "mill::wheel", "ready"),
        ("INFO:https://mill.example/ is up", "", "https://mill.example/ is up"),
        ("INFO sacks:12 are left", "", "sacks:12 are left"),
    ],
)
def test_a_logger_between_colons_follows_the_level_at_once(read, rest, logger, message):
    events = read([f"2026-09-01 12:00:{n:02},000 {rest}" for n in range(10)])
    assert {(event["level"], event["logger"], event["message"]) for event in events} == {("info", logger, message)}


def test_a_second_writer_keeps_its_events_and_levels(read):
    own = [f"2026-09-01 12:00:00 mill.Wheel INFO {message}" for message in MESSAGES]
    others = ["INFO:     server is up", "ERROR:    request failed", "2026-09-01 12:00:01 [error] worker lost"]
    assert [event["level"] for event in read(own + others)] == ["info"] * (len(own) + 1) + ["error"] * 2


def test_a_level_and_a_time_open_an_event_however_few_do(read):
    events = read(["START a", "[ERROR]\t2026-09-01T12:00:00Z\t9f2c\tit failed", "END a", "REPORT a"])
    assert ("2026-09-01T12:00:00.000Z", "error") in [(event["time"], event["level"]) for event in events]


def test_a_short_sentence_is_not_a_class_and_its_method(read):
    assert read(["Sep 01, 2026 12:00:00 PM Starting server"])[0]["message"] == "Starting server"


def test_verbs_are_not_loggers(read):
    messages = ["Starting: alpha", "Starting: beta", "Finished: alpha", "Failed: beta"]
    assert [event["message"] for event in read(f"2026-09-01 12:00:00 INFO {text}" for text in messages)] == messages


def test_a_record_after_a_time_gives_its_level(read):
    events = read(f'2026-09-01T12:00:00Z {{"bin":4,"level":"{level}"}}' for level in LEVELS)
    assert [(event["level"], event["fields"]["bin"]) for event in events] == [(level, 4) for level in LEVELS]


def test_a_message_may_run_over_lines(read):
    events = read(["2026-09-01 12:00:00 WARN tool said:", "ERROR: no belt", "bye", "2026-09-01 12:00:01 INFO next"])
    assert [event["message"] for event in events] == ["tool said:\nERROR: no belt\nbye", "next"]


def test_one_dated_line_does_not_swallow_a_plain_file(read):
    lines = [f"step {first}{second} is done" for first in "abcdefghij" for second in "abcdefghij"]
    assert len(read(["2026-09-01 12:00:00 build started", *lines])) == 101


def test_a_level_after_the_message_column(read):
    events = read(["2026-09-01 12:00:00,wheel is turning,info", "2026-09-01 12:00:01,ERROR is a word,warning"])
    assert [event["level"] for event in events] == ["info", "warning"]


def test_a_level_that_the_sample_lacks(read):
    lines = [f"2026-09-01 12:00:00 node SYS INFO turn {n}" for n in range(6000)]
    lines[3000] = "2026-09-01 12:00:00 node SYS FAILURE no INFO here"
    lines[3001] = "2026-09-01 12:00:00 node SYS AUDIT an ERROR was seen"
    assert [event["level"] for event in read(lines)[2999:3002]] == ["info", "error", "unknown"]


@pytest.mark.parametrize(
    ("message", "fields"),
    [
        ('done bin=4 who="A B" rate=0.5 id=007', {"bin": 4, "who": "A B", "rate": 0.5, "id": "007"}),
        ("done (bin=4, kind='rye flour')", {"bin": 4, "kind": "rye flour"}),
        ('done {"bin": 4, "load": {"kind": "rye"}}', {"bin": 4, "load": {"kind": "rye"}}),
        ("fetched /a?bin=4", {}),
    ],
)
def test_fields_in_a_message(read, message, fields):
    (event,) = read([f"2026-09-01 12:00:00 INFO {message}"])
    assert (event["message"], event["fields"]) == (message, fields)
