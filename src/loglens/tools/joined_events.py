"""query_logs with `by`: each matching event brings every event that shares its value."""

import re
from dataclasses import dataclass, field, replace

from loglens import limits
from loglens.analysis.shared_values import JoinedEvent, LeadingValues, Members
from loglens.execute.pager import Pager
from loglens.query.filters import Filters
from loglens.query.values import shown
from loglens.query.where import Clause
from loglens.scan.batch import NO_TIME
from loglens.scan.columns import REQUEST, Field
from loglens.tools import notices
from loglens.tools.answer import Answer
from loglens.tools.events import event_row
from loglens.tools.resumable import ResumableQuery
from loglens.tools.selection import Selection, select, select_files
from loglens.tools.tool import Call

# A `where` clause finds these values as they are written, and lets a prefilter pass most blocks by.
_PLAIN = re.compile(r"[\w.:/-]{1,100}+", re.ASCII)


@dataclass
class _Join:
    """The state behind a token. A round takes some values, finds their members, and shows those a page at a time."""

    query: ResumableQuery
    everything: Selection
    cursor: str
    taken: set[str] = field(default_factory=set)  # the values of earlier rounds and this one
    values: list[str] = field(default_factory=list)  # of this round
    has_more_values: bool = False
    last_shown: JoinedEvent | None = None


def answer_by(call: Call, limit: int) -> Answer:
    join: _Join = call.state or _begin(call)
    query, name, sees_tags = join.query, call.arguments["by"], call.masker.policy.pseudonyms
    key = query.selection.key_of(name)
    is_newest = call.arguments["order"] == "newest"
    leading = query.fold(call, "values", LeadingValues(key, join.taken, sees_tags=sees_tags, newest_first=is_newest))
    if query.is_complete and not join.values:
        values = leading.values()
        join.values, join.has_more_values = values[:limit], len(values) > limit
        join.taken.update(join.values)
    found = Members(key, join.values, join.last_shown, sees_tags=sees_tags)
    if join.values:
        is_plain = len(join.values) <= limits.LIST_ITEMS and all(map(_PLAIN.fullmatch, join.values))
        clauses = (Clause(name, "in", tuple(join.values)),) * (is_plain and (key == REQUEST or isinstance(key, Field)))
        found = query.fold(call, "members", found, replace(join.everything, filters=Filters(where=clauses)))
    answer = query.answer(call, [], is_empty=not (join.taken or leading.without_value))
    answer.lists, answer.head, answer.resume = ("logs",), lambda _: {"cursor": join.cursor}, lambda _: join
    if query.is_complete and leading.without_value:
        answer.notices.append(
            f"{leading.without_value} of the matching events have no value for by, or a hidden one, and are left out."
        )
        notices.explain_names(call, query.selection, answer, "by", [name] * (not join.taken))
    if query.is_complete and join.values:
        _show(call, join, found, limit, answer)
    return answer


def _begin(call: Call) -> _Join:
    listing = call.listing()
    query = ResumableQuery(select(call, listing=listing))
    return _Join(query, select_files(call, listing), call.engine.cursors.issue(listing.sources))


def _show(call: Call, join: _Join, found: Members, limit: int, answer: Answer) -> None:
    due = [member for member in found.members if join.last_shown is None or member > join.last_shown]
    members = [member for member in due[: limits.ROWS] if member.group < due[0].group + limit]
    sources = join.everything.sources
    pager = Pager(call.engine, call.masker.policy, Filters(), sources, call.arguments["fields"], newest_first=False)
    pager.findings.profiles |= join.query.findings().profiles
    pager.follow((one.source, one.block, one.offset, None if one.time == NO_TIME else one.time) for one in members)
    page = pager.next_page(call.engine, call.budget, len(members), call.arguments["max_bytes"])
    answer.notices += notices.of_scan(call, join.everything, pager.findings) if pager.findings.problems else []
    by_place = {(member.source, member.offset): member for member in members}
    built = [by_place[source.id, hit.offset] for source, hit in page.hits]
    for member, (source, hit) in zip(built, page.hits, strict=True):
        hit = hit._replace(content={"by": shown(join.values[member.group])} | hit.content)
        answer.rows.append(event_row(call.ids, source, hit))
    # The members of a file that is lost are never built.
    reached = built[-1:] if page.may_have_more else members[-1:]
    answer.has_more = reached != due[-1:] or found.has_more or join.has_more_values

    def resume(rows: int) -> _Join:
        join.last_shown = next(iter(reached if rows == len(built) else built[:rows][-1:]), join.last_shown)
        if not due or join.last_shown == due[-1]:
            del join.query.scans["members"]
            if not found.has_more:
                del join.query.scans["values"]
                join.values, join.last_shown = [], None
        return join

    answer.resume = resume
