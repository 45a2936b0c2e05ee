"""The questions that a report asks. Of the logs it learns only what the dispatcher replies, which is masked."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce
from typing import Any, NamedTuple

from loglens import limits
from loglens.analysis.timeline import width_for
from loglens.cli import wording
from loglens.cli.calls import Caller, joined
from loglens.cli.wording import Result
from loglens.errors import Refusal
from loglens.model import EPOCH, MICROSECOND, iso_time
from loglens.quantities import is_duration_name, unit_of_name
from loglens.tools.arguments import spell_length
from loglens.tools.fields import IN_MESSAGE

_ROWS = 8
_MILLISECOND = 1000  # A result gives times to this precision.
_BUCKETS = 180
_EXAMPLE_BYTES = 4000
_LEAST_VISIBLE = 1 / 15  # An episode that takes less of a chart than this gets a close-up.


class Latency(NamedTuple):
    field: str
    subject: str  # the route or pattern that it is of, if not of all events
    result: Result


class Period(NamedTuple):
    volume: Result
    latencies: list[Latency]


class Factors(NamedTuple):
    chosen: str  # the events, in words
    result: Result


@dataclass
class Findings:
    sources: list[Result]
    totals: Result
    scope: list[str]  # the filters, in words
    unmasked: list[str]  # the categories that the operator left readable
    comparison: Result = field(default_factory=dict)
    whole: Period | None = None
    close_up: Period | None = None
    factors: list[Factors] = field(default_factory=list)
    trouble: Result = field(default_factory=dict)  # the patterns of warnings and errors
    patterns: Result = field(default_factory=dict)
    examples: dict[str, Result] = field(default_factory=dict)  # get_context's replies, by event id
    notices: list[str] = field(default_factory=list)

    @property
    def source_names(self) -> dict[str, str]:
        return {row["id"]: row["content"]["name"] for row in self.sources}


def instant(iso: str) -> int:
    return (datetime.fromisoformat(iso) - EPOCH) // MICROSECOND


def errors_in(counted: Result) -> int:
    return sum(counted["levels"].get(level, 0) for level in ("error", "fatal"))


def unit_of(name: str, result: Result) -> str:
    """The unit of a field's statistics, if the result or the field's name tells it."""
    units = {("ms", 1e-6): "ns", ("ms", 1e-3): "µs", ("ms", 1.0): "ms", ("ms", 1e3): "s"}
    return result.get("unit") or units.get(unit_of_name(name) or ("", 0), "")


class Investigation:
    def __init__(self, caller: Caller, filters: dict[str, Any], duration_field: str | None) -> None:
        self._caller, self._filters, self._duration_field = caller, filters, duration_field
        self._notices: list[str] = []
        self._skipped_lines = 0

    def findings(self) -> Findings:
        listing = self._noted(reduce(joined, self._caller.pages("list_sources", {})))
        scope = [f"{name} {self._filters[name]}" for name in ("since", "until") if name in self._filters]
        found = Findings(
            listing["sources"],
            self._ask("aggregate_logs"),
            [self._caller.shown(words) for words in (*scope, *self._filters.get("where", ()))],
            sorted(self._caller.session.settings.policy.unmask),
        )
        if found.totals["total"]:
            found.comparison = self._ask("compare_windows", value=self._duration_field, limit=_ROWS)
            self._add_timelines(found)
            self._add_factors(found)
            self._add_patterns(found)
        if self._skipped_lines:
            self._notices.append(wording.skipped(self._skipped_lines))
        found.notices = wording.naming_files(list(dict.fromkeys(self._notices)), found.source_names)
        return found

    def _ask(self, tool: str, **arguments: Any) -> Result:
        filters = {} if tool == "get_context" else self._filters
        return self._noted(self._caller.first_page(tool, filters | {"max_bytes": limits.RESULT_BYTES} | arguments))

    def _try(self, tool: str, **arguments: Any) -> Result | None:
        """For a call that is made from an earlier reply. An odd name or a rotation must not cost the whole report."""
        try:
            return self._ask(tool, **arguments)
        except Refusal as refusal:
            self._notices.append(f"A part of this report is missing, since {tool} refused: {refusal}")
            return None

    def _noted(self, result: Result) -> Result:
        self._notices += wording.notices(result)
        self._skipped_lines = max(self._skipped_lines, result["skipped_lines"])
        return result

    def _add_timelines(self, found: Findings) -> None:
        if "first_time" not in found.totals:
            return
        first, last = instant(found.totals["first_time"]), instant(found.totals["last_time"])

        def timeline(start: int, end: int) -> Period:
            """It is widened to whole buckets, since a part of one would look like a dip."""
            width = width_for(start, end, _BUCKETS)
            since, until = max(start - start % width, first), min(end - end % width + width, last + _MILLISECOND)
            asked = {"since": iso_time(since), "until": iso_time(until), "interval": spell_length(width)}
            latencies = [
                Latency(name, subject, result)
                for name, subject, narrowing in self._durations(found)
                if (result := self._try("aggregate_logs", value=name, **asked, **narrowing))
            ]
            return Period(self._ask("aggregate_logs", **asked), latencies)

        found.whole = timeline(first, last)
        if "at" in found.comparison:
            at = instant(found.comparison["at"])
            length = (instant(found.comparison["ended_at"]) if "ended_at" in found.comparison else last) - at
            if 0 < length < (last - first) * _LEAST_VISIBLE:
                found.close_up = timeline(max(at - 2 * length, first), min(at + 3 * length, last))

    def _durations(self, found: Findings) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """A field, a subject and the filters that select it: for all events, and for what slowed most."""
        if slowest := _slowest(found.comparison):
            content = slowest["content"]
            yield content["field"], "", {}
            if route := content.get("route"):
                yield content["field"], route, {"where": [*self._filters.get("where", ()), f"@route={route}"]}
            elif "id" in slowest:
                yield content["field"], wording.template(content), {"pattern": slowest["id"]}
            return
        sizes: Counter[str] = Counter()
        for source in found.sources:
            sizes.update(dict.fromkeys(filter(is_duration_name, source["content"]["fields"]), source["size_bytes"]))
        if name := self._duration_field or max(sizes, key=sizes.__getitem__, default=None):
            yield name, "", {}

    def _add_factors(self, found: Findings) -> None:
        """Events are set against the others of the same stretch of time, which is the episode if there is one."""
        comparison, within = found.comparison, self._filters.get("where", [])
        window = {name: comparison[key] for name, key in (("since", "at"), ("until", "ended_at")) if key in comparison}
        if window and not comparison["current"]["total"]:
            return
        questions: list[tuple[str, dict[str, Any]]] = []
        if errors_in(self._ask("aggregate_logs", **window) if window else found.totals):
            questions.append(("errors", {"min_level": "error", "where": [], "within": within}))
        if slowest := _slowest(comparison):
            name, bound = slowest["content"]["field"], slowest["baseline_stats"]["p99"]
            chosen = f"events with {name} over {wording.number(bound)} {unit_of(name, slowest)}".strip()
            slow = {"where": [f"{name}>{bound}{slowest.get('unit', '')}"], "within": [*within, name]}
            questions.insert(0 if comparison["onset"] == "slowdown" else 1, (chosen, slow))
        for chosen, arguments in questions:
            if result := self._try("explain_events", **window, **arguments, limit=_ROWS):
                found.factors.append(Factors(chosen, result))

    def _add_patterns(self, found: Findings) -> None:
        found.patterns = self._ask("find_patterns", limit=_ROWS)
        if errors_in(found.totals) or "warning" in found.totals["levels"]:
            found.trouble = self._ask("find_patterns", min_level="warning", limit=_ROWS)
        rows = [
            *found.comparison.get("lead_up", ()),
            *found.comparison["new"],
            *found.trouble.get("patterns", ()),
            *found.patterns["patterns"],
        ]
        for id in dict.fromkeys(row["example"] for row in rows):
            if context := self._try("get_context", event_id=id, before=0, after=0, max_bytes=_EXAMPLE_BYTES):
                found.examples[id] = context


def _slowest(comparison: Result) -> Result | None:
    """Durations that a message spells out are left aside, since only compare_windows reads them."""
    return next((row for row in comparison["slower"] if row["content"]["field"] != IN_MESSAGE), None)
