"""A parcel depot's logs, as JSON lines or as text, with the true counts taken while writing.

One hour is made up from a seed and repeated under later times, so that gigabytes take seconds to write.
"""

import json
import os
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

HOUR_BYTES = 50 << 20
NEEDLE = "3960d84c17a25fbe"  # ripgrep's time varies threefold with the id; of five tried, it is quickest on this
_FIRST_HOUR = datetime(2026, 1, 5)
_HOUR_MARK = "YYYY-MM-DD HH"
_LANES = ("north", "south", "east", "west", "air", "sea")
# Weight, level, logger, message and exception.
_KINDS = (
    (400, "info", "scanner", "parcel {id} scanned at gate {small}", None),
    (200, "debug", "sorter", "belt {small} moved {count} items", None),
    (150, "info", "notify", "delivery notice sent to customer{count}@example.org", None),
    (120, "info", "gateway", "handheld 10.{small}.{small}.9 synced, no error seen", None),
    (90, "info", "router", "van left for the {lane} lane with {small} stops", None),
    (29, "warning", "sorter", "belt {small} is {count} items behind", None),
    (6, "error", "labels", "printer {small} gave no answer in {count}ms", "PrinterTimeoutException"),
    (3, "error", "router", "parcel {id} has an unknown postcode", "NoRouteException"),
    (2, "error", "scanner", "gate {small} dropped a frame", None),
)


@dataclass
class Corpus:
    path: Path
    levels: Counter[str] = field(default_factory=Counter)
    lanes: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)
    needles: int = 0
    middle: datetime = _FIRST_HOUR


@cache
def _hour(is_json: bool) -> tuple[bytes, Corpus]:
    dice, counts = random.Random(5), Corpus(Path())
    events = HOUR_BYTES // (215 if is_json else 150)
    lines = []
    for nth, (_, level, logger, template, exception) in enumerate(
        dice.choices(_KINDS, [kind[0] for kind in _KINDS], k=events)
    ):
        seconds, milliseconds = divmod(nth * 3_600_000 // events, 1000)
        time = f"{_HOUR_MARK}:{seconds // 60:02}:{seconds % 60:02}.{milliseconds:03}"
        lane, trace, wait = dice.choice(_LANES), f"{dice.getrandbits(64):016x}", int(dice.expovariate(1 / 120))
        message = template.format(
            id=f"{dice.getrandbits(44):011x}", small=dice.randrange(40), count=dice.randrange(90_000), lane=lane
        )
        frames = [f"\tat depot.{logger}.Stage{depth}.apply(Stage{depth}.java:{depth * 13 + 5})" for depth in range(9)]
        stack = "\n".join([f"depot.{logger}.{exception}: gave up", *frames]) if exception else None
        if is_json:
            record = {"severity": level.upper(), "message": message, "logger_name": logger, "timestamp": time + "Z"}
            record |= {"lane": lane, "wait_ms": wait, "trace": trace} | ({"stack_trace": stack} if stack else {})
            lines.append(json.dumps(record))
        else:
            word = level.upper().removesuffix("ING")
            lines.append(f"{time} [pool-{wait % 9}] {word:5} depot.{logger} - {message} trace={trace} wait_ms={wait}")
            lines += [stack] if stack else []
        counts.levels[level] += 1
        counts.lanes[lane] += 1
        counts.errors[template] += level == "error"
    return "".join(line + "\n" for line in lines).encode(), counts


def write_corpus(path: Path, size: int) -> Corpus:
    """A file of whole hours, as near to `size` as fits. It is JSON if its name says so."""
    is_json = path.suffix == ".jsonl"
    hour, counts = _hour(is_json)
    hours = max(size // len(hour), 1)
    corpus = Corpus(path, middle=_FIRST_HOUR + timedelta(hours=hours // 2, minutes=30))
    trace_at = hour.index(b"trace", len(hour) // 2) + (len('trace": "') if is_json else len("trace="))
    with path.open("wb") as file:
        for nth in range(hours):
            data = hour
            if nth in (0, hours // 2, hours - 1):
                data = hour[:trace_at] + NEEDLE.encode() + hour[trace_at + len(NEEDLE) :]
                corpus.needles += 1
            start = (_FIRST_HOUR + timedelta(hours=nth)).isoformat("T" if is_json else " ", "hours")
            file.write(data.replace(_HOUR_MARK.encode(), start.encode()))
            corpus.levels += counts.levels
            corpus.lanes += counts.lanes
            corpus.errors += counts.errors
        file.flush()
        os.fsync(file.fileno())  # or the kernel would be writing it out during the timings
    return corpus
