"""No fast path, block edge or worker may change a result: each is held equal to the plain path."""

import gzip
import json
import os
import re

import pytest
from harness import IS_LONG_RUN, SEEDS, START, WIDE, record, stamp, write
from made_up_logs import ADDRESS, NEEDLE, STYLES, made_up_log

from loglens.execute import executor, workers
from loglens.formats.frame.framer import TORN
from loglens.formats.text import catalog
from loglens.masking import Policy
from loglens.scan import scanner

WINDOW = {"since": stamp(1000), "until": stamp(3000.5)}
FILTERS = [
    {},
    {"min_level": "error"},
    {"min_level": "warning", **WINDOW},
    WINDOW,
    {"text": NEEDLE},
    {"text": NEEDLE, "case_sensitive": True},
    {"text": "crÈme in"},
    {"text": "печь"},
    {"text": "kelvin"},
    {"text": 'say "hi"'},
    {"text": "a/b"},
    {"text": "250ms"},
    {"text": "1000"},
    {"text": "shelf checked"},
    {"text": "Kiln.fire"},
    {"text": ADDRESS},
    {"text": "for ann@example.com"},
    {"text": "[redacted-email]"},
    {"text": "[redacted-password]"},
    {"regex": "c0ffee[0-9]{2}be+f"},
    {"regex": "(?:glaze|bisque) in \\d+"},
    {"exclude": ["shelf"], "min_level": "warning"},
    {"where": ["took>=250"]},
    {"where": ["took=1000"]},
    {"where": ["route=/a b"]},
    {"where": ["route!=/kiln", "extra"]},
    {"where": ["http.route~GLA"]},
    {"where": ["route in /a b,*iln"]},
    {"where": ["took in 1000,250*"]},
    {"where": [f"@ip in {ADDRESS},192.0.2.250"]},
    {"where": ["logger=kiln"]},
    {"where": ["message~door"]},
    {"where": ["exception.type=shop.FiringException"]},
    {"where": ["status>=500", f"client={ADDRESS}"]},
]
SUMMARIES = [
    ("aggregate_logs", {"interval": "auto"}),
    ("aggregate_logs", {"group_by": ["route"], "value": "took"}),
    ("aggregate_logs", {"group_by": ["http.route", "level"], "value": "http.took", "interval": "10m"}),
    ("aggregate_logs", {"group_by": ["message"]}),
    ("aggregate_logs", {"group_by": ["logger", "severity", "token"]}),
    ("aggregate_logs", {"group_by": ["client", "path"], "value": "bytes"}),
    ("find_patterns", {}),
    ("find_patterns", {"min_level": "warning", **WINDOW}),
    ("compare_windows", {"at": stamp(2000)}),
]


@pytest.fixture
def pair(root, dispatch):
    def make(data, name="made-up.log", **fast):
        (root / name).write_bytes(data)
        os.utime(root / name, (START.timestamp() + 86400,) * 2)
        same = {"policy": Policy(b"one key, so that ids and pseudonyms agree"), "time_limit": 600}
        return dispatch(root, fast_paths=False, **same), dispatch(root, **same, **fast)

    return make


def half(style, seed):
    """Two seeds in a row try every query on a style."""
    return slice((seed + STYLES.index(style) // 4) % 2, None, 2)


def comparable(client, tool, arguments):
    """Whether a template shows a value as a marker goes by the first event of its shape in a block."""
    result = client.summary(tool, **arguments, **WIDE)
    # Which filter is said to have left nothing goes by which blocks could be skipped.
    result["notices"] = [notice.partition("No event matched")[0] for notice in result.get("notices", ())]
    if "min_level" in arguments:  # A malformed record that is whole, and of a lower level, need not be parsed.
        result["notices"] = [notice for notice in result["notices"] if TORN not in notice]
        result.pop("source_names", None)  # A notice brings its file's name.
    if tool == "aggregate_logs":
        return result
    return re.sub(r"\[redacted-[\w-]+\]", "<*>", json.dumps(result | {"_redacted": None}))


def ordered(events):
    """An event with no time stands beside the one before it, or at a block's start beside the one after."""
    untimed = {event["id"]: event for event in events if "time" not in event}
    return [event for event in events if "time" in event] or events, untimed


def assert_same(plain, fast, filters=FILTERS, summaries=SUMMARIES):
    for given in filters:
        expected = plain.events(**given)
        assert ordered(fast.events(**given)) == ordered(expected), given
        assert fast.summary("aggregate_logs", **given)["total"] == len(expected), given
    assert ordered(fast.events(order="newest", limit=97)) == ordered(plain.events()[::-1])
    for tool, arguments in summaries:
        assert comparable(fast, tool, arguments) == comparable(plain, tool, arguments), arguments


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.costly
def test_prefilter_columns_and_summaries_never_change_a_result(pair, style, seed):
    plain, fast = pair(made_up_log(style, seed, events=150 if IS_LONG_RUN else 80), block_bytes=10_000)
    assert_same(plain, fast, FILTERS[half(style, seed)], SUMMARIES[half(style, seed)])


@pytest.mark.parametrize("row", [50, 99])
def test_a_search_for_errors_tells_of_a_record_that_was_cut_short_before_its_level(pair, row):
    lines = [record(nth, "fired") for nth in range(100)]
    lines[row] = lines[row].partition('"level"')[0]
    for client in pair("\n".join(lines).encode()):
        assert TORN in str(client.summary("find_patterns", min_level="error")["notices"])


@pytest.mark.parametrize(
    "members",
    [
        '"level":"Error"',
        '"level" : "error"',
        '"level":  "e"',
        '"level":50',
        '"level":"inactive"',
        '"level":"error","level":"info"',
        '"severity":"info","level":"error"',
        '"level":"info","remote_addr":"web","request":"GET / HTTP/1.1","status":502',
        '"\\u006cevel":"error"',
        '"severity":"info","level":"\uff45rror"',
        '"levels":"info"',
        '"kind":"level"',
        '"a\\"level":"info"',
        '"alarm":{"level":"info"}',
        '"alarm":{"level":"info"},"level":"error"',
    ],
)
@pytest.mark.parametrize("calm", ['"level":"info"', '"SEVERITY": "Warn "'])
def test_a_search_by_level_parses_only_the_records_that_may_be_severe_or_have_none(pair, monkeypatch, calm, members):
    lines = [f'{{"time":"{stamp(n)}",{members if n == 50 else calm},"msg":"fired"}}\n' for n in range(100)]
    plain, fast = pair("".join(lines).encode())
    expected = plain.summary("aggregate_logs", min_level="error")
    assert expected["total"] == 1 or "turned away 1 event" in str(expected["notices"])
    found, candidates = [], scanner._candidates
    monkeypatch.setattr(scanner, "_candidates", lambda *given: found.append(candidates(*given)) or found[-1])
    assert fast.summary("aggregate_logs", min_level="error") == expected
    assert len(found[0]) < 5


@pytest.mark.parametrize("style", ["json", "text", "cri", "docker"])
@pytest.mark.costly
def test_block_edges_never_change_a_result(pair, style):
    plain, fast = pair(made_up_log(style, 0, events=80), block_bytes=1500)
    assert_same(plain, fast, FILTERS[:5], SUMMARIES[:2])
    for event in plain.events()[::7]:
        assert fast.call("get_context", event_id=event["id"]) == plain.call("get_context", event_id=event["id"])


@pytest.mark.parametrize(
    ("written", "term"),
    [
        ("5.031187742e9", "5031187742"),
        ("50311877420E-1", "5031187742.0"),
        ("5031187741.99999999999", "5031187742"),
        ("5031187699.99999999999", "5031187700"),
        ("5.031187742e-3", "0.005031187742"),
        ("0.1234567890123456789", "901234568"),
    ],
)
def test_a_number_is_found_as_a_result_spells_it(pair, written, term):
    lines = [f'{{"time":"{stamp(n)}","level":"info","msg":"m","n":{written if n == 7 else n}}}\n' for n in range(30)]
    assert [len(client.events(text=term)) for client in pair("".join(lines).encode())] == [1, 1]


def test_a_long_number_in_another_script_is_found(pair):
    number = "".join(map(chr, range(0x661, 0x66A))) * 2
    lines = [f'{{"time":"{stamp(n)}","level":"info","msg":"order {number if n == 7 else n}"}}\n' for n in range(30)]
    assert [len(client.events(text=number)) for client in pair("".join(lines).encode())] == [1, 1]


def test_an_archive_gives_what_its_plain_file_does(pair, root, dispatch):
    data = made_up_log("text", 0)
    plain, fast = pair(gzip.compress(data), "made-up.log.gz", block_bytes=8192)
    assert_same(plain, fast, FILTERS[:5], SUMMARIES[:1])
    (root.parent / "unpacked.log").write_bytes(data)
    unpacked = dispatch(root.parent / "unpacked.log", policy=plain.session.settings.policy)
    assert fast.events(order="newest", limit=40) == unpacked.events(order="newest")


@pytest.mark.parametrize("style", ["json", "text"])
@pytest.mark.costly
def test_threads_and_workers_never_change_a_result(pair, monkeypatch, style):
    monkeypatch.setattr(executor, "BYTES_WORTH_WORKERS", 0)
    assert_same(*pair(made_up_log(style, 0, events=80), block_bytes=4096), filters=[*FILTERS[:5], {"where": ["extra"]}])


def test_one_decoder_feeds_every_worker(pair, monkeypatch):
    for module, name, value in ((executor, "BYTES_WORTH_WORKERS", 0), (executor, "_BYTES_WORTH_A_PIPE", 0)):
        monkeypatch.setattr(module, name, value)
    for module in (executor, workers):
        monkeypatch.setattr(module, "CORES", 2)
    plain, fast = pair(gzip.compress(made_up_log("text", 0, events=300)), "made-up.log.gz", block_bytes=2048)
    expected, used, submit = comparable(plain, "find_patterns", {}), set(), workers.Worker.submit
    monkeypatch.setattr(workers.Worker, "submit", lambda *given: used.add(given[0]) or submit(*given))
    assert comparable(fast, "find_patterns", {}) == expected
    assert len(used) == 2


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.costly
def test_ruling_out_small_files_unsurveyed_never_changes_a_result(pair, root, monkeypatch, style, seed):
    monkeypatch.setattr(executor, "FEW_FILES", 0)
    for nth in range(8):
        (root / f"{nth}.log").write_bytes(made_up_log(style, (seed, nth), events=2))
    plain, fast = pair(made_up_log(style, seed, events=2))
    for given in FILTERS[half(style, seed)]:
        assert fast.events(**given) == plain.events(**given), given


def test_a_search_of_many_small_files_surveys_only_those_that_may_match(root, dispatch, monkeypatch):
    for nth in range(120):
        (root / f"{nth}.log").write_text(f"{stamp(nth)} INFO kiln {nth} fired\n")
    (root / "composed.log").write_text(f'{{"@t":"{stamp(7.5)}","@mt":"kiln {{N}} fired","N":7}}\n')
    surveyed, profile_of = [], scanner.profile_of
    monkeypatch.setattr(scanner, "profile_of", lambda *given: surveyed.append(given[2].name) or profile_of(*given))
    client = dispatch(root)
    assert len(client.events(text="kiln 7 fired")) == 2
    assert sorted(surveyed) == ["7.log", "composed.log"]
    # The files that were passed by hold this range, so it is not outside the data.
    assert client.call("query_logs", text="kiln 7 fired", since=stamp(100))["notices"] == [
        "No event matched: the time range left nothing of the events that pass text."
    ]


@pytest.mark.parametrize("style", ["json", "text"])
@pytest.mark.costly
def test_a_pseudonym_selects_the_same_events_on_both_paths(pair, style):
    plain, fast = pair(made_up_log(style, 0, events=150), block_bytes=8192)
    groups = fast.summary("aggregate_logs", group_by=["@ip"])["groups"]
    assert groups == plain.summary("aggregate_logs", group_by=["@ip"])["groups"]
    for group in groups:
        assert fast.events(text=group["content"]["@ip"]) == plain.events(text=group["content"]["@ip"]) != []


def test_a_format_that_writes_durations_in_another_unit_has_a_sign_for_that():
    for known in catalog.FORMATS:
        if known.duration and known.duration[1] != 1:
            assert known.duration_sign and any(re.search(known.duration_sign, line) for line in known.samples)


def test_a_search_finds_a_duration_that_the_line_writes_in_another_unit(pair, root):
    """Each is in a small file of its own, and all are far from the ends of a file in another format."""
    lines = [line for known in catalog.FORMATS if known.duration for line in known.samples]
    lines.append(json.dumps({"remote_addr": "web", "request_time": 0.25, "status": 200}))
    for number, line in enumerate(lines):
        write(root / f"{number}.log", [line])
    calm = [f"{stamp(0)} INFO calm"] * 80
    plain, fast = pair("\n".join([*calm, *lines, *calm]).encode())
    for given in ({"text": "250"}, {"regex": "^250$"}):
        expected = plain.events(**given)
        assert any("250" not in event["content"]["message"] for event in expected)
        assert fast.events(**given) == expected
