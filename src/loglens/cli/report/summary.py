"""The top of a report: the finding in a sentence, what led up to it, and the strongest evidence."""

from datetime import datetime
from xml.etree.ElementTree import Element

from loglens.cli import wording
from loglens.cli.report.findings import Findings, errors_in, instant, unit_of
from loglens.cli.report.markup import Child, element, log_text, table
from loglens.cli.report.patterns import pattern
from loglens.cli.wording import Result, counted, number, percent
from loglens.model import DAY, HOUR, MINUTE, SECOND

_BEGAN = {
    "errors": "Errors rose",
    "slowdown": "A slowdown began",
    "silence": "Something fell silent",
    "other": "The logs changed",
}
_EPISODES = {"errors": "errors", "slowdown": "a slowdown", "silence": "a silence", "other": "a change"}


def headline(found: Findings) -> str:
    if not found.sources:
        return "No log files were found"
    if not found.totals["total"]:
        return "No events were found"
    if "at" not in found.comparison:
        return "No onset of trouble was found"
    began = _BEGAN[found.comparison["onset"]]
    if found.comparison["onset"] == "errors":  # To compare_windows, warnings count too.
        levels = {row["level"] for row in _risen(found.comparison)}
        if "warning" in levels:
            began = "Warnings and errors rose" if levels & {"error", "fatal"} else "Warnings rose"
    return f"{began} at {found.comparison['at'][11:19]} UTC"


def _risen(comparison: Result) -> list[Result]:
    return [*comparison["new"], *(row for row in comparison["changed"] if row["rate_ratio"] > 1)]


def summary(found: Findings) -> Element:
    at = found.comparison.get("at")
    evidence = [
        element("li", element("span.label", label), element("div", subject), element("p", words))
        for label, subject, words in _evidence(found)
    ]
    return element(
        "header",
        element("p.brand.alert", f"loglens report · {_date(at)}") if at else element("p.brand", "loglens report"),
        element("h1", headline(found)),
        element("p.lede", _lede(found)),
        _lead_up(found),
        element("ul.evidence", *evidence) if evidence else None,
        element("p.extent", " · ".join(_extent(found))) if found.totals["total"] else None,
    )


def _lead_up(found: Findings) -> Element | None:
    rows: list[list[Child]] = [
        [pattern(found, row), log_text(found.source_names[row["source"]]), row["time"][11:23], number(row["count"])]
        for row in found.comparison.get("lead_up", ())
    ]
    return table(["What happened first", "Source", "Time.number", "Events.number"], rows)


def _lede(found: Findings) -> str:
    comparison = found.comparison
    if not found.sources:
        return "To see why each file under a root was left out, run: loglens doctor ROOT"
    if not comparison:
        return "No event matches the filters." if found.scope else "The files hold nothing that reads as an event."
    if "at" not in comparison:
        errors = errors_in(found.totals)
        caveat = f"The logs do hold {counted(errors, 'error')}." if errors else "That does not show that all is well."
        return f"{caveat} The notices at the end say what was looked for."
    at = comparison["at"]
    if end := comparison.get("ended_at"):
        sentence = f"It lasted {_length(at, end)}, until {_moment(end, at)}."
    elif not comparison["current"]["total"]:
        sentence = "No matching event came after it."
    else:
        sentence = f"It was still going on {_length(at, found.totals['last_time'])} later, where the logs end."
    others = [f"{_EPISODES[one['onset']]} at {_moment(one['at'], at)}" for one in comparison.get("episodes", ())]
    return sentence + (f" The logs also show {', '.join(others)}." if others else "")


def _evidence(found: Findings) -> list[tuple[str, Child, str]]:
    """The first row of each kind: the likely cause, and then the kind that names the onset."""
    comparison, names = found.comparison, found.source_names
    cards: dict[str, tuple[str, Child, str]] = {}
    for row in comparison.get("suspects", [])[:1]:
        cards["cause"] = "Suspect", log_text(wording.suspect(row, names)), wording.signs(row)
    for row in comparison.get("restarts", [])[:1]:
        words = f"{wording.restart(row)}, at {_moment(row['first_time'], comparison['at'])}"
        cards["restart"] = "Restart", log_text(row["content"]["process"]), words
    for row in comparison.get("slower", [])[:1]:
        unit, (before, after) = unit_of(row["content"]["field"], row), (row["baseline_stats"], row["current_stats"])
        key = "p50" if after["p50"] >= 2 * before["p50"] else "p95"
        words = f"{key} went from {number(before[key])} to {number(after[key])} {unit}"
        cards["slowdown"] = "Slower", log_text(wording.what_slowed(row["content"])), words
    for row in comparison.get("stopped", [])[:1]:
        words = f"came every {row['every_seconds']:g} s, last at {_moment(row['last_time'], comparison['at'])}"
        cards["silence"] = "Stopped", log_text(wording.template(row["content"])), words
    leading = [(chosen, result["total"], result["factors"][0]) for chosen, result in found.factors if result["factors"]]
    for chosen, total, row in sorted(leading, key=lambda one: one[2]["baseline_share"] - one[2]["share"])[:1]:
        among = chosen + " that have the field" * (row["share_base"] < total)
        words = f"{percent(row['share'])} of {among}, against {percent(row['baseline_share'])} of the rest"
        cards["factor"] = "In common", log_text(wording.terms(row["content"], names)), words
    for row in [row for row in comparison.get("new_values", ()) if "logger" not in row["content"]][:1]:
        words = f"first seen at {_moment(row['first_time'], comparison['at'])}"
        cards["value"] = "New value", log_text(wording.terms(row["content"], names)), words
    return [
        cards[kind]
        for kind in sorted(cards, key=lambda kind: kind not in ("cause", "restart", comparison.get("onset")))
    ][:4]


def _extent(found: Findings) -> list[str]:
    totals = found.totals
    facts = [f"{counted(totals['total'], 'event')}{wording.repeats(totals)} in {counted(len(found.sources), 'file')}"]
    if totals["levels"].keys() != {"unknown"}:
        facts.append(f"{counted(errors_in(totals), 'error')} ({percent(errors_in(totals) / totals['total'])})")
    if first := totals.get("first_time"):
        facts.append(f"{_date(first)} {first[11:19]} to {_moment(totals['last_time'], first)} UTC")
    return facts + [f"only {', '.join(found.scope)}"] * bool(found.scope)


def _date(iso: str) -> str:
    moment = datetime.fromisoformat(iso)
    return f"{moment.day} {moment:%B %Y}"


def _moment(iso: str, mentioned: str) -> str:
    """Its date is left out if it is that of a time just mentioned."""
    return iso[11:19] if iso[:10] == mentioned[:10] else f"{_date(iso)} {iso[11:19]}"


def _length(start: str, end: str) -> str:
    length = instant(end) - instant(start)
    units = ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"))
    unit, name = next((pair for pair in units if length >= 2 * pair[0]), (SECOND, "second"))
    return counted(round(length / unit), name)
