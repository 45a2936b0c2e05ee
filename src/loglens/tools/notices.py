"""The server's own sentences about an answer. They name files by id, and quote no log text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from loglens import limits
from loglens.errors import nearest
from loglens.execute.executor import FEW_FILES
from loglens.execute.ranges import ScanFacts
from loglens.execute.spot_reads import sample_events
from loglens.formats.detect.profile import FileProfile
from loglens.formats.time.zones import OTHER_MEANINGS, usual_zone
from loglens.model import DAY
from loglens.query.filters import RowFilter
from loglens.query.funnel import Unjudged
from loglens.query.where import Clause, Doubt
from loglens.scan.columns import COMPUTED_NAMES
from loglens.scan.parameters import PREFIX, parameter_names
from loglens.tools.answer import Answer
from loglens.tools.respelling import of_syntax
from loglens.tools.selection import Selection
from loglens.tools.sentences import about, described, events, named, spelled_name
from loglens.tools.tool import Call

_BUILT_IN = ("level", "logger", "message", "source", "exception.type")
_UNJUDGED = {
    Doubt.NO_TIME: "With no times to go by, {events} in {sources} could not be placed in time, and had to be left "
    "out; --format can read unusual times.",
    Doubt.NO_LEVEL: "With no levels to go by, {filter} turned away {events} in {sources}; where level=unknown finds "
    "them.",
    Doubt.NO_FIELD: "For lack of the field, {events} passed {filter}; add the clause {name} to leave them out.",
    Doubt.OTHER_UNIT: "For want of a common unit, {filter} turned away {events} uncompared, and the field's name does "
    "not tell its unit. Write the bound as the values are written: bare, or with a unit such as ms or MB.",
    Doubt.NO_QUANTITY: "For want of a number, duration or size in the field, {filter} turned away {events} "
    "uncompared; group by {name} to see what it holds.",
    Doubt.NO_TEXT: "The bound is no number, duration or size, so {filter} compares text. It turned away {events} "
    "uncompared, whose value is masked or is not text.",
}
_ASSUMED = {
    "level scale": "has bare numbers for levels, read as pino's (30 info, 40 warning, 50 error), or as syslog's if "
    "under 10 and Monolog's from 100; if they are Python's, each shows one level too low",
    "year": "writes no year, so it is taken from the file's modification time",
    "date": "writes no readable date, so every time is taken to be within a day before the file's last change",
    "stated date": "writes its date only at the top, so every time is taken to be within a day of that",
    "stated zone": "names its zone apart from its times; a line that names none is read in the last that was seen",
    "thousands": "has numbers such as 1,250 that can be read in two ways; the comma was taken to part thousands",
    "decimal comma": "has numbers such as 1,250 that can be read in two ways; the comma was taken for a decimal point",
    "month": "names months in a language that is not known, and those events have no time",
    "unknown zone": "names a zone that is not known, so its times are read in that of --timezone, or the machine's",
    **{
        name: f"names a zone that several places share; {name} was read as {usual_zone(name)} "
        "(if it means another, name that place with --timezone)"
        for name in OTHER_MEANINGS
    },
}


def assumptions(profiles: dict[str, FileProfile], zone: str | None, *, all_of_them: bool) -> list[str]:
    """What was assumed in reading times and levels. A guess that may well be wrong is always said."""
    notices = []
    for order in sorted({profile.date_order for profile in profiles.values() if profile.date_order}):
        ids = (id for id, profile in profiles.items() if profile.date_order == order)
        notices += about(ids, f"has dates in which day and month are ambiguous; {order} was assumed")
    zone_name = zone or "the machine's zone"
    sentences = {"zone": f"has times with no zone; {zone_name} was assumed (see --timezone)"} | _ASSUMED
    for what, sentence in sentences.items():
        if all_of_them or what not in ("zone", "stated zone", "year"):
            notices += about((id for id, profile in profiles.items() if what in profile.assumed), sentence)
    repeats = (
        id
        for id, profile in profiles.items()
        if "zone" in profile.assumed and profile.first_time
        if profile.dialect.time_parser.turns_back(profile.first_time, profile.last_time or profile.first_time + DAY)
    )
    return notices + about(
        repeats, "spans a night when clocks go back; times in the repeated hour are all read as its first pass"
    )


def of_scan(call: Call, selection: Selection, findings: ScanFacts) -> list[str]:
    row_filter = RowFilter(selection.filters, call.masker)
    profiles = known_profiles(row_filter, selection, findings)
    notices = [*selection.notices]
    for sentence, ids in sorted(findings.problems.items()):
        notices += about(ids, sentence)
    if findings.long_lines:
        notices.append("Lines over 1 MiB were skipped, not searched; skipped_lines counts them.")
    notices += of_unjudged(findings.funnel.unjudged, is_final=findings.is_complete)
    notices += of_syntax(selection.filters.where, is_empty=False)
    return notices + assumptions(profiles, call.engine.settings.timezone, all_of_them=False)


def known_profiles(row_filter: RowFilter, selection: Selection, findings: ScanFacts) -> dict[str, FileProfile]:
    """Which of many files a search profiles depends on their unmasked bytes, so only those that matched are told of."""
    if row_filter.searched and len(selection.sources) > FEW_FILES:
        return {id: profile for id, profile in findings.profiles.items() if id in findings.funnel.matched_sources}
    return findings.profiles


def of_unjudged(counts: Mapping[Unjudged, int], *, is_final: bool) -> list[str]:
    by_source: dict[tuple[Doubt, Clause | None], dict[str, int]] = defaultdict(dict)
    for (doubt, clause, source), count in counts.items():
        by_source[doubt, clause][source] = count
    return sorted(
        _UNJUDGED[doubt].format(
            events=f"{'' if is_final else 'at least '}{events(sum(found.values()))}",
            sources=named(found),
            filter=described(clause) if clause else "min_level",
            name=clause and spelled_name(clause.name),
        )
        for (doubt, clause), found in by_source.items()
    )


def explain_names(call: Call, selection: Selection, answer: Answer, argument: str, names: Iterable[str]) -> bool:
    """Say if one of these field names is not to be seen, and offer the nearest that are."""
    sources = selection.sources[: limits.SAMPLED_FILES]
    sampled = (events for source in sources for events in sample_events(call.engine.catalog, call.masker, source, 100))
    unknown, paths = [name for name in names if name not in (*_BUILT_IN, *COMPUTED_NAMES)], []
    while unknown and (events := next(sampled, None)):
        parameters = [PREFIX + name for name in parameter_names(events)]
        paths += [path[: limits.NAME_CHARACTERS] for path in dict.fromkeys((*events.field_names(), *parameters))]
        unknown = [name for name in unknown if not events.has(name) and name not in parameters]
    if unknown:
        answer.notices.append(
            f"An unknown field is named in {argument}: no event at the start or end of the files has it. "
            "content.nearest_fields has names that they do have."
        )
        known = list(dict.fromkeys([*paths, *_BUILT_IN]))
        similar = [near for name in unknown for near in nearest(name, known[: limits.COMPARED_NAMES])] or known[
            : limits.HINTS
        ]
        answer.content["nearest_fields"] = list(dict.fromkeys([*answer.content.get("nearest_fields", ()), *similar]))
    return bool(unknown)
