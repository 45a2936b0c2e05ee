"""A made-up morning at a ferry company's ticket shop, written as three logs for the demo.

From 09:15 to 09:27 one of three hosts is slow to give timetables, with no error to show for it. At 09:40 a release
shrinks the database pool. Waits grow, then bookings fail. Meanwhile, and unrelated, somebody guesses ssh passwords.
"""

import json
import random
import string
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

_START = datetime(2026, 3, 9, 9, 0, tzinfo=UTC)
_SECONDS, _RELEASE, _FAILURES = 3600, 2400, 2580
_RELEASES = {0: ("4.11.3", 20), _RELEASE: ("4.12.0", 2)}  # the version, and the size of its pool
_COLD_CACHE = range(900, 1620)
_HOSTS = ("web-1", "web-2", "web-3")
_ROUTES = ("/timetable", "/timetable", "/fares", "/bookings", "/bookings")
_TRACE = """\
Traceback (most recent call last):
  File "tickets/bookings.py", line 71, in reserve
    with pool.connection() as db:
  File "tickets/pool.py", line 38, in connection
    raise PoolTimeout(f"no connection to {self.url} after 5s")
tickets.pool.PoolTimeout: no connection to postgresql://tickets:PASSWORD@db-1/ferries after 5s"""

FileLine = tuple[str, str]  # a file's name, and a line of it


def write_incident(folder: Path) -> None:
    files: dict[str, list[str]] = {}
    dice = random.Random(9)
    for name, line in (*_shop(dice), *_logins(dice)):
        files.setdefault(name, []).append(line + "\n")
    for name, lines in files.items():
        (folder / name).write_text("".join(lines), encoding="utf-8")


def _shop(dice: random.Random) -> Iterator[FileLine]:
    trace = _TRACE.replace("PASSWORD", "".join(dice.choices(string.ascii_letters, k=14)))
    for second in range(0, _SECONDS, 2):
        now = _START + timedelta(seconds=second + dice.random())

        def event(level: str, logger: str, message: str, now: datetime = now, **fields: object) -> FileLine:
            time = now.isoformat(timespec="milliseconds")
            return "tickets.jsonl", json.dumps(
                {"time": time, "level": level, "logger": logger, "message": message, **fields}
            )

        if second in _RELEASES:
            version, pool_size = _RELEASES[second]
            yield event("info", "deploy", f"release {version} is live", pool_size=pool_size)
        route, request, took, status = (dice.choice(_ROUTES), f"{dice.getrandbits(40):010x}", dice.randint(8, 90), 200)
        host = dice.choice(_HOSTS)
        if (host, route) == ("web-3", "/timetable") and second in _COLD_CACHE:
            took = dice.randint(600, 1800)
        if route == "/bookings" and second > _RELEASE:
            took = 5000 if second > _FAILURES and dice.random() < 0.6 else dice.randint(900, 4000)
            yield event("warning", "pool", f"waited {took} ms for a database connection", request_id=request)
        if took == 5000:
            status = 503
            passenger = f"{dice.choice(('deckhand', 'purser', 'pilot'))}{dice.randint(1, 40)}@example.com"
            yield event("error", "bookings", f"booking failed for {passenger}", request_id=request, exception=trace)
        elif second == 700 or dice.random() < 0.002:
            yield event("error", "mailer", "receipt bounced", request_id=request)
        yield event("info", "http", f"answered {status}", request_id=request, host=host, route=route, duration_ms=took)
        client = f"198.51.100.{dice.randint(1, 200)}"
        stamp = f"{now.day:02}/Mar/{now:%Y:%H:%M:%S} +0000"
        yield (
            "access.log",
            f'{client} - - [{stamp}] "GET {route} HTTP/1.1" {status} {dice.randint(300, 9000)} "-" "Mozilla/5.0"',
        )


def _logins(dice: random.Random) -> Iterator[FileLine]:
    for second in range(0, _SECONDS, 20):
        client = dice.choices(("203.0.113.66", "203.0.113.9", "192.0.2.140"), (14, 3, 1))[0]
        user = dice.choice(("root", "admin", "oracle", "backup"))
        start = f"<38>1 {_START + timedelta(seconds=second):%Y-%m-%dT%H:%M:%S}Z quay sshd {4000 + second} - -"
        yield ("auth.log", f"{start} Failed password for {user} from {client} port {dice.randint(30000, 60000)} ssh2")
