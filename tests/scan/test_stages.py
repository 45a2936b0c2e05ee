"""Two properties, on logs with planted secrets and every oddity that we know of.

The screen gives what masking every record does, and a block gives what its rows do one by one.
"""

import gc
import json
import random
import re
import weakref
from string import ascii_letters, digits

import pytest
from harness import SEEDS, record, stamp
from made_up_logs import ADDRESS, NEEDLE, STYLES, made_up_log

from loglens.formats.frame import framer_for
from loglens.formats.json import layouts
from loglens.masking import Masker, Policy
from loglens.scan.batch import BlockInfo
from loglens.scan.builder import BatchBuilder
from loglens.scan.columns import KINDS, REQUEST, ROUTE, Contains, Field, FirstAddress, Matches, Parameter, Template
from loglens.scan.events import masked_frame, whole_events
from loglens.scan.kinds import _masked_outlines
from loglens.scan.lines import LINES
from loglens.scan.mask import MaskedFrame
from loglens.scan.scanner import masker_for
from loglens.scan.shapes import outlines
from loglens.sources.blocks import Block, frame_of
from loglens.split_text import SplitText

NAMES = (
    "message logger route took http.route http.took fields.took who http.who msg fields.level extra token severity "
    "name client path status stream pod host pid _PID What exception.type exception.message k8s.a password thread"
)
TERMS = [
    NEEDLE, "crÈme in", "печь", "kelvin", 'say "hi"', "a/b", "250", "1000.0", "example", "ann", "2.7", "beef", "error",
    "took=250", "kiln[7]: door", "Kiln.fire", "stdout", "null", ADDRESS, "for ann@example.com", "[redacted-ipv6]",
]  # fmt: skip
REGEXES = [(r"in (?P<t>\d+)ms", "t"), (r"^/kiln$", ""), (r"from \S+$", ""), (r"\Ashelf", ""), (r"(?P<n>\d\d\d)", "n")]
KEYS = [
    KINDS,
    ROUTE,
    REQUEST,
    Template(),
    Parameter("shelf"),
    FirstAddress(False),
    FirstAddress(True),
    *map(Field, NAMES.split()),
    *(Contains(term, False) for term in TERMS),
    Contains("Kiln", True),
    *(Matches(pattern, False, group) for pattern, group in REGEXES),
]
POLICY = Policy(b"one key, so that the rules are compiled once")


INFO = BlockInfo(0, True, 0, None, False, ())
_ROWS_TRIED_ALONE = 12


def rows_of(batch):
    """Each row by its start. A kind's marks are those of its block's first, so they are left out."""
    columns = {"time": batch.times, "level": batch.levels} | {
        key: [(cell.shape, cell.level) if key == KINDS else repr(cell) for cell in column.cells()]
        for key, column in batch.columns.items()
        if key != LINES
    }
    return {start: {key: cells[row] for key, cells in columns.items()} for row, start in enumerate(batch.starts)}


@pytest.fixture
def fill(root, dispatch, monkeypatch):
    """fill(data, keys) checks both properties, and gives the share of the records that the screen named."""
    masked, mask = [], Masker.record
    monkeypatch.setattr(Masker, "record", lambda *given: masked.append(1) or mask(*given))

    def fill(data, keys, policy=POLICY, **settings):
        (root / "app.log").write_bytes(data)
        catalog = dispatch(root, policy=policy, **settings).session.engine.catalog
        framer = framer_for(catalog.profile(catalog.list().sources[0]).dialect)
        block, masker = Block(data, 0, 0, len(data)), masker_for(policy)
        builder = BatchBuilder(keys, masker, masks_all=False)
        expected = BatchBuilder(keys, masker, masks_all=True).build(block, framer, INFO, None)
        rows = rows_of(expected)
        masked.clear()
        # The second time, it cuts out only the groups that the first read, and has the first one's edits.
        first = builder.build(block, framer, INFO, None)
        share = len(masked) / len(rows)
        for batch in (first, builder.build(block, framer, INFO, None, stored_edits=first.edits)):
            assert (list(batch.starts), batch.block) == (list(rows), expected.block)
            for start, row in rows_of(batch).items():
                differences = {key: (cell, rows[start][key]) for key, cell in row.items() if cell != rows[start][key]}
                assert not differences, (differences, data[start : start + 400])
            assert batch.columns.get(LINES) == expected.columns.get(LINES)

        counter = BatchBuilder([], masker, masks_all=False)
        for batch in [counter.build(block, framer, INFO, None) for _ in range(2)]:
            assert (batch.starts, batch.times, batch.levels) == (expected.starts, expected.times, expected.levels)

        screened, every = (
            whole_events(MaskedFrame(frame_of(block, framer), block, framer, masker, masks_all=way))
            for way in (False, True)
        )
        for event, wanted in zip(screened, every, strict=True):
            assert repr(event) == repr(wanted), data[event.offset : event.offset + 400]
        alone = BatchBuilder([key for key in keys if key != LINES], masker, masks_all=False)
        for event in random.Random(len(data)).sample(every, min(len(every), _ROWS_TRIED_ALONE)):
            assert repr(event) in map(repr, whole_events(masked_frame(block, framer, masker, [event.offset])))
            assert rows_of(alone.build(block, framer, INFO, [event.offset]))[event.offset] == rows[event.offset]
        return share

    return fill


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.costly
def test_a_made_up_log(fill, style, seed):
    fill(made_up_log(style, seed, events=150), [KINDS, LINES, *KEYS[1 + seed % 3 :: 3]])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.costly
def test_a_block_that_is_never_split_gives_what_its_lines_do(root, dispatch, monkeypatch, style, seed):
    """Only plain ASCII is held as one text."""
    data = re.sub(rb"[^\t\n -~]|\^\[|#033", b"_", made_up_log(style, seed, events=200))
    (root / "app.log").write_bytes(data)
    catalog = dispatch(root).session.engine.catalog
    framer, block = framer_for(catalog.profile(catalog.list().sources[0]).dialect), Block(data, 0, 0, len(data))

    def built():
        builder = BatchBuilder([KINDS, *KEYS[1 + seed % 4 :: 4]], masker_for(POLICY), masks_all=False)
        return [rows_of(builder.build(block, framer, INFO, None)) for _ in range(2)]

    assert isinstance(frame_of(block, framer).lines.outermost.file_texts, SplitText)
    as_one_text = built()
    monkeypatch.setattr("loglens.formats.frame.lines._FEW_LINES", len(data))
    assert as_one_text == built()


@pytest.mark.parametrize("style", ["json", "text", "access"])
@pytest.mark.parametrize(
    "policy",
    [
        Policy(b"k", enabled=False),
        Policy(b"k", unmask=frozenset(["ipv4", "password"]), pseudonyms=False),
        Policy(b"k", extra=(("cone", r"fired \w+"),)),
    ],
    ids=["raw", "unmasked", "operator's rule"],
)
@pytest.mark.costly
def test_under_any_policy(fill, style, policy):
    fill(
        made_up_log(style, 0, events=100), [LINES, *KEYS[:6], Contains("2.7", False), Contains(ADDRESS, False)], policy
    )


HEADS = {
    "logfmt": lambda n: f"ts={stamp(n)} level=info ",
    "text": lambda n: f"{stamp(n)} INFO [main] shop.Kiln - ",
    "syslog": lambda n: f"Apr  6 08:00:{n % 60:02} shop kiln[7]: ",
    "access": lambda n: f'192.0.2.{n} - - [06/Apr/2026:08:00:00 +0000] "GET /a HTTP/1.1" 200 9 "-" "-" ',
    "bare": lambda n: "",
}
TAME = ["who=ann", "who=bo", 'who="a b"', "took=5", "took=1.50", "took=-3", "took=n/a", 'msg="a who=cy b"', "k8s.a=1"]
ODD = [
    "who=", "who=ann,", "(who=ann)", "[who=bo]", "x,who=di", "a=b;who=ed", "awho=fy", "who='a b'", 'who="a', "word",
    'a="x \\" who=gil"', "a='x who=hal y'", 'a="x"who=ida', "a=b\twho=jo", "b==who=kay", '"who=lu"', "é=1", "took=7,",
    'k@example.com="x who=mo y"', 'a192.0.2.1b="x who=ned y"', "a='x who=oz y'192.0.2.1", "k" * 65 + '="x who=pat y"',
    "who=192.0.2.1", "who=k@example.com", "who=4111", "who=4111 1111 1111 1111", "took=4111 1111 1111 1111",
    '{"who":"quin","took":9}', 'who={"a":1}', "took=007", "took=1e3", "took=99999999999999999999", 'took="8"',
    "a=1 " * 200, "msg=second", "level=error", "\n\twho=rex", "\x1b[1mwho\x1b[0m=sy", "\xa0who=ty", "http.who=uma",
    "password=vic12345", "version who=10.2.0.4", "who=fe80::1", 'who="\\u0061nn"', "a=1\tb='x who=wim y'",
]  # fmt: skip
PAIR_KEYS = [*map(Field, ("who", "http.who", "took", "msg", "k8s.a")), Contains("ann", False), Matches("^bo$", False)]


def pairs_log(style, seed, odd_share):
    dice = random.Random(f"{style} {seed}")

    def pairs():
        return " ".join(dice.choice(ODD if dice.random() < odd_share else TAME) for _ in range(dice.randrange(1, 5)))

    return "".join(f"{HEADS[style](n)}{pairs()}\n" for n in range(250)).encode()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("style", HEADS)
@pytest.mark.costly
def test_pairs(fill, style, seed):
    fill(pairs_log(style, seed, 0.3), PAIR_KEYS)


@pytest.mark.parametrize("style", HEADS)
def test_tame_pairs_are_no_suspects(fill, style):
    assert fill(pairs_log(style, 0, 0), PAIR_KEYS) == 0


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.costly
def test_the_screen_passes_most_records(fill, style):
    """Or the tests above would compare masking every record with itself."""
    keys = [KINDS, FirstAddress(False), Field("took"), Contains("door", False)]
    assert fill(made_up_log(style, 0, events=200, odd_share=0.1), keys) < 0.25


def test_a_group_that_is_hidden_for_its_name_is_a_suspect(fill):
    token = "".join(random.Random(0).choices("abcdefghkmnpqrstuvwxyzABCDEFGHKMNPQRSTUVWXYZ23456789", k=28))
    lines = [f"2026-04-06 08:00:{n:02} UTC [7] {token if n == 9 else 'ann'} LOG:  ready\n" for n in range(40)]
    assert 0 < fill("".join(lines).encode(), [Field("session")]) < 0.25


def test_a_pattern_that_looks_behind_takes_a_line_end_for_the_start_of_the_text(fill):
    lines = ["level=error" if n % 5 == 4 else f'{{"msg":"m{n}"}}' for n in range(30)]
    fill("".join(f"{HEADS['syslog'](n)}{line}\n" for n, line in enumerate(lines)).encode(), [KINDS])


@pytest.mark.parametrize("address", ["fe80::1", "ann@mill.example", "192.0.2.7"])
def test_a_group_that_ends_inside_an_address_does_not_show_half_of_it(fill, address):
    data = "".join(f"{stamp(n)}~{address} lit\n" for n in range(20)).encode()
    formats = (("mill", r"(?P<time>[^~]+)~(?P<who>\w+)[:@.](?P<message>.*)"),)
    fill(data, [Field("who"), Field("message"), KINDS], formats=formats)


@pytest.mark.parametrize(
    "odd",
    [
        '"msg":"torn',
        '"msg":"m","levelName":"fatal"}',
        '"msg":"m","@timestamp":"2020-01-01T00:00:00Z"}',
        '"msg":"m","\\u0040l":"fatal"}',
        '"msg":"m","level":"fatal","route":"/b"}',
        '"msg":"a\\u003a","route":"/a","route":"/b"}',
        '"msg":"m","route":{"a":1,"a":2}}',
        '"msg":"a\\","route":"/x"}',
        '"msg":"","route":"/a"}',
        '"msg":7,"route":"/a"}',
        '"msg":"m\\u001b[1mm","route":"/a"}',
        '"msg":"m\\n\\tat a.B.c(B.java:1)","route":"/a"}',
        '"msg":"m","route":123456789012345678901234567890}',
        '"msg":"m","route":1.0}',
        '"msg":"m","route":"/a"} ',
        '"msg":"m","route":"/a\tb"}',
        '"msg":"m","route":"/a\n"}',
        '"msg":"m","route":"/a","stack":"a.B: to 192.0.2.1\\n\\tat a.B.c(B.java:1)"}',
        '"msg":"m","route":"/a","err":{"type":"E","message":"to 192.0.2.189"}}',
        '"msg":"m","route":"/a","err":{"type":"E","message":"x","cause":{"type":"F"}}}',
        '"msg":"m","route":["192.0.2.1",{"a":true}]}',
        '"msg":"m","route":' + "[" * 70 + "]" * 70 + "}",
        '"msg":"m","route":' + "[" * 300 + "]" * 300 + "}",
        '"msg":"m","route":' + json.dumps([0] * 11_000, separators=(",", ":")) + "}",
    ],
    ids=lambda odd: odd[:50],
)
def test_odd_json_among_regular_records_is_read_alike(fill, odd):
    lines = [f'{{"time":"{stamp(n)}","level":"info","msg":"m","route":"/a"}}' for n in range(40)]
    lines[20:25] = [line.partition('"msg"')[0] + odd for line in lines[20:25]]
    fill(
        "\n".join(lines).encode(), [KINDS, Field("route"), Field("message"), FirstAddress(False), Contains("89", False)]
    )


VALUES = [
    '"a"', '""', '"192.0.2.1"', '"a\\"b"', '"a\\u0062"', "0", "-0", "-0.5", "07", "1.50", "1e3", "1.", "true", "null",
    "9" * 19, "-" + "9" * 19, "9" * 20, "[]", '[1,"192.0.2.1"]', "[1,]", "[[1]]", "{}", '{"a":1}', '{"a":"b","a":2}',
    '{"type":"E","message":"to ann@example.com"}', r'"a\\"', r'"\"\""', r'"a\\\"b\/"', r'"a\qb"', r'"a\nb"',
    r'"\ud800 \ud83d\ude00"', r'"\u001b[1m"', r'["a\"","b"]', r'"a\","x":"b"', '"a\tb\\n"',
]  # fmt: skip


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("separators", [",:", ", : "])
def test_lines_that_nearly_fit_a_layout_are_read_alike(fill, separators, seed):
    dice, (comma, colon) = random.Random(seed), (separators[: len(separators) // 2], separators[len(separators) // 2 :])
    lines = []
    for _ in range(2):
        usual = {key: dice.choice(VALUES) for key in ("route", "http", "logger", "err")}
        usual = {"level": '"info"', "msg": '"m"', "took": "5", **dict(dice.sample(sorted(usual.items()), 2))}
        for n in range(120):
            members = usual | ({dice.choice(list(usual)): dice.choice(VALUES)} if dice.random() < 0.3 else {})
            written = (f'"{key}"{colon}{value}' for key, value in {"time": f'"{stamp(n)}"', **members}.items())
            lines.append("{" + comma.join(written) + "}")
    names = ("route", "http", "http.a", "logger", "message", "took", "exception.message")
    fill("\n".join(lines).encode(), [KINDS, FirstAddress(False), Contains("9", False), *map(Field, names)])


OWN_KEYS = ["route", "took", "who", "http", "error", "path", "status", "name", "message", "level", "fields", "http.a"]
WRITERS = {
    "flat": lambda head, own: {"time": head["time"], "level": head["level"], "msg": head["text"], **own},
    "tracing": lambda head, own: {
        "timestamp": head["time"], "level": head["level"], "fields": {"message": head["text"], **own}, "target": "kiln"
    },
    "serilog": lambda head, own: {
        "Timestamp": head["time"], "Level": head["level"], "MessageTemplate": "door {who}", "Properties": own
    },
    "loguru": lambda head, own: {
        "text": "t",
        "record": {"extra": own, "level": {"name": head["level"]}, "message": head["text"], "time": {"timestamp": 2e9}},
    },
    "nested": lambda head, own: {"t": head["time"], "log": {"level": head["level"], **own}, "msg": head["text"], **own},
}  # fmt: skip


def statements_log(writer, seed, values):
    dice, lines = random.Random(f"{writer} {seed}"), []
    for n in range(400):
        names = dice.sample([*OWN_KEYS[: 4 if len(values) < 5 else None], *(f"k{n}" for n in range(20))], n % 5)
        head = {
            "time": stamp(n),
            "level": dice.choice(["info", "error"]),
            "text": dice.choice(["door", "lid 192.0.2.9"]),
        }
        lines.append(json.dumps(WRITERS[writer](head, {name: dice.choice(values) for name in names})))
    return "\n".join(lines).encode()


STATEMENT_KEYS = [
    KINDS, ROUTE, FirstAddress(False), Contains("9", False), Contains("ann", False), Matches(r"(?P<n>\d+)", False, "n"),
    *(Field(f"fields.{name}") for name in OWN_KEYS), *map(Field, ["took", "log.took", "record.level", "time", "k1"]),
]  # fmt: skip


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.costly
def test_statements_with_fields_of_their_own_are_read_alike(fill, writer, seed):
    values = ["ann", "", "/a/9", "192.0.2.1", 9, 503, 1.5, True, None, [], {}, [9, "192.0.2.2"], list(range(70))]
    values += [{"a": "192.0.2.3", "b": 9}, {"type": "E", "message": "ann"}, {"type": "E", "cause": {"type": "F"}}]
    fill(statements_log(writer, seed, values), STATEMENT_KEYS)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.costly
def test_statements_that_seldom_repeat_their_keys_are_no_suspects(fill, writer):
    assert fill(statements_log(writer, 0, ["ann", 9, {"a": "192.0.2.3"}]), STATEMENT_KEYS[:9]) < 0.05


TEXTS = [r'"a \"b\" c\n"', r'"\u001b[1mlit\u001b[0m\n"', r'"C:\\"', r'"a\\\"\n"', r'"\\\u001b[0m\n"', r'"a\nb\n"']
RESTS = [
    '"stream":"stderr"', '"stream":"stdout","attrs":{"who":"192.0.2.1"}', '"stream":1,"log":"b"', '"who":"ann"',
    '"stream":"stdout","attrs":{"a":1', '"stream": "stdout"', '"stream":"stdout","password":"' + "kiln" * 3 + '"',
]  # fmt: skip


@pytest.mark.parametrize("seed", SEEDS)
def test_lines_that_nearly_are_dockers_own_are_read_alike(fill, seed):
    dice, lines = random.Random(seed), []
    for n in range(600):
        parts = {"text": rf'"door {n}\n"', "rest": '"stream":"stdout"', "time": f'"{stamp(n)}"'}
        if 70 < n < 580 and n % 6 == 0:
            name, odd = dice.choice([("text", TEXTS), ("text", VALUES), ("rest", RESTS), ("time", [*VALUES, r'"a\"'])])
            parts[name] = dice.choice(odd)
        lines.append('{{"log":{text},{rest},"time":{time}}}'.format(**parts))
    keys = [KINDS, FirstAddress(False), Contains("err", False), *map(Field, ("stream", "attrs.who", "who", "password"))]
    fill("\n".join(lines).encode(), keys)


@pytest.mark.parametrize(
    "odd",
    [
        ['{"log":"{\\"ti","stream":"stdout"', '{"log":7,"stream":"stdout"'],
        ['{"log":"{\\"ti","stream":"stdout","stream":"b"'],
        ['{"log":"a\\nb","stream":"stdout"', '{"log":"c\\n","stream":"stderr"'],
    ],
)
@pytest.mark.parametrize("inner", ['{"level":"info","msg":"m"}', "Apr  6 08:00:00 shop kiln[7]: lit"])
def test_the_rest_of_a_split_line_is_found_past_odd_lines(fill, odd, inner):
    openings = [json.dumps({"log": f"{inner}\n", "stream": "stdout"}).removesuffix("}")] * 100
    openings[70:70] = odd
    fill("\n".join(f'{opening},"time":"{stamp(n)}"}}' for n, opening in enumerate(openings)).encode(), [KINDS])


@pytest.mark.parametrize(
    "members",
    [
        {"MessageTemplate": "failed: {E}", "E": "shop.FiringException: x\n\tat shop.Kiln.fire(Kiln.java:1)"},
        {"MessageTemplate": "at {Level}", "E": 1},
        {"MessageTemplate": "counted {E}", "E": 2**70},
        {"MessageTemplate": "m", "Exception": 1, "exception": [{"exc_type": "E"}]},
    ],
)
def test_an_odd_template_among_usual_ones_is_read_alike(fill, members):
    usual = {"MessageTemplate": "failed: {E}", "E": "no"}
    lines = [{"Timestamp": stamp(n), "Level": "Error", **(members if n == 9 else usual)} for n in range(40)]
    fill("\n".join(map(json.dumps, lines)).encode(), [KINDS, Field("message"), Field("exception.type")])


def test_a_capture_in_logfmt_comes_from_a_value_before_a_key(fill):
    lines = [f"{HEADS['logfmt'](n)}k8s=a took={n}" for n in range(30)]
    fill("\n".join(lines).encode(), [Matches(r"(?P<n>\d+)", False, "n")])


def test_dockers_own_lines_are_cut_rather_than_parsed(root, dispatch, monkeypatch):
    lines = [rf'{{"log":"door \"{n}\"\n","stream":"stdout","time":"{stamp(n)}"}}' for n in range(3000)]
    assert share_parsed(root, dispatch, monkeypatch, lines) < 0.25


def share_parsed(root, dispatch, monkeypatch, lines):
    parsed, load = [], layouts.load_objects
    monkeypatch.setattr(layouts, "load_objects", lambda lines: parsed.extend(lines) or load(lines))
    (root / "app.log").write_text("\n".join(lines))
    assert dispatch(root).summary("aggregate_logs", group_by=["http.took"])["total"] == len(lines)
    return len(parsed) / len(lines)


@pytest.mark.parametrize("statuses", [["none"], ["none", 200]])
def test_a_status_that_is_no_status_keeps_its_place_among_the_fields(fill, statuses):
    request = {"proto": "HTTP/2.0", "method": "GET", "uri": "/a"}
    lines = [record(n, "-", request=request, size=1, status=statuses[n % len(statuses)]) for n in range(40)]
    fill("\n".join(lines).encode(), [Matches(r"(?P<word>\w+)", False, "word")])


def test_lines_of_a_layout_are_cut_rather_than_parsed(root, dispatch, monkeypatch):
    lines = [record(n, "m", **({"http": {"took": n}} if n % 5 < 3 else {"who": 'ann "é"\n'})) for n in range(3001)]
    assert 0 < share_parsed(root, dispatch, monkeypatch, lines) < 0.25


CLIENTS = ["192.0.2.{}", "2001:db8::{}", "::ffff:192.0.2.{}", "2001:db8:0:1:2:3:4:{}", "2001:db8:0:1:2:3:{}"]


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("port", [443, 51234])
def test_a_port_after_an_address_in_a_header(fill, client, port):
    request = 'door mill/a 0/0/1/2/250 200 9 - - ---- 1/1/0/0/0 0/0 "GET /kiln HTTP/1.1"'
    lines = [
        f"Apr  6 08:00:{n:02} gate haproxy[7]: {client.format(n)}:{port + n} [06/Apr/2026:08:00:{n:02}.000] {request}"
        for n in range(60)
    ]
    parsed = fill("\n".join([*lines, ""]).encode(), [KINDS, LINES, FirstAddress(False), Field("client")])
    # A short port may be the last group of an IPv6 address, which only the masker can tell.
    assert parsed < 0.1 or (port < 10_000 and "." not in client)


PRINTED = [
    "building shelf 3", "   Compiling kiln v0.3.1", "\tok  shop/kiln", "", "  ", "}", "# step 4", "##[group]Run make",
    "KilnTest: 3 passed", "[12:00:07] done in 3ms", "exit status 1", "  peer 192.0.2.7 took=5", "Next step",
]  # fmt: skip
OPENING = [
    "panic: oh", "goroutine 1 [running]:", "main.fire(0x1)", "\t/src/kiln.go:7 +0x1d", "shop.FiringException: cracked",
    "\tat shop.Kiln.fire(Kiln.java:7)", "Traceback (most recent call last):", '  File "k.py", line 1, in f',
    "  + Exception Group Traceback (most recent call last):", "thread 'main' panicked at src/main.rs:1:2:", "{", " {",
    '  {"msg": "hi", "level": "error"}', '{"torn', "  k.rb:1:in `fire': cracked (RuntimeError)", "##[error]it broke",
    "ERROR: no shelf", "2026-04-06 08:00:00,000 WARN [main] shop.Kiln - hot", "E0406 08:00:00.000000 7 kiln.go:7] hot",
    "Completed 500 Internal Server Error in 5ms", "  password:", "  password=hunter" + "22x9", "Caused by: heat",
    "KeyError: 1",
]  # fmt: skip
LINE_BY_LINE = {
    "runner": lambda n, stream, text: f"2026-04-06T08:{n // 60:02}:{n % 60:02}.0000000Z {text}",
    "jobs": lambda n, stream, text: f"job {stream}\tTest\t2026-04-06T08:{n // 60:02}:{n % 60:02}.0000000Z {text}",
    "syslog": lambda n, stream, text: f"Apr  6 08:{n // 60:02}:{n % 60:02} shop kiln[{stream}]: {text}",
    "journal": lambda n, stream, text: json.dumps(
        {"__REALTIME_TIMESTAMP": f"1775462{n:03}000000", "_PID": str(stream), "MESSAGE": text}
    ),
}


def printed_log(envelope, seed, odd_share):
    dice, lines = random.Random(f"{envelope} {seed}"), []
    for n in range(400):
        text = dice.choice(OPENING if dice.random() < odd_share else PRINTED)
        is_wrapped = dice.random() >= odd_share / 20
        lines.append(LINE_BY_LINE[envelope](n, dice.choice([7, 7, 8]), text) if is_wrapped else text)
    return "\n".join([*lines, ""]).encode()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("envelope", LINE_BY_LINE)
def test_what_a_build_prints_is_read_alike(fill, envelope, seed):
    keys = [KINDS, LINES, FirstAddress(False), Field("took"), Field("message"), Contains("kiln", False)]
    fill(printed_log(envelope, seed, 0.2), keys)


@pytest.mark.parametrize("envelope", LINE_BY_LINE)
def test_indented_and_blank_lines_of_a_build_are_no_suspects(fill, envelope):
    assert fill(printed_log(envelope, 0, 0), [KINDS]) < 0.05


def test_a_line_of_another_format_keeps_its_level_among_lines_that_have_none(fill):
    lines = [f"2026-04-06 08:00:{n % 60:02} unpacked shelf {n}" for n in range(2000)]
    lines[1000] = "2026-04-06 08:00:00.000   412   430 E Kiln    : jammed"
    assert fill("\n".join([*lines, ""]).encode(), [KINDS]) < 0.01


def test_a_line_that_fits_its_files_format_but_lacks_its_sign_is_read_alike(fill):
    lines = [f"2026-04-06 08:00:{n % 60:02}.00 spid7s{' ' * (6 if n % 9 else 1)}shelf {n} is up" for n in range(100)]
    fill("\n".join([*lines, ""]).encode(), [KINDS, Field("logger")])


@pytest.mark.parametrize("seed", SEEDS)
def test_no_part_of_a_random_token_is_left_in_an_outline(seed):
    dice, masker = random.Random(seed), Masker(Policy(b"k" * 32))
    alphabets = (ascii_letters, ascii_letters + digits, ascii_letters + digits[:3] + "+/", ascii_letters + "7!*#_-")
    tokens = ("".join(dice.choices(dice.choice(alphabets), k=dice.randrange(16, 44))) for _ in range(2000))
    texts = [f"sack {dice.choice(('', '/a/', 'as='))}{token}{dice.choice(('', '==', '/7'))} ok" for token in tokens]
    assert _masked_outlines(texts, masker) == outlines(list(masker.addresses.hide(texts)))


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.costly
def test_a_frame_is_freed_without_the_collector(root, dispatch, monkeypatch, style):
    """A scan makes few containers, so the collector seldom runs, and each frame holds several times its block."""
    (root / "app.log").write_bytes(data := made_up_log(style, 1, events=40))
    catalog = dispatch(root).session.engine.catalog
    framer, frames = framer_for(catalog.profile(catalog.list().sources[0]).dialect), []

    def watched(*arguments):
        frames.append(weakref.ref((frame := frame_of(*arguments)).lines))
        return frame

    monkeypatch.setattr("loglens.scan.builder.frame_of", watched)
    gc.disable()
    try:
        builder = BatchBuilder([KINDS, LINES, *KEYS], masker_for(POLICY), masks_all=False)
        builder.build(Block(data, 0, 0, len(data)), framer, INFO, None)
        assert [frame() for frame in frames] == [None]
    finally:
        gc.enable()
