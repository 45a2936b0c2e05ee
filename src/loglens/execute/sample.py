"""What filters do to a little of the newest data, read with no prefilter."""

from collections import deque
from itertools import chain

from loglens import limits
from loglens.execute.budget import Budget
from loglens.execute.engine import Engine
from loglens.execute.executor import ScanExecutor
from loglens.execute.ranges import BlockRange, ScanFacts
from loglens.masking import Masker
from loglens.query.filters import Filters, RowFilter
from loglens.sources.snapshots import Source

_BLOCKS = 2  # A file's last block may be nearly empty.


def sample(engine: Engine, budget: Budget, masker: Masker, filters: Filters, sources: list[Source]) -> ScanFacts:
    """Reads the ends of the first of `sources`, about a block in all. It is complete if that was everything."""
    block_bytes, findings = engine.settings.block_bytes, ScanFacts()
    unread: deque[BlockRange] = deque()
    room, wanted = block_bytes, filters.worth_reading(sources)
    unfinished = {source.id for source in wanted}
    for source in wanted:
        whole = BlockRange.of(source, block_bytes, newest_first=True, start=filters.start_in(source))
        unread.append(whole._replace(blocks=whole.blocks[:_BLOCKS]))
        if len(whole.blocks) <= _BLOCKS:
            unfinished.remove(source.id)
        if (room := room - max(whole.text_bytes(block_bytes), block_bytes // limits.EXPLAINING_FILES)) <= 0:
            break
    row_filter = RowFilter(filters, masker)
    with ScanExecutor(engine, budget, findings, masker.policy, Filters(), row_filter.columns) as executor:
        for source, batch in chain.from_iterable(executor.read(unread, lazily=True)):
            row_filter.mask(source, batch, findings.funnel)
            if batch.block.is_last and source.snapshot.decoder_key:
                unfinished.discard(source.id)
    findings.is_complete = not (unfinished or unread)
    return findings
