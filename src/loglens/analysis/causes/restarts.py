"""The processes that stopped or started around an onset."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from loglens import limits
from loglens.analysis.causes.lead_up import AroundOnset
from loglens.analysis.services.lifecycle import CRASH, START, STOP, Change, Statement, is_clean_exit, statement_in
from loglens.analysis.services.sightings import Moment, Service, Sightings
from loglens.analysis.values import Location
from loglens.cells import split_by
from loglens.model import SECOND, WARNING
from loglens.scan.shapes import Shape

_LEAST_EVENTS_OF_A_RUN, _EVENTS_OF_A_LONG_RUN = 10, 100

_STARTED = Statement(START, "", "")

Messages = Callable[[list[Location]], Mapping[Location, str]]


class _LifecycleEvent(NamedTuple):
    moment: Moment
    service: Service
    shape: Shape | None  # None for a pid that changed
    said: Statement
    last_time: int  # The last line of a kind that is read stands for the rest, up to this time.
    unread: int = 0


@dataclass
class Restart:
    process: str
    service: Service  # the process's, or if it has no log, its supervisor's
    lines: list[_LifecycleEvent] = field(default_factory=list)  # in order of time
    version: str = ""
    previous_version: str = ""

    def first(self, *changes: Change) -> _LifecycleEvent | None:
        return next((line for line in self.lines if line.said.change in changes), None)

    @property
    def count(self) -> int:
        """A restart is told in several lines, and workers tell it together. So it is that of the commonest line."""
        return max(
            1 + sum(new.moment.time - old.moment.time >= SECOND for old, new in pairwise(lines)) + lines[-1].unread
            for lines in split_by((line.shape for line in self.lines), self.lines).values()
        )


def restarts(around: AroundOnset, pids: Sightings, read: Messages, names: Mapping[Service, str]) -> list[Restart]:
    """Crashes lead, then deploys. `names` has what to call each service."""
    lines, earlier = _lines(around, read)
    lines += [line for line in _new_pids(around, pids) if all(line.service != other.service for other in lines)]
    # A supervisor's "apache" is the service of apache-error.log, above all if that tells of the restart too.
    telling = [line.service for line in lines if not line.said.process]
    by_name = {name: service for service in (*names, *telling) for name in _spellings(names[service])}
    versions = {line.service: line.said.version for line in earlier if line.said.version}
    latest: dict[Service | str, Restart] = {}
    found = []
    for line in sorted(lines, key=lambda line: line.moment):
        process, version = line.said.process, line.said.version
        service = by_name.get(_spellings(process)[0]) if process else line.service
        restart = latest.get(service or process)
        if restart is None or (version and restart.version not in ("", version)):
            restart = latest[service or process] = Restart(process or names[line.service], service or line.service)
            found.append(restart)
        restart.lines.append(line)
        if version and not restart.version:
            previous, versions[line.service] = versions.get(line.service, ""), version
            restart.version, restart.previous_version = version, "" if previous == version else previous
    return sorted(found, key=lambda one: (not one.first(CRASH), not one.previous_version, one.lines[0].moment))


def _spellings(name: str) -> tuple[str, str]:
    plain = name.lower().removesuffix(".service")
    return plain, plain.replace("_", "-").removesuffix("-error").removesuffix("-access")


def _lines(around: AroundOnset, read: Messages) -> tuple[list[_LifecycleEvent], list[_LifecycleEvent]]:
    """Those near the onset that are not routine, and the last of each kind before them."""
    baseline, openers = around.baseline.sightings.seen, _opening_lines(around)
    near = sorted(
        (rank, moment, key)
        for key, seen in around.nearby.items()
        if (seen.changes or key in openers) and not _is_routine(around, key[1])
        for rank, moment in enumerate(seen.changes or sorted({seen.first, seen.last}))
    )[: limits.PROCESS_LINES]
    before = sorted(
        (0, max(moment for moment in (*seen.changes, seen.last) if moment.time not in around.approach), key)
        for key, seen in baseline.items()
        if near and seen.changes and around.is_earlier(seen)
    )[-limits.PROCESS_CHANGES :]
    messages, counts = read([moment.place for _, moment, _ in near + before]), Counter(key for _, _, key in near)

    def line(moment: Moment, key: tuple[Service, Shape], last_time: int, unread: int) -> Iterator[_LifecycleEvent]:
        message = messages.get(moment.place, "")
        if said := statement_in(message) or (_STARTED if key in openers else None):
            said = said._replace(change=STOP) if is_clean_exit(message) else said
            yield _LifecycleEvent(moment, around.successors.get(key[0], key[0]), key[1], said, last_time, unread)

    found: list[_LifecycleEvent] = []
    for rank, moment, key in near:
        seen = around.nearby[key]
        rest = (seen.last.time, seen.count - counts[key]) if rank + 1 == counts[key] else (moment.time, 0)
        found += line(moment, key, *rest)
    return found, [one for _, moment, key in before for one in line(moment, key, moment.time, 0)]


def _is_routine(around: AroundOnset, shape: Shape) -> bool:
    """Jobs start and workers are replaced all day, but a crash is never routine."""
    said, seen = statement_in("".join(shape.tokens)), around.baseline.counted.shapes.get(shape)
    is_crash = said and seen and said.change is CRASH and seen.level >= WARNING
    return not (is_crash or around.is_rare([shape], may_be_start_up=True))


def _opening_lines(around: AroundOnset) -> set[tuple[Service, Shape]]:
    """The line with which a service's log begins, if the service went on at length and never said it again."""
    baseline, openers = around.baseline.sightings.seen, set()
    for keys in split_by((service for service, _ in baseline), baseline).values():
        key = min(keys, key=lambda key: baseline[key].first)
        seen, again = baseline[key], around.before.seen.get(key)
        is_once = around.is_earlier(seen) and seen.count - (again.count if again else 0) == 1
        is_long = sum(baseline[other].count for other in keys) >= _EVENTS_OF_A_LONG_RUN
        if is_once and is_long and seen.first.place.offset == 0 and seen.level < WARNING and not key[1].status:
            openers.add(key)
    return openers


def _new_pids(around: AroundOnset, pids: Sightings) -> Iterator[_LifecycleEvent]:
    """In a service that had been one process, each pid that takes over from the one before."""
    for service, runs in split_by((service for service, _ in pids.seen), pids.seen.values()).items():
        runs.sort(key=lambda run: run.first)
        are_successive = all(old.last.time <= new.first.time for old, new in pairwise(runs))
        if are_successive and runs[0].count >= _LEAST_EVENTS_OF_A_RUN and not any(map(around.is_earlier, runs[1:])):
            yield from (_LifecycleEvent(run.first, service, None, _STARTED, run.first.time) for run in runs[1:])
