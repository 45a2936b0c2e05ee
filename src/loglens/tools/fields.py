"""Which fields a log has, judged by some of its masked events."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, zip_longest
from statistics import mode

from loglens import limits, marks, regexes
from loglens.analysis.durations import DurationFields, duration_in
from loglens.analysis.services.sightings import ServiceFields
from loglens.analysis.values import Label, is_measure, label_of
from loglens.cells import concatenated
from loglens.execute.executor import start_workers
from loglens.execute.spot_reads import sample_events
from loglens.masking import Masker
from loglens.model import MISSING, Event, named_leaves
from loglens.quantities import is_duration_name, is_setting_name
from loglens.query.names import key_of
from loglens.scan.columns import REQUEST, ROUTE, ColumnKey, Field, FirstAddress, Matches, Parameter
from loglens.scan.events import Events
from loglens.scan.hiding import leaf_texts
from loglens.scan.parameters import PREFIX, parameter_names
from loglens.sources.catalog import Catalog
from loglens.sources.snapshots import Source
from loglens.tools.selection import Selection
from loglens.tools.tool import Call

IN_MESSAGE = "message"  # the name of the durations that a message spells out
_EVENTS_AT_AN_END = 60
_EVENTS_TO_SHOW_AN_ID = 30
_LEAST_SHARE_IN_MESSAGES = 0.1  # Searching every message is costly, so a log must be seen to time its work.
_AMOUNT = r"\d+(?:\.\d+)? ?(?:[mnuµμ]s|millis(?:econds)?|msecs?|s|secs?|seconds)"
_ELAPSED = Matches(rf"(?:^|[ =:(\[])(?P<elapsed>{_AMOUNT})\b", case_sensitive=True, group="elapsed")
_ANY_LENGTH = regexes.compile_pattern(_ELAPSED.pattern, case_sensitive=True)
# After these words, a length of time is a setting or a plan, not how long some work took.
_PLANNED_LENGTH = regexes.compile_pattern(
    rf"\b(?:for|every|of|timeout|interval|(?:retry\w*|again|next\b.*|expires) in)[ =:]+{_AMOUNT}", case_sensitive=False
)
_SERVICE_FIELDS = (
    "service", "service.name", "service_name", "serviceName", "resource.service.name", "app", "application",
    "kubernetes.container_name", "container", "container_name",
)  # fmt: skip
_PARTS_OF_AN_EVENT = ("logger", "message")


@dataclass
class FieldSample:
    family: str = ""
    events: int = 0
    labels: dict[str, Counter[Label]] = field(default_factory=lambda: defaultdict(Counter))  # by NAME
    durations: Counter[str] = field(default_factory=Counter)
    requests: Counter[str] = field(default_factory=Counter)
    timed_messages: int = 0
    has_routes: bool = False
    has_addresses: bool = False  # Some event has an address that is not the whole of a field.

    def add(self, groups: Iterable[Events], masker: Masker) -> "FieldSample":
        for events in groups:
            self.has_routes = self.has_routes or ROUTE.column(events).values != [MISSING]
            self.requests.update(request for request in REQUEST.column(events).cells() if request is not MISSING)
            for event, address in zip(events.whole(), FirstAddress(is_email=False).column(events).cells(), strict=True):
                self._add_event(event, masker)
                self.has_addresses |= address is not MISSING and address not in leaf_texts([event.fields])[1]
            for name in parameter_names(events)[: limits.SAMPLED_FIELDS]:
                labels = (label_of(value, masker.policy.pseudonyms) for value in Parameter(name).column(events).cells())
                self.labels[PREFIX + name].update(label for label in labels if label is not None)
        return self

    def _add_event(self, event: Event, masker: Masker) -> None:
        self.events += 1
        message = event.message.encode(errors="surrogatepass")
        self.timed_messages += bool(_ANY_LENGTH.search(message) and not _PLANNED_LENGTH.search(message))
        if event.logger:
            self.labels["logger"][event.logger] += 1
        for path, value in islice(named_leaves(event.fields), limits.SAMPLED_FIELDS):
            name = path if isinstance(key_of(path), Field) and path not in _PARTS_OF_AN_EVENT else f"fields.{path}"
            # A name stands in a result as a key, where a hidden part of it could not be shown.
            if len(name) > limits.NAME_CHARACTERS or marks.MARK.search(name):
                continue
            if (quantity := duration_in(value)) and (
                is_duration_name(name) or (quantity.unit and not is_setting_name(name))
            ):
                self.durations[name] += 1
            elif not is_measure(name) and (label := label_of(value, masker.policy.pseudonyms)) is not None:
                self.labels[name][label] += 1

    def merge(self, other: "FieldSample") -> None:
        """Add the other's labels. Durations and requests are judged file by file."""
        self.events += other.events
        self.has_routes |= other.has_routes
        self.has_addresses |= other.has_addresses
        for name, labels in other.labels.items():
            self.labels[name].update(labels)

    def label_names(self) -> list[str]:
        """The fields whose values name things, commonest first. Fractions that seldom repeat are amounts."""
        names = [
            name
            for name, labels in self.labels.items()
            if not (2 * sum(isinstance(label, float) for label in labels) > labels.total() > 3)
        ]
        return sorted(names, key=lambda name: -self.labels[name].total())

    def candidate_names(self, least_share: float = 0) -> list[str]:
        """The NAMEs that at least this share of the events have."""
        names = [name for name in self.label_names() if self.labels[name].total() >= least_share * self.events]
        return [*names, *["@route"] * self.has_routes, *["@ip"] * self.has_addresses]

    def is_uninformative(self, name: str) -> bool:
        """Whether a field was seen to differ each time, or to hold nothing but a hidden secret."""
        labels = self.labels.get(name, Counter())
        is_hidden = all(marks.is_anonymous(str(label)) for label in labels)
        return bool(labels) and (len(labels) == labels.total() > _EVENTS_TO_SHOW_AN_ID or is_hidden)


@lru_cache(maxsize=2 * limits.SAMPLED_FILES)
def _sample_of(catalog: Catalog, masker: Masker, source: Source) -> FieldSample:
    """A file that grew is another Source, and a raw call has another Masker."""
    return FieldSample(source.family).add(sample_events(catalog, masker, source, _EVENTS_AT_AN_END), masker)


def _samples(call: Call, selection: Selection) -> list[FieldSample]:
    """A sample of the largest file in each of the largest families, and of the two largest of all."""
    start_workers(call.engine, call.budget, selection.filters, selection.sources)  # A scan follows every sample.
    by_size = sorted(selection.sources, key=lambda source: -source.snapshot.size)
    largest: dict[str, Source] = {}
    for source in by_size:
        largest.setdefault(source.family, source)
    sources = list(dict.fromkeys([*largest.values(), *by_size[:2]]))[: limits.SAMPLED_FILES]
    return [_sample_of(call.engine.catalog, call.masker, source) for source in sources]


def sample_fields(call: Call, selection: Selection) -> FieldSample:
    merged = FieldSample()
    for sample in _samples(call, selection):
        merged.merge(sample)
    return merged


def service_fields(call: Call, selection: Selection) -> ServiceFields:
    """In a system's log, the logger is the program. A file that was not sampled is taken to be like the others."""
    keys: dict[str, ColumnKey | None] = {}
    for sample in _samples(call, selection):
        common = {name for name, labels in sample.labels.items() if 2 * labels.total() > sample.events}
        is_system_log = {"host", "pid"} <= sample.labels.keys() or "_HOSTNAME" in common
        names = (name for name in (*_SERVICE_FIELDS, *["logger"] * is_system_log) if name in common)
        keys[sample.family] = next(map(Field, names), None)
    usual = mode(keys.values()) if keys else None
    return ServiceFields({one.family: key for one in selection.sources if (key := keys.get(one.family, usual))})


def shares_requests(call: Call, selection: Selection) -> bool:
    """Whether some request was seen to write several events."""
    counts = sum((sample.requests for sample in _samples(call, selection)), Counter[str]())
    return sum(count > 1 for count in counts.values()) > 1


def duration_fields(call: Call, selection: Selection, named: str | None = None) -> DurationFields:
    """The field that the caller named, or else those whose names or units say that they hold durations."""
    samples = _samples(call, selection)
    has_routes = any(sample.has_routes for sample in samples)
    if named:
        key = selection.key_of(named)
        return DurationFields({}) if isinstance(key, str) else DurationFields({named: key}, has_routes)
    # Each file's commonest field comes before any file's second.
    ranked = zip_longest(*((name for name, _ in sample.durations.most_common()) for sample in samples))
    names = list(dict.fromkeys(filter(None, concatenated(ranked))))
    keys: dict[str, ColumnKey] = {name: Field(name) for name in names[: limits.DURATION_FIELDS]}
    if any(one.timed_messages > _LEAST_SHARE_IN_MESSAGES * one.events + one.durations.total() for one in samples):
        keys[IN_MESSAGE] = _ELAPSED
    return DurationFields(keys, has_routes and bool(keys))
