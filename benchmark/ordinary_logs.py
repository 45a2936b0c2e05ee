"""Logs as ordinary programs write them: untidy, with addresses on most lines, traces, and a secret in 1 of 200."""

import csv
import gzip
import io
import json
import random
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache
from itertools import accumulate, count, cycle
from pathlib import Path
from string import ascii_letters, digits
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from evtx import PyEvtxParser
from sources import evtx_writer

Writer = Callable[[random.Random, datetime], str]

_START = datetime(2026, 1, 5)
_PATHS = ("/v2/parcels/{n}", "/v2/parcels/{n}/label", "/account/password", "/oauth/token", "/track", "/assets/app.css")
_AGENTS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 Version/17.5 Mobile/15E148",
    "okhttp/4.12.0",
)
_SYSTEM = (
    ("sshd", "Failed password for invalid user {name} from {ip} port {n} ssh2"),
    ("sshd", "Accepted publickey for deploy from {ip} port {n} ssh2"),
    ("sshd", "pam_unix(sshd:session): session opened for user deploy(uid=1000) by (uid=0)"),
    ("postfix/smtp", "{id}: to=<{name}@example.org>, relay=mx.example.org[{ip}]:25, delay=0.{n}, status=sent"),
    ("CRON", "(root) CMD (/usr/local/bin/rotate-keys --keep {n})"),
    ("kernel", "[{n}.204] TCP: request_sock_TCP: Possible SYN flooding on port 443."),
)
_APPLICATION = (
    ("INFO", "scanner", "parcel {id} scanned at gate {n}"),
    ("INFO", "session", "token refreshed for {name}@example.org from {ip}"),
    ("DEBUG", "cache", "lookup of cache_key=rate:{n} missed, loading from /var/lib/depot/rates/{n}.bin"),
    ("INFO", "router", "van {n} left the dock for {name}"),
    ("WARN", "sorter", "belt {n} is behind (queue of {n} items, task-{n})"),
)
_BUILD = (
    "   Compiling depot-NOUN v0.{n}.1",
    "#7 {n}.2 Downloading NOUN-{n}.tar.gz",
    "test NOUN::keeps_parcel_{n} ... ok",
    "  PASS src/NOUN/parcel.test.ts ({n} ms)",
    "\x1b[32m\u2713\x1b[39m NOUN keeps its label \x1b[2m({n} ms)\x1b[22m",
    "Requirement already satisfied: NOUN-utils>=1.{n} in ./venv/lib/python3.12/site-packages",
    "[{n}/60000] Building CXX object src/NOUN/CMakeFiles/NOUN.dir/{id}.cc.o",
    "{id}: Pull complete",
    "##[group]Run make NOUN",
    "",
)
_JOURNEY = (
    ("gateway", "call from customer {n}"),
    ("booking", "weighing parcel {n}"),
    ("database", "reading {n} rates"),
    ("booking", "parcel {n} was booked"),
    ("gateway", "reply of {n} bytes sent"),
)
_NOUNS = "parcel depot route driver van scan load dock shift label weight zone batch belt gate".split()  # noqa: SIM905
_VALUES = ("{n}", "{n}", "{id}", "{id}", "{ip}", "{name}", "ready")
_STATEMENT_WEIGHTS = list(accumulate(1 / rank for rank in range(2, 202)))
_compact = json.JSONEncoder(separators=(",", ":")).encode
_FRAMES = "".join(f"\n\tat depot.labels.Stage{depth}.apply(Stage{depth}.java:{depth * 13 + 5})" for depth in range(14))


def _filled(dice: random.Random, template: str) -> str:
    client = int(dice.paretovariate(0.7)) % 20_000
    ip = f"2001:db8:{client:x}::7" if client % 10 == 9 else f"203.0.{client // 250}.{client % 250 + 1}"
    name = dice.choice(("ada", "bo", "cyd", "dara", "eli", "fen", "gus"))
    return template.format(n=dice.randrange(60_000), id=f"{dice.getrandbits(44):011x}", ip=ip, name=name)


def _secret(dice: random.Random) -> str:
    return f"{dice.getrandbits(128):032x}" if dice.random() < 0.005 else ""


def _event(dice: random.Random) -> tuple[str, str, str, int]:
    """A level, a logger, a message and a duration."""
    level, logger, template = dice.choice(_APPLICATION)
    if dice.random() < 0.01:
        level, logger, template = "ERROR", "labels", "printer {n} gave no answer"
    secret = _secret(dice)
    return level, f"depot.{logger}", _filled(dice, template) + (secret and f" api_key={secret}"), _took(dice)


def _took(dice: random.Random) -> int:
    return int(dice.lognormvariate(4, 0.8))


def _syslog(dice: random.Random, at: datetime) -> str:
    tag, template = dice.choice(_SYSTEM)
    return f"{at:%b %e %T} depot-1 {tag}[{dice.randrange(40_000)}]: {_filled(dice, template)}"


def _java(dice: random.Random, at: datetime) -> str:
    level, logger, message, took = _event(dice)
    trace = f"\ndepot.labels.PrinterTimeoutException: waited {took} ms{_FRAMES}" if level == "ERROR" else ""
    return f"{at:%F %T}.{at.microsecond // 1000:03} [pool-{took % 9}] {level:5} {logger} - {message} took={took}{trace}"


def _logfmt(dice: random.Random, at: datetime) -> str:
    level, logger, message, took = _event(dice)
    return f'ts={at:%FT%T.%f}Z level={level.lower()} caller={logger}.go:{len(message)} msg="{message}" took={took}ms'


def _access(dice: random.Random, at: datetime) -> str:
    target = _filled(dice, dice.choice(_PATHS)) + ((secret := _secret(dice)) and f"?access_token={secret}")
    status = dice.choices((200, 304, 404, 503), (85, 10, 4, 1))[0]
    return (
        f'{_filled(dice, "{ip}")} - - [{at:%d/%b/%Y:%T} +0000] "GET {target} HTTP/2.0" {status} '
        f'{dice.randrange(90_000)} "https://depot.example/track" "{dice.choice(_AGENTS)}" took={_took(dice) / 1000:.3f}'
    )


def _haproxy(dice: random.Random, at: datetime) -> str:
    client, target = f"{_filled(dice, '{ip}')}:{dice.randrange(32_768, 61_000)}", _filled(dice, dice.choice(_PATHS))
    status, accepted = dice.choices((200, 503), (99, 1))[0], f"{at:%d/%b/%Y:%T}.{at.microsecond // 1000:03}"
    return (
        f"{at:%b %e %T} edge haproxy[812]: {client} [{accepted}] web depot/d{dice.randrange(4)} 0/0/1/9/{_took(dice)} "
        f'{status} {dice.randrange(90_000)} - - ---- 5/5/0/0/0 0/0 "GET {target} HTTP/1.1"'
    )


def _json(dice: random.Random, at: datetime) -> str:
    level, logger, message, took = _event(dice)
    record: dict[str, Any] = {"timestamp": f"{at:%FT%T.%f}Z", "severity": level, "logger": logger, "message": message}
    if logger.endswith(("scanner", "router")):
        request = {"method": "POST", "client": _filled(dice, "{ip}"), "agent": dice.choice(_AGENTS)}
        record |= {"took": took, "path": _filled(dice, dice.choice(_PATHS)), "http": request}
    elif level == "ERROR":
        record["stack_trace"] = f"depot.labels.PrinterTimeoutException: waited {took} ms{_FRAMES}"
    return json.dumps(record | {"trace_id": f"{dice.getrandbits(128):032x}"})


def _csv(dice: random.Random, at: datetime) -> str:
    level, logger, message, took = _event(dice)
    csv.writer(row := io.StringIO(), lineterminator="").writerow([f"{at:%FT%T.%f}Z", level, logger, message, took])
    return row.getvalue()


def _cri(dice: random.Random, at: datetime) -> str:
    return f"{at:%FT%T.%f}000Z stdout F {_json(dice, at)}"


def _docker(dice: random.Random, at: datetime) -> str:
    records = (
        {"log": f"{line}\n", "stream": "stdout", "time": f"{at:%FT%T.%f}Z"} for line in _java(dice, at).split("\n")
    )
    return "\n".join(map(_compact, records))


def _statement(dice: random.Random) -> tuple[str, str, dict[str, Any]]:
    """The level, message and fields of one of 200 statements. Each has keys of its own, and a few are common."""
    own = random.Random(dice.choices(range(200), cum_weights=_STATEMENT_WEIGHTS)[0])
    fields = {f"{noun}_{own.choice('abc')}": _filled(dice, own.choice(_VALUES)) for noun in own.sample(_NOUNS, 3)}
    fields |= {"took": _took(dice), "path": _filled(dice, dice.choice(_PATHS))} if own.random() < 0.3 else {}
    return own.choices(("info", "debug", "error"), (12, 7, 1))[0], " ".join(own.sample(_NOUNS, 4)), fields


def _zap(dice: random.Random, at: datetime) -> str:
    level, message, fields = _statement(dice)
    return _compact({"level": level, "ts": at.timestamp(), "caller": "depot/main.go:7", "msg": message, **fields})


def _zap_console(dice: random.Random, at: datetime) -> str:
    level, message, fields = _statement(dice)
    return f"{at:%FT%T.%f}Z\t{level.upper()}\tdepot/main.go:7\t{message}\t{json.dumps(fields)}"


def _serilog(dice: random.Random, at: datetime) -> str:
    level, message, fields = _statement(dice)
    template = " ".join([message, *(f"{{{name}}}" for name in fields)])
    return _compact({"@t": f"{at:%FT%T.%f}Z", "@mt": template, **({} if level == "info" else {"@l": level}), **fields})


def _kubectl(dice: random.Random, at: datetime) -> str:
    return f"[pod/depot-7d9f-{dice.choice('abc')}/app] {at:%FT%T.%f}000Z {_json(dice, at)}"


def _stern(dice: random.Random, at: datetime) -> str:
    return f"depot-6f7c9d5b8-k2x4{dice.randrange(3)} depot {_json(dice, at)}"


def _windows(dice: random.Random, at: datetime) -> str:
    number, noun = dice.randrange(40), dice.choice(_NOUNS)
    return (
        f"<Event><System><Provider Name='Depot-Service'/><EventID>{7000 + number}</EventID>"
        f"<Level>{min(2 + number // 2, 4)}</Level><TimeCreated SystemTime='{at:%FT%T.%f}Z'/><Channel>System</Channel>"
        f"<Computer>depot-1</Computer></System><EventData><Data Name='Part'>{noun}</Data>"
        f"<Data Name='Peer'>{_filled(dice, '{ip}')}</Data><Data Name='took'>{_took(dice)}</Data></EventData></Event>"
    )


def _go(dice: random.Random, at: datetime) -> str:
    _, _, message, took = _event(dice)
    return f"{at:%Y/%m/%d %T} {message} took={took}"


def _build(dice: random.Random, at: datetime) -> str:
    line = _filled(dice, dice.choice(_BUILD)).replace("NOUN", dice.choice(_NOUNS))
    return f"{at:%FT%T.%f}0Z {line}" + ((secret := _secret(dice)) and f" NPM_TOKEN={secret}")


@cache
def _printed_by_tools() -> Iterator[str]:
    """Over and over, the lines that this machine's Python and pytest print in a verbose job on this project."""
    jobs = (
        ("-m", "compileall", "-f", sysconfig.get_path("purelib")),
        ("-v", "-X", "importtime", "-c", "import mcp.server"),
        ("-m", "pytest", "-v", "-p", "no:cacheprovider", "--color=yes", "--durations=0", "tests/formats"),
    )
    with TemporaryDirectory() as bytecode:
        python, project = (sys.executable, "-X", f"pycache_prefix={bytecode}"), Path(__file__).parents[1]
        runs = [subprocess.run([*python, *job], cwd=project, capture_output=True, text=True) for job in jobs]
    printed = "".join(f"##[group]Run python\n{run.stdout}{run.stderr}" for run in runs)
    return cycle(printed.splitlines())


def _real_build(_: random.Random, at: datetime) -> str:
    return f"{at:%FT%T.%f}0Z {next(_printed_by_tools())}"


def _rails(dice: random.Random, at: datetime) -> str:
    """A request as a development log has it, with no header on its lines."""
    path, took, number = _filled(dice, dice.choice(_PATHS)), _took(dice), dice.randrange(60_000)
    noun, status = dice.choice(_NOUNS), dice.choices(("200 OK", "500 Internal Server Error"), (99, 1))[0]
    query = f'SELECT "{noun}s".* FROM "{noun}s" WHERE "{noun}s"."id" = $1 LIMIT $2'
    lines = (
        f'Started GET "{path}" for {_filled(dice, "{ip}")} at {at:%F %T} +0000',
        f"Processing by {noun.title()}sController#show as HTML",
        f'  Parameters: {{"authenticity_token"=>"[FILTERED]", "id"=>"{number}"}}',
        f'  \x1b[1m\x1b[36m{noun.title()} Load (0.{took}ms)\x1b[0m  \x1b[1m\x1b[34m{query}\x1b[0m  [["id", {number}]]',
        f"  Rendered {noun}s/show.html.erb (Duration: 1.{took}ms | Allocations: {number})",
        f"Completed {status} in {took}ms (Views: 2.1ms | ActiveRecord: 0.{took}ms | Allocations: {number})",
    )
    return "\n".join(lines) + "\n"


def _journal(dice: random.Random, at: datetime) -> str:
    """An entry as `journalctl -o json` writes it."""
    (tag, template), microseconds = dice.choice(_SYSTEM), int(at.timestamp() * 1e6)
    boot, machine, journal = (f"{random.Random(name).getrandbits(128):032x}" for name in ("boot", "machine", "file"))
    entry = {
        "__CURSOR": f"s={journal};i={microseconds % 999_983:x};b={boot};t={microseconds:x};x={dice.getrandbits(64):x}",
        "__REALTIME_TIMESTAMP": str(microseconds),
        "_BOOT_ID": boot,
        "_MACHINE_ID": machine,
        "_HOSTNAME": "depot-1",
        "_PID": str(dice.randrange(40_000)),
        "_SYSTEMD_UNIT": f"{tag}.service",
        "PRIORITY": dice.choices("63", (99, 1))[0],
        "SYSLOG_IDENTIFIER": tag,
        "MESSAGE": _filled(dice, template),
    }
    return _compact(dict(dice.sample(list(entry.items()), len(entry))))  # journalctl keeps no order.


def _with_random_id(dice: random.Random, at: datetime) -> str:
    level, logger, message, took = _event(dice)
    token = "".join(dice.choices(ascii_letters + digits, k=24))
    return f"{at:%FT%T.%f}Z {level} {logger} - [{token}] {message} took={took}"


def _incident(dice: random.Random, at: datetime) -> str:
    """Five events to a request. After 40 minutes the database is slow to answer, and some requests fail."""
    request, step = divmod((at - _START) // timedelta(milliseconds=25), 5)
    is_late = at > _START + timedelta(minutes=40)
    service, message = _JOURNEY[step]
    fails = is_late and step == 3 and request % 9 == 0
    record = {
        "time": f"{at + timedelta(seconds=0.4 * (is_late and step > 2)):%FT%T.%f}Z",
        "level": "error" if fails else "info",
        "service": service,
        "msg": "parcel was not booked" if fails else message.format(n=dice.randrange(9999)),
        "request_id": f"{random.Random(request).getrandbits(128):032x}",
        "host": f"node-{request % 3}",
    }
    return json.dumps(record)


class Log(NamedTuple):
    title: str
    writer: Writer
    common_word: str  # It must not stand in a key, which a search does not see.
    header: str = ""


LOGS = {
    "syslog": Log("Syslog", _syslog, "port"),
    "syslog.2.gz": Log("The same, gzip", _syslog, "port"),
    "depot.log": Log("Java, with traces", _java, "parcel"),
    "depot.logfmt": Log("logfmt", _logfmt, "parcel"),
    "access.log": Log("Access log", _access, "mozilla"),
    "haproxy.log": Log("HAProxy, with clients' ports", _haproxy, "parcel"),
    "depot.jsonl": Log("Nested JSON of several shapes", _json, "parcel"),
    "zap.jsonl": Log("JSON of 200 shapes", _zap, "ready"),
    "zap.log": Log("The same, as text that ends in JSON", _zap_console, "ready"),
    "serilog.clef": Log("The same, as templates", _serilog, "ready"),
    "export.csv": Log("CSV export", _csv, "parcel", "time,level,logger,message,took\n"),
    "0.log": Log("JSON in CRI", _cri, "parcel"),
    "container-json.log": Log("Java in Docker's JSON", _docker, "parcel"),
    "go.log": Log("Text with no levels", _go, "parcel"),
    "build.log": Log("A made-up CI run", _build, "parcel"),
    "tools.log": Log("A CI run of real tools' output, repeated", _real_build, "compiling"),
    "development.log": Log("Rails", _rails, "parcel"),
    "journal.json": Log("A journal's export", _journal, "port "),
    "tokens.log": Log("A random token on every line", _with_random_id, "parcel"),
    "kubectl.log": Log("JSON in kubectl's prefix and time", _kubectl, "parcel"),
    "stern.log": Log("JSON behind a prefix that is learned", _stern, "parcel"),
    "incident.jsonl": Log("Traced requests, with an incident", _incident, "parcel"),
    "System.evtx": Log("A Windows event log, by the size of its XML", _windows, "parcel"),
}


@contextmanager
def _as_event_log(path: Path, mode: str) -> Iterator[Any]:
    """An .evtx file as lines of XML."""
    if mode == "rt":
        yield (record["data"] for record in PyEvtxParser(str(path), 1).records())
    else:
        yield (lines := io.StringIO())
        path.write_bytes(evtx_writer.evtx_file(evtx_writer.chunks_of(lines.getvalue().splitlines())))


def opened(path: Path, mode: str) -> Any:
    if path.suffix == ".evtx":
        return _as_event_log(path, mode)
    return (gzip.open if path.suffix == ".gz" else open)(path, mode, encoding="utf-8")


def write_log(path: Path, log: Log, size: int) -> tuple[int, int]:
    """The number of events, and of those that hold the log's common word."""
    dice = random.Random(log.title)
    times: Iterator[datetime] = (_START + timedelta(milliseconds=25 * nth + dice.random() * 25) for nth in count())
    events = holding = 0
    with opened(path, "wt") as file:
        written = file.write(log.header)
        while written < size:
            written += file.write((record := log.writer(dice, next(times))) + "\n")
            events, holding = events + 1, holding + (log.common_word in record.lower())
    return events, holding
