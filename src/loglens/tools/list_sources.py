"""list_sources: the files that are served."""

from collections import Counter
from dataclasses import dataclass, replace

from loglens import limits
from loglens.analysis.spans import CountsBySource
from loglens.execute.full_scan import FullScan
from loglens.execute.ranges import BlockRange, small_enough_to_sort
from loglens.execute.spot_reads import sample_events
from loglens.formats.detect.profile import FileProfile
from loglens.model import iso_time, named_leaves
from loglens.query.filters import Filters
from loglens.scan.batch import EventCounts
from loglens.sources.snapshots import Changed, Source
from loglens.tools import notices
from loglens.tools.answer import Answer, Coverage, Row
from loglens.tools.arguments import Argument, paging
from loglens.tools.resumable import shown_times
from loglens.tools.selection import with_name_like
from loglens.tools.sentences import about, files
from loglens.tools.tool import Call, Tool

_ROWS = 50
_LEAST_ROW_BYTES = 150
_FROM_ITS_ENDS = (
    "was not read whole, so first_time and last_time are from its two ends, and are rough if its lines are out of "
    "order; aggregate_logs gives exact ones"
)


@dataclass(frozen=True)
class _Rest:
    sources: list[Source]
    notices: list[str]
    cursor: str


def run(call: Call) -> Answer:
    rest: _Rest = call.state or _begin(call)
    most = min(call.arguments["limit"] or _ROWS, call.arguments["max_bytes"] // _LEAST_ROW_BYTES)
    answer = Answer(("sources",), head=lambda _: {"cursor": rest.cursor}, notices=[*rest.notices])
    profiles: dict[str, FileProfile] = {}
    gone: list[str] = []
    for done, source in enumerate(rest.sources[:most]):
        call.budget.check_cancelled()
        if done and call.budget.is_spent():
            sizes = [source.snapshot.size for source in rest.sources]
            answer.coverage = Coverage(sum(sizes[:done]), sum(sizes))
            break
        try:
            profiles[source.id] = call.engine.catalog.profile(source)
        except Changed:
            gone.append(source.id)
    tried = rest.sources[: len(profiles) + len(gone)]
    listed = [source for source in tried if source.id in profiles]
    counts = _counts_of_small_files(call, listed)
    answer.rows = [_row(call, source, profiles[source.id], counts.get(source.id)) for source in listed]
    answer.has_more = most < len(rest.sources)
    answer.resume = lambda shown: replace(rest, sources=[*listed[shown:], *rest.sources[len(tried) :]], notices=[])
    answer.notices += about(
        gone, "was deleted, replaced or rewritten during the listing; list again to see it as it is"
    )
    answer.notices += about((id for id, profile in profiles.items() if profile.format == "empty"), "is empty")
    untimed = (id for id, profile in profiles.items() if profile.lacks_times)
    answer.notices += about(untimed, "has no time that could be read on most lines (see --format)")
    exact = {*counts, *(source.id for source in listed if source.snapshot.has_ordered_blocks)}
    estimated = (id for id, profile in profiles.items() if id not in exact and profile.first_time is not None)
    answer.notices += about(estimated, _FROM_ITS_ENDS)
    answer.notices += notices.assumptions(profiles, call.engine.settings.timezone, all_of_them=True)
    return answer


def _begin(call: Call) -> _Rest:
    listing = call.listing()
    sources = listing.sources
    left_out = Counter(listing.left_out.values())
    said = [f"Left out: {files(count)} {reason.value}." for reason, count in left_out.items()]
    if glob := call.arguments["name"]:
        sources = with_name_like(glob, sources, call.masker)
    if not sources:
        said.append(
            "No file's name matches name, which is a glob such as *.log."
            if listing.sources
            else "The roots hold no log files."
        )
    return _Rest(sources, said, call.engine.cursors.issue(listing.sources))


def _counts_of_small_files(call: Call, sources: list[Source]) -> dict[str, EventCounts]:
    """A file's ends do not tell its span if its lines are out of order, so a small one is read whole."""
    block_bytes = call.engine.settings.block_bytes
    small = small_enough_to_sort((BlockRange.of(one, block_bytes, newest_first=True) for one in sources), block_bytes)
    scan = FullScan(call.masker.policy, Filters(), [one for one in sources if one.id in small], CountsBySource())
    scan.advance(call.engine, call.budget)
    unfinished = scan.unfinished()
    return {id: counts for id, counts in scan.fold.counts.items() if id not in unfinished}


def _row(call: Call, source: Source, profile: FileProfile, counts: EventCounts | None) -> Row:
    sampled = sample_events(call.engine.catalog, call.masker, source, 24 if source.snapshot.size > 16384 else 8)
    events = sorted((event for events in sampled for event in events.whole()), key=lambda event: event.offset)
    names = (name for event in events for name, _ in named_leaves(event.fields))
    fields = Counter(name for name in names if len(name) <= limits.NAME_CHARACTERS)
    times = [event.time for event in events if event.time is not None]
    first = min([*times, profile.first_time]) if profile.first_time is not None else None
    last = max([*times, profile.last_time]) if profile.last_time is not None else None
    if counts:
        first, last = counts.first, counts.last
    body = {
        "id": source.id,
        "family": source.family,
        "size_bytes": source.snapshot.size,
        "modified": iso_time(source.modified),
        "format": profile.format,
        **shown_times(first_time=first, last_time=last),
        "content": {"name": source.name, "fields": [path for path, _ in fields.most_common(limits.LISTED_FIELDS)]},
    }
    return Row("sources", body)


TOOL = Tool(
    "list_sources",
    "List the log files, latest first, with id, format, time range and field names. Other tools search all files "
    "unless given ids. To see only what an action logs, call this first and pass its cursor as after.",
    (Argument("name", "string", "Glob on the file's name, such as *.log."), *paging(_ROWS)),
    run,
)
