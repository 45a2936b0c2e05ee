"""Findings that belong together, as episodes."""

from dataclasses import dataclass

from loglens import limits
from loglens.analysis.onsets.blips import sort_out
from loglens.analysis.onsets.close_up import Look, just_after, place_edge
from loglens.analysis.onsets.rises import first_error, rises_in_others, rises_in_trouble
from loglens.analysis.onsets.signals import Finding, Kind, Scene
from loglens.analysis.onsets.silences import silences
from loglens.analysis.onsets.slowdowns import slowdowns
from loglens.analysis.onsets.steps import changed_steps
from loglens.analysis.values import Location
from loglens.model import ERROR, MINUTE, WARNING
from loglens.scan.shapes import Shape

_SHARE_OF_EVIDENCE = 0.7  # A pattern with this much of the evidence for all trouble together accounts for it.
_LONGEST_LEAD = 30 * MINUTE  # A sign may come this long before an episode, or several times the episode's length.
_WEIGHT_OF_WARNINGS = 0.25


@dataclass(frozen=True)
class Episode:
    kind: Kind
    at: int
    ended_at: int | None
    findings: list[Finding]
    count: int  # of the events that stand for it
    example: tuple[Location, Shape] | None


def find_episodes(scene: Scene, look: Look) -> tuple[list[Episode], list[Finding]]:
    """The episodes, strongest first, and the blips.

    In a log of phases, warnings that end were a phase, and neither a pace nor a duration is usual.
    """
    findings = _without_echoes(list(rises_in_trouble(scene)))
    if scene.is_phased:
        findings = [finding for finding in findings if finding.level >= ERROR or _outlasts_a_phase(finding, scene)]
    else:
        findings += [*slowdowns(scene), *silences(scene), *changed_steps(scene)]
    lasting, blips = sort_out(sorted(findings, key=_rank), scene, look)
    lasting = lasting or list(first_error(scene))
    if not (lasting or scene.is_phased):
        others = [finding for finding in rises_in_others(scene) if not _takes_over(scene, finding)]
        lasting, _ = sort_out(sorted(others, key=_rank), scene, look)
    clusters = _clusters(lasting)[: limits.EPISODES]
    if scene.is_phased:  # A run fails once, and what follows comes of that.
        clusters.sort(key=lambda members: (members[0].level < ERROR, members[0].start.time))
    return [_episode(members, scene, look) for members in clusters], blips


def _outlasts_a_phase(finding: Finding, scene: Scene) -> bool:
    """Whether it goes on to the log's end, and for longer than the last phase would."""
    span, phase = scene.timeline.between(finding.start.time, finding.stop.time), len(scene.timeline) / 10
    return len(span) > phase and len(scene.timeline) - span.stop < len(span) / 10


def _without_echoes(rises: list[Finding]) -> list[Finding]:
    """A rise in many patterns together is placed less well than that of the one pattern that accounts for it."""

    def accounts_for(part: Finding, whole: Finding) -> bool:
        overlaps = part.start.time < whole.stop.time and whole.start.time < part.stop.time
        is_part = overlaps and part.subject.shapes < whole.subject.shapes
        return is_part and part.evidence >= _SHARE_OF_EVIDENCE * whole.evidence

    return [whole for whole in rises if not any(accounts_for(part, whole) for part in rises)]


def _episode(members: list[Finding], scene: Scene, look: Look) -> Episode:
    fields = scene.durations.fields
    # The strongest of the findings that may be the first to begin dates the episode.
    begun_by = min(one.start.sure_time for one in members)
    early = [one for one in members if one.start.time <= begun_by and one.start.sure_time < one.stop.time]
    first = max(early or members, key=lambda one: (one.kind is not Kind.SILENCE, one.is_placed, one.evidence))
    # Symptoms may linger or merge into noise, so only the strongest finding and those of this kind say when it ended.
    kind = _kind_of(members)
    alike = [one for one in members if one.kind is kind]
    lasted_to = max(one.stop.sure_time for one in (members[0], *alike))
    late = [one for one in (members[0], *alike) if one.stop.time >= lasted_to]
    last = max(late, key=lambda one: (one.has_ended, one.stop.sure_time, one.evidence))
    at = first.start.time if first.is_placed else place_edge(first, fields, look, is_start=True)[0]
    ended_at = place_edge(last, fields, look, is_start=False)[0] if last.has_ended else None
    ended_at = ended_at if ended_at is None or ended_at > at else max(last.stop.time, at + last.width)
    ended_at = ended_at and _end_of_errors(scene, at, ended_at)
    parts = (one for one in alike if not any(set() < other.subject.shapes < one.subject.shapes for other in alike))
    label = max(parts, key=_telling)
    start, close = place_edge(label, fields, look, is_start=True)
    return Episode(kind, at, ended_at, members, label.count, close.example_near(start))


def _end_of_errors(scene: Scene, at: int, ended_at: int) -> int:
    """An error that began with an episode is part of it, though it is too rare to be found alone."""
    errors = (seen for seen, _ in scene.trouble if seen.level >= ERROR and at <= (seen.first or 0) < ended_at)
    last = max((seen.last for seen in errors if seen.last and seen.last < 2 * ended_at - at), default=0)
    return max(ended_at, just_after(last))


def _telling(finding: Finding) -> tuple[bool, float]:
    """An access log says that requests failed, and a program says why."""
    return not any(shape.status for shape in finding.subject.shapes), _weight(finding)


def _clusters(findings: list[Finding]) -> list[list[Finding]]:
    """Each is led by its strongest finding, and takes in those that overlap it or lead into it.

    A finding that spans several is made of their symptoms, and must not join them.
    """
    clusters: list[list[Finding]] = []
    for finding in findings:
        homes = [members for members in clusters if _belongs(finding, members)]
        if not homes:
            clusters.append([finding])
        elif not homes[1:]:
            homes[0].append(finding)
    return clusters


def _rank(finding: Finding) -> tuple[bool, float]:
    """A pause comes after all else, however sure it is."""
    return finding.kind is Kind.SILENCE and finding.has_ended, -_weight(finding)


def _weight(finding: Finding) -> float:
    return finding.evidence * (_WEIGHT_OF_WARNINGS if finding.level == WARNING else 1)


def _belongs(finding: Finding, members: list[Finding]) -> bool:
    start, stop = (
        min(one.start.time for one in members),
        max(one.stop.time for one in members if one.kind is members[0].kind),
    )
    slack = 2 * finding.width + min(stop - start, finding.stop.time - finding.start.time) // 10
    is_near = finding.start.time - slack <= stop and start <= finding.stop.time + slack
    return is_near and start - finding.start.time <= max(_LONGEST_LEAD, 4 * (stop - start))


def _kind_of(members: list[Finding]) -> Kind:
    """Warnings that come with a slowdown or a silence are its symptoms, and do not make it one of errors."""
    kinds = {one.kind for one in members if one.level != WARNING} or {Kind.ERRORS}
    return next(kind for kind in Kind if kind in kinds)


def _takes_over(scene: Scene, finding: Finding) -> bool:
    """Whether a calm pattern only took the place of one that stopped, as when a release rewords a line."""
    span = scene.timeline.between(finding.start.time, finding.stop.time)
    later = span[len(span) // 4 :]
    return any(
        not any(one.counts[later.start : later.stop])
        and 3 * sum(one.counts[: span.start]) * len(span) >= finding.count * span.start
        for one in scene.watched
        if not one.seen.is_trouble
    )
