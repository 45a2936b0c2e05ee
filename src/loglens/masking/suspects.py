"""Which raw lines might hold anything to hide besides what `addresses.hide` finds.

One pass of each engine finds triggers, which come close to what their rules match. Most of the hits that remain are
dismissed by their name or by a few words around them. Lines with escapes are screened again, decoded.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial

from loglens.masking import neighbours
from loglens.masking.finder import MARKER_HINT, RULES
from loglens.masking.key_ranges import KEY_REACH, key_ranges
from loglens.masking.operator_rules import OperatorRule
from loglens.masking.rules import base64_text, kubernetes, names, numbers
from loglens.masking.screen import escapes, named_values
from loglens.masking.screen.excerpts import Trigger, by_words
from loglens.masking.views import ENCODING_HINTS, View, layers
from loglens.raw_lines import line_at, line_numbers
from loglens.regexes import BlockScanner, ByteRegex, Gate, GatedScanner, alternation

_BY_EXACT_WORDS = partial(by_words, digits_matter=True)
_OF_RULES = [
    Trigger(pattern, _BY_EXACT_WORDS if rule.is_local else named_values.has_stem_in_line if rule.needs_name else None)
    for rule in RULES
    if rule not in numbers.RULES
    for pattern in rule.hints
    if pattern not in neighbours.HINTS
]
# Every branch of these needs a name, as `telling_lines` assumes.
_NAMED_CONTEXT = [hint for hint in neighbours.HINTS if names.STEM in hint or names.STEM_TO_END in hint]
# Hyperscan finds these by their literals, at little cost for each.
_LITERAL_LED = (
    *map(Trigger, (MARKER_HINT, *kubernetes.HINTS)),
    *(Trigger(hint) for hint in neighbours.HINTS if hint not in _NAMED_CONTEXT),
    *(trigger for trigger in _OF_RULES if trigger.pattern != base64_text.HINT),
)
_CONTEXT = Trigger(alternation(_NAMED_CONTEXT))
_BASE64 = Trigger(base64_text.HINT, _BY_EXACT_WORDS)
# Ordinary logs hit these two most. They come last, so that a match of one shows that no other starts there.
_COMMON = (Trigger(numbers.TRIGGER, numbers.may_be_hidden), named_values.ASSIGNMENT)
# Each of these would cost Hyperscan a pass of its own, and long to compile. RE2 finds them all in one.
TRIGGERS = (_CONTEXT, *named_values.TRIGGERS, _BASE64, *_COMMON)
_ANY = ByteRegex(
    alternation([_CONTEXT.pattern, named_values.ANY, _BASE64.pattern, *(trigger.pattern for trigger in _COMMON)]),
    mebibytes=64,
)
_GATE = Gate([trigger.pattern for trigger in TRIGGERS])
_SCANNER = GatedScanner([*(trigger.pattern for trigger in _LITERAL_LED), *escapes.ESCAPED_LINES])
# The masker's own gate for names, which also allows for an escape between the bare "auth" and its operator.
_NAME_SCANNER = BlockScanner([names.HINT, r"""(?i)auth["'\] \t]*\\"""])
_EDGE_SCANNER = BlockScanner(escapes.BROKEN_HINTS)
_ENCODING_SCANNER = BlockScanner([rf"(?:{hint})[^\n]*(?:\n|\z)" for hint in ENCODING_HINTS])
# Rails logs these with most requests. They are overwritten, since to dismiss each would cost more than all the rest.
_FILTERED = b'=>"[FILTERED]"'
_regex = cache(ByteRegex)
# A line with more hits is not worth judging piece by piece.
_MOST_HITS = 32
_LONGEST_REMEMBERED = 128


def compile_ahead() -> None:
    _SCANNER.compile_ahead()
    _NAME_SCANNER.compile_ahead()


def telling_lines(data: bytes, start: int, end: int) -> list[int]:
    """As `suspect_lines`, but only those that may give another line's secret away, as a name or a literal does."""
    lines = data[start:end]
    offsets, escaped = _screen(lines, bool(_NAME_SCANNER.match_ends(data, start, end, 1)))
    return sorted({start + offset for offset in (*offsets, *_suspects_when_decoded(lines, escaped))})


def suspect_lines(data: bytes, start: int, end: int, operator_rules: Sequence[OperatorRule]) -> list[int]:
    lines = data[start:end]
    for closing in (b",", b"}") if b">" in lines and _FILTERED in lines else ():  # One byte is found fastest.
        lines = lines.replace(_FILTERED + closing, b"_" * len(_FILTERED) + closing)
    offsets, escaped = _screen(lines)
    offsets = [start + offset for offset in (*offsets, *_suspects_when_decoded(lines, escaped))]
    spans = key_ranges(data, max(0, start - KEY_REACH), min(len(data), end + KEY_REACH))
    for rule in operator_rules:
        spans += rule.suspect_spans(data, start, end)
    if operator_rules:
        offsets += _matched_when_decoded(data, start, end, operator_rules)
    for low, high in spans:
        offsets += _one_in_each_line(data, max(low, start), min(high, end))
    return sorted(set(offsets))


def _screen(data: bytes, with_re2: bool = True) -> tuple[list[int], list[int]]:
    """The sorted starts of the lines in which a trigger is confirmed, and the end of each line that holds an escape."""
    suspects = {line_at(data, offset)[0] for offset in _confirmed_by_re2(data)} if with_re2 else set()
    escaped: list[int] = []
    line_start = line_end = 0
    tried: set[int] = set()
    for match_end, number in sorted(_SCANNER.matches(data, 0, len(data))):
        if number >= len(_LITERAL_LED):
            escaped.append(match_end)
            continue
        if match_end > line_end:
            (line_start, line_end), tried = line_at(data, match_end - 1), set()
        if number in tried or line_start in suspects:
            continue
        trigger = _LITERAL_LED[number]
        if trigger.confirm is None or _is_confirmed(trigger, data, line_start, line_end):
            suspects.add(line_start)
        tried.add(number)
    return sorted(suspects), list(dict.fromkeys(escaped))


def _confirmed_by_re2(data: bytes) -> Iterator[int]:
    position = line_end = hits = 0
    while span := _ANY.span(data, position, len(data)):
        start, stop = span
        if start >= line_end:
            line_end, hits = data.find(b"\n", start) + 1 or len(data), 0
        hits += 1
        trigger = _common_trigger(data[start:stop]) if stop - start <= _LONGEST_REMEMBERED else None
        if trigger and trigger.confirm and hits <= _MOST_HITS:
            is_suspect = trigger.confirm(data, start, stop)
            position = line_end if is_suspect else start + 1
        else:
            is_suspect = hits > _MOST_HITS or _is_any_confirmed(data, start, line_end)
            position = line_end
        if is_suspect:
            yield start


@lru_cache(maxsize=4096)
def _common_trigger(matched: bytes) -> Trigger | None:
    triggers = [TRIGGERS[number] for number in _GATE.matching(matched)]
    if _CONTEXT in triggers and not _regex(_CONTEXT.pattern).span(matched + b"\0", 0, len(matched)):
        triggers.remove(_CONTEXT)  # It took the end of the match for the end of a line.
    return triggers[0] if len(triggers) == 1 and triggers[0] in _COMMON else None


def _is_any_confirmed(data: bytes, start: int, end: int) -> bool:
    """Tries the triggers one by one, since the match of one can cover that of another."""
    hinted = _GATE.matching(data[max(0, start - 1) : end])
    return any(_is_confirmed(TRIGGERS[number], data, start, end) for number in hinted)


def _is_confirmed(trigger: Trigger, data: bytes, position: int, end: int) -> bool:
    for _ in range(_MOST_HITS):
        if not (span := _regex(trigger.pattern).span(data, position, end)):
            return False
        if trigger.confirm is None or trigger.confirm(data, *span):
            return True
        position = span[0] + 1
    return True


def _suspects_when_decoded(data: bytes, line_ends: list[int]) -> Iterator[int]:
    lines = b"".join([data[data.rfind(b"\n", 0, end - 1) + 1 : end] for end in line_ends])
    for layer, with_edges in escapes.decodings(lines):
        broken = sorted(end - 1 for end in _EDGE_SCANNER.match_ends(with_edges, 0, len(with_edges)))
        for text, offsets in ((layer, _screen(layer)[0]), (with_edges, broken)):
            yield from (line_ends[number] - 1 for number in line_numbers(text, offsets))


def _matched_when_decoded(data: bytes, start: int, end: int, rules: Sequence[OperatorRule]) -> Iterator[int]:
    """An operator's rule allows for no escape, so it is tried on the masker's own views."""
    for line_end in set(_ENCODING_SCANNER.match_ends(data, start, end)):
        text = data[data.rfind(b"\n", start, line_end - 1) + 1 or start : line_end].decode(errors="replace")
        views = [view.text.encode(errors="replace") for view in layers(View(text))]
        if any(next(rule.suspect_spans(view, 0, len(view)), None) for rule in rules for view in views):
            yield line_end - 1


def _one_in_each_line(data: bytes, start: int, end: int) -> Iterator[int]:
    while start < end:
        yield start
        start = data.find(b"\n", start, end) + 1 or end
