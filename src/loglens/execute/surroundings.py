"""One event in full, and the events around it in its file."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field

from loglens import limits
from loglens.cells import among, pick
from loglens.execute.pager import PagedEvent
from loglens.formats.frame import Frame, Framer
from loglens.masking import Masker
from loglens.model import Event
from loglens.scan.batch import NO_TIME
from loglens.scan.events import masked_frame, whole_events
from loglens.scan.inherited_times import inherited_times
from loglens.scan.mask import MaskedFrame
from loglens.scan.written import raw_record
from loglens.sources.blocks import Block, frame_of
from loglens.sources.journal.export import Journal
from loglens.sources.line_numbers import LineIndex
from loglens.sources.streams import Stream


@dataclass
class Surroundings:
    target: Event
    raw: str
    neighbours: dict[int, PagedEvent] = field(default_factory=dict)  # by distance from the target, negative before it
    long_lines: int = 0
    is_cut_short: bool = False


def surroundings(
    block_at: Callable[[int], Block],
    framer: Framer,
    masker: Masker,
    number: int,
    offset: int,
    distances: range,
    hit_of: Callable[[Event], PagedEvent],
    should_stop: Callable[[], bool],
) -> Surroundings | None:
    """`number` is the block whose cell holds `offset`. None if no record does. Raises Interrupted.

    This selects nothing and shows every event that it builds, so it has no use for batches.
    """
    block = block_at(number)
    if number and (block.start == block.end or offset < block.base + block.start):
        block = block_at(number := number - 1)
    frame = frame_of(block, framer)
    index = bisect_right(frame.starts(), offset - block.base) - 1
    if index < 0 or offset - block.base > frame.joined.end(frame.heads[index]):
        return None

    def events_among(block: Block, frame: Frame, indexes: range) -> tuple[MaskedFrame, list[Event]]:
        offsets = [block.base + start for start in pick(frame.starts(), indexes)]
        times = pick(inherited_times(block, framer, frame), indexes)
        masked = masked_frame(block, framer, masker, offsets)
        by_offset = {event.offset: event for event in whole_events(masked)}
        timed = zip(offsets, times, strict=True)
        return masked, [by_offset[offset].taking(None if time == NO_TIME else time) for offset, time in timed]

    masked, [target] = events_among(block, frame, range(index, index + 1))
    [head] = pick(masked.frame.heads, among(masked.frame.starts(), {target.offset - block.base}))
    found = Surroundings(target, raw_record(masked, head))
    for step, wanted in ((-1, -distances.start), (1, distances.stop - 1)):
        near, near_frame, position, distance, size = block, frame, number, 0, 0
        indexes = range(index - 1, -1, -1) if step < 0 else range(index + 1, len(frame.heads))
        while True:
            for event in events_among(near, near_frame, indexes[: wanted - distance])[1] if indexes and wanted else ():
                found.neighbours[step * (distance := distance + 1)] = hit_of(event)
            found.long_lines += step > 0 and distance < wanted and near.long_line is not None
            if distance == wanted or (near.is_last if step > 0 else position == 0):
                break
            if (size := size + near.end - near.start) > limits.CONTEXT_BYTES or (position != number and should_stop()):
                found.is_cut_short = True
                break
            near_frame = frame_of(near := block_at(position := position + step), framer)
            found.long_lines += step < 0 and near.long_line is not None
            indexes = range(len(near_frame.heads))[::step]
    return found


def line_number(stream: Stream, offset: int) -> int | None:
    if offset > limits.NUMBERED_BYTES or isinstance(stream, Journal):
        return None
    return LineIndex().line_at(stream, offset)
