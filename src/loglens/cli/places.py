"""FILE:LINE, which names an event to a person and to a later command, as its id cannot.

Where lines cannot be counted, or only slowly, a place is FILE:+OFFSET.
"""

import os
import re
from bisect import bisect_right
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from loglens import limits
from loglens.cells import pick, split_by
from loglens.cli.calls import Caller
from loglens.errors import Refusal
from loglens.masking.markers import MARKER_OPENING
from loglens.sources.contents import FileType
from loglens.sources.line_numbers import LineIndex
from loglens.sources.roots import STDIN, STDIN_NAME, is_within
from loglens.sources.snapshots import Changed, Source, identity_of, reading
from loglens.sources.streams import Stream

_PLACE = re.compile(r"(.+):(\+[0-9]{1,15}|0*[1-9][0-9]{0,14}):?", re.DOTALL)
_TAG = re.compile(r"(?<=\])#[a-z]{8}")
_OPEN_FILES = 8
_SEE_QUERY = "give a place as loglens query prints it"


class Place(NamedTuple):
    file: str
    number: int
    is_offset: bool

    @classmethod
    def read(cls, written: str) -> "Place":
        """The last colon divides it, since a name or a drive letter may bring others."""
        if not (found := _PLACE.fullmatch(written)):
            raise Refusal("The place is not FILE:LINE, with lines counted from 1", _SEE_QUERY)
        return cls(found[1], int(found[2]), found[2].startswith("+"))

    def root(self) -> str:
        """The least that must be served: the file, the bundle that holds it, or the folder above a masked name."""
        path = Path(os.path.expanduser(self.file))
        if self.file == STDIN or (self.file == STDIN_NAME and not path.exists()):
            return STDIN
        nearest = next(filter(os.path.exists, (path, *path.parents)), path)
        if not os.path.isfile(nearest) and MARKER_OPENING not in str(path.relative_to(nearest)):
            raise Refusal(f"{self.file!r} is not a file", _SEE_QUERY)
        return os.path.abspath(nearest)


class Places:
    def __init__(self, caller: Caller) -> None:
        self._caller, self._roots = caller, caller.session.engine.catalog.roots
        self._sources: dict[tuple[str, int], Source] = {}  # by id and generation
        self._indexes: dict[str, LineIndex] = defaultdict(LineIndex)
        # Files stay open from page to page, so that an archive is not decoded from its start for each.
        self._open: OrderedDict[str, tuple[ExitStack, Stream]] = OrderedDict()

    def close(self, keep: int = 0) -> None:
        while len(self._open) > keep:
            with suppress(Changed):
                self._open.popitem(last=False)[1][0].close()

    def of(self, sources: Sequence[Source | None], offsets: Sequence[int]) -> list[str]:
        """The masked place of each event, given its file, or None if that is gone, and its offset there."""
        places = ["(gone)"] * len(offsets)
        for indexes in split_by(map(id, sources), range(len(offsets))).values():
            if source := sources[indexes[0]]:
                indexes.sort(key=offsets.__getitem__)
                with suppress(Changed):
                    for index, place in zip(indexes, self._in_file(source, pick(offsets, indexes)), strict=True):
                        places[index] = place
        return places

    def of_ids(self, event_ids: Iterable[str]) -> list[str]:
        events = list(map(self._caller.session.ids.read_event, event_ids))
        if any(event[:2] not in self._sources for event in events):
            self._sources |= {(source.id, source.generation): source for source in self._caller.listing().sources}
        return self.of([self._sources.get(event[:2]) for event in events], [event[2] for event in events])

    def _in_file(self, source: Source, offsets: Sequence[int]) -> list[str]:
        """The masked place of each of these sorted offsets. Raises Changed."""
        counted = 0 if source.snapshot.kind is FileType.JOURNAL else bisect_right(offsets, limits.COUNTED_BYTES)
        lines = self._indexes[source.id].lines_at(self._stream(source), offsets[:counted]) if counted else []
        name = self._name(source)
        return [*(f"{name}:{line}" for line in lines), *(f"{name}:+{offset}" for offset in offsets[counted:])]

    def event_at(self, place: Place) -> str:
        """An id for get_context, which finds the record that holds the place."""
        source, offset = self._source_named(place.file), place.number
        if not place.is_offset:
            if source.snapshot.kind is FileType.JOURNAL:
                raise Refusal("A journal has no lines", _SEE_QUERY)
            try:
                offset = self._text_from_line(source, place.number)
            except Changed:
                raise Refusal("The file changed while it was read", "try again") from None
        return self._caller.session.ids.event(source.id, source.generation, offset)

    def _text_from_line(self, source: Source, line: int) -> int:
        """A blank line belongs to no event, so the next that is not blank stands for it."""
        stream = self._stream(source)
        start = self._indexes[source.id].offset_of(stream, line)
        if start is None or not (following := stream.read(start, limits.EVENT_BYTES)):
            raise Refusal(f"The file ends before line {line}", _SEE_QUERY)
        self.close()  # This leaves an archive's decoder here for get_context.
        return start + len(following) - len(following.lstrip(b"\0\t\n\r ") or following)

    def _source_named(self, file: str) -> Source:
        listing = self._caller.listing()
        path = STDIN_NAME if file == STDIN else os.path.realpath(os.path.expanduser(file))
        with suppress(OSError):  # One file may have several spellings, as where case is ignored.
            identity = identity_of(os.stat(path))
            for source in listing.sources:
                if source.snapshot.identity == identity and not source.snapshot.member:
                    return source

        def names(source: Source) -> tuple[str, str]:
            return source.name, os.path.normpath(self._path(source))

        # Without --pseudonym-key, the pseudonyms in a name that query printed are not those of this process.
        for spell in (str, self._caller.shown, lambda name: _TAG.sub("", self._caller.shown(name))):
            wanted = {spell(file), spell(path)}
            matches = [source for source in listing.sources if wanted.intersection(map(spell, names(source)))]
            if len(matches) > 1:
                raise Refusal("Several files have that name", "give the real one, or --pseudonym-key to both commands")
            if matches:
                return matches[0]
        if reason := listing.left_out.get(path):
            raise Refusal(f"The file is {reason.value}", "see what is served with: loglens doctor ROOT")
        raise Refusal(f"{file!r} is not a log that is served", _SEE_QUERY)

    def _path(self, source: Source) -> str:
        """For a member of a bundle, this goes on from the bundle's path as if that were a folder."""
        path = source.snapshot.path
        member = source.name.removeprefix(self._roots.name(source.root, path)) if source.snapshot.member else ""
        return (STDIN_NAME if path == STDIN else path) + member

    def _name(self, source: Source) -> str:
        path, here = self._path(source), os.path.realpath(os.curdir)
        path = os.path.relpath(path, here) if is_within(path, here) else path
        return self._caller.shown(path.encode(errors="replace").decode())

    def _stream(self, source: Source) -> Stream:
        """Raises Changed."""
        if source.id not in self._open:
            self.close(keep=_OPEN_FILES - 1)
            stack = ExitStack()
            self._open[source.id] = stack, stack.enter_context(reading(self._roots, source.snapshot))
        self._open.move_to_end(source.id)
        return self._open[source.id][1]
