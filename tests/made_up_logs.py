"""Seeded logs with everything in them that a fast path could get wrong."""

import json
import random
from datetime import timedelta

from harness import START

WORDS = ["kiln", "glaze", "Crème", "shelf", "ПЕЧЬ", "cone", "bisque", "\u212aelvin", "a/b", 'say "hi"', "50%"]
LEVELS = ["debug", "info", "info", "info", "info", "warning", "error"]
NEEDLE = "c0ffee42beef"
ADDRESS = "192.0.2.77"
STYLES = ["json", "spaced json", "nested json", "pino", "herald", "text", "logfmt", "access", "syslog", "cri", "docker"]
_STACK = "shop.FiringException: cracked\n\tat shop.Kiln.fire(Kiln.java:7)\n\tat shop.Main.run(Main.java:3)"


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
        ]
    )()
    odd = dice.random()
    if odd < 0.02:
        return f"{message} {_secret(dice)}"
    if odd < 0.03:
        return f"{message} {dice.choice([NEEDLE, NEEDLE.upper(), NEEDLE[:5] + chr(27) + '[1m' + NEEDLE[5:]])}"
    return message


def _json(dice, style, when, level, message, fields):
    time = when.isoformat(timespec="milliseconds")
    if dice.random() < 0.02:
        fields[dice.choice(["extra", "severity", "ts", "logger", "token", "name"])] = dice.choice(
            ["error", 3, None, "", {"deep": [1, {"er": 2}]}, "x" * 20 + "1"]
        )
    if level == "error" and dice.random() < 0.5:
        fields["stack"] = _STACK
    if style == "nested json":
        record = {"@timestamp": time, "log": {"level": level, "logger": "kiln"}, "message": message, "http": fields}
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
    if dice.random() < 0.96:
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


def _line(dice, style, when, level, message):
    fields = {
        "route": dice.choice(["/kiln", "/glaze", "/a b"]),
        "took": dice.choice([1, 250, 250, 1000, 12.5, 1e3, "n/a"]),
    }
    if "json" in style or style in ("pino", "herald"):
        return _json(dice, style, when, level, message, fields)
    time = when.isoformat(timespec="milliseconds")
    if style == "logfmt":
        return f"ts={time} level={level} msg={json.dumps(message, ensure_ascii=False)} took={fields['took']}"
    if style == "access":
        status = {"warning": 404, "error": 503}.get(level, 200)
        path = f"/shop/{dice.choice(['kiln', 'glaze', NEEDLE])}?q={message.split()[-1].replace(chr(34), '')}"
        return f'192.0.2.{dice.choice([7, 77])} - - [{when:%d/Apr/%Y:%H:%M:%S} +0000] "GET {path} HTTP/1.1" {status} 9'
    if style == "syslog":
        return f"Apr {when.day:2} {when:%H:%M:%S} shop kiln[7]: {'error: ' * (level == 'error')}{message}"
    line = f"{when:%Y-%m-%d %H:%M:%S},{when.microsecond // 1000:03} {level.upper()} [main] shop.Kiln - {message}"
    line += f" took={fields['took']}"
    if level == "error" and dice.random() < 0.5:
        line += "\n" + dice.choice(
            [_STACK, _STACK, _STACK.replace("7", "8"), _STACK.partition("\n")[2], f"{_STACK} {_secret(dice)}"]
        )
    if dice.random() < 0.02:
        line = line.replace(" [main] shop.Kiln -", "")
    if dice.random() < 0.02:
        line += "\n" + dice.choice(["", "and a second line", "panic: oh\n\ngoroutine 1 [running]:", '{"a": 1}'])
    if style == "text":
        return line if dice.random() < 0.97 else line.replace(level.upper(), f"\x1b[31m{level.upper()}\x1b[0m")
    wrapped = []
    for inner in line.split("\n"):
        cut = dice.randrange(len(inner)) if inner and dice.random() < 0.2 else 0
        for part, is_last in ((inner[:cut], False), (inner[cut:], True))[not cut :]:
            docker = json.dumps({"log": part + "\n" * is_last, "stream": "stdout", "time": time})
            wrapped.append(f"{time} stdout {'F' if is_last else 'P'} {part}" if style == "cri" else docker)
    return "\n".join(wrapped)


def made_up_log(style, seed, events=300):
    dice = random.Random(f"{style} {seed}")
    lines = []
    for nth in range(events):
        is_late = dice.random() < 0.01
        when = START + timedelta(seconds=(dice.randrange(events) if is_late else nth) * 18 + dice.random())
        lines.append(_line(dice, style, when, dice.choice(LEVELS), _message(dice)))
    text = "\n".join(lines) + dice.choice(["\n", ""])
    return text.replace("\n", dice.choice(["\n", "\n", "\r\n"])).encode()
