"""The lines of some spans of a file, and the lines that their envelopes carry."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from itertools import accumulate, chain, count
from typing import Any

from loglens.cells import Rows, holding, map_values, pick, picker, replaced, without
from loglens.formats.cutting import GroupsRead
from loglens.formats.envelopes import Envelope
from loglens.formats.labels import Labels
from loglens.formats.text import repeats
from loglens.formats.text.cleaning import clean, decoded
from loglens.raw_lines import Span
from loglens.split_text import SplitText

_FEW_LINES = 32


@dataclass
class Lines:
    """A row is an index into these columns. Offsets are into `data`."""

    data: bytes
    texts: Sequence[str]  # None holds a line end.
    starts: Sequence[int]  # They are unique and in order.
    file_texts: Sequence[str]  # the line of the file that carries each, or its first part
    verbatim_span: Span | None = None  # set if the texts are exactly these bytes
    more: dict[int, str] = field(default_factory=dict)  # the further lines that an envelope holds in the same text
    labels: Labels | None = None
    streams: Sequence[Sequence[Any]] = ()  # Lines are joined, and are neighbours, only if these cells are equal.
    envelopes: Sequence[Envelope | None] = ()  # the innermost of each line
    encoded: set[int] = field(default_factory=set)  # see `Unwrapped`
    split: set[int] = field(default_factory=set)  # Several lines of the file carry each of these.
    unfinished: set[int] = field(default_factory=set)  # Their last parts lie beyond the lines that were read.
    folds: dict[int, repeats.FoldedLine] = field(default_factory=dict)  # The text of each is that of what was repeated.
    outer: "Lines | None" = None
    first_parts: Rows = ()  # rows of `outer`
    later_parts: dict[int, list[int]] = field(default_factory=dict)

    @classmethod
    def of_file(cls, data: bytes, spans: Sequence[Span], encoding: str) -> "Lines":
        """Each span holds whole lines."""
        pieces = [data[start:end] for start, end in spans]
        written = b"".join(pieces)
        starts = list[int]()
        for (start, _), piece in zip(spans, pieces, strict=True):
            starts += accumulate(map(len, BytesIO(piece)), initial=start)
            starts.pop()
        text = clean(decoded(written, encoding))
        is_verbatim = len(spans) == 1 and len(text) == len(written) and text.isascii()
        texts: Sequence[str]
        if is_verbatim and encoding == "utf-8" and len(starts) > _FEW_LINES:
            texts = SplitText(text, data, starts)
        else:
            texts = text.split("\n")
            if len(texts) != len(starts) + (written[-1:] in b"\n"):  # A few encodings can spell a line end otherwise.
                texts = [clean(decoded(line, encoding)).replace("\n", " ") for line in written.split(b"\n")]
            del texts[len(starts) :]
        return cls(data, texts, starts, texts, spans[0] if is_verbatim else None)

    def __len__(self) -> int:
        return len(self.texts)

    def whole(self, row: int) -> str:
        return f"{self.texts[row]}\n{self.more[row]}" if row in self.more else self.texts[row]

    def end(self, row: int) -> int:
        """Where the last line of the file that carries this one ends, before its line end."""
        if self.outer:
            return self.outer.end(self.parts(row)[-1])
        return end if (end := self.data.find(b"\n", self.starts[row])) >= 0 else len(self.data)

    def stream_keys(self) -> Sequence[Any]:
        """A key for each line, which is equal for the lines of one stream."""
        columns = [map_values(repr, cells) for cells in self.streams]
        return list(zip(*columns, strict=True)) if len(columns) > 1 else columns[0] if columns else bytes(len(self))

    def peeled(self, envelope: Envelope, groups_read: GroupsRead) -> "Lines":
        """What these lines carry, with parts joined, in the order of their first parts."""
        carried = envelope.unwrap(self.texts, groups_read)
        origins = range(len(self)) if carried.origins is None else carried.origins
        of_origin = picker(origins)
        starts = of_origin(self.starts)
        if carried.origins:  # A line that holds several records gives each an offset of its own within it.
            starts = list(accumulate(starts, lambda before, start: max(before + 1, start)))
        labels = self.labels.at(origins).around(carried.labels) if self.labels else carried.labels
        around = of_origin(self.envelopes) if self.envelopes else [None] * len(origins)
        envelopes = replaced([envelope] * len(origins), {row: around[row] for row in carried.strays})
        inner = Lines(self.data, carried.texts, starts, of_origin(self.file_texts), None, {}, labels)
        inner.streams, inner.envelopes = [*map(of_origin, self.streams), *carried.streams], envelopes
        inner.outer, inner.first_parts, inner.encoded = self, origins, set(carried.encoded)
        if self.more and not carried.origins:
            inner.texts = replaced(inner.texts, {row: f"{inner.texts[row]}\n{more}" for row, more in self.more.items()})
        if carried.partial:
            inner._join_parts(set(carried.partial), set(carried.strays))
        inner._take_over(self)
        return inner

    def unfold(self) -> None:
        """Replace each line that stands for a message's repeats by the line of that message."""
        rows = (row for row in holding(self.texts, repeats.SIGN) if row not in self.more and self.texts[row][0] != "{")
        self.folds = {row: fold for row in rows if (fold := repeats.fold_in(self.texts[row]))}
        self.texts = replaced(self.texts, {row: fold.line for row, fold in self.folds.items()})

    def as_written(self, row: int) -> str:
        return self.folds[row].written if row in self.folds else self.whole(row)

    def rows_at(self, place: int) -> list[int]:
        """At least the rows that the line of the file around an offset carries."""
        row = bisect_right(self.starts, place) - 1
        return [*[row] * (row >= 0), *(row for row in self.split if self.starts[row] <= place <= self.end(row))]

    def file_starts(self, row: int) -> list[int]:
        return [start for start, _ in self.rewrapped(row, None)]

    @property
    def outermost(self) -> "Lines":
        return self.outer.outermost if self.outer else self

    def rewrapped(self, row: int, text: str | None) -> Iterator[tuple[int, str | None]]:
        """The offsets of the file's lines that carry this one. With `text`, also those lines with that in the last."""
        if not self.outer:
            yield self.starts[row], text
            return
        parts, envelope = self.parts(row), self.envelopes[row]
        is_stray = bool(self.outer.envelopes) and envelope is self.outer.envelopes[parts[0]]
        for part in parts:
            carried = text if part == parts[-1] or text is None else ""
            if carried is not None and envelope and not is_stray:
                carried = envelope.rewrap(self.outer.texts[part], carried)
            yield from self.outer.rewrapped(part, carried)

    def parts(self, row: int) -> list[int]:
        """The rows of `outer` that carry this one."""
        return [self.first_parts[row], *self.later_parts.get(row, ())]

    def _join_parts(self, partial: set[int], strays: set[int]) -> None:
        """Each row is still the row of `outer` that carries it."""
        streams, later_parts, begun = self.stream_keys(), dict[int, list[int]](), dict[Any, int]()
        for row in without(range(min(partial), len(self)), strays):
            if begun and (first := begun.get(streams[row])) is not None:
                later_parts[first].append(row)
                if row not in partial:
                    del begun[streams[row]]
            elif row in partial:
                begun[streams[row]], later_parts[row] = row, []
        joined = {first: "".join(pick(self.texts, [first, *rest])) for first, rest in later_parts.items()}
        kept = without(range(len(self)), set(chain.from_iterable(later_parts.values())))
        chosen, new_rows = picker(kept), dict(zip(kept, count(), strict=False))
        self.texts, self.starts = chosen(replaced(self.texts, joined)), chosen(self.starts)
        self.file_texts, self.envelopes, self.first_parts = chosen(self.file_texts), chosen(self.envelopes), kept
        self.streams, self.labels = list(map(chosen, self.streams)), self.labels and self.labels.at(kept)
        self.later_parts = {new_rows[first]: rest for first, rest in later_parts.items()}
        self.encoded = {new_rows[row] for row in self.encoded if row in new_rows}
        self.split, self.unfinished = set(self.later_parts), {new_rows[first] for first in begun.values()}

    def _take_over(self, outer: "Lines") -> None:
        """What holds for a part holds for the line, and a text's further lines are set apart."""
        for rows, outer_rows in zip(self._oddities, outer._oddities, strict=True):
            if outer_rows:
                rows.update(row for row in range(len(self)) if not outer_rows.isdisjoint(self.parts(row)))
        firsts = {}
        for row in holding(self.texts, "\n"):
            firsts[row], _, self.more[row] = self.texts[row].partition("\n")
        self.texts = replaced(self.texts, firsts)

    @property
    def _oddities(self) -> tuple[set[int], ...]:
        return self.encoded, self.split, self.unfinished
