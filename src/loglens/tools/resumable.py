"""What the summarizing tools share: scans that resume, then rows that page."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from loglens.analysis.fold import Fold
from loglens.execute.full_scan import FullScan
from loglens.execute.ranges import ScanFacts
from loglens.model import iso_time
from loglens.scan.batch import EventCounts
from loglens.tools import notices
from loglens.tools.answer import Answer, Coverage, Row, RowBody
from loglens.tools.empty_answers import explain_nothing
from loglens.tools.selection import Selection
from loglens.tools.tool import Call

F = TypeVar("F", bound=Fold)


class Unfinished(Exception):
    """The time limit stopped a scan whose fold is of no use in part."""


@dataclass(frozen=True)
class RowList:
    name: str
    items: Sequence[Any]
    default_limit: int
    body_of: Callable[[Any], RowBody]
    leading: int = 0  # This many of its rows come first, before the lists take turns.


@dataclass
class ResumableQuery:
    """The state behind a summary's token."""

    selection: Selection
    plan: Any = None  # whatever else a tool fixed at the first call
    scans: dict[str, FullScan[Any]] = field(default_factory=dict)
    given: Counter[str] = field(default_factory=Counter)  # rows on earlier pages, by list
    is_complete: bool = False  # The latest call of `fold` finished its scan.

    def fold(self, call: Call, name: str, empty: F, selection: Selection | None = None) -> F:
        """Run the scan of this name as far as time allows, or go on with it."""
        if name not in self.scans:
            selection = selection or self.selection
            self.scans[name] = FullScan(call.masker.policy, selection.filters, selection.sources, empty)
        scan: FullScan[F] = self.scans[name]
        scan.advance(call.engine, call.budget)
        self.is_complete = scan.is_complete
        return scan.fold

    def whole_fold(self, call: Call, name: str, empty: F, selection: Selection) -> F:
        fold = self.fold(call, name, empty, selection)
        if not self.is_complete:
            raise Unfinished
        return fold

    def findings(self) -> ScanFacts:
        """Scans may cover the same events, so each count is the greatest that one of them made."""
        merged = ScanFacts(is_complete=self.is_complete and len(self.scans) == 1)
        for scan in self.scans.values():
            merged.long_lines = max(merged.long_lines, scan.findings.long_lines)
            merged.seen.add(scan.findings.seen)
            merged.profiles |= scan.findings.profiles
            merged.funnel.unjudged |= scan.findings.funnel.unjudged
            merged.funnel.matched_sources |= scan.findings.funnel.matched_sources
            for sentence, ids in scan.findings.problems.items():
                merged.problems[sentence] |= ids
        return merged

    def answer(self, call: Call, lists: Iterable[RowList], *, is_empty: bool) -> Answer:
        """Rows are taken from the lists in turn, so that a size limit cuts each of them evenly."""
        findings, lists = self.findings(), list(lists)
        answer = Answer(
            tuple(rows.name for rows in lists),
            skipped_lines=findings.long_lines,
            notices=notices.of_scan(call, self.selection, findings),
        )
        turns = []
        for rows in lists:
            start, limit = self.given[rows.name], call.arguments["limit"] or rows.default_limit
            turns += [
                (-1 if turn < rows.leading else turn - rows.leading, Row(rows.name, rows.body_of(item)))
                for turn, item in enumerate(rows.items[start : start + limit])
            ]
            answer.has_more |= start + limit < len(rows.items)
        answer.rows = in_turn = [row for _, row in sorted(turns, key=lambda turn: turn[0])]

        def resume(shown: int) -> ResumableQuery:
            if self.is_complete:
                self.given.update(row.list_name for row in in_turn[:shown])
            return self

        answer.resume = resume
        if not self.is_complete:
            done, total = zip(*(scan.findings.progress() for scan in self.scans.values()), strict=True)
            span = shown_times(first_time=findings.seen.first, last_time=findings.seen.last)
            answer.coverage = Coverage(sum(done), sum(total), **span)
            covered = "the newest data" + (", from about {first_time} to {last_time}".format(**span) if span else "")
            answer.notices.append(
                f"The time limit stopped the scan, so this covers only a part. It began with {covered}; "
                "send continuation_token to go on."
            )
        elif is_empty:
            latest = list(self.scans.values())[-1]
            of_latest = replace(findings, funnel=latest.findings.funnel)
            explain_nothing(call, replace(self.selection, filters=latest.filters), of_latest, answer)
        return answer


def shown_times(**times: int | None) -> dict[str, str]:
    """Those that are known, as a result shows them."""
    return {key: iso_time(time) for key, time in times.items() if time is not None}


def occurrences(count: int, repeated: int) -> dict[str, int]:
    """What stands beside a count that leaves folded repeats out."""
    return {"occurrences": count + repeated} if repeated else {}


def totals(counts: EventCounts) -> dict[str, Any]:
    return {
        "total": counts.total,
        **occurrences(counts.total, counts.repeated),
        **shown_times(first_time=counts.first, last_time=counts.last),
    }
