"""explain_events: the values that set some events apart from the rest."""

from dataclasses import dataclass, replace
from functools import partial

from loglens import limits
from loglens.analysis.factors.choice import Choice
from loglens.analysis.factors.recount import Recount
from loglens.analysis.factors.restatements import Restatements, is_outcome
from loglens.analysis.factors.sample import ChosenIds, EventSample, Stratum
from loglens.analysis.factors.search import Counts, Factor, FactorSearch
from loglens.cells import split_by
from loglens.execute.spot_reads import events_at
from loglens.query.names import SOURCE, Key, key_of
from loglens.tools import notices
from loglens.tools.answer import Answer, RowBody
from loglens.tools.arguments import Argument, paging
from loglens.tools.fields import FieldSample, sample_fields
from loglens.tools.resumable import ResumableQuery, RowList
from loglens.tools.selection import FILTERS, select
from loglens.tools.tool import Call, Tool

_ROWS = 10
_FEW_EVENTS = 10
_BLOCKS_SAMPLED, _EVENTS_SAMPLED = 3, 60
_COMMON = 0.05  # Each column costs time, so a rarer field is read only if the chosen events turn out to have it.
_CHOOSING = {"text": None, "regex": None, "exclude": (), "min_level": None, "pattern": None}


@dataclass
class _Plan:
    choice: Choice
    by: Key | None
    names: list[str]  # of the fields to try
    has_looked_closer: bool = False


def run(call: Call) -> Answer:
    query: ResumableQuery = call.state or _begin(call)
    sample = _sample(call, query)
    search = FactorSearch(sample)
    totals = _totals(sample, search)
    factors = _counted(call, query, sample, search) if query.is_complete and all(totals) else []

    is_empty = not (sample.chosen.events or sample.baseline.events)
    answer = query.answer(call, [RowList("factors", factors, _ROWS, partial(_row, call))], is_empty=is_empty)
    answer.head = lambda _: {"total": totals.chosen, "baseline_total": totals.baseline}
    answer.notices += notices.of_unjudged(sample.funnel.unjudged, is_final=query.is_complete)
    if query.is_complete and not is_empty:
        if not factors:
            _say_why_none(call, query, sample, totals, answer)
        answer.notices += _of_caps(query.plan, sample, search)
    return answer


def _begin(call: Call) -> ResumableQuery:
    chosen = select(call)
    population = select(replace(call, arguments=call.arguments | _CHOOSING | {"where": call.arguments["within"]}))
    population = replace(population, notices=[*population.notices, *chosen.notices])
    filters = chosen.narrowed(None, None).filters
    choice = Choice(filters, frozenset(source.id for source in chosen.sources), call.masker.policy)
    by = call.arguments["by"]
    plan = _Plan(choice, chosen.key_of(by) if by else None, [])
    names = sample_fields(call, population).candidate_names(0 if by else _COMMON)
    if len(population.sources) > 1 and choice.sources >= {source.id for source in population.sources}:
        names.append(SOURCE)
    plan.names = _untried(plan, names)
    return ResumableQuery(population, plan)


def _untried(plan: _Plan, names: list[str]) -> list[str]:
    is_named = Restatements(plan.choice, is_joined=False).is_named
    return [name for name in names if not (name in plan.names or is_named(name) or key_of(name) == plan.by)]


def _sample(call: Call, query: ResumableQuery) -> EventSample:
    """Common fields are tried first. If the chosen events have others, the files are read again."""
    plan: _Plan = query.plan
    keys = {name: key_of(name) for name in plan.names[: limits.FACTOR_FIELDS]}
    ids = query.fold(call, "ids", ChosenIds(plan.choice, plan.by, keys)) if plan.by else None
    sample = EventSample(plan.choice, keys, ids)
    if ids and not query.is_complete:
        return sample
    sample = query.fold(call, "sample", sample)
    if query.is_complete and not plan.has_looked_closer:
        plan.has_looked_closer = True
        if more := _untried(plan, _names_in_the_chosen(call, query, sample.chosen)):
            plan.names = [*more[: limits.FACTOR_FIELDS // 2], *plan.names, *more[limits.FACTOR_FIELDS // 2 :]]
            del query.scans["sample"]
            return _sample(call, query)
    return sample


def _names_in_the_chosen(call: Call, query: ResumableQuery, chosen: Stratum) -> list[str]:
    """The fields of some chosen events, from a few blocks, less those that only tell of the failure itself."""
    size = call.engine.settings.block_bytes
    locations = list(map(chosen.location, range(len(chosen.offsets))))
    blocks = list(split_by([(one.source, one.offset // size) for one in locations], locations).values())
    spread = blocks[len(blocks) // (2 * _BLOCKS_SAMPLED) :: len(blocks) // _BLOCKS_SAMPLED + 1]
    picked = [one for block in spread for one in block[:: len(block) * len(spread) // _EVENTS_SAMPLED + 1]]
    sample = FieldSample().add(
        events_at(call.engine, call.budget, call.masker, query.selection.sources, picked), call.masker
    )
    return [name for name in sample.candidate_names() if not (is_outcome(name) or sample.is_uninformative(name))]


def _totals(sample: EventSample, search: FactorSearch) -> Counts:
    if sample.ids:
        return _scaled(sample, search.totals)
    baseline = sample.baseline
    return Counts(sample.chosen.events, baseline.events if search.compares_all else baseline.eligible_events)


def _scaled(sample: EventSample, counts: Counts) -> Counts:
    return Counts(round(counts.chosen / sample.chosen.share), round(counts.baseline / sample.baseline.share))


def _counted(call: Call, query: ResumableQuery, sample: EventSample, search: FactorSearch) -> list[Factor]:
    factors = search.factors()
    if sample.ids or not factors or sample.chosen.share == sample.baseline.share == 1:
        return [one._replace(counts=_scaled(sample, one.counts), bases=_scaled(sample, one.bases)) for one in factors]
    recount = query.fold(call, "recount", Recount(sample, factors, compares_all=search.compares_all))
    return recount.factors if query.is_complete else []


def _row(call: Call, factor: Factor) -> RowBody:
    counts, bases = factor.counts, factor.bases
    return {
        "count": counts.chosen,
        "share": _share(counts.chosen, bases.chosen),
        "share_base": bases.chosen,
        "baseline_count": counts.baseline,
        "baseline_share": _share(counts.baseline, bases.baseline),
        "baseline_share_base": bases.baseline,
        "example": call.ids.event(*factor.example),
        "content": dict(factor.terms),
    }


def _share(count: int, base: int) -> float:
    return float(f"{count / base:.4g}") if base else 0.0


def _say_why_none(call: Call, query: ResumableQuery, sample: EventSample, totals: Counts, answer: Answer) -> None:
    names = [clause.name for clause in sample.choice.filters.where]
    if sample.ids and not any(totals):
        answer.notices.append("No event has the field named in by, so there is nothing to join.")
        notices.explain_names(call, query.selection, answer, "by", [call.arguments["by"]])
    elif not totals.chosen:
        answer.notices.append("No event of the population matched the filters, so there is nothing to explain.")
        notices.explain_names(call, query.selection, answer, "where", names)
    elif not totals.baseline:
        answer.notices.append(
            "The whole population was chosen, so there is no baseline. Choose the events to explain with min_level, "
            "where, text or pattern; since, until, sources and within only set the population."
        )
    elif not any(label is not None for cells in sample.chosen.cells.values() for label in cells):
        answer.notices.append(
            "The chosen events have no fields to compare. If other events of the same request do, name its id in by."
        )
    else:
        advice = "" if sample.ids else " If other events of the same request have more fields, name its id in by."
        few = f" {totals.chosen} events are few to tell by." * (totals.chosen < _FEW_EVENTS)
        answer.notices.append(
            "Nothing stands out: no value or pair of values is commoner in these events than chance explains, other "
            f"than what restates the filters.{few}{advice}"
        )


def _of_caps(plan: _Plan, sample: EventSample, search: FactorSearch) -> list[str]:
    said = []
    if len(plan.names) > limits.FACTOR_FIELDS:
        said.append(f"There are {len(plan.names)} fields, and only {limits.FACTOR_FIELDS} were tried.")
    if search.crowded_fields:
        said.append(
            f"{search.crowded_fields} of the fields had too many distinct values, as ids do; "
            f"only the {limits.FACTOR_VALUES} commonest of each were tried."
        )
    if sample.chosen.share < 1 or sample.baseline.share < 1:
        counts = "Counts and totals are estimates; narrow the population" if sample.ids else "Counts are exact"
        said.append(f"There are too many events to keep, so factors were sought in a random sample. {counts}.")
    if sample.ids and sample.ids.without_id:
        said.append(f"{sample.ids.without_id} of the chosen events lack the field named in by, and are left out.")
    return said


TOOL = Tool(
    "explain_events",
    'For "what do these errors, or slow requests, have in common?": the values (host, version, tenant, route, @ip) or '
    "pairs that set the filtered events apart from the rest. sources, since, until and within set the population; "
    "the other filters choose the events.",
    (
        *FILTERS,
        Argument("within", "array", "Tests as in where, for the population.", most=limits.CLAUSES),
        Argument("by", "string", "An id field; events sharing it count as one."),
        *paging(_ROWS),
    ),
    run,
)
