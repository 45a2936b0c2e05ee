import os
from collections import Counter
from datetime import UTC, datetime

import pytest

END_OF_2026 = datetime(2026, 12, 31, 23, tzinfo=UTC)


@pytest.fixture
def open_log(dispatch, tmp_path):
    """Writes one file, from lines or bytes, in a root of its own, and gives a dispatcher on it."""

    def open_log(content, *, modified=END_OF_2026, **settings):
        path = tmp_path / f"root{len(os.listdir(tmp_path))}" / "app.log"
        path.parent.mkdir()
        path.write_bytes(content if isinstance(content, bytes) else "".join(f"{line}\n" for line in content).encode())
        os.utime(path, (modified.timestamp(),) * 2)
        return dispatch(path.parent, **settings)

    return open_log


@pytest.fixture
def read(open_log):
    """A file's events, each flat: time, level, logger, message, fields and exception."""

    def read(content, **options):
        logs = open_log(content, **options)
        events = logs.events()
        # Totals come by another path than events do.
        summary = logs.summary("aggregate_logs")
        assert summary.get("levels", {}) == Counter(event["level"] for event in events)
        assert summary.get("last_time") == max((event["time"] for event in events if "time" in event), default=None)
        blank = {"logger": "", "message": "", "fields": {}, "exception": {}}
        return [{"time": event.get("time"), "level": event["level"], **blank, **event["content"]} for event in events]

    return read
