"""Why nothing matched: which filter left nothing, what its field does hold, and how the filter may be mended."""

import re
from collections.abc import Sequence

from loglens import limits
from loglens.execute.ranges import ScanFacts
from loglens.execute.sample import sample
from loglens.execute.spot_reads import sample_events
from loglens.masking.policy import ADDRESSES
from loglens.model import iso_time
from loglens.query.filters import WINDOW, Condition, Filters, RowFilter
from loglens.query.funnel import Funnel
from loglens.regexes import deferred
from loglens.scan.columns import Field
from loglens.sources.snapshots import Source
from loglens.tools import notices
from loglens.tools.answer import Answer
from loglens.tools.respelling import of_syntax
from loglens.tools.selection import Selection
from loglens.tools.sentences import about, described
from loglens.tools.tool import Call

_BY_BLOCK = ("min_level", WINDOW)  # Whole blocks are skipped for these, so the events that they turn away go uncounted.
_PART_OF_AN_ADDRESS = deferred(
    r"@|\d\.\d++\.|^\d{1,3}+\.\d{1,3}+\.?\*?$|[\d+}\]d]\\\.[\d\\\[(].*\\\.|\b[0-9a-f]{4}:[0-9a-f]{0,4}+(?::|\*?$)"
    # A domain, but not a file's name such as app.py.
    r"|[a-z0-9]\\?\.(?:com|org|net|edu|gov|mil|info|biz|dev|app|test|example|(?!py|js|ts|go|rb|rs|cs|sh|kt|gz)[a-z]{2})\$?$",
    re.IGNORECASE,
)
_NETWORK = deferred(r"[0-9a-f:.]{3,45}+/\d{1,3}+", re.IGNORECASE)


def explain_nothing(call: Call, selection: Selection, findings: ScanFacts, answer: Answer) -> None:
    """`findings` are those of a complete scan with the selection's filters."""
    row_filter = RowFilter(selection.filters, call.masker)
    if not selection.sources:
        _explain_no_files(call, answer)
    elif selection.filters.after is not None and not (selection.filters.after and row_filter.conditions):
        answer.notices.append("No event has been written since the cursor.")
    elif outside := _outside_the_data(row_filter, selection, findings):
        zone = call.engine.settings.timezone
        answer.notices += [outside, *notices.assumptions(findings.profiles, zone, all_of_them=True)]
    elif not any(source.snapshot.size for source in selection.sources):
        answer.notices += about((source.id for source in selection.sources), "is empty")
    elif not row_filter.conditions:
        answer.notices.append("The files hold no events.")
    elif not findings.funnel.matched_sources:  # Or else a file was lost with its matches, which has its own notice.
        _explain_filters(call, row_filter, selection, findings, answer)
        if _seeks_part_of_an_address(call, selection.filters):
            answer.notices.append(
                "Addresses are masked before filters see them, so a part of one, or a pattern for one, finds nothing. "
                "Give a whole address in text, or group by @ip or @email."
            )


def _explain_no_files(call: Call, answer: Answer) -> None:
    if names := [source.name for source in call.listing().sources[: limits.HINTS]]:
        answer.notices.append("No file was selected by sources or source=; content.values has the latest files' names.")
        answer.content["values"] = names
    else:
        answer.notices.append("No file was selected; list_sources shows which are served and which are left out.")


def _explain_filters(
    call: Call, row_filter: RowFilter, selection: Selection, findings: ScanFacts, answer: Answer
) -> None:
    conditions, funnel, is_sample = row_filter.conditions, findings.funnel, False
    depth = max(funnel.depth, 0)
    if depth < row_filter.searched:
        # No event passed all the searched conditions, so the scan has nothing that may be told. See query/funnel.py.
        depth, funnel = 0, Funnel()
        if (len(conditions) > 1 or conditions[0].clause) and not call.budget.is_spent():
            sources = _likeliest_first(call, selection.sources, conditions[0])
            sampled = sample(call.engine, call.budget, call.masker, selection.filters, sources)
            if sampled.funnel.depth < len(conditions):
                funnel, depth, is_sample = sampled.funnel, max(sampled.funnel.depth, 0), not sampled.is_complete
    culprit = conditions[depth]
    values = funnel.commonest_values(limits.HINTS)
    if is_sample and depth < len(conditions) - 1:
        said = f"No event matched all the filters. In a sample of the newest data, {_named(culprit)} left nothing"
        said += f" after {_listed(conditions[:depth])}" if depth else ""
    elif funnel.depth < 0 and len(conditions) > 1 and row_filter.searched:
        said = "No event matched all the filters"
    else:
        # A block that is skipped for its levels or times may hold events that pass the others.
        skipping = [one for one in conditions[depth + 1 :] if one.argument in _BY_BLOCK and funnel is findings.funnel]
        said = f"No event matched: {_named(culprit)} left nothing"
        if depth:
            count = "" if is_sample or culprit.argument in _BY_BLOCK else f"{funnel.count} "
            said += f" of the {count}events that pass {_listed(conditions[:depth])}"
        said += f" within {_listed(skipping)}" if skipping else ""
    answer.notices.append(f"{said}.")
    if selection.filters.after is not None:
        answer.notices[-1] += " Only the events written since the cursor were tested."
    if values:
        answer.notices[-1] += f" content.values has the field's commonest values{' in the newest data' * is_sample}."
        answer.content["values"] = values
    elif culprit.clause and not notices.explain_names(call, selection, answer, "where", [culprit.clause.name]):
        answer.notices[-1] += " None of the events that it tested has the field." * (funnel.depth >= 0)
    answer.notices += of_syntax((one.clause for one in conditions[depth:] if one.clause), is_empty=True)


def _likeliest_first(call: Call, sources: list[Source], condition: Condition) -> list[Source]:
    """A sample tells of a field only if it is from a file that has it."""
    if isinstance(key := condition.key, Field) and len(sources) > 1:
        for source in sources[: limits.SAMPLED_FILES]:
            if any(events.has(key.name) for events in sample_events(call.engine.catalog, call.masker, source, 20)):
                return [source, *(other for other in sources if other is not source)]
    return sources


def _named(condition: Condition) -> str:
    return described(condition.clause) if condition.clause else condition.argument


def _listed(conditions: Sequence[Condition]) -> str:
    return " and ".join(dict.fromkeys(map(_named, conditions)))


def _seeks_part_of_an_address(call: Call, filters: Filters) -> bool:
    """This goes by the terms alone. Whether an address does hold one must not show."""
    policy = call.masker.policy
    terms = (filters.text, filters.regex, *(value for clause in filters.where for value in clause.values))
    return (policy.enabled and not policy.unmask.issuperset(ADDRESSES)) and any(
        _NETWORK.fullmatch(term) or (_PART_OF_AN_ADDRESS.search(term) and call.masker.term(term) == [term])
        for term in terms
    )


def _outside_the_data(row_filter: RowFilter, selection: Selection, findings: ScanFacts) -> str | None:
    profiles = notices.known_profiles(row_filter, selection, findings)
    if any(source.id not in profiles for source in selection.sources):
        return None
    timed = [profile for profile in profiles.values() if profile.first_time is not None]
    spans = [(profile.first_time or 0, profile.last_time) for profile in timed]
    if not spans or any(selection.filters.overlaps(first, 1 << 62 if last is None else last) for first, last in spans):
        return None
    first, last = min(first for first, _ in spans), max(last or first for first, last in spans)
    span = f"{iso_time(first)} to {iso_time(last)}"
    return f"No event matched: the time range is outside the data, which runs from about {span}."
