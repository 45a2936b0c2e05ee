import pytest
from harness import messages, record, write

from loglens.tools import TOOLS


@pytest.fixture
def logs(dispatch, root):
    write(root / "app.jsonl", [record(0, "tray 404 [404]", status=404), record(1, "tray hot", "error", status=500)])
    return dispatch(root)


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ({"limit": "1"}, 1),
        ({"limit": 1.0, "max_bytes": "2000"}, 1),
        ({"text": 404}, 1),
        ({"text": "HOT", "case_sensitive": "true"}, 0),
        ({"text": "HOT", "case_sensitive": "False"}, 1),
        ({"where": "status>=500"}, 1),
        ({"where": '["status>=400", "status<500"]'}, 1),
        ({"exclude": "[404]"}, 1),
        (
            {
                "text": "",
                "regex": None,
                "where": [],
                "sources": "",
                "limit": "",
                "order": "",
                "since": None,
                "exclude": "[]",
            },
            2,
        ),
        ({"min_level": " WARN "}, 1),
        ({"min_level": "critical"}, 0),
        ({"order": "Oldest"}, 2),
    ],
)
def test_arguments_are_read_as_clients_send_them(logs, arguments, count):
    assert len(logs.call("query_logs", **arguments)["logs"]) == count


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("query_logs", {"level": "error"}, "use min_level"),
        ("query_logs", {"limit": 1001}, "from 1 to 1000"),
        ("query_logs", {"limit": True}, "whole number"),
        ("query_logs", {"limit": 1.5}, "whole number"),
        ("query_logs", {"max_bytes": 2 << 20}, "to 1048576"),
        ("query_logs", {"order": "random"}, "newest, oldest"),
        ("query_logs", {"text": {"a": 1}}, "must hold text"),
        ("query_logs", {"text": "x" * 5000}, "shorten"),
        ("query_logs", {"case_sensitive": "maybe"}, "true or false"),
        ("query_logs", {"regex": "(a"}, "not valid RE2 (missing )"),
        ("query_logs", {"regex": "a(?=b)"}, "lookarounds"),
        ("query_logs", {"min_level": "loud"}, "trace, debug, info, warning, error, fatal"),
        ("query_logs", {"since": "yesterday"}, "since is not a time"),
        ("query_logs", {"since": "1775462400"}, "since is not a time"),
        ("query_logs", {"until": "2026-02-30"}, "until is not a time"),
        ("query_logs", {"since": "1h", "until": "2h"}, "not before"),
        ("query_logs", {"where": [">5"]}, "NAME OP VALUE"),
        ("query_logs", {"where": ["status is 500"]}, "NAME OP VALUE"),
        ("query_logs", {"where": ["level=loud"]}, "not a level"),
        ("query_logs", {"where": [f"a{n}" for n in range(17)]}, "more than 16"),
        ("query_logs", {"sources": ["app.jsonl"]}, "list_sources"),
        ("query_logs", {"pattern": "pabc"}, "find_patterns"),
        ("query_logs", {"text": "[redacted-ipv4]#abcdefgh"}, "restarted"),
        ("query_logs", {"redact": True, "bypass_redaction": True}, "contradict"),
        ("get_context", {}, "event_id is missing"),
        ("get_context", {"event_id": "1"}, "restarted"),
        ("get_context", {"event_id": "1", "limit": 5}, "not an argument"),
        ("aggregate_logs", {"interval": "often"}, "like 30s"),
        ("aggregate_logs", {"group_by": list("abcd")}, "more than 3"),
        ("compare_windows", {"at": "1h", "baseline_since": "2h"}, "either"),
        ("compare_windows", {"baseline_since": "2h"}, "no end"),
        ("compare_windows", {"at": "3h", "since": "2h"}, "not between"),
    ],
)
def test_a_bad_argument_gets_one_sentence_with_the_remedy(logs, tool, arguments, words):
    error = logs.error(tool, **arguments)
    assert words in error
    assert "; " in error
    assert messages(logs.events()) == ["tray 404 [404]", "tray hot"]


@pytest.mark.parametrize("tool", TOOLS)
def test_an_unknown_argument_is_never_ignored(logs, tool):
    assert "'colour' is not an argument" in logs.error(tool, colour="red")
