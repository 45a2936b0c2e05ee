"""Which files are rotations of one log, and which of those only repeat another."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from loglens import limits
from loglens.sources.contents import SNIFF_BYTES, FileType
from loglens.sources.roots import Roots
from loglens.sources.samples import sample_of
from loglens.sources.snapshots import Changed, Snapshot, Source, reading

_DATE = r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[-_T.]?\d\d[\d:._-]{0,16}Z?)?"
# What rotation adds at the end of a name, or before its extension.
_ROTATION = re.compile(
    rf"(?:\.(?:gz|zst|bz2|xz|old|bak|\d{{1,10}})|[-_.]?{_DATE}(?:[_.]\d{{1,4}})?)(?=(?:\.[a-z]{{3,6}})?$)"
)
_ARCHIVE_ENDING = re.compile(r"\.(?:gz|zst|bz2|xz)$")
_HOST = re.compile(r"\d++\.\d++\.\d++\.\d++")  # a file for each host, whose last number is no rotation's
_TIME = re.compile(rb"\d\d:\d\d:\d\d|\d{10}")
_TAIL_BYTES = 64 * limits.KIB


def family_name(name: str, kind: FileType = FileType.TEXT) -> str:
    """The name that a file shares with its rotations. The journals in a folder are all one log."""
    folder, _, base = name.rpartition("/")
    if kind is FileType.JOURNAL:
        return f"{folder}//journal"
    if host := _HOST.match(base):
        base = host[0].replace(".", ":") + base[host.end() :]
    for _ in range(4):
        base, found = _ROTATION.subn("", base, count=1)
        if not found:
            break
    return f"{folder}/{base}"


class Duplicates:
    """Finds each file whose text is all, or the beginning, of another's in its family."""

    def __init__(self, roots: Roots) -> None:
        self._roots = roots
        self._groups: dict[tuple[Source, ...], dict[str, str]] = {}
        self._pairs: dict[tuple[Source, Source], Source | None] = {}

    def among(self, sources: Sequence[Source], check_time: Callable[[], None]) -> dict[str, str]:
        """The id of each source that is a repeat, with that of the source to read instead."""
        alike: defaultdict[tuple[str, int], list[Source]] = defaultdict(list)
        for source in sources:
            if source.snapshot.size:
                alike[source.family, source.snapshot.opening].append(source)
        groups = [tuple(group) for group in alike.values() if len(group) > 1]
        for group in sorted(groups, key=lambda group: group[0].snapshot.decoder_order):
            if group not in self._groups:
                with suppress(Changed):  # both are read, and the scan says what became of the one that changed
                    self._groups[group] = self._in_group(group, check_time)
        self._groups = {group: self._groups[group] for group in groups if group in self._groups}
        present = {source for group in groups for source in group}
        self._pairs = {pair: repeat for pair, repeat in self._pairs.items() if present.issuperset(pair)}
        return {id: kept for repeats in self._groups.values() for id, kept in repeats.items()}

    def _in_group(self, group: tuple[Source, ...], check_time: Callable[[], None]) -> dict[str, str]:
        """Sorted by their first bytes, a file is next to one that it repeats, so few pairs need comparing."""
        heads = {}
        for source in sorted(group, key=lambda source: source.snapshot.decoder_order):
            check_time()
            heads[source] = sample_of(self._roots, source.snapshot).head[:SNIFF_BYTES]
        repeats: dict[str, str] = {}
        kept, *others = sorted(group, key=lambda source: (heads[source], source.name))
        for source in others:
            # Text with no times may well be written twice, so it is a repeat only of its own archive.
            is_archive = _ARCHIVE_ENDING.sub("", kept.name) == _ARCHIVE_ENDING.sub("", source.name)
            if heads[source].startswith(heads[kept]) and (is_archive or _TIME.search(heads[kept])):
                if (kept, source) not in self._pairs:
                    check_time()
                    self._pairs[kept, source] = self._repeat(kept, source)
                repeat = self._pairs[kept, source]
                if repeat == source:
                    repeats[source.id] = kept.id
                    continue
                if repeat:
                    repeats[kept.id] = source.id
            kept = source
        for id in reversed(repeats):  # the file that one repeats may itself have given way to a longer one
            repeats[id] = repeats.get(repeats[id], repeats[id])
        return repeats

    def _repeat(self, *pair: Source) -> Source | None:
        """The one of two that need not be read: the shorter, or of equals the one that costs more to read."""
        first, second = sorted(pair, key=lambda source: source.snapshot.decoder_order)
        texts = {source: self._read(source.snapshot, 0, limits.COMPARED_BYTES) for source in (first, second)}

        def worth(source: Source) -> tuple[int, bool, int, int]:
            snapshot = source.snapshot
            return len(texts[source]), not snapshot.containers, snapshot.size, -len(source.name)

        shorter, longer = sorted(pair, key=worth)
        if not texts[longer].startswith(texts[shorter]):
            return None
        if shorter.snapshot.decoder_key is None and longer.snapshot.decoder_key is None:
            start = max(shorter.snapshot.size - _TAIL_BYTES, 0)
            if not self._read(longer.snapshot, start, _TAIL_BYTES).startswith(
                self._read(shorter.snapshot, start, _TAIL_BYTES)
            ):
                return None
        return shorter

    def _read(self, snapshot: Snapshot, offset: int, count: int) -> bytes:
        with reading(self._roots, snapshot) as stream:
            return stream.read(offset, count)
