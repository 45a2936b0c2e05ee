"""Finding lines in bytes that are not split. A span of lines includes its last line end."""

from collections.abc import Iterable, Iterator, Mapping

Span = tuple[int, int]


def line_at(data: bytes, offset: int) -> Span:
    return data.rfind(b"\n", 0, offset) + 1, data.find(b"\n", offset) + 1 or len(data)


def lines_within(data: bytes, span: Span, reaches: Mapping[int, int]) -> list[Span]:
    """The lines of a span that are within reach of the line of each sorted offset, as sorted spans that lie apart."""
    found: list[Span] = []
    low, high = span
    for place, reach in reaches.items():
        start = data.rfind(b"\n", low, max((data.rfind(b"\n", low, place) + 1 or low) - reach, low)) + 1 or low
        end = data.find(b"\n", (data.find(b"\n", place, high) + 1 or high) + reach - 1, high) + 1 or high
        while found and start <= found[-1][1]:
            start, end = min(start, found[-1][0]), max(end, found.pop()[1])
        found.append((start, end))
    return found


def line_numbers(data: bytes, offsets: Iterable[int]) -> Iterator[int]:
    """How many lines stand above each of these sorted offsets."""
    number = position = 0
    for offset in offsets:
        number, position = number + data.count(b"\n", position, offset), offset
        yield number
