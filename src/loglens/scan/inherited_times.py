"""A record with no time takes that of the nearest timed record above it, or below it at the start of its file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from typing import Any

from loglens import limits
from loglens.cells import among, pick
from loglens.formats.cutting import GroupsRead
from loglens.formats.detect.profile import FileProfile
from loglens.formats.dialect import Dialect
from loglens.formats.frame import Frame, Framer, framer_for
from loglens.regexes import BlockScanner
from loglens.scan.batch import NO_TIME
from loglens.sources.blocks import Block, frame_of, read_block
from loglens.sources.snapshots import Snapshot
from loglens.sources.streams import Stream

# Every time holds one of these: a clock, a date, a count since 1970 or a run of digits with no separators.
_SIGNS_OF_A_TIME = BlockScanner((
    r"[0-9]:[0-9]{1,2}:[0-9]", r"[^0-9:][0-9]{1,2}:[0-9]{2}[^0-9)]", r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]",
    r"[0-9][-/.][0-9]{1,2}[-/.][0-9]{4}", r"[0-9]/[0-9]{1,2}/[0-9]", r"[0-9]{9}",
    r"[0-9]{4}/[0-9]{6}", r"[0-9]{6}[ T_-][0-9]{4}",
    r"[0-9][eE]\+?[01]?[0-9][,}]", r"[0-9]{2}\.[0-9]{2}\.[0-9]{2}[^0-9.]",
))  # fmt: skip
_FIRST_STEP, _LONGEST_STEP = 512, 64 * limits.KIB


def with_opening_time(
    block: Block, number: int, stream: Stream, snapshot: Snapshot, profile: FileProfile, block_bytes: int
) -> Block:
    """The block, knowing the time that its first record has or takes. Raises Interrupted."""
    framer = framer_for(profile.dialect)
    # Where the ends of a file show no time it has none as a rule, and a search of other blocks would be wasted.
    reach = 0 if profile.first_time is None else limits.INHERITING_BYTES // block_bytes

    def nearest_first() -> Iterator[int | None]:
        yield next(iter(frame_of(block, framer, [block.start]).times()), None)
        margin = block.data.find(b"\n", 0, block.start) + 1 if block.base else 0
        yield _last_time(framer, block.data, margin, block.start)
        known = _closing_times(snapshot, profile.dialect, block_bytes)
        for earlier in range(number)[::-1][:reach]:
            if earlier not in known:
                above = read_block(stream, framer, earlier, block_bytes)
                known[earlier] = _last_time(framer, above.data, above.start, above.end)
            yield known[earlier]
        if number <= reach:
            below = block
            yield _first_time(framer, block.data, block.start, block.end)
            for later in range(number + 1, number + 1 + reach):
                if below.is_last:
                    return
                below = read_block(stream, framer, later, block_bytes)
                yield _first_time(framer, below.data, below.start, below.end)

    if block.start == block.end:
        return block
    return replace(block, opening_time=next((time for time in nearest_first() if time is not None), None))


def inherited_times(block: Block, framer: Framer, frame: Frame) -> Sequence[int]:
    """The times of a frame of the block. NO_TIME is left only where the file has none to give."""
    times: Sequence[Any] = frame.times()
    if all(times) or None not in times:
        return times
    opening = NO_TIME if block.opening_time is None else block.opening_time
    if frame.is_whole:
        return list(accumulate(times, lambda above, time: above if time is None else time, initial=opening))[1:]
    if opening == NO_TIME and not any(times) and not _SIGNS_OF_A_TIME.match_ends(block.data, block.start, block.end, 1):
        return [NO_TIME] * len(times)
    whole = frame_of(block, framer)
    return pick(inherited_times(block, framer, whole), among(whole.starts(), set(frame.starts())))


@lru_cache(maxsize=16)
def _closing_times(snapshot: Snapshot, dialect: Dialect, block_bytes: int) -> dict[int, int | None]:
    """The last time in each block of a file that was searched, so that a long run with none is read once."""
    return {}


def _last_time(framer: Framer, data: bytes, low: int, high: int) -> int | None:
    """Of the last timed record in the whole lines data[low:high]."""
    end, step = high, _FIRST_STEP
    while end > low:
        start = data.rfind(b"\n", low, max(end - step, low)) + 1 or low
        if times := list(_times(framer, data, low, high, _signs(data, start, end))):
            return times[-1]
        end, step = start, min(4 * step, _LONGEST_STEP)
    return None


def _first_time(framer: Framer, data: bytes, low: int, high: int) -> int | None:
    start = low
    while start < high:
        end = data.find(b"\n", start + _LONGEST_STEP, high) + 1 or high
        for time in _times(framer, data, low, high, _signs(data, start, end)):
            return time
        start = end
    return None


def _times(framer: Framer, data: bytes, low: int, high: int, places: list[int]) -> Iterator[int]:
    times = framer.frame_at(data, (low, high), places, GroupsRead()).times() if places else ()
    return (time for time in times if time is not None)


def _signs(data: bytes, start: int, end: int) -> list[int]:
    """Sorted offsets in the lines of data[start:end] that may have a time."""
    return sorted({match_end - 2 for match_end in _SIGNS_OF_A_TIME.match_ends(data, max(start - 1, 0), end)})
