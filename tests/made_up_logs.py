"""Seeded logs with everything in them that a fast path could get wrong."""

import csv
import io
import json
import random
from datetime import timedelta

from harness import START

WORDS = ["kiln", "glaze", "Crème", "shelf", "ПЕЧЬ", "cone", "bisque", "\u212aelvin", "a/b", 'say "hi"', "50%"]
LEVELS = ["debug", "info", "info", "info", "info", "warning", "error"]
NEEDLE = "c0ffee42beef"
ADDRESS = "192.0.2.77"
STYLES = [
    "json", "spaced json", "nested json", "caddy json", "pino", "herald", "text", "logfmt", "access", "syslog", "bare",
    "cri", "docker", "json in cri", "json in syslog", "text in journal", "bare in journal", "bare in ci",
    "json in timestamps in kubectl", "csv", "tsv", "postgresql", "dotnet", "dotnet in timestamps", "java.util",
]  # fmt: skip
_SEPARATORS = [(",", ":"), (", ", ": ")]
_HEADERS = {"csv": ["time,level,message,route,took,logger"], "tsv": ["date\ttime\tmessage\troute\ttook\ttoken"]}
_STACK = "shop.FiringException: cracked\n\tat shop.Kiln.fire(Kiln.java:7)\n\tat shop.Main.run(Main.java:3)"


_NEAR_ADDRESSES = [
    "peer 192.0.2.{n}:40{n} left", "peer [2001:db8:beef::{n}]:443, dead:beef::{n}", "version 10.2.0.{n} is out",
    "agent Chrome/120.0.0.{n}", "token refreshed for task-{n}", "Failed password for root", "in shop::Kiln::add",
    "listening on :: port {n}", "via db/192.0.2.{n} and 192.0.2.9", "cloning git@forge.example:a{n}",
]  # fmt: skip


class _Dice(random.Random):
    odd_share = 1

    def is_odd(self, chance):
        return self.random() < chance * self.odd_share


def _secret(dice):
    token = "".join(dice.choices("abcdefXYZ0123456789", k=24))
    return dice.choice(
        [
            f"password={token}",
            f"password2={dice.choice(['abc', 'xyz'])}",
            f"Bearer {token}",
            "gh" + "p_" + token + "0123456789ab",
            "4111 1111 1111 111" + dice.choice("12"),
            f"to {dice.choice(['ann', 'bo7'])}%40example.com",
            "via 192%2E0%2E2%2E77",
            "via 192.000.002.077",
            "via ::ffff:c000:24d",
            "was [redacted-email]",
            f"- name: DB_PASSWORD\n  value: {token}",
        ]
    )


def _message(dice):
    message = dice.choice(
        [
            lambda: f"fired {dice.choice(WORDS)} in {dice.randrange(900)}ms",
            lambda: f"order {dice.getrandbits(32):08x} for {dice.choice(['ann', 'bo7', 'cy'])}@example.com",
            lambda: f"visit from 192.0.2.{dice.choice([7, 77, 177, 777])}",
            lambda: f"door opened by {dice.choice(['ann', 'bo', 'cy', 'di'])} without error",
            lambda: "shelf checked",
            lambda: dice.choice(_NEAR_ADDRESSES).format(n=dice.choice([0, 7, 77])),
        ]
    )()
    if dice.is_odd(0.03):
        return f"{message} {_secret(dice)}"
    if dice.is_odd(0.01):
        return f"{message} {dice.choice([NEEDLE, NEEDLE.upper(), NEEDLE[:5] + chr(27) + '[1m' + NEEDLE[5:]])}"
    return message


def _json(dice, style, when, level, message, fields):
    time = when.isoformat(timespec="milliseconds")
    if dice.is_odd(0.02):
        fields[dice.choice(["extra", "severity", "ts", "logger", "token", "name"])] = dice.choice(
            ["error", 3, None, "", {"deep": [1, {"er": 2}]}, "x" * 20 + "1"]
        )
    if level == "error" and dice.random() < 0.5:
        fields["stack"] = _STACK
    if style == "nested json":
        record = {"@timestamp": time, "log": {"level": level, "logger": "kiln"}, "message": message, "http": fields}
    elif style == "caddy json":
        request = {"proto": "HTTP/2.0", "method": "GET", "uri": f"{fields['route']}?q={message}"}
        record = {"level": "info", "ts": when.timestamp(), "request": request, "duration": fields["took"], "size": 9}
        record |= {"status": {"warning": 404, "error": 503}.get(level, 200)} | dice.choice([{"msg": "handled"}, {}])
    elif style == "pino":
        number = {"debug": 20, "info": 30, "warning": 40, "error": 50}[level]
        record = {**fields, "msg": message, "level": number, "time": int(when.timestamp() * 1000)}
    elif style == "herald":
        properties = {name: {"value": value} for name, value in {**fields, "What": message}.items()}
        template = dice.choice(["Saw {What} after {took}ms", "{What}", "On {route}: {What}"])
        record = {
            "time": time,
            "level": level[:3].upper(),
            "level_rank": "2",
            "message": "",
            "message_template": template,
        }
        record["properties"] = properties
    else:
        record = {"time": time, "level": level, "msg": message, **fields}
    line = json.dumps(
        record, separators=None if style == "spaced json" else (",", ":"), ensure_ascii=dice.random() < 0.5
    )
    if not dice.is_odd(0.04):
        return line
    return dice.choice(
        [
            line[: dice.randrange(1, len(line))],
            line[:-1] + ',"level":"fatal"}',
            line[:-1] + ',"route":"/again","took":NaN}',
            line[:-1] + ",}",
            " " + line,
            line.replace("e", "\\u0065", dice.choice([1, 3, 9])),
            line.replace("c0ffee", "c0\\u0066fee").replace("shelf", "sh\\elf"),
            line.replace(time, "2026-02-30T08:00:00.000+00:00"),
            line + '\nTraceback (most recent call last):\n  File "k.py", line 1, in f\nKeyError: 1',
            line + "\n\nERROR a stray line",
        ]
    )


def _enveloped(dice, envelope, when, line):
    time, pid = when.isoformat(timespec="microseconds").removesuffix("+00:00"), dice.choice([7, 7, 7, 8])
    if envelope == "journal":
        journal = {"__REALTIME_TIMESTAMP": str(int(when.timestamp() * 1e6)), "_PID": str(pid), "_HOSTNAME": ADDRESS}
        journal |= {"SYSLOG_IDENTIFIER": "kiln", "PRIORITY": dice.choice("3666")} if pid == 7 else {"took": "1"}
        return json.dumps(journal | {"MESSAGE": list(line.encode()) if dice.is_odd(0.02) else line})
    return {
        "cri": f"{time}000Z {dice.choice(['stdout', 'stdout', 'stderr'])} F ",
        "syslog": f"Apr {when.day:2} {when:%H:%M:%S} shop kiln[{pid}]: ",
        "kubectl": f"[pod/kiln-{pid}/app] ",
        "timestamps": f"{time}000Z ",
        "ci": f"build\tRun tests\t{time}0Z ",
    }[envelope] * (not dice.is_odd(0.01) or envelope == "timestamps") + line


def _row(dice, style, when, level, message, fields):
    """The TSV has its date apart, its levels in the messages, and a column of secrets."""
    if dice.is_odd(0.05):
        message = dice.choice([f"{message}\n{_STACK}", f"{message},\n\n{when:%Y-%m-%d},b", "404", "", f" {message} "])
    fields["took"] = dice.choice(["1e3", "+5", ".5", "007", "1.50"]) if dice.is_odd(0.1) else fields["took"]
    if style == "csv":
        cells = [when.isoformat(timespec="milliseconds"), level, message, *fields.values(), dice.choice(["kiln", ""])]
    else:
        token = f"Zq{dice.getrandbits(96):x}" if dice.is_odd(0.1) else ""
        cells = [f"{when:%Y-%m-%d}", f"{when:%H:%M:%S}", f"[{level.upper()}] {message}", *fields.values(), token]
    if dice.is_odd(0.05):
        cells = dice.choice([cells[:-2], [*cells, "more"], [*cells, ""], ["Total", *cells[1:]], [""] * len(cells)])
    text = io.StringIO()
    csv.writer(text, delimiter="," if style == "csv" else "\t", lineterminator="\n").writerow(cells)
    row = text.getvalue().removesuffix("\n")
    return (
        dice.choice([row.replace("/", '"/', 1), row.replace("/", 'a"/'), *_HEADERS[style]])
        if dice.is_odd(0.03)
        else row
    )


def _two_lines(dice, style, when, level, message):
    """The first line is only a header."""
    if style == "dotnet":
        word, opening = {"warning": "warn", "error": "fail"}.get(level, "info"), "\n      "
        head = f"{when:%Y-%m-%d %H:%M:%S} {word}: Shop.Kiln[{dice.randrange(3)}]"
    else:
        opening = f"\n{ {'warning': 'WARNING', 'error': 'SEVERE'}.get(level, 'INFO') }: "
        head = f"Apr {when:%d, %Y %I:%M:%S %p} shop.Kiln fire"
    if not dice.is_odd(0.25):
        return head + opening + message
    below = dice.choice([_STACK, _STACK.replace("\n", "\n      "), "      more who=192.0.2.7", "", "  \n  less"])
    odd = ["", opening, f"\n{opening}{message}", f"{opening}\t {message}", f"\n{message}", f"{opening}\n{message}"]
    return head + dice.choice([f"{opening}{message}\n{below}", dice.choice(odd)])


def _line(dice, style, when, level, message):
    inner, *envelopes = style.split(" in ")
    if envelopes:
        lines = _line(dice, inner, when, level, message).split("\n")
        for envelope in envelopes:
            lines = [_enveloped(dice, envelope, when, line) for line in lines]
        return "\n".join(lines)
    if style == "bare":
        traces = [_STACK, 'Traceback (most recent call last):\n  File "k.py", line 1, in f\nKeyError: 1', "", "}"]
        return f"{message} took={dice.randrange(9)}" + (f"\n{dice.choice(traces)}" if dice.is_odd(0.1) else "")
    fields = {
        "route": dice.choice(["/kiln", "/glaze", "/a b"]),
        "took": dice.choice([1, 250, 250, 1000, 12.5, 1e3, "n/a"]),
    }
    if "json" in style or style in ("pino", "herald"):
        return _json(dice, style, when, level, message, fields)
    time = when.isoformat(timespec="milliseconds")
    if style in _HEADERS:
        return _row(dice, style, when, level, message, fields)
    if style == "postgresql":
        said = [f"{'LOG' if level == 'info' else level.upper()}:  {message} took={fields['took']}"]
        said += [f"DETAIL:  {_message(dice)}", "STATEMENT:  SELECT 1\n\tFROM kilns"] * (level == "error")
        return "\n".join(f"{when:%Y-%m-%d %H:%M:%S} UTC [7] ann@shop {text}" for text in said)
    if style in ("dotnet", "java.util"):
        return _two_lines(dice, style, when, level, f"{message} took={fields['took']}")
    if style == "logfmt":
        return f"ts={time} level={level} msg={json.dumps(message, ensure_ascii=False)} took={fields['took']}"
    if style == "access":
        status = {"warning": 404, "error": 503}.get(level, 200)
        path = f"/shop/{dice.choice(['kiln', 'glaze', NEEDLE])}?q={message.split()[-1].replace(chr(34), '')}"
        return f'192.0.2.{dice.choice([7, 77])} - - [{when:%d/Apr/%Y:%H:%M:%S} +0000] "GET {path} HTTP/1.1" {status} 9'
    if style == "syslog":
        message = f"message repeated 3 times: [ error: {message}]" if dice.is_odd(0.03) else message
        return f"Apr {when.day:2} {when:%H:%M:%S} shop kiln[7]: {'error: ' * (level == 'error')}{message}"
    line = f"{when:%Y-%m-%d %H:%M:%S},{when.microsecond // 1000:03} {level.upper()} [main] shop.Kiln - {message}"
    line += f" took={fields['took']}"
    if level == "error" and dice.random() < 0.5:
        line += "\n" + dice.choice(
            [_STACK, _STACK, _STACK.replace("7", "8"), _STACK.partition("\n")[2], f"{_STACK} {_secret(dice)}"]
        )
    if dice.is_odd(0.02):
        line = line.replace(" [main] shop.Kiln -", "")
    if dice.is_odd(0.02):
        line += "\n" + dice.choice(["", "and a second line", "panic: oh\n\ngoroutine 1 [running]:", '{"a": 1}'])
    if style == "text":
        return line if dice.random() < 0.97 else line.replace(level.upper(), f"\x1b[31m{level.upper()}\x1b[0m")
    wrapped = []
    for inner in line.split("\n"):
        cut = dice.randrange(len(inner)) if inner and dice.is_odd(0.2) else 0
        for part, is_last in ((inner[:cut], False), (inner[cut:], True))[not cut :]:
            docker = json.dumps(
                {"log": part + "\n" * is_last, "stream": "stdout", "time": time}, separators=dice.choice(_SEPARATORS)
            )
            wrapped.append(f"{time} stdout {'F' if is_last else 'P'} {part}" if style == "cri" else docker)
    return "\n".join(wrapped)


def made_up_log(style, seed, events=300, odd_share=1):
    dice = _Dice(f"{style} {seed}")
    dice.odd_share = odd_share
    lines = [*_HEADERS.get(style, ())]
    for nth in range(events):
        is_late = dice.random() < 0.01
        when = START + timedelta(seconds=(dice.randrange(events) if is_late else nth) * 18 + dice.random())
        lines.append(_line(dice, style, when, dice.choice(LEVELS), _message(dice)))
    text = "\n".join(lines) + dice.choice(["\n", ""])
    return text.replace("\n", dice.choice(["\n", "\n", "\r\n"])).encode()
