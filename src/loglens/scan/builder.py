"""Fills a block's batch: frame, mask, parse."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate, count, pairwise, starmap
from operator import eq
from struct import Struct

from loglens.cells import Interleaving, concatenated, pick, replaced
from loglens.formats.cutting import GroupsRead
from loglens.formats.frame import Framer
from loglens.masking import Masker
from loglens.scan.batch import Batch, BlockInfo, Column
from loglens.scan.columns import ColumnKey
from loglens.scan.events import events_of
from loglens.scan.inherited_times import inherited_times
from loglens.scan.lines import ShownLines
from loglens.scan.mask import MaskedFrame
from loglens.sources.blocks import Block, frame_of
from loglens.sources.streams import Interrupted

_NO_CELLS = Column([], b"")


class BatchBuilder:
    def __init__(self, keys: Collection[ColumnKey], masker: Masker, *, masks_all: bool) -> None:
        self._keys, self._masker, self._masks_all = keys, masker, masks_all
        self._groups_read = GroupsRead()

    def build(
        self,
        block: Block,
        framer: Framer,
        info: BlockInfo,
        candidate_offsets: Sequence[int] | None,
        should_stop: Callable[[], bool] = bool,
        stored_edits: bytes | None = None,
    ) -> Batch:
        """With `candidate_offsets`, it may leave out the records that hold none of them. Raises Interrupted."""
        is_whole = candidate_offsets is None
        if candidate_offsets == []:  # as in nearly every block of a search
            return Batch(info, block.base, (), (), b"", dict.fromkeys(self._keys, _NO_CELLS), is_whole)
        frame = frame_of(block, framer, candidate_offsets, self._groups_read)
        masked = MaskedFrame(
            frame, block, framer, self._masker, should_stop, stored_edits if is_whole else None, self._masks_all
        )
        columns, starts = dict[ColumnKey, Column](), frame.starts()
        groups = events_of(masked) if self._keys else []  # A count by time and level shows no text.
        for key in self._keys:
            if should_stop():
                raise Interrupted
            if isinstance(key, ShownLines):
                columns[key] = Column.constant(key.of(masked), len(starts))
            else:
                columns[key] = _merged([key.column(events) for events in groups], masked.interleaving).packed()
        folds = frame.lines.folds
        times = inherited_times(block, framer, frame)
        batch = Batch(
            info._replace(record_problems=tuple(sorted(frame.problems()))),
            block.base,
            array("I", starts),
            _times_array(times),
            frame.levels(),
            columns,
            is_whole,
            repeated={bisect_left(frame.heads, head): folds[head].repeats - 1 for head in frame.folded},
            edits=masked.edits() if is_whole and self._keys else None,
        )
        # These are quicker to work out from times that are not yet packed, and here they spare the server's core.
        batch.counts = batch.counted(in_order := sorted(times))
        if in_order == list(times):
            batch.rows_by_time = range(len(times))
        return batch


def _merged(columns: Sequence[Column], interleaving: Interleaving) -> Column:
    """One column of the groups' columns. Its dictionary is as `Column.of` would make it of their cells."""
    if len(columns) < 2:
        return _canonical(columns[0]) if columns else _NO_CELLS
    edges = pairwise(accumulate((len(column.values) for column in columns), initial=0))
    codes = interleaving(map(_recoded, columns, starmap(range, edges)))
    values = concatenated(column.values for column in columns)
    return _canonical(Column(values, codes, max(column.problem for column in columns)))


def _recoded(column: Column, new_codes: Sequence[int]) -> Sequence[int]:
    """The column's codes, given a new one for each of its values."""
    if all(map(eq, new_codes, count())):
        return column.codes
    if isinstance(column.codes, bytes) and max(new_codes) < 256:
        return column.codes.translate(bytes(new_codes).ljust(256))
    return pick(list(new_codes), column.codes)


def _times_array(times: Sequence[int]) -> Sequence[int]:
    """A time is as wide as a size on every machine that is supported, and a size is packed four times as fast."""
    return array("q", Struct(f"{len(times)}n").pack(*times))


def _canonical(column: Column) -> Column:
    """Without the values that no row has, and with equal ones made one."""
    column = column.packed() if len(column.values) <= 256 else column
    codes = column.codes
    if isinstance(codes, bytes):
        used = sorted(first_rows := column.first_rows(), key=first_rows.__getitem__)
    else:
        used = list(dict.fromkeys(codes))
    distinct = Column.of(pick(column.values, used))
    new_codes = replaced(range(len(column.values)), dict(zip(used, distinct.codes, strict=True)))
    return Column(distinct.values, _recoded(column, new_codes), column.problem)
