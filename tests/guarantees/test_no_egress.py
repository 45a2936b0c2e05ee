"""Guarantee 7: nothing is contacted at run time."""

import re

from guarantees.support import use_every_tool
from harness import record, write

from loglens.tools import TOOLS


def test_a11_no_socket_is_made_or_connected(trace):
    assert trace.calls("socket", "connect", "sendmmsg") == []
    # The event loop wakes itself through a pair, which has no address.
    assert [line for line in trace.calls("socketpair") if "AF_UNIX" not in line] == []


def test_a11_no_name_is_looked_up(trace):
    resolver = re.compile(r"/etc/(?:resolv\.conf|hosts|host\.conf|gai\.conf)|libnss_(?:dns|mdns|resolve)|/nscd/")
    assert [line for line in trace.lines if resolver.search(line)] == []


def test_a11_no_program_is_run_but_python(trace):
    programs = {line.split('"')[1] for line in trace.calls("execve", "execveat")}
    assert len(programs) == 1
    assert "python" in programs.pop()


def test_a11_inherited_telemetry_settings_are_ignored(root, serve):
    write(root / "app.log", [record(0, "hello")])
    # The SDK would try to load each of these, and fail, if it saw them.
    server = serve(root, env={"OTEL_PROPAGATORS": "b3", "OTEL_PYTHON_TRACER_PROVIDER": "absent"})
    assert use_every_tool(server).keys() == TOOLS.keys()
    assert server.stderr() == ""
