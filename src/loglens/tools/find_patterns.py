"""find_patterns: the kinds of event there are, and how often each occurs."""

from collections.abc import Callable

from loglens.analysis.pattern_counts import CountedPattern, PatternCounts
from loglens.execute.ranges import ENDLESS
from loglens.tools.answer import Answer
from loglens.tools.arguments import Argument, paging
from loglens.tools.fields import duration_fields
from loglens.tools.patterns import APPROXIMATE, ROWS, PatternRows
from loglens.tools.resumable import ResumableQuery, RowList, totals
from loglens.tools.selection import FILTERS, select
from loglens.tools.tool import Call, Tool

_ORDERS: dict[str, Callable[[CountedPattern], tuple[int, int]]] = {
    "count": lambda found: (-found.seen.count, -found.seen.level),
    "first_seen": lambda found: (ENDLESS if found.seen.first is None else found.seen.first, 0),
    "rare": lambda found: (found.seen.count, -found.seen.level),
}


def run(call: Call) -> Answer:
    query: ResumableQuery = call.state or ResumableQuery(select(call))
    # The next question is often compare_windows, which then finds its columns in the cache.
    counted = query.fold(call, "all", PatternCounts(also=duration_fields(call, query.selection).columns()))
    rows = PatternRows(call, counted)
    order = _ORDERS[call.arguments["sort"]]
    ordered = sorted(rows.found, key=lambda found: (order(found), found.seen.example))
    patterns = RowList("patterns", ordered, ROWS, rows.body)
    answer = query.answer(call, [patterns], is_empty=not ordered)
    answer.head = lambda _: totals(counted.counts) | {"pattern_count": len(ordered)}
    answer.notices += [APPROXIMATE] * counted.is_approximate
    return answer


TOOL = Tool(
    "find_patterns",
    "Group events into message templates with exact counts, trend and an example id. The first call for "
    '"what is failing?" (with min_level=error) or "what is in these logs?".',
    (*FILTERS, Argument("sort", "string", "Default count.", "count", choices=tuple(_ORDERS)), *paging(ROWS)),
    run,
)
