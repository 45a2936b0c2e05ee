"""Tokens that have no name are hidden by their looks, and can be followed as addresses can."""

import json
import random
import string

import pytest
from masking.examples import MASKER, RANDOM_TOKENS, blanked, expected, filled, written

TOKEN, OTHER = filled("…32"), filled("…33")


@pytest.mark.parametrize("example", RANDOM_TOKENS)
def test_exactly_the_token_is_hidden(example):
    masked = MASKER.mask(written(example))
    assert blanked(masked) == expected(example)
    assert MASKER.addresses.hide([written(example)] * 40) == [masked] * 40


@pytest.mark.parametrize("example", RANDOM_TOKENS)
def test_a_token_is_hidden_among_names_that_look_like_one(example):
    others = ["the wheel turns"] * 60 + [f"gave up {n} times with NoRouteToHostException" for n in range(20)]
    texts = [*others[:70], written(example), *others[70:], written(example)]
    assert list(MASKER.addresses.hide(texts)) == list(map(MASKER.mask, texts))


@pytest.mark.parametrize(("length", "least"), [(16, 0.9), (24, 0.98), (40, 0.995)])
@pytest.mark.parametrize("more", ["", "+/", "-_"])
def test_nearly_every_generated_token_is_hidden(length, least, more):
    dice = random.Random(length)
    alphabet = string.ascii_letters + string.digits + more
    tokens = ["".join(dice.choices(alphabet, k=length + 4 * bool(more))) for _ in range(1000)]
    assert sum(not text.isascii() for text in MASKER.addresses.hide(tokens)) >= least * len(tokens)


def test_a_token_has_one_pseudonym_and_a_named_secret_has_none():
    mark = MASKER.mask(TOKEN)
    assert MASKER.render(mark).startswith("[redacted-random-token]#") and mark != MASKER.mask(OTHER)
    assert all(mark in MASKER.mask(text.format(TOKEN)) for text in ("/v3/{}/a", "kiln_{}", "a%3D{}", "({})"))
    assert MASKER.render(MASKER.mask(f"token={TOKEN} {TOKEN}")) == "token=[redacted-api-key] [redacted-api-key]"


@pytest.mark.parametrize("layout", ["json", "logfmt", "csv"])
def test_tokens_are_counted_and_found_whole_and_ids_are_shown(tmp_path, dispatch, layout):
    rows = [{"time": f"2026-03-02T09:00:{n:02}Z", "msg": "sent", "via": TOKEN, "span_id": OTHER} for n in range(40)]
    write = {
        "json": json.dumps,
        "logfmt": lambda row: " ".join(map("=".join, row.items())),
        "csv": lambda row: ",".join(row.values()),
    }[layout]
    header = [",".join(rows[0])] * (layout == "csv")
    (tmp_path / f"kiln.{layout}").write_text("".join(f"{line}\n" for line in (*header, *map(write, rows))))
    server = dispatch(tmp_path)

    def found(**filters):
        return server.call("query_logs", limit=100, max_bytes=100_000, **filters)["logs"]

    fields = found()[0]["content"]["fields"]
    marker = fields["via"]
    assert fields["span_id"] == OTHER and marker.startswith("[redacted-random-token]#")
    for name, shown in (("via", marker), ("span_id", OTHER)):
        assert shown in json.dumps(server.call("aggregate_logs", group_by=name)["groups"])
    for filters in ({"text": TOKEN}, {"text": marker}, {"where": [f"via={TOKEN}"]}, {"where": [f"span_id={OTHER}"]}):
        assert len(found(**filters)) == 40, filters
    for filters in ({"text": TOKEN[:20]}, {"text": TOKEN[4:12]}, {"regex": TOKEN}, {"where": [f"via={TOKEN[:9]}*"]}):
        assert found(**filters) == [], filters


def test_an_unnamed_request_id_is_followed_by_its_pseudonym(tmp_path, dispatch):
    steps = [(TOKEN, "lit"), (OTHER, "lit"), (TOKEN, "cracked")]
    lines = [f"2026-03-02T09:00:0{n}Z INFO [{request}] kiln: {step}\n" for n, (request, step) in enumerate(steps)]
    (tmp_path / "kiln.log").write_text("".join(lines))
    server = dispatch(tmp_path)
    assert len(server.events(text="cracked", by="@request")) == len(server.events(where=[f"@request={TOKEN}"])) == 2
    assert TOKEN not in server.text("aggregate_logs", group_by=["@request"])
