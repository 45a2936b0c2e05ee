"""The block screen may name a line wrongly, but must never miss one."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise

import pytest
from harness import SEEDS
from masking.examples import ALL_EXAMPLES, MASKER, filled, in_linear_time, random_text, random_tree, written

from loglens import marks
from loglens.masking.finder import CONTEXT
from loglens.masking.screen import escapes, excerpts
from loglens.masking.suspects import _LITERAL_LED, suspect_lines, telling_lines
from loglens.regexes import GatedScanner

ADDRESS_HEADS = {MASKER.mask(word)[0] for word in ("192.0.2.1", "2001:db8::1", "bo@example.com", filled("…32"))}
ORDINARY = (
    "Failed password for root from 192.0.2.7 port 22",
    "task-3 session token refreshed for bo@example.com",
    '"GET /api/token/refresh?q=red%20shoes&next=%2Fcart HTTP/1.1" 200 "Mozilla/5.0 Mobile Safari/604.1"',
    '{"max_tokens":512,"usage":{"total_tokens":12},"token_count":3,"cache_key":"…32","session_id":"…32"}',
    '{"msg":"invalid token","level":"warn","password":"***","token":null,"path":"/password/policy"}',
    "order 4242424242424241 at 1788220800000 in std::vector",
    "window token=Token{78af589 ActivityRecord{3b04890 u0}}",
    r'{"stack":"Error: \"closed\"\n\tat a.TokenFilter.run(TokenFilter.java:4)","dir":"C:\\temp\/caf\u00e9"}',
    "\x1b[32mINFO\x1b[0m auth: user signed in",
)


def suspects(lines):
    data = "".join(f"{line}\n" for line in lines).encode()
    return {data.count(b"\n", 0, offset) for offset in MASKER.suspect_lines(data, 0, len(data))}


def is_telling(line):
    data = f"{line}\n".encode()
    return bool(telling_lines(data, 0, len(data)))


def hides_more_than_addresses(masked):
    return any(mark[0] not in ADDRESS_HEADS for mark in marks.MARK.findall(masked))


def must_be_suspect(line):
    masked = MASKER.mask(line)
    return hides_more_than_addresses(masked) or MASKER.addresses.hide([line])[0] != masked


def as_json(rng, tree):
    line = json.dumps(tree, ensure_ascii=rng.random() < 0.5, separators=rng.choice(((",", ":"), (", ", ": "))))
    return line.replace("/", "\\/") if rng.random() < 0.2 else line


def planted_tree(rng):
    """An example as a message, or its name and value as a field, a pair or a labelled member."""
    text = written(rng.choice(ALL_EXAMPLES))
    name, value = [*re.split("[=:] ?", text, maxsplit=1), filled("…24", rng)][:2]
    name = rng.choice(("", "", "", "my ", "a/", "--")) + name + rng.choice(("", "", "", " (old)", "_2"))
    value = rng.choice((value, value, value, [value], [1, value], {"a": 1, "b": value}, 1234567, 1e22))
    shapes = (text, {name: value}, [name, value], ["a", name, value], {"value": value, "a": 1, "name": name})
    inner = rng.choice(shapes)
    return {"a": 1, "b": json.dumps(inner) if rng.random() < 0.2 else inner, "c": "d"}


@pytest.mark.parametrize("seed", SEEDS)
def test_no_line_with_a_secret_is_missed(seed):
    rng = random.Random(seed)
    cases = []
    for _ in range(250):
        text = random_text(rng).replace("\n", " ")
        cases.append((text, must_be_suspect(text)))
        for tree in (random_tree(rng), planted_tree(rng)):
            line = as_json(rng, tree)
            masked = json.dumps(MASKER.tree(tree), ensure_ascii=False)
            cases.append((line, hides_more_than_addresses(masked) or must_be_suspect(line)))
    # A key's marker makes suspects of all the lines around it.
    cases = [case for case in cases if "PRIVATE" not in case[0]]
    found = suspects(line for line, _ in cases)
    assert [line for number, (line, hides) in enumerate(cases) if hides and number not in found] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_no_line_that_gives_a_secret_away_is_passed_as_a_neighbour(seed):
    """Each is screened alone, since a name in any line has the others searched in full."""
    rng = random.Random(seed)
    texts = [*map(written, ALL_EXAMPLES), *(random_text(rng) for _ in range(250))]
    lines = [line for text in texts for line in (text.replace("\n", " "), as_json(rng, {"msg": text}))]
    lines += [as_json(rng, planted_tree(rng)) for _ in range(250)]
    telling = [line for line in lines if any(one.rank == CONTEXT for one in MASKER._texts.finder.findings(line))]
    assert len(telling) > 300
    assert [line for line in telling if not is_telling(line)] == []


@pytest.mark.parametrize("line", [r'{"msg":"{\"auth\":\"…24\"}"}', r'{"msg":"auth\t=…24"}', "auth\x1b[0m=…24"])
def test_an_escape_after_auth_does_not_keep_a_neighbour_from_the_screen(line):
    assert is_telling(filled(line))


@pytest.mark.parametrize("seed", SEEDS)
def test_small_and_large_inputs_are_screened_alike(seed):
    """The first bytes are scanned only for the patterns that RE2 finds in them."""
    rng = random.Random(seed)
    patterns = [*(trigger.pattern for trigger in _LITERAL_LED), *escapes.ESCAPED_LINES]
    gated, whole = GatedScanner(patterns, gated_bytes=1 << 30), GatedScanner(patterns, gated_bytes=0)
    for _ in range(200):
        data = f"{random_text(rng)}\n".encode()
        assert sorted(gated.matches(data, 0, len(data))) == sorted(whole.matches(data, 0, len(data))), data


@pytest.mark.parametrize(
    "line",
    [
        "password #abcdefgh",
        filled("abc8Q~…34@example.com"),
        r"f(pwd)\n└ \'q7Zk3Lm9Xw2P\'",
        "to +24242424424242.",
        'secret: { ? "a": [ "b" ] } c',
    ],
)
def test_lines_that_few_seeds_make_are_not_missed(line):
    assert must_be_suspect(line) and suspects([line])


@pytest.mark.parametrize("wrap", [str, lambda line: json.dumps({"log": line + "\n", "stream": "stdout"})])
def test_ordinary_lines_are_not_suspects(wrap):
    lines = [wrap(filled(line)) for line in (*ORDINARY, "password=a")]
    assert [lines[number] for number in suspects(lines)] == lines[-1:]


def test_only_the_given_range_is_screened_and_threads_agree():
    data = b"password=a\n" * 3 + b"q=a%20b pass%77ord=a"
    with ThreadPoolExecutor(4) as pool:
        for offsets in pool.map(lambda _: MASKER.suspect_lines(data, 22, len(data)), range(16)):
            assert {data.count(b"\n", 0, offset) for offset in offsets} == {2, 3}


@pytest.mark.parametrize("bait", ["token=null ", "%2525", "mysql ", "name=token ", "2222222222222222 ", '"token","'])
@in_linear_time()
def test_a_block_full_of_bait_ends(bait):
    assert 1 in suspects([bait * (2**16 // len(bait)), "password=a"])


def test_a_secret_that_differs_on_each_line_is_judged_once(monkeypatch):
    dice, masker, judged = random.Random(1), excerpts._MASKER, []
    mask = masker.mask
    monkeypatch.setattr(masker, "mask", lambda text: judged.append(text) or mask(text))
    data = "".join(f"GET /a?kiln_token={dice.getrandbits(128):032x} done\n" for _ in range(50)).encode()
    assert len(suspect_lines(data, 0, len(data), ())) == 50
    assert 0 < len(judged) < 4


@pytest.mark.parametrize("seed", SEEDS)
def test_context_is_found_alike_among_the_suspects_and_among_all_lines(seed):
    rng = random.Random(seed)
    texts = [*map(written, ALL_EXAMPLES), *(random_text(rng) for _ in range(150))]
    with_context = 0
    for text in texts:
        data = f"{text}\n".encode()
        offsets = MASKER.suspect_lines(data, 0, len(data))
        lines = sorted({(data.rfind(b"\n", 0, offset) + 1, data.find(b"\n", offset) + 1) for offset in offsets})
        windows = MASKER.context_windows(data, 0, len(data))
        assert windows.runs(lines) == windows.runs(), text
        with_context += bool(windows.runs())
    assert with_context > 20


@pytest.mark.parametrize("seed", SEEDS)
def test_no_line_of_a_run_is_taken_to_be_far_from_every_hint(seed):
    rng = random.Random(seed)
    lines = [
        b"x" * rng.choice((3, 300, 300, 3000, 20_000)) + b" password:" * (n % 61 == 30) + b"\n" for n in range(300)
    ]
    data, spans = b"".join(lines), list(pairwise(accumulate(map(len, lines), initial=0)))
    windows = MASKER.context_windows(data, 0, len(data))
    far = [start for start, end in spans if not windows.may_bear_on(lambda _: (), [(start, end - 1)])]
    runs = windows.runs()
    assert len(far) > 100 and len(runs) == 5
    assert not windows.may_bear_on(lambda _: (), ((start, end - 1) for start, end in spans if start in far))
    assert [start for start in far for low, high in runs if low <= start < high] == []


def test_a_search_sees_every_example_in_which_one_line_gives_another_away():
    texts = [text for text in map(written, ALL_EXAMPLES) if MASKER.secrets_across(text.split("\n"))]
    assert len(texts) > 20
    for data in (f"{text}\n".encode() for text in texts):
        assert MASKER.context_windows(data, 0, len(data)).may_bear_on(lambda _: (), [(0, len(data))]), data
