import random

import pytest
from harness import WIDE, record, stamp, write

from loglens import limits


def requests(count, fails, start=0):
    dice = random.Random(start)
    for n in range(start, start + count):
        fields = {"host": f"web-{dice.randrange(5)}", "plan": dice.choice(("free", "paid")), "request": f"r{n}"}
        if dice.random() < (0.6 if fails(fields) else 0.01):
            yield n, "error", fields | {"status": 500, "kind": "broken", "detail": "no reply"}
        else:
            yield n, "info", fields | {"status": 200, "kind": "served"}


def lines(events):
    return [record(n, "request", level, **fields) for n, level, fields in events]


def on_web_3(fields):
    return fields["host"] == "web-3"


def contents(result):
    return [factor["content"] for factor in result["factors"]]


def said(result):
    return " ".join(result["notices"])


@pytest.fixture
def explain(dispatch, root):
    def run(written, **arguments):
        write(root / "a.jsonl", written)
        return dispatch(root).call("explain_events", **arguments)

    return run


@pytest.mark.parametrize("most_sampled", [limits.SAMPLED_EVENTS, 150], ids=["whole", "sampled"])
def test_the_cause_is_counted_exactly_and_restatements_are_left_out(dispatch, root, monkeypatch, most_sampled):
    monkeypatch.setattr(limits, "SAMPLED_EVENTS", most_sampled)
    events = list(requests(600, on_web_3))
    write(root / "a.jsonl", lines(events))
    result = (logs := dispatch(root)).call("explain_events", min_level="error")
    errors = [on_web_3(fields) for _, level, fields in events if level == "error"]
    calm = [on_web_3(fields) for _, level, fields in events if level == "info"]
    (factor,) = result["factors"]
    assert (factor["content"], factor["count"], factor["baseline_count"]) == ({"host": "web-3"}, sum(errors), sum(calm))
    assert (result["total"], result["baseline_total"]) == (len(errors), len(calm))
    assert factor["share"] == pytest.approx(sum(errors) / len(errors), abs=1e-3)
    (example,) = logs.call("get_context", event_id=factor["example"], before=0, after=0)["logs"]
    assert (example["level"], example["content"]["fields"]["host"]) == ("error", "web-3")
    assert ("random sample" in str(result.get("notices"))) == (most_sampled == 150)


def test_a_pair_gives_way_to_one_value_within_the_other(explain):
    written = lines(requests(900, lambda fields: on_web_3(fields) and fields["plan"] == "paid"))
    assert contents(explain(written, where=["status>=500"])) == [{"host": "web-3", "plan": "paid"}]
    assert contents(explain(written, min_level="error", within=["plan=paid"])) == [{"host": "web-3"}]


def test_a_host_on_which_everything_fails_is_a_cause(explain):
    written = [record(n, "request", "error" if n % 4 == 0 else "info", host=f"web-{n % 4}") for n in range(100)]
    assert contents(explain(written, min_level="error")) == [{"host": "web-0"}]


def test_fields_that_only_the_middle_of_a_file_has_are_tried(explain):
    idle = [record(0, "idle")] * 200
    assert contents(explain([*idle, *lines(requests(300, on_web_3)), *idle], min_level="error")) == [{"host": "web-3"}]


def test_events_that_could_not_have_been_chosen_make_no_factor(explain):
    timed = [record(n, "request", took_ms=2000 if n % 9 == 0 else 20, component="web") for n in range(200)]
    result = explain([*timed, *[record(0, "tick", component="cron")] * 400], where=["took_ms>1000"])
    assert (result["factors"], result["baseline_total"]) == ([], 177)
    assert "Nothing stands out" in said(result)


def test_an_id_joins_events_across_files(explain, root):
    ends = [f"{stamp(n)} {'ERROR failed' if n % 10 == 0 else 'INFO done'} request={n}" for n in range(200)]
    write(root / "worker.log", [*ends, f"{stamp(201)} ERROR lost"])
    starts = [record(n, "begun", request=str(n), tenant=f"t{n % 5}") for n in range(200)]
    assert explain(starts, min_level="error")["factors"][0]["content"].keys() == {"source"}
    result = explain(starts, min_level="error", by="request")
    assert (result["total"], result["baseline_total"], contents(result)) == (20, 180, [{"tenant": "t0"}])
    assert (result["factors"][0]["count"], result["factors"][0]["baseline_count"]) == (20, 20)
    assert "1 of the chosen events lack" in said(result)


def test_a_join_tries_a_field_that_is_at_neither_end_of_the_file(explain):
    written = [record(n, "request", request=f"r{n}") for n in range(3000)]
    written[1500:1520] = [record(n, "request", "error", request=f"r{n}", shard="s7") for n in range(1500, 1520)]
    written[1400:1500] = [record(n, "request", request=f"r{n}", shard="s1") for n in range(1400, 1500)]
    assert contents(explain(written, min_level="error", by="request")) == [{"shard": "s7"}]


@pytest.mark.parametrize("flags", [(), ("--no-pseudonyms",)], ids=["pseudonyms", "bare"])
def test_an_address_is_a_factor_only_by_its_pseudonym(configure, root, flags):
    def line(n):
        return f"{stamp(n)} {'ERROR refused' if n % 8 == 0 else 'INFO greeted'} peer 192.0.2.{n % 4}"

    write(root / "a.log", map(line, range(200)))
    found = contents(configure(root, *flags).call("explain_events", min_level="error", **WIDE))
    assert [content["@ip"][:16] for content in found] == ([] if flags else ["[redacted-ipv4]#"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "no baseline"),
        ({"since": stamp(10)}, "no baseline"),
        ({"min_level": "fatal"}, "nothing to explain"),
        ({"where": ["hots=web-3"]}, "unknown field"),
        ({"min_level": "error", "by": "reqest"}, "nothing to join"),
    ],
)
def test_a_question_without_an_answer_says_what_is_missing(explain, arguments, words):
    result = explain(lines(requests(100, on_web_3)), **arguments)
    assert result["factors"] == []
    assert words in said(result)


def test_caps_on_fields_and_values_are_said(explain, monkeypatch):
    monkeypatch.setattr(limits, "FACTOR_VALUES", 10)
    monkeypatch.setattr(limits, "FACTOR_FIELDS", 4)
    result = explain(lines(requests(300, on_web_3)), min_level="error")
    assert contents(result) == [{"host": "web-3"}]
    assert "too many distinct values" in said(result)
    assert "only 4 were tried" in said(result)


@pytest.mark.parametrize("most_sampled", [limits.SAMPLED_EVENTS, 150], ids=["whole", "sampled"])
@pytest.mark.parametrize(
    ("choice", "chatter", "is_in_total"),
    [
        ({"where": ["status>=500"]}, {"host": "web-1"}, False),
        ({"where": ["status=500"]}, {"host": "web-3"}, False),
        ({"min_level": "error"}, {}, True),
    ],
)
def test_other_kinds_of_event_do_not_dilute_the_baseline(
    explain, monkeypatch, most_sampled, choice, chatter, is_in_total
):
    monkeypatch.setattr(limits, "SAMPLED_EVENTS", most_sampled)
    events = list(requests(600, on_web_3))
    calm = [on_web_3(fields) for _, level, fields in events if level == "info"]
    result = explain([line for one in lines(events) for line in (one, record(0, "swept", **chatter))], **choice)
    (factor,) = result["factors"]
    assert result["baseline_total"] == len(calm) + 600 * is_in_total
    assert (factor["baseline_count"], factor["baseline_share_base"]) == (sum(calm), len(calm))
    assert factor["baseline_share"] == pytest.approx(sum(calm) / len(calm), abs=1e-3)


def test_a_field_that_only_the_chosen_have_leaves_the_whole_baseline(explain):
    result = explain(lines(requests(600, on_web_3)), where=["detail=no reply"])
    assert (contents(result), result["total"] + result["baseline_total"]) == ([{"host": "web-3"}], 600)


@pytest.mark.parametrize("by", [None, "request"])
def test_a_file_that_is_a_factor_is_named(dispatch, root, by):
    for name, fails in (("a.jsonl", True), ("b.jsonl", False)):
        events = requests(300, lambda fields, fails=fails: fails, start=300 * fails)
        write(root / name, lines(events))
    result = dispatch(root).call("explain_events", min_level="error", by=by)
    assert [result["source_names"][content["source"]] for content in contents(result)] == ["a.jsonl"]
