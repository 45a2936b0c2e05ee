"""One pass over a text: run the rules on its views, and settle what overlaps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from loglens.masking import marks
from loglens.masking.echoes import Echoes, secret
from loglens.masking.markers import MARKER_OPENING, Markers
from loglens.masking.operator_rules import OperatorRule
from loglens.masking.policy import RANDOM_TOKEN
from loglens.masking.rules import (
    addresses,
    assignments,
    base64_text,
    commands,
    kubernetes,
    names,
    numbers,
    phrases,
    private_keys,
    random_tokens,
    rejections,
    sql,
    tokens,
    values,
)
from loglens.masking.rules.names import SecretKind
from loglens.masking.rules.rule import Hit
from loglens.masking.views import ENCODING_HINTS, MARK_BYTE, View, last_layer, layers, narrow
from loglens.regexes import Gate, alternation

Edit = tuple[int, int, str]  # start, end, the mark that replaces them

# Of two findings of one length, the lower rank names the category.
SHAPE, CONTEXT, ADDRESS, ECHO = range(4)


class Detector(NamedTuple):
    hints: tuple[str, ...]
    find: Callable[[bytes], Iterable[Hit]]
    rank: int
    needs_name: bool = False


class Finding(NamedTuple):
    start: int
    end: int
    rank: int
    category: str
    plain: str


MARKER_HINT = MARKER_OPENING.replace("[", r"\[")
_SHAPE_RULES = (*tokens.RULES, *numbers.RULES, base64_text.rule(lambda decoded: _holds_a_secret(decoded)))
_CONTEXT_RULES = (*phrases.RULES, *commands.RULES, *sql.RULES, *rejections.RULES)
RULES = (*_SHAPE_RULES, *_CONTEXT_RULES)
DETECTORS = (
    # These three find nothing: they say that a text may have further views, markers written out, or random tokens.
    Detector(ENCODING_HINTS, lambda _: (), SHAPE),
    Detector((MARKER_HINT,), lambda _: (), SHAPE),
    Detector((random_tokens.HINT,), lambda _: (), SHAPE),
    Detector(private_keys.HINTS, private_keys.find, SHAPE),
    *(Detector(rule.hints, rule.find, SHAPE) for rule in _SHAPE_RULES),
    *(Detector(rule.hints, rule.find, CONTEXT, rule.needs_name) for rule in _CONTEXT_RULES),
    Detector(kubernetes.HINTS, kubernetes.find, CONTEXT),
    Detector((names.HINT,), assignments.find, CONTEXT),
    *(Detector(rule.hints, rule.find, ADDRESS) for rule in addresses.RULES),
)
FIRST_ADDRESS = len(DETECTORS) - len(addresses.RULES)
_ENCODED, _NAMES = 0, FIRST_ADDRESS - 1
# A text with more is hidden whole, which bounds time and memory.
_MOST_FINDINGS = 200_000
_FEW = 8  # For so many secrets, it pays to see first whether each stands twice.
_GATE = Gate([alternation(detector.hints) for detector in DETECTORS])


def _hinted(data: bytes) -> Sequence[int]:
    numbers = _GATE.matching(data)
    return numbers if not numbers or _NAMES in numbers else [n for n in numbers if not DETECTORS[n].needs_name]


def _holds_a_secret(data: bytes) -> bool:
    detectors = (DETECTORS[number] for number in _hinted(data) if number < FIRST_ADDRESS)
    return any(next(iter(detector.find(data)), None) for detector in detectors)


class Context(NamedTuple):
    """What is known about a text from outside it."""

    near_key: bool = False
    kind: SecretKind | None = None  # of the name that the text is the value of
    echoes: Echoes | None = None
    ids: str = ""  # a random token that stands in this text is an id, by a name that is no longer in view
    seeks_addresses: bool = True


NO_CONTEXT = Context()


class Finder:
    def __init__(self, unmask: frozenset[str], operator_rules: Sequence[OperatorRule], markers: Markers) -> None:
        self._unmask = unmask
        self._operator_rules = operator_rules
        self._markers = markers
        self.hinted = _hinted
        self.has_operator_rules = bool(operator_rules)

    def is_clean(self, text: str) -> bool:
        """True only if nothing in `text` would be hidden without context."""
        return not self._operator_rules and not self.hinted(narrow(text))

    def is_encoded(self, text: str) -> bool:
        """Whether `text` may have views other than the one that is written."""
        return _ENCODED in self.hinted(narrow(text))

    def findings(self, text: str, context: Context = NO_CONTEXT) -> list[Finding]:
        """What to hide, sorted and disjoint."""
        written = View(text)
        hinted = self.hinted(written.data)
        if not (hinted or context.near_key or context.kind or context.echoes or self._operator_rules):
            return []
        views = layers(written) if _ENCODED in hinted or MARK_BYTE in written.data else [written]
        found: list[Finding] = []
        for view in views:
            numbers = hinted if view is written else self.hinted(view.data)
            for rank, hits in self._hits(view, numbers, context, view is views[0], view is views[-1]):
                self._collect(found, view, rank, hits)
        may_recur = (f for f in found if views != [written] or len(found) > _FEW or text.count(f.plain) > 1)
        if repeatable := [secret(f.plain, f.category) for f in may_recur if _is_distinctive(f)]:
            echoes = Echoes(set(repeatable))
            for view in views:
                self._collect(found, view, ECHO, echoes.find(view.text))
        if len(found) > _MOST_FINDINGS:
            return [Finding(0, len(text), ECHO, "secret", text)]
        found = list(dict.fromkeys(found))  # A rule and a name often find the very same.
        return _settle(found) if len(found) > 1 else found

    def random_tokens(self, text: str, ids: str = "") -> list[Finding]:
        """These are sought only once nothing else is left to hide, so that a known secret never gets a pseudonym."""
        if RANDOM_TOKEN in self._unmask or len(text) < random_tokens.SHORTEST:
            return []
        view = last_layer(text)
        found = []
        for low, high in random_tokens.find(view.data):
            start, end = view.written_span(low, high)
            if not (ids is text or text[start:end] in ids):
                found.append(Finding(start, end, ADDRESS, RANDOM_TOKEN, view.text[low:high]))
        return found

    def edit(self, finding: Finding) -> Edit:
        start, end, rank, category, plain = finding
        if rank == ADDRESS:
            return start, end, self._markers.mark(category, addresses.canonical(category, plain))
        return start, end, self._markers.head(category)

    def _hits(
        self, view: View, hinted: Sequence[int], context: Context, is_first: bool, is_last: bool
    ) -> Iterator[tuple[int, Iterable[Hit]]]:
        for number in sorted(hinted):
            _, find, rank, _ = DETECTORS[number]
            # Before the last view, the "n" of "\n" or the "3D" of "%3D" would join an address.
            if rank != ADDRESS or (is_last and context.seeks_addresses):
                yield rank, find(view.data)
        for rule in self._operator_rules:
            yield SHAPE, rule.find(view.text)
        if context.near_key and is_last:
            yield SHAPE, private_keys.key_shaped(view.data, 0, len(view.data))
        if context.kind and is_first:
            yield CONTEXT, names.secrets_in(context.kind, view.data, 0, len(view.data))
        if context.echoes:
            yield ECHO, context.echoes.find(view.text)

    def _collect(self, found: list[Finding], view: View, rank: int, hits: Iterable[Hit]) -> None:
        for start, end, category in hits:
            if len(found) > _MOST_FINDINGS:
                return
            if category not in self._unmask and view.data[start:end].strip(MARK_BYTE):
                found.append(Finding(*view.written_span(start, end), rank, category, view.text[start:end]))


def _is_distinctive(finding: Finding) -> bool:
    """Whether a secret may be sought in the rest of its text: a word misread as one must not spread."""
    plain = finding.plain
    if finding.rank != CONTEXT or len(plain) < 6 or marks.MARK.search(plain):
        return False
    return not values.is_prose(narrow(plain))


def _overlapping(found: Iterable[Finding]) -> Iterator[list[Finding]]:
    cluster: list[Finding] = []
    end = 0
    for finding in found:
        if cluster and finding.start >= end:
            yield cluster
            cluster = []
        cluster.append(finding)
        end = max(end, finding.end)
    if cluster:
        yield cluster


def _settle(found: list[Finding]) -> list[Finding]:
    """Make one finding of those that overlap, so that no part of any shows."""
    found.sort(key=lambda finding: finding.start)
    settled: list[Finding] = []
    for cluster in _overlapping(found):
        if len(cluster) == 1:
            settled += cluster
        elif any(finding.rank == CONTEXT for finding in cluster):
            # "password@db.example.com" in a URL is no email address, and its host should stay.
            settled += map(_merged, _overlapping(f for f in cluster if f.rank != ADDRESS))
        else:
            settled.append(_merged(cluster))
    return settled


def _merged(cluster: list[Finding]) -> Finding:
    # What is partly a credential gets no pseudonym.
    longest = min(cluster, key=lambda finding: (finding.rank == ADDRESS, finding.start - finding.end, finding.rank))
    return longest._replace(start=cluster[0].start, end=max(finding.end for finding in cluster))
