"""A report's sections, from the finding down to the sources."""

import hashlib
from base64 import b64encode
from collections.abc import Iterable
from xml.etree.ElementTree import Element, tostring

from loglens import __version__
from loglens.cli import wording
from loglens.cli.report.charts import Chart, Curve, Plot, meter, sparkline
from loglens.cli.report.findings import Findings, Latency, Period, errors_in, instant, unit_of
from loglens.cli.report.markup import Child, element, log_text, section, table
from loglens.cli.report.patterns import GLIMPSE, pattern
from loglens.cli.report.style import STYLE
from loglens.cli.report.summary import headline, summary
from loglens.cli.wording import Result, counted, number, percent, time
from loglens.sources.catalog import spell_size

_SOURCES = 50
# The browser is told to apply this one style sheet, and to run, load and submit nothing.
_STYLE_HASH = b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
_POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; form-action 'none'"


def page(found: Findings) -> str:
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", f"{headline(found)} · loglens"),
        element("style", STYLE),
    )
    notices = [element("li", notice) for notice in found.notices]
    body = element(
        "main",
        summary(found),
        section("Over time", _chart(found, found.whole)),
        section("Around the onset", _chart(found, found.close_up)),
        section("What changed", *_changes(found)),
        section("What the trouble has in common", *_factors(found)),
        section("Warnings and errors", *_patterns(found, found.trouble)),
        section("Commonest patterns", *_patterns(found, found.patterns)) if _has_calm_events(found) else None,
        section("Sources", *_sources(found)),
        section("Notices", element("ul.notices", *notices) if notices else None),
        _footer(found),
    )
    root = element("html", head, element("body", body), lang="en")
    return f"<!DOCTYPE html>\n{tostring(root, 'unicode', method='html')}\n"


def _has_calm_events(found: Findings) -> bool:
    return bool(found.totals["total"] > found.trouble.get("total", 0))


def _chart(found: Findings, timeline: Period | None) -> Element | None:
    if not (timeline and timeline.volume["buckets"]):
        return None
    volume, latencies = timeline
    buckets = {instant(row["time"]): row for row in volume["buckets"]}
    per = element("small", f" per {volume['interval']}")
    plots = [Plot(["Events", per], [Curve("events", {at: row["count"] for at, row in buckets.items()})])]
    trouble = [
        Curve("error", {at: errors_in(row) for at, row in buckets.items()}),
        Curve("warning", {at: row["levels"].get("warning", 0) for at, row in buckets.items()}),
    ]
    if trouble := [series for series in trouble if any(series.values.values())]:
        plots.append(Plot([" and ".join(f"{series.name}s" for series in trouble).capitalize(), per], trouble))
    plots += [_latency_plot(latency) for latency in latencies if latency.result["stats"]["count"]]
    episodes = [found.comparison, *found.comparison.get("episodes", ())] if "at" in found.comparison else []
    return Chart(volume, episodes).figure(plots)


def _latency_plot(latency: Latency) -> Plot:
    stats = {instant(row["time"]): row.get("stats", {}) for row in latency.result["buckets"]}
    lines = [Curve(key, {at: row[key] for at, row in stats.items() if key in row}) for key in ("p50", "p95")]
    unit = unit_of(latency.field, latency.result["stats"])
    in_unit = f" in {unit}" * bool(unit)
    if latency.subject:
        return Plot(
            ["Latency of ", log_text(latency.subject[:GLIMPSE]), element("small", in_unit)], lines, is_line=True
        )
    return Plot(["Latency", element("small", in_unit, ", from ", log_text(latency.field))], lines, is_line=True)


def _changes(found: Findings) -> list[Child]:
    comparison, names = found.comparison, found.source_names
    if "at" not in comparison:
        return []
    before, after = (
        f"{counted(side['total'], 'event')} from {time(side.get('since'))} to {time(side.get('until'))}"
        for side in (comparison["baseline"], comparison["current"])
    )
    patterns: Iterable[list[Child]] = (
        [
            pattern(found, row),
            f"{row['rate_ratio']:g}\N{MULTIPLICATION SIGN}" if name == "changed" else element("b", name),
            number(row["baseline_count"]),
            number(row["current_count"]),
            sparkline(row.get("trend", ()), row["level"]),
        ]
        for name in ("new", "changed", "gone")
        for row in comparison[name]
    )
    slower: Iterable[list[Child]] = (
        [
            log_text(wording.what_slowed(row["content"])),
            log_text(row["content"]["field"]),
            *(_rise(row, key) for key in ("p50", "p95")),
        ]
        for row in comparison["slower"]
    )
    stopped: Iterable[list[Child]] = (
        [
            pattern(found, row),
            log_text(names.get(row["source"], "")),
            f"{row['every_seconds']:g} s",
            time(row["last_time"]),
        ]
        for row in comparison["stopped"]
    )
    values: Iterable[list[Child]] = (
        [log_text(wording.terms(row["content"], names)), number(row["current_count"]), time(row.get("first_time"))]
        for row in comparison["new_values"]
    )
    return [
        element("p.note", f"Before: {before}. After: {after}."),
        table(["Pattern", "Rate.number", "Before.number", "After.number", "Trend"], patterns),
        table(["Slower", "Field", "p50.number", "p95.number"], slower),
        table(["Stopped", "Source", "Came every.number", "Last seen.number"], stopped),
        table(["New value", "Events.number", "First seen.number"], values),
        element("p.note", "Only the strongest rows are shown; loglens compare lists all.")
        if comparison["truncated"]
        else None,
    ]


def _rise(row: Result, key: str) -> Element:
    after = f"{number(row['current_stats'][key])} {unit_of(row['content']['field'], row)}"
    return element("span", element("small", f"{number(row['baseline_stats'][key])} → "), after)


def _factors(found: Findings) -> list[Child]:
    parts: list[Child] = []
    when = " during the episode" * ("at" in found.comparison)
    for chosen, result in found.factors:
        rows: list[list[Child]] = [
            [
                log_text(wording.terms(row["content"], found.source_names)),
                element("span", percent(row["share"]), meter(row["share"], "error")),
                element("span", percent(row["baseline_share"]), meter(row["baseline_share"], "events")),
            ]
            for row in result["factors"]
        ]
        words = (
            f"{chosen[0].upper()}{chosen[1:]}{when}: {result['total']:,}, against {result['baseline_total']:,} others"
        )
        parts.append(element("p.note", words + ("." if rows else ". Nothing sets them apart.")))
        parts.append(table(["Factor", "Of these.number", "Of the others.number"], rows))
    return parts


def _patterns(found: Findings, result: Result) -> list[Child]:
    rows: list[list[Child]] = [
        [
            pattern(found, row),
            number(row["count"]) + wording.repeats(row),
            percent(row["count"] / result["total"]),
            sparkline(row.get("trend", ()), row["level"]),
        ]
        for row in result.get("patterns", ())
    ]
    more = f"These are {len(rows)} of {result['pattern_count']:,} patterns." if result.get("truncated") else ""
    return [
        table(["Pattern", "Events.number", "Share.number", "Trend"], rows),
        element("p.note", more) if more else None,
    ]


def _sources(found: Findings) -> list[Child]:
    rows: list[list[Child]] = [
        [
            log_text(row["content"]["name"]),
            row["format"],
            spell_size(row["size_bytes"]),
            time(row.get("first_time")),
            time(row.get("last_time")),
        ]
        for row in found.sources[:_SOURCES]
    ]
    more = f"These are the latest {_SOURCES} of {len(found.sources):,} files; loglens sources lists all."
    return [
        table(["File", "Format", "Size.number", "First event.number", "Last event.number"], rows),
        element("p.note", more) if len(found.sources) > _SOURCES else None,
    ]


def _footer(found: Findings) -> Element:
    readable = f", except {', '.join(found.unmasked)}" if found.unmasked else ""
    return element(
        "footer",
        f"Made by loglens {__version__}. Times are UTC. Secrets and addresses are masked{readable}. "
        "Masking is a heuristic, so read this page before you pass it on.",
    )
