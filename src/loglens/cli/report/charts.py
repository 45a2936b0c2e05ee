"""Charts as inline SVG. Labels are placed by percentages and only the marks are stretched, so any width is legible."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loglens.analysis.timeline import WIDTHS
from loglens.cli import wording
from loglens.cli.report.findings import instant
from loglens.cli.report.markup import Child, element
from loglens.cli.wording import Result
from loglens.model import DAY, EPOCH, HOUR, MICROSECOND, MINUTE, SECOND
from loglens.tools.arguments import read_length

_TOP, _HEIGHT, _AXIS = 8, 76, 26  # pixels above a plot, in it, and below the last one
_MOST_TICKS, _LEAST_SLOTS = 8, 24
_LEAST_TOP = 4  # so that a stray error does not fill its plot
_LABELLED_SHARE = 0.12  # of the width, that an episode needs for its name
_TICK_STEPS = sorted({*WIDTHS, 15 * MINUTE, 2 * HOUR, 7 * DAY})


class Curve(NamedTuple):
    name: str  # also its class in the style sheet
    values: dict[int, float]  # by the start of a bucket


class Plot(NamedTuple):
    title: Sequence[Child]
    series: list[Curve]
    is_line: bool = False


class Chart:
    """Plots, one above another, that share the buckets of an aggregation and show the same episodes."""

    def __init__(self, volume: Result, episodes: list[Result]) -> None:
        self._width = read_length("interval", volume["interval"])
        self._start = instant(volume["buckets"][0]["time"])
        self._slots = max(len(volume["buckets"]), _LEAST_SLOTS)
        self._end = self._start + self._slots * self._width
        self._last = instant(volume["last_time"])
        self._episodes = episodes  # The first is the onset.

    def figure(self, plots: list[Plot]) -> Element:
        return element("div.chart", *(self._plot(plot, plot is plots[0], plot is plots[-1]) for plot in plots))

    def _plot(self, plot: Plot, is_first: bool, is_last: bool) -> Element:
        if plot.is_line:
            greatest = max((value for series in plot.series for value in series.values.values()), default=0)
        else:
            greatest = max(sum(series.values[time] for series in plot.series) for time in plot.series[0].values)
        top = _round_up(greatest if plot.is_line else max(greatest, _LEAST_TOP))
        marks = element(
            "svg",
            *(self._lines(plot, top) if plot.is_line else self._bars(plot, top)),
            y=_TOP,
            width="100%",
            height=_HEIGHT,
            viewBox=f"0 0 {self._slots} {_HEIGHT}",
            preserveAspectRatio="none",
        )
        keys = [element(f"span.key.{series.name}", series.name) for series in plot.series if len(plot.series) > 1]
        caption = element("figcaption", element("span", *plot.title), element("span", *keys))
        drawing = element(
            "svg",
            *self._bands(is_labelled=is_first),
            *_grid(top),
            marks,
            *self._onset(is_labelled=is_first),
            *(self._ticks() if is_last else ()),
            width="100%",
            height=_TOP + _HEIGHT + (_AXIS if is_last else 4),
            role="img",
            aria_label=f"{''.join(caption[0].itertext())}, at most {wording.number(greatest)}",
        )
        return element("figure", caption, drawing)

    def _slot(self, time: int) -> int:
        return (time - self._start) // self._width

    def _share(self, time: int) -> float:
        return min(max((time - self._start) / (self._end - self._start), 0), 1)

    def _bars(self, plot: Plot, top: float) -> list[Element]:
        floors = dict.fromkeys(plot.series[0].values, float(_HEIGHT))
        paths = []
        for series in plot.series:
            steps = []
            for time, value in series.values.items():
                if value:
                    height = max(_HEIGHT * value / top, 1)  # A single event stays visible.
                    steps.append(f"M{self._slot(time) + 0.1:g} {floors[time]:.1f}v{-height:.1f}h.8v{height:.1f}z")
                    floors[time] -= height
            paths.append(element(f"path.bars.{series.name}", d="".join(steps)))
        return paths

    def _lines(self, plot: Plot, top: float) -> list[Element]:
        """A line breaks at a bucket with no value. Its round cap shows a point that stands alone."""
        paths = []
        for series in reversed(plot.series):
            steps = []
            for _, run in groupby(enumerate(series.values), lambda pair: self._slot(pair[1]) - pair[0]):
                points = [
                    f"{self._slot(time) + 0.5:g} {_HEIGHT * (1 - max(series.values[time], 0) / top):.1f}"
                    for _, time in run
                ]
                steps.append(f"M{'L'.join(points)}h0")
            paths.append(element(f"path.line.{series.name}", d="".join(steps)))
        return paths

    def _bands(self, *, is_labelled: bool) -> list[Element]:
        bands = []
        for episode in self._episodes:
            left = self._share(instant(episode["at"]))
            right = self._share(instant(episode["ended_at"]) if "ended_at" in episode else self._last)
            if right > left:
                name = "rect.episode" if episode is self._episodes[0] else "rect.episode.other"
                width = f"{max(right - left, 0.003):.3%}"
                bands.append(element(name, x=f"{left:.3%}", width=width, y=_TOP, height=_HEIGHT))
                bands[-1].append(element("title", f"{episode['onset']} from {wording.time(episode['at'])}"))
                if is_labelled and episode is not self._episodes[0] and right - left > _LABELLED_SHARE:
                    bands.append(element("text.tick", episode["onset"], x=f"{(left + right) / 2:.3%}", y=3))
        return bands

    def _onset(self, *, is_labelled: bool) -> list[Element]:
        if not self._episodes:
            return []
        at = self._episodes[0]["at"]
        share = self._share(instant(at))
        x, is_late = f"{share:.3%}", share > 0.7
        line = element("line.onset", x1=x, x2=x, y1=-6 if is_labelled else _TOP, y2=_TOP + _HEIGHT)
        label = element(
            "text.onset",
            f"onset {at[11:19]}",
            x=x,
            dx=-6 if is_late else 6,
            y=3,
            text_anchor="end" if is_late else "start",
        )
        return [line, label] if is_labelled else [line]

    def _ticks(self) -> list[Element]:
        step = next((step for step in _TICK_STEPS if self._end - self._start <= step * _MOST_TICKS), WIDTHS[-1])
        bottom, ticks = _TOP + _HEIGHT, []
        for nth, time in enumerate(range(-(-self._start // step) * step, self._end, step)):
            x = f"{self._share(time):.3%}"
            label = element("text.tick" + ".minor" * (nth % 2), _tick_label(time, step), x=x, y=bottom + 19)
            ticks += [element("line.axis", x1=x, x2=x, y1=bottom, y2=bottom + 5), label]
        return ticks


def _tick_label(time: int, step: int) -> str:
    moment = EPOCH + time * MICROSECOND
    if step > 32 * DAY:
        return f"{moment:%b %Y}"
    if time % DAY == 0 and step >= MINUTE:
        return f"{moment.day} {moment:%b}"
    return f"{moment:%H:%M:%S.%f}"[: 5 if step >= MINUTE else 8 if step >= SECOND else 12]


def _grid(top: float) -> list[Element]:
    grid = []
    for share in (0, 0.5, 1):
        y = _TOP + _HEIGHT * (1 - share) + 0.5
        grid.append(element("line.grid" if share else "line.axis", x1=0, x2="100%", y1=y, y2=y))
        grid.append(element("text.scale", _short(top * share), x=-8, y=y + 4))
    return grid


def _round_up(value: float) -> float:
    if value <= 0:
        return 1
    power: float = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10) if step * power >= value * (1 - 1e-9))


def _short(value: float) -> str:
    scale, suffix = next((pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if value >= pair[0]), (1, ""))
    return f"{value / scale:.3g}{suffix}"


def sparkline(counts: Sequence[int], level: str) -> Element:
    greatest = max(counts, default=0) or 1
    bars = (
        element(f"rect.bars.{level if count else 'none'}", x=7 * nth, y=18 - height, width=5, height=height)
        for nth, count in enumerate(counts)
        for height in [max(round(18 * count / greatest), 2) if count else 1]
    )
    return element("svg", *bars, width=68, height=18, role="img", aria_label=", ".join(map(str, counts)))


def meter(share: float, name: str) -> Element:
    track = element("rect.bars.none", width="100%", height=6, rx=3)
    filled = element(f"rect.bars.{name}", width=f"{share:.1%}", height=6, rx=3)
    return element("svg.meter", track, filled, width=120, height=6, aria_hidden="true")
