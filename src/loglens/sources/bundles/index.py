"""The logs in one bundle. A compressed tar must be unpacked to list them, which may take several calls."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from loglens import limits
from loglens.sources.bundles import tars, zips
from loglens.sources.bundles.entries import Entry
from loglens.sources.contents import FileType, sniff
from loglens.sources.decoders import is_compressed
from loglens.sources.roots import Handle, NotServed, Reason
from loglens.sources.samples import kept_samples, take_sample
from loglens.sources.snapshots import Member, Snapshot, decoder_of, text_of
from loglens.sources.streams import CUT_SHORT, DecodedStream, Slice, Stream

_NO_TIME = 315_792_000  # up to 1980-01-04, which is what a build that must be reproducible writes


class Log(NamedTuple):
    name: str  # its path in the bundle
    modified: float | None  # in seconds
    snapshot: Snapshot


class BundleIndex:
    def __init__(self, handle: Handle, bundle: Snapshot, encoding: str, rule: Callable[[str], Reason | None]) -> None:
        """`rule` says why a member of some name is not served."""
        self.logs: list[Log] = []
        self.left_out: dict[str, Reason] = {}  # by a member's name, or by "" for the bundle as a whole
        self._bundle, self._encoding, self._rule = bundle, encoding, rule
        self._file = Slice(handle, 0, bundle.size)
        self._budget = limits.INFLATION_FLOOR + limits.INFLATION_RATIO * bundle.size
        self._spent = self._journals = 0
        self._steps = self._list()

    def advance(self, handle: Handle, should_stop: Callable[[], bool]) -> bool:
        """Whether the listing is complete. If not, the next call goes on with it."""
        self._file.whole = handle  # No handle is held between calls.
        try:
            return not any(should_stop() for _ in self._steps)
        except OSError:  # which ends the listing for good, so what it found must not pass for all
            self.logs, self.left_out = [], {"": Reason.UNREADABLE}
            return True

    def _list(self) -> Iterator[None]:
        bundle = self._bundle
        stream = DecodedStream(self._file, bundle.containers) if bundle.containers else self._file
        count = 0
        for found in tars.entries(stream) if bundle.kind is FileType.TAR else zips.entries(stream, bundle.size):
            count += found is not None
            if found is Reason.BINARY:
                self.logs, self.left_out = [], {"": found}
                return
            if count > limits.BUNDLE_MEMBERS:
                self.left_out[""] = Reason.TOO_MANY_MEMBERS
                break
            if isinstance(found, Entry):
                self._add(stream, found)
            elif found:
                self.left_out[""] = found
            yield None
        if stream.problem:
            self.left_out[""] = Reason.DAMAGED if stream.problem == CUT_SHORT else Reason.EXPANDS
        self._finish(stream.produced if isinstance(stream, DecodedStream) else bundle.size)

    def _add(self, stream: Stream, entry: Entry) -> None:
        # Backslashes are what some Windows programs put between folders.
        parts = entry.name.replace("\\", "/").split("/")
        name = "/".join(part for part in parts if part not in ("", ".", "..")).encode(errors="replace").decode()
        try:
            if not 0 < len(name) <= limits.MEMBER_NAME_CHARACTERS:
                raise NotServed(Reason.UNREADABLE)
            if reason := self._rule(name) or entry.refusal:
                raise NotServed(reason)
            snapshot = self._snapshot(stream, entry)
        except NotServed as refusal:
            self.left_out[name[: limits.MEMBER_NAME_CHARACTERS] or "?"] = refusal.reason
        else:
            self.logs.append(Log(name, entry.modified if _NO_TIME < entry.modified < 1 << 40 else None, snapshot))

    def _snapshot(self, stream: Stream, entry: Entry) -> Snapshot:
        """Raises NotServed."""
        bundle, zipped = self._bundle, entry.zipped
        stored = Slice(stream, entry.start, entry.length)
        contents = sniff(stored, self._encoding, zipped)
        if contents.kind.is_bundle:
            raise NotServed(Reason.NESTED)
        size = zipped.size if zipped and zipped.size is not None else entry.length
        if contents.kind is FileType.JOURNAL and self._journals < limits.RESERVING_JOURNALS:
            self._journals += 1
            self._budget += limits.JOURNAL_RESERVE_BYTES
            if isinstance(stream, DecodedStream):
                stream.floor += limits.JOURNAL_RESERVE_BYTES
        if zipped and zipped.method:
            if self._spent + size > self._budget:
                raise NotServed(Reason.EXPANDS)
            self._spent += size
        member = Member(bundle.size, bundle.containers, entry.start, entry.length, zipped)
        snapshot = replace(bundle, size=size, member=member, **contents._asdict())
        if bundle.containers and self._spent < self._budget:
            decoder = decoder_of(snapshot, stored)
            text = text_of(snapshot, decoder or stored)
            kept_samples.keep(snapshot, take_sample(text, snapshot.size, snapshot.decoder_key is None))
            self._spent += decoder.produced if decoder else 0
        return snapshot

    def _finish(self, end: int) -> None:
        """Mark a member that the bundle's end cuts, and share the budget among those of unknown unpacked size."""
        for at, log in enumerate(self.logs):
            member = log.snapshot.member
            if member and member.start + member.length > end:
                member = member._replace(length=max(end - member.start, 0), is_cut=True)
                size = log.snapshot.size if member.zipped else member.length
                self.logs[at] = log._replace(snapshot=replace(log.snapshot, size=size, member=member))
        packed = {at: log for at, log in enumerate(self.logs) if any(map(is_compressed, log.snapshot.containers))}
        total = sum(log.snapshot.size for log in packed.values()) or 1
        for at, log in packed.items():
            member = log.snapshot.member
            member = member and member._replace(allowance=self._budget * log.snapshot.size // total)
            self.logs[at] = log._replace(snapshot=replace(log.snapshot, member=member))
