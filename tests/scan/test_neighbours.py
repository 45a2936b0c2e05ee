"""A value on another line than its name is hidden in every envelope, wherever blocks are cut, and by `redact`."""

import json
from base64 import b64encode
from functools import partial
from hashlib import sha384
from urllib.parse import quote

import pytest
from harness import masked_copy

from loglens import limits
from loglens.masking import Masker, Policy

SECRET = "Zq7" + "kfw2Lx9Yv4hm"
TIME = "2026-09-01T12:00:00"


def journal(message, pid=7):
    return json.dumps({"__REALTIME_TIMESTAMP": "1788264000000000", "_PID": str(pid), "MESSAGE": message})


# Each takes a line and its writer.
SHARED = {
    "syslog": lambda line, pid=7: f"Sep  1 12:00:00 web mill[{pid}]: {line}",
    "journal": journal,
    "journal of bytes": lambda line, pid=7: journal(list(f"\x1b[1m{line}".encode()), pid),
    "compose": lambda line, pid=7: f"mill-{pid}  | {line}",
    "kubectl": lambda line, pid=7: f"[pod/mill-{pid}/app] {TIME}.000000000Z {line}",
}
ENVELOPES = SHARED | {
    "stamps": lambda line: f"{TIME}.1234567Z {line}",
    "levels": lambda line: f"{TIME}Z INFO  mill.Wheel - {line}",
    "logfmt": lambda line: f"ts={TIME}Z level=info msg={json.dumps(line)}",
    "json": lambda line: json.dumps({"time": f"{TIME}Z", "msg": line}),
    "cri": lambda line: f"{TIME}.000000000Z stdout F {line}",
    "docker": lambda line: json.dumps({"log": f"{line}\n", "stream": "stdout", "time": f"{TIME}Z"}),
    "json in cri": lambda line: f"{TIME}.000000000Z stdout F {json.dumps({'msg': line})}",
    "json in docker": lambda line: ENVELOPES["docker"](ENVELOPES["json"](line)),
    "json in the journal": lambda line: journal(ENVELOPES["json"](line)),
    "logfmt in docker": lambda line: ENVELOPES["docker"](ENVELOPES["logfmt"](line)),
    "go's json in docker": lambda line: ENVELOPES["docker"](
        ENVELOPES["json"](line).replace("<", r"\u003c").replace(">", r"\u003e")
    ),
}
PAIR = ["env:", "- name: DB_PASSWORD", f"  value: {SECRET}", "- name: POOL", "  value: twelve"]
GROUPS = [
    PAIR,
    ["db:", "  password: |", "    first line", f"    {SECRET}", "  pool: twelve"],
    ["{", '  "name": "API_TOKEN",', f'  "value": "{SECRET}"', "}", "twelve"],
    ["<password>", f"  {SECRET}", "</password>", "twelve"],
    ['Content-Disposition: form-data; name="password"', "", SECRET, "--twelve"],
]
CALM = ["work goes on"] * 3


def redacted(lines):
    return masked_copy(Masker(Policy(b"key")), [f"{line}\n" for line in lines])[0]


def assert_hidden(dispatch, root, lines, kept, **settings):
    (root / "app.log").write_text("".join(f"{line}\n" for line in lines), newline="")
    logs = dispatch(root, **settings)
    hidden = logs.events(text="[redacted-password]") + logs.events(text="[redacted-api-key]")
    assert hidden
    shown = [logs.text("get_context", event_id=event["id"]) for event in hidden] + [copy := redacted(lines)]
    for form in (SECRET[3:], ",".join(map(str, SECRET.encode()))):
        assert [text for text in shown if form in text.replace(" ", "")] == []
    assert logs.events(text=SECRET[3:9]) == []
    assert logs.summary("aggregate_logs", text="twelve")["total"] == kept
    assert copy.count("\n") == len(lines)
    assert redacted(copy.splitlines()) == copy


@pytest.mark.parametrize("name", ENVELOPES)
@pytest.mark.costly
def test_a_value_is_hidden_for_a_name_on_another_line(dispatch, root, name):
    lines = [ENVELOPES[name](line) for group in GROUPS for line in [*CALM, *group]]
    assert_hidden(dispatch, root, lines, len(GROUPS), block_bytes=512)


def otlp(bodies):
    records = [{"body": {"stringValue": body}} for body in bodies]
    return json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]})


WORD = "plumtree9x"  # Nothing but its name gives it away.
UNDER_A_NAME = {
    "pair": ["- name: DB_PASSWORD", f"  value: {WORD}"],
    "reversed pair": [f"- value: {WORD}", "  name: DB_PASSWORD"],
    "list": ["{", '  "password": [', f'    "{WORD}"', "  ]", "}"],
    "object": ["{", '  "password": {', f'    "old": "{WORD}"', "  }", "}"],
    "form": ['Content-Disposition: form-data; name="password"', "", WORD, "--end"],
    "manifest": ["apiVersion: v1", "data:", f"  db: {WORD}", "kind: Secret"],
}


@pytest.mark.parametrize("in_a_batch", [False, True])
@pytest.mark.parametrize(
    "header",
    [
        "{time} {level} ",
        "{time} \x1b[32m{level}\x1b[0m ",
        "{time} {level}:root:",
        "{level}:root:",
        "[{level}] ",
        "{time} {level} [main] ",
        "{time} {level} -- : ",
        "{time} {level} mill[7]:",
        "{time} {level}[0001] ",
        "{time};{level};",
    ],
)
def test_a_header_does_not_part_a_value_from_its_name(header, in_a_batch):
    for name, group in UNDER_A_NAME.items():
        entries = [(level, line) for level, lines in [("WARNING", CALM), ("INFO", group + CALM * 9)] for line in lines]
        lines = [header.format(time=f"{TIME}Z", level=level) + line for level, line in entries]
        copy = redacted([otlp(lines)] if in_a_batch else lines)
        assert WORD not in copy and copy.count(CALM[0]) == len(CALM) * 10, name


@pytest.mark.parametrize(
    "lines",
    [
        ["time,message,host", *(f"{TIME}Z,{line},web" for line in PAIR)],
        "\n".join(json.dumps({"time": f"{TIME}Z", "msg": line}, indent=2) for line in PAIR).split("\n"),
        [otlp(PAIR)],
    ],
    ids=["table", "indented", "otlp"],
)
def test_records_that_are_not_lines_are_neighbours_too(dispatch, root, lines):
    assert_hidden(dispatch, root, lines, 1)


@pytest.mark.parametrize("name", SHARED)
def test_another_writers_lines_do_not_part_them(dispatch, root, name):
    wrap = SHARED[name]
    lines = [written for line in PAIR for written in [wrap(line), *[wrap("work goes on", 8)] * 6]]
    assert_hidden(dispatch, root, lines, 1)


def test_a_block_is_followed_as_far_as_the_stated_reach():
    block = [f"  {SECRET}"] * limits.NEIGHBOUR_LINES
    assert SECRET not in redacted(map(ENVELOPES["cri"], ["password: |", *block]))


def test_the_journals_long_lines_do_not_shorten_the_reach(dispatch, root):
    block = ["password: |", *[f"  {SECRET}"] * limits.NEIGHBOUR_LINES, "twelve"]
    lines = [journal(line).replace("{", '{"_CMDLINE":"' + "x" * 1000 + '",', 1) for line in block]
    (root / "app.log").write_text("\n".join(lines))
    assert dispatch(root, block_bytes=16 * limits.KIB).events(text=SECRET[3:9]) == []


def test_redact_hides_a_secret_that_a_runtime_split_in_two():
    copy = redacted([f"{TIME}Z stdout P in password={SECRET[:6]}", f"{TIME}Z stdout F {SECRET[6:]} ok"])
    assert copy == f"{TIME}Z stdout P \n{TIME}Z stdout F in password=[redacted-password] ok\n"


def docker_part(text):
    return json.dumps({"log": text, "stream": "stdout", "time": f"{TIME}Z"})


@pytest.mark.parametrize("around", ["levels", "json", "syslog"])
@pytest.mark.parametrize("cut", [7, 18])
@pytest.mark.parametrize(
    "split",
    [
        lambda head, tail: [f"{TIME}Z stdout P {head}", f"{TIME}Z stderr F aside", f"{TIME}Z stdout F {tail}"],
        lambda head, tail: [docker_part(head), docker_part(f"{tail}\n").replace('":', '" :')],
    ],
    ids=["cri", "docker"],
)
def test_a_split_secret_is_hidden_where_no_sample_shows_its_envelope(dispatch, root, around, cut, split):
    calm, line = [ENVELOPES[around](f"work goes on {'-' * 200}")] * 400, f"in password={SECRET} twelve"
    lines = [*calm, *split(line[:cut], line[cut:]), *calm]
    (root / "app.log").write_text("".join(f"{line}\n" for line in lines))
    logs = dispatch(root)
    [event] = logs.events(text="twelve")
    assert SECRET[6:] not in logs.text("get_context", event_id=event["id"]) + redacted(lines)
    assert logs.events(text=SECRET[7:]) == []


@pytest.mark.parametrize("around", ["levels", "cri", "docker"])
@pytest.mark.parametrize("runtime", ["cri", "docker"])
@pytest.mark.parametrize("prefix", ["[pod/mill-{pid}/app] ", "Sep  1 12:00:0{n} web mill[{pid}]: ", "mill-{pid}  | "])
def test_a_split_secret_is_hidden_behind_a_prefix_that_no_sample_shows(dispatch, root, around, runtime, prefix):
    calm = [ENVELOPES[around](f"work goes on {'-' * 200}")] * 400
    head, tail = in_parts(runtime, f"in password={SECRET[:6]}".rjust(16 * limits.KIB), f"{SECRET[6:]} twelve")
    written = [(7, head), (8, *in_parts(runtime, "aside")), (7, tail)]
    lines = [*calm, *(prefix.format(pid=pid, n=n) + line for n, (pid, line) in enumerate(written)), *calm]
    (root / "app.log").write_text("".join(f"{line}\n" for line in lines))
    logs = dispatch(root)
    [event] = logs.events(text="twelve")
    shown = logs.text("get_context", event_id=event["id"]) + redacted(lines)
    assert SECRET[6:] not in shown and "aside" in shown
    assert logs.events(text=SECRET[7:]) == []


@pytest.mark.parametrize("padding", ["-", "é"])
@pytest.mark.parametrize(
    ("wrap", "kibibytes"),
    [(docker_part, 16), (journal, 48), (SHARED["kubectl"], 16)],
    ids=["shipped", "journal", "pod"],
)
def test_a_secret_is_hidden_where_only_its_length_shows_that_a_line_was_split(dispatch, root, wrap, kibibytes, padding):
    def lines(size):
        head = f" password={SECRET[:6]}"
        head = padding * ((size - len(head)) // len(padding.encode())) + head
        return list(map(wrap, [*CALM, head, f"{SECRET[6:]} twelve", *CALM]))

    (root / "app.log").write_text("\n".join(split := lines(kibibytes * limits.KIB)), encoding="utf-8")
    [event] = dispatch(root).events(text="twelve")
    assert SECRET[6:] not in json.dumps(event) + redacted(split)
    assert SECRET[6:] in redacted(lines(kibibytes * limits.KIB + 2))


@pytest.mark.parametrize("opening", ["lit", "\x1b[32mlit\x1b[0m", "\ufefflit"])
@pytest.mark.parametrize("around", [docker_part, ENVELOPES["levels"]], ids=["shipped", "stray"])
def test_a_full_part_is_known_by_its_written_length_and_gives_a_repeat_away(dispatch, root, around, opening):
    ending, calm = f" password={SECRET[:6]}", [around(f"work goes on {'-' * 200}")] * 400
    head = opening + "-" * (16 * limits.KIB - len(opening.encode()) - len(ending)) + ending
    lines = [*calm, *map(docker_part, [head, f"{SECRET[6:]} twelve"]), around(f"again {SECRET}"), *calm]
    (root / "app.log").write_text("\n".join(lines))
    logs = dispatch(root)
    assert SECRET[6:] not in json.dumps(logs.events(text="twelve") + logs.events(text="again")) + redacted(lines)
    assert logs.events(text=SECRET[7:]) == []


def test_a_split_secret_is_hidden_in_a_stray_envelope_within_a_known_one():
    parts = [docker_part("in pass"), docker_part(f"word={SECRET}\n")]
    calm = [f"work goes on {'-' * 200}"] * 400
    assert SECRET not in redacted(map(ENVELOPES["cri"], [*calm, *parts, *calm]))


def test_stray_lines_that_only_lack_their_line_ends_are_not_read_as_one():
    calm = [ENVELOPES["levels"](f"work goes on {'-' * 200}")] * 400
    assert "Refused: down" in redacted([*calm, docker_part(f"password={SECRET}"), docker_part("Refused: down"), *calm])


def test_redact_keeps_a_long_indented_document_valid():
    records = [{"name": "DB_PASSWORD", "value": f"{SECRET}{n}", "pool": "twelve"} for n in range(500)]
    copy = json.loads(redacted(json.dumps(records, indent=2).split("\n")))
    assert copy == [record | {"value": "[redacted-password]"} for record in records]


@pytest.mark.parametrize("name", ["journal", "docker", "json"])
def test_wide_records_do_not_part_a_private_key_from_its_markers(dispatch, root, name):
    body = [b64encode(sha384(bytes([n])).digest()).decode() for n in range(50)]
    key = ["-----BEGIN PRIVATE" + " KEY-----", *body, "-----END PRIVATE" + " KEY-----"]
    fields = '{"labels":"' + "x " * 1000 + '",'
    lines = [ENVELOPES[name](line).replace("{", fields, 1) for line in [*CALM * 4, *key, *CALM]]
    (root / "app.log").write_text("\n".join(lines))
    logs = dispatch(root, block_bytes=16 * limits.KIB)
    shown = json.dumps(logs.events()) + logs.text("aggregate_logs", group_by=["message"]) + redacted(lines)
    assert [line for line in body if line in shown] == []
    assert logs.events(text=body[25][:12]) == []


HEX = sha384(b"mill").hexdigest()[:32]


@pytest.mark.parametrize("name", [name for name in ENVELOPES if name != "journal of bytes"])
def test_a_generated_secret_is_hidden_where_it_recurs_within_reach(dispatch, root, name):
    script = [f"+ test -n {HEX}", *CALM, f"+ MILL_TOKEN={HEX} PGPASSWORD=postgres", *CALM * 9, f"+ echo {HEX} postgres"]
    lines = [ENVELOPES[name](line) for line in [*CALM, *script, *CALM * 13, f"far away {HEX}"]]
    (root / "app.log").write_text("".join(f"{line}\n" for line in lines))
    logs = dispatch(root, block_bytes=512)
    assert logs.summary("aggregate_logs", text=HEX[:12])["total"] == len(logs.events(text=HEX[:12])) == 1
    assert len(logs.events(text="echo [redacted-api-key] postgres")) == 1
    assert redacted(lines).count(HEX) == 1


def test_a_secret_in_one_field_is_hidden_in_a_field_of_a_neighbour(dispatch, root):
    records = [{"msg": "set", "api_key": HEX}, {"msg": "sent", "path": f"/to/{HEX}"}]
    (root / "app.log").write_text("".join(json.dumps({"time": f"{TIME}Z"} | record) + "\n" for record in records))
    assert HEX not in dispatch(root).text("query_logs") + dispatch(root).text("aggregate_logs", group_by="path")


def in_parts(name, *parts, stream="stdout"):
    if name == "cri":
        return [f"{TIME}Z {stream} {'P' if n else 'F'} {part}" for n, part in enumerate(parts[::-1])][::-1]
    return [json.dumps({"log": part, "stream": stream, "time": f"{TIME}Z"}) for part in (*parts[:-1], f"{parts[-1]}\n")]


def split_logs(name):
    calm, named, echoed = in_parts(name, "work goes on") * 20, f"password={SECRET}", f"echo {SECRET}"
    for label, source, repeat in [
        ("name", (named[:5], named[5:]), [echoed]),
        ("value", (named[:15], named[15:]), [echoed]),
        ("repeat", [named], (echoed[:11], echoed[11:])),
        ("both", (named[:15], named[15:]), (echoed[:11], echoed[11:])),
    ]:
        lines = [*calm, *in_parts(name, *source), *calm, *in_parts(name, *repeat, stream="stderr"), *calm]
        yield pytest.param(lines, id=f"{name} splits {label}")


def with_bytes(message, **fields):
    """A journal's entry whose fields are written as byte values."""
    return json.dumps(json.loads(journal(message)) | {name: list(text.encode()) for name, text in fields.items()})


def journals_with_bytes():
    calm, named, echoed = [journal("work goes on")] * 20, f"password={SECRET}", f"echo {SECRET}"
    for label, source, repeat in [
        ("a message", SHARED["journal of bytes"](named), journal(echoed, 8)),
        ("a field", with_bytes("in", NOTE=named), journal(echoed, 8)),
        ("a named field", with_bytes("in", DB_PASSWORD=SECRET), journal(echoed, 8)),
        ("a repeat", journal(named), with_bytes("echo", NOTE=SECRET)),
        ("both", with_bytes("in", DB_PASSWORD=SECRET), with_bytes("echo", NOTE=SECRET)),
    ]:
        yield pytest.param([*calm, source, *calm, repeat, *calm], id=f"bytes of {label}")


def with_a_column(header, row):
    calm = [row.format("calm", "-")] * 20
    return [header, *calm, row.format("set", SECRET), *calm, row.format(f"echo+{SECRET}", "-"), *calm]


@pytest.mark.parametrize(
    "lines",
    [
        *split_logs("cri"),
        *split_logs("docker"),
        *journals_with_bytes(),
        pytest.param(with_a_column("time,message,password", f"{TIME}Z,{{}},{{}}"), id="csv"),
        pytest.param(
            with_a_column("#Fields: date time cs-uri-stem x-password", "2026-09-01 12:00:00 /{} {}"), id="w3c"
        ),
    ],
)
@pytest.mark.parametrize("block_bytes", [512, limits.BLOCK_BYTES])
def test_a_repeat_is_hidden_where_the_bytes_do_not_show_it_or_its_name(dispatch, root, lines, block_bytes):
    (root / "app.log").write_text("".join(f"{line}\n" for line in lines))
    logs = dispatch(root, block_bytes=block_bytes)
    assert logs.events(text=SECRET[:5]) == []
    [echo] = logs.events(text="echo")
    for shown in (json.dumps(echo), logs.text("get_context", event_id=echo["id"]), redacted(lines)):
        assert "[redacted-password]" in shown and SECRET[:5] not in shown and SECRET[-5:] not in shown


SPELLINGS = {"plain": str, "percent": partial(quote, safe=""), "escaped": lambda text: json.dumps(text)[1:-1]}


@pytest.mark.parametrize("password", ["Xk3@pq9Lm2@zR7", "hunt/er2/zq9w7k", "Qw7:zé9(Lp2)xT4", "Summer@2026!"])
@pytest.mark.parametrize("repeat", SPELLINGS)
@pytest.mark.parametrize("source", SPELLINGS)
def test_a_repeat_is_hidden_however_it_is_punctuated_and_spelled(password, source, repeat):
    named, echoed = f'password="{SPELLINGS[source](password)}"', f"echo {SPELLINGS[repeat](password)} twelve"
    assert "echo [redacted-password] twelve" in redacted(map(ENVELOPES["levels"], [named, *CALM, echoed]))


def test_a_repeat_is_hidden_in_another_record_of_its_batch(dispatch, root):
    others = ["password=hunter"] * (2 * limits.REPEATED_SECRETS)
    assert_hidden(dispatch, root, [otlp([*others, f"password={SECRET}", *CALM, f"echo {SECRET} twelve"])], 1)


def test_a_repeated_secret_ends_with_its_cell(dispatch, root):
    messages = [*CALM, f"password={SECRET}", *CALM, f"echo {SECRET} twelve"]
    assert_hidden(dispatch, root, ["time,message,host", *(f"{TIME}Z,{message},web1" for message in messages)], 1)
