"""aggregate_logs: totals, groups and a histogram, each with a share, a distinct count or statistics."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from loglens import limits
from loglens.analysis.aggregation import Aggregation, Question
from loglens.analysis.membership import Membership
from loglens.analysis.timeline import buckets_between, width_for
from loglens.errors import Refusal
from loglens.model import SECOND
from loglens.query.names import SOURCE
from loglens.query.where import Clause
from loglens.scan.columns import Field
from loglens.tools import notices
from loglens.tools.aggregate_rows import SORTS, AggregateRows
from loglens.tools.answer import Answer
from loglens.tools.arguments import Argument, paging, read_length, spell_length
from loglens.tools.respelling import of_syntax
from loglens.tools.resumable import ResumableQuery, RowList
from loglens.tools.selection import FILTERS, Selection, ids_named, read_clause, read_term, select
from loglens.tools.sentences import quoted
from loglens.tools.tool import Call, Tool

_GROUPS = 20
_AUTO_BUCKETS = 50


def run(call: Call) -> Answer:
    query: ResumableQuery = call.state or _begin(call)
    question: Question = query.plan
    aggregation = query.fold(call, "all", Aggregation(question, _membership(call)))
    keys: list[Hashable] = list(aggregation.groups)
    group_count, is_exact_count = aggregation.group_count()
    # A group may lack an event only because that part is not read yet, so verdicts wait for the whole scan.
    is_undecided = bool(aggregation.membership) and not query.is_complete
    if is_undecided:
        keys = []
    elif membership := aggregation.membership:
        group_count = membership.finish()
        if aggregation.needs_second_scan:
            aggregation = query.fold(call, "passing", Aggregation(question, membership, is_judged=True))
        keys = list(filter(membership.passes, aggregation.groups))
    rows = AggregateRows(aggregation, call.ids)
    keys = rows.ordered(keys, call.arguments["sort"])
    lists = [RowList("groups", keys, _GROUPS, rows.group)] if question.group_by else []
    if aggregation.width:
        # A histogram with its end missing misleads, so only a limit that the caller gave cuts it.
        lists.append(RowList("buckets", _buckets(aggregation), limits.BUCKETS, rows.bucket))
    total, head = aggregation.counts.total, rows.head()
    answer = query.answer(call, lists, is_empty=not total)
    if question.group_by and not is_undecided:
        head["group_count"] = group_count
    earlier = sum(aggregation.groups[key].events for key in keys[: query.given["groups"]])
    counts = [row.body["count"] if row.list_name == "groups" else 0 for row in answer.rows]

    def with_other_count(shown: int) -> dict[str, Any]:
        return head | ({"other_count": total - earlier - sum(counts[:shown])} if question.group_by else {})

    answer.head = with_other_count
    if total:
        answer.notices += _about_caps(aggregation, call.arguments["sort"], is_exact_count=is_exact_count)
        answer.notices += _about_events_left_out(aggregation, rows)
        answer.notices += _about_membership(call, aggregation.membership, is_undecided=is_undecided)
        _explain_names(call, query, aggregation, head, answer)
    return answer


def _begin(call: Call) -> ResumableQuery:
    arguments = call.arguments
    value, distinct, share, interval = (arguments[name] or None for name in ("value", "distinct", "share", "interval"))
    sort = arguments["sort"]
    if not arguments["group_by"] and (sort != "count" or arguments["has"] or arguments["lacks"]):
        raise Refusal("sort, has and lacks are about groups", "give group_by too")
    if (needed := SORTS[sort]) and not arguments[needed]:
        raise Refusal(f"sort by {sort} needs the argument {needed}", "give it, or sort by count")
    width, auto_buckets = None, 0
    if interval and interval.lower() == "auto":
        width, auto_buckets = SECOND, min(arguments["limit"] or _AUTO_BUCKETS, _AUTO_BUCKETS)
    elif interval:
        width = read_length("interval", interval)
    selection = select(call)
    clause = _share(call, selection, share) if share else None
    named = (*arguments["group_by"], value, distinct, clause and clause.name)
    keys = {name: selection.key_of(name) for name in named if name}
    question = Question(call.masker.policy, keys, arguments["group_by"], value, distinct, clause, width, auto_buckets)
    return ResumableQuery(selection, question)


def _share(call: Call, selection: Selection, written: str) -> Clause:
    clause = read_clause(call, written)
    if clause.name != SOURCE:
        return clause
    return Clause(SOURCE, "in", tuple(ids_named(selection.sources, clause, call.masker)))  # A batch knows only its id.


def _membership(call: Call) -> Membership | None:
    has, lacks = ([read_term(call, term) for term in call.arguments[name]] for name in ("has", "lacks"))
    return Membership(has, lacks, case_sensitive=call.arguments["case_sensitive"]) if has or lacks else None


def _buckets(aggregation: Aggregation) -> range:
    first, last, width = aggregation.counts.first, aggregation.counts.last, aggregation.width
    if first is None or last is None or not width:
        return range(0)
    if (count := buckets_between(first, last, width)) > limits.BUCKETS:
        fitting = spell_length(width_for(first, last, 100))
        raise Refusal(
            f"interval makes {count} buckets, over the limit of {limits.BUCKETS}",
            f"use {fitting} or auto, or narrow since and until",
        )
    return range(first // width, last // width + 1)


def _about_caps(aggregation: Aggregation, sort: str, *, is_exact_count: bool) -> Iterator[str]:
    question = aggregation.question
    if aggregation.is_approximate:
        yield (
            "There are too many groups to keep, so only the heaviest were kept and their counts are approximate: "
            "they may be too low. total is exact" + ("." if is_exact_count else ", and group_count is within 2%.")
        )
        if question.value or question.share or question.distinct:
            yield "A group's stats, shares and times are of its counted events only, and may be off either way."
        if sort != "count":
            yield f"A group that was not kept may rank higher by {sort}; narrow the filters to rank them all."
    counts = [aggregation.distinct, *aggregation.of_groups.distinct.values(), *aggregation.of_buckets.distinct.values()]
    if estimates := [count for count in counts if not count.is_exact]:
        least = min(limits.DISTINCT_VALUES, *(estimate.count() for estimate in estimates))
        yield f"There are too many values to keep, so a distinct_count from about {least} up is an estimate, within 2%."
    if aggregation.lacks_bucket_stats:
        yield "The values are too varied to keep stats for each bucket; use a longer interval."
    elif aggregation.has_coarse_buckets:
        yield "The values are so varied that a bucket's percentiles are only within 6%; a longer interval mends that."


def _about_events_left_out(aggregation: Aggregation, rows: AggregateRows) -> Iterator[str]:
    question = aggregation.question
    name = quoted(question.value or "")
    if aggregation.not_numeric:
        yield f"{name} is not numeric in {aggregation.not_numeric} events, which stats leave out."
    if rows.in_other_units:
        yield f"{name} has no unit in common with the rest in {rows.in_other_units} events, which stats leave out."
    if aggregation.has_hidden_values:
        yield "Hidden values that have no pseudonym cannot be told apart, so distinct_count may be too low."
    if aggregation.width and aggregation.counts.untimed:
        yield f"{aggregation.counts.untimed} events have no time, and are in no bucket."
    if aggregation.ungrouped:
        yield f"{aggregation.ungrouped} events have nothing to group by, and are counted in other_count."


def _about_membership(call: Call, membership: Membership | None, *, is_undecided: bool) -> Iterator[str]:
    if is_undecided:
        yield "Which groups pass has and lacks cannot be known until the scan is complete, so none is listed yet."
    elif membership:
        items = [(name, nth + 1) for name in ("has", "lacks") for nth in range(len(call.arguments[name]))]
        for bit, (name, nth) in enumerate(items):
            if not membership.found >> bit & 1:
                yield f"No group holds item {nth} of {name}; it may be misspelled, or its events filtered out."
        if membership.one_in > 1:
            yield (
                f"There are too many groups to judge by has and lacks, so only about 1 in {membership.one_in} was. "
                "The groups listed do pass, but others cannot be known, and group_count leaves them out; "
                "narrow the filters."
            )


def _explain_names(
    call: Call, query: ResumableQuery, aggregation: Aggregation, head: dict[str, Any], answer: Answer
) -> None:
    """Say which names no matching event has."""
    question, selection = aggregation.question, query.selection
    named: dict[str, Sequence[str | None]] = {
        "group_by": question.group_by,
        "value": [question.value],
        "distinct": [question.distinct],
        "share": [question.share.name] if question.share else [],
    }
    for argument, given in named.items():
        names = [name for name in given if name and name not in aggregation.names_seen]
        fields = [name for name in names if isinstance(question.keys[name], Field)]
        if names and not notices.explain_names(call, selection, answer, argument, fields):
            answer.notices.append(f"No matching event has the {argument} field.")
    if clause := question.share:
        answer.notices += notices.of_unjudged(aggregation.unjudged_shares, is_final=query.is_complete)
        answer.notices += of_syntax([clause], is_empty=not head["share_count"])


TOOL = Tool(
    "aggregate_logs",
    "Count events exactly, in all, by group and over time: how many, who most, how slow (value), how many different "
    "(distinct), what error rate (share), which jobs never finished (has, lacks).",
    (
        *FILTERS,
        Argument(
            "group_by",
            "array",
            "Up to 3 of: a field, level, logger, source, exception.type, @ip, @email, @route, @request, "
            "@pattern, query.NAME, a named group of regex.",
            most=limits.GROUP_BY,
            splits=True,
        ),
        Argument("interval", "string", "Histogram bucket: auto, 30s, 5m, 1h."),
        Argument("value", "string", "Number, duration or size field for min, max, sum, mean, p50, p95, p99."),
        Argument("distinct", "string", "Field whose different values to count."),
        Argument("share", "string", "A where clause, status>=500: its rate among events with the field."),
        Argument("sort", "string", "Of groups; default count.", "count", choices=tuple(SORTS)),
        Argument(
            "has",
            "array",
            "Only groups with each of these literals in some event.",
            most=limits.GROUP_LITERALS,
            is_literal=True,
        ),
        Argument(
            "lacks",
            "array",
            "Only groups with none of these in any event.",
            most=limits.GROUP_LITERALS,
            is_literal=True,
        ),
        *paging(_GROUPS),
    ),
    run,
)
