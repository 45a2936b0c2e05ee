"""Which envelopes a file's lines are in."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from loglens.cells import pick, without
from loglens.formats import envelopes, traces
from loglens.formats.cutting import GroupsRead
from loglens.formats.detect import wrappers
from loglens.formats.envelopes import Envelope
from loglens.formats.frame.lines import Lines
from loglens.formats.json.jsontext import load_object
from loglens.formats.text import catalog
from loglens.formats.text.pieces import regex

_DEEPEST = 3
# What shows that another program wrote the text after a time: a record, a second time, or a stack frame.
_OTHER_WRITER = r'\{ ?"|\[?\d{4}[-/]\d\d|[IWEF]\d{4} |time=|ts=|\s++(?:at |File ")'
_RUNNER_MARK = r"##\[|\[command\]|\[Pipeline\] |Current runner version"


def _holds_records(envelope: Envelope, texts: Sequence[str]) -> bool:
    """Whether a system log carries more than sentences. If not, its own line format reads it, which is quicker."""
    texts = list(filter(str.strip, texts))
    if envelope.name == "syslog":  # A message that is not plain, such as HAProxy's, has a format that reads the prefix.
        texts = list(filter(envelopes.PLAIN_MESSAGE.regex.match, texts))
    if any(traces.begins_trace(text) and below[0] in " \t" for text, below in pairwise(texts)):
        return True
    if any(text == "{" or (text.startswith("{") and load_object(text)) for text in texts):
        return True
    # Trying every format is costly, so it is done for a few lines from all over the sample.
    tried = texts[:: len(texts) // 24 + 1]
    patterns = [known.regex for known in (catalog.ANY_TIME, *catalog.signed_in(tried))]
    headed = sum(any(pattern.match(text) for pattern in patterns) for text in tried)
    return 10 * headed > len(tried)


class _PossibleEnvelope(NamedTuple):
    envelope: Envelope
    share: float = 0.5  # of the lines, that must be in it
    proof: str = ""  # a pattern for the start of one of the texts in it


# An envelope that nothing else looks like needs few lines, since a file may have been joined from several.
_CANDIDATES = (
    _PossibleEnvelope(envelopes.CRI, 0.1),
    _PossibleEnvelope(envelopes.DOCKER, 0.1),
    _PossibleEnvelope(envelopes.JOURNAL, 0),
    _PossibleEnvelope(envelopes.OTLP, 0.1),
    _PossibleEnvelope(envelopes.KUBECTL, 0.1),
    _PossibleEnvelope(envelopes.GITHUB_COLUMNS),
    _PossibleEnvelope(envelopes.GITLAB),
    _PossibleEnvelope(envelopes.COMPOSE),
    _PossibleEnvelope(envelopes.TIMESTAMPED, 1, _OTHER_WRITER),
    _PossibleEnvelope(envelopes.RUNNER, 0.5, f"{_RUNNER_MARK}|{_OTHER_WRITER}"),
    _PossibleEnvelope(envelopes.JENKINS, 0.5, _RUNNER_MARK),
    _PossibleEnvelope(envelopes.ELASTICSEARCH, 0.5, r'"stacktrace": \["|.{0,2000}?"cluster\.name": '),
    *map(_PossibleEnvelope, envelopes.SYSTEM_LOGS),
)


def learn_envelopes(texts: Sequence[str]) -> tuple[tuple[Envelope, ...], Sequence[str], Sequence[object]]:
    """The envelopes of these lines, outermost first, the lines inside them, and the stamps that they give those."""
    found: tuple[Envelope, ...] = ()
    lines, most = Lines(b"", texts, range(len(texts)), texts), 2 * len(texts) + 64
    while len(found) < _DEEPEST and (envelope := _outermost(list(filter(None, lines.texts[:most])), found)):
        found += (envelope,)
        lines = lines.peeled(envelope, GroupsRead())
    return found, lines.texts[:most], (lines.labels and lines.labels.stamps) or ()


def _outermost(texts: Sequence[str], outer: Sequence[Envelope]) -> Envelope | None:
    probes = sorted({*texts[:2], *texts[:: len(texts) // 12 + 1], *texts[-2:]})
    for envelope, share, proof in _CANDIDATES:
        if (envelope is envelopes.ELASTICSEARCH and envelope in outer) or not envelope.may_hold_any(probes):
            continue
        carried = envelope.unwrap(texts, GroupsRead())
        inner = pick(carried.texts, without(range(len(carried.texts)), set(carried.strays)))
        held = len(texts) - len(carried.strays)
        # After kubectl's prefix, a time in nanoseconds is that of --timestamps.
        is_expected = envelope is envelopes.TIMESTAMPED and envelopes.KUBECTL in outer
        if not (held and held >= share * len(texts) and (is_expected or any(map(regex(proof).match, inner)))):
            continue
        if envelope not in envelopes.SYSTEM_LOGS or _holds_records(envelope, inner):
            # Docker splits only long lines, so a short text with no line end has lost it.
            is_shipped = envelope is envelopes.DOCKER and len(carried.partial) == held and min(map(len, inner)) < 4096
            return envelopes.DOCKER_SHIPPED if is_shipped else envelope
    is_learned = any(envelope.name in ("prefixed", "shipped") for envelope in outer[-1:])
    return None if is_learned or not texts else wrappers.learn(texts, probes)
