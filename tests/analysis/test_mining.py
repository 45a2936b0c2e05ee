import itertools
import random
from collections import defaultdict

import pytest
from made_up_messages import SYSTEMS, labelled_messages

from loglens.analysis.mining import mine
from loglens.analysis.templates.gaps import find_gaps
from loglens.scan.shapes import marked_line, marked_tokens, outlines, shape_of, with_exception

IPV4 = "\ud802\ud901\ud902\ud903\ud904"
NAMES = ["ann", "bo", "cy", "di", "eve", "flo"]


def shapes_of(lines, **kind):
    return [shape_of(text, **kind) for text in outlines(lines)]


def patterns_of(shapes):
    return mine(dict.fromkeys(shapes, False))


def templates(lines, **kind):
    return sorted(pattern.text({}) for pattern in patterns_of(shapes_of(lines, **kind)))


@pytest.mark.parametrize(
    ("lines", "template"),
    [
        (["sent 12 bytes to db1", "sent 4096 bytes (4.0 KB) to db1"], "sent <*> to <*>"),
        (["call took 3 ms", "call took 9 ms (attempt 2)"], "call took <*>"),
        (["removed 1 stale entry", "removed 7 stale entries"], "removed <*> stale <*>"),
        (["slept for 2 seconds", "slept for 9 milliseconds"], "slept for <*>"),
        (["pulled 3 MiB in all", "pulled 9 Gb in all"], "pulled <*> in all"),
        (["get /a/b?x=1&y=z gave 3", "get https://example.com/c gave 4"], "get <*> gave <*>"),
        (["lease for aa:0b:cc:de:1f:ff", "lease for 00:11:22:33:44:55"], "lease for <*>"),
        (["rights go to ann", "rights go to ann, bo", "rights go to cy, di, eve"], "rights go to <*>"),
        (
            [f"the parcel is in {city} now" for city in ("Oslo", "New York", "Rio de Janeiro")],
            "the parcel is in <*> now",
        ),
        ([f'no hits for "{words}" today' for words in ("hat", "red shoes")], 'no hits for "<*>" today'),
        (["parents: List(Stage 1)", "parents: List(Stage 1, Stage 2)"], "parents: List(Stage <*>)"),
        (["copy cart-db to old-disk now", "copy auth-db to new-disk now"], "copy <*> to <*> now"),
    ],
)
def test_one_statement_is_one_pattern(lines, template):
    assert templates(lines) == [template]


@pytest.mark.parametrize(
    "lines",
    [
        ["sync result=success n=1", "sync result=failure n=1"],
        ["sync done ok=true n=1", "sync done ok=false n=1"],
        ["event=login user=ann", "event=logout user=ann"],
        ["order.created id=1", "order.deleted id=1", "order.refund id=1"],
        ["the volume is ready", "the volume is not ready"],
        [f"Failed to {verb} the file 1" for verb in ("open", "read", "lock", "close")],
        [f"task 1 is now {state}" for state in ("NEW", "QUEUED", "RUNNING", "DONE")],
        [f"the view got {call} 1" for call in ("onStart", "onStop", "onPause")],
        [f"Removed the old {thing} 1" for thing in ("block", "shuffle", "stage")],
        ["package is half-configured 1", "package is triggers-pending 1"],
        ["connect to 1: no route to host", "connect to 1: broken pipe", "connect to 1: reset by peer"],
        ["caught java.io.IOException in 1", "caught java.net.BindException in 1"],
        ['1 "GET /a/b" gave 200', '1 "POST /a/b" gave 200', '1 "PUT /a/b" gave 200'],
    ],
    ids=lambda lines: lines[0],
)
def test_other_statements_and_outcomes_stay_apart(lines):
    assert len(templates(lines)) == len(lines)


def test_a_tail_is_optional_once_several_statements_show_it():
    lines = [f"{start} 1{tail}" for start in ("paid order", "sent parcel", "new user") for tail in ("", " trace=1")]
    assert (len(templates(lines[:4])), len(templates(lines))) == (4, 3)


def test_names_that_vary_in_one_statement_are_values_in_another():
    rare = ["quota raised for ann", "quota raised for bo"]
    assert len(templates(rare)) == 2
    assert templates([*rare, *(f"login by {name} ok" for name in NAMES)]) == ["login by <*> ok", "quota raised for <*>"]


def test_routes_stay_apart_until_a_segment_is_plainly_a_name():
    routes = [f"GET /api/{name}{rest} HTTP/1.1" for name in NAMES for rest in ("", "?page=2", "/7")]
    assert len(templates(routes, status="200")) == 2 * len(NAMES)
    profiles = [f"GET /users/{a}{b}/profile" for a, b in itertools.product(NAMES, NAMES)]
    assert templates(profiles, status="200") == ["GET /users/<*>/profile 200"]


def test_another_root_cause_is_another_pattern():
    shapes = [with_exception(shape_of("failed"), {"type": "Wrapper", "cause_type": cause}) for cause in "AAB"]
    assert len(patterns_of(shapes)) == 2


def test_a_marker_is_shown_where_every_member_has_it():
    lines = [f"seen in {city} from {IPV4}" for city in ("Oslo", "New York", "Lima", "Perth")]
    marked = {
        shape: marked_tokens(shape, marked_line(line)) for shape, line in zip(shapes_of(lines), lines, strict=True)
    }
    (pattern,) = patterns_of(marked)
    assert pattern.text(marked) == f"seen in <*> from {IPV4[0]}"
    marked.popitem()
    assert pattern.text(marked) == "seen in <*> from <*>"


def test_a_wildcard_selects_new_values_but_no_new_outcome():
    seen = shapes_of(["call took 3 ms", "call took 9 ms (attempt 2)"])
    rule = patterns_of(seen)[0].rule(seen)
    assert list(map(rule.selects, shapes_of(["call took 3 (retry 1)", "call took 3 and failed"]))) == [True, False]


@pytest.mark.parametrize("system", SYSTEMS)
def test_made_up_systems_are_grouped_by_statement(system):
    statements, messages = zip(*labelled_messages(system, 600, seed=0), strict=True)
    shapes = shapes_of(list(messages))
    written_by = defaultdict(set)
    for statement, shape in zip(statements, shapes, strict=True):
        written_by[shape].add(statement)
    found = [set().union(*map(written_by.get, pattern.members)) for pattern in patterns_of(shapes)]
    assert all(len(group) == 1 for group in found)
    assert sum(found.count({statement}) == 1 for statement in set(statements)) >= 0.75 * len(set(statements))


@pytest.mark.parametrize("seed", range(3))
def test_any_order_gives_the_same_patterns_and_each_rule_selects_just_its_members(seed):
    rng = random.Random(seed)
    pieces = [*NAMES, "Ann", "a-b", "x.y", "7", "ok", "k=", *"    (),:\"'/"]
    lines = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(200)]
    lines += [message for _, message in labelled_messages(rng.choice(list(SYSTEMS)), 150, seed)]
    shapes = list(dict.fromkeys(shapes_of(lines) + shapes_of(lines[:60], status="200")))
    patterns = patterns_of(shapes)
    assert patterns == patterns_of(rng.sample(shapes, len(shapes)))
    assert sorted(shape for pattern in patterns for shape in pattern.members) == sorted(shapes)
    for pattern in patterns:
        assert set(filter(pattern.rule(shapes).selects, shapes)) == set(pattern.members)


def test_text_that_forks_at_every_word_takes_bounded_work():
    skeletons = list(itertools.product("xy", repeat=11))
    assert sum(len(gap.fillings) for gap in find_gaps(skeletons)) < 20 * len(skeletons)


@pytest.mark.parametrize("piece", ["a.", "a/", "a:", '"a', "k=", "0 ", "(", "http://", "é"])
def test_a_long_line_of_bait_is_cut_and_mined(piece):
    assert len(patterns_of(shapes_of([piece * 50_000, piece * 60_000]))) == 1


def test_outlines_are_the_same_in_any_company_and_with_addresses_masked():
    lines = ["", "from 192.0.2.1:22", f"from {IPV4}:22", "from ann@example.com:22", "größe=é7한 힣 😀", f"é{IPV4}é x\r"]
    assert (
        outlines(lines) == [outlines([line])[0] for line in lines] == ["", *["from 0:0"] * 3, "größe=0 힣 😀", "0 x\r"]
    )
    assert outlines([]) == []
    assert outlines(lines * 100) == outlines(lines) * 100
    with_ids = [f"job {n**9 * 7919:x}-1 left" for n in range(1000, 1300)]
    assert outlines([*with_ids, *lines]) == ["job 0 left"] * 300 + outlines(lines)
