"""The general reader's way with lines that are columns: split by tabs, bars, commas or the like."""

import re

from loglens.formats.levels import ANY_CASE, WORDS
from loglens.formats.text.pieces import MESSAGE, NAME, names_loggers, regex

_DELIMITER = re.compile(r'[\]"]?(?: *+([|\t])|([,;:])(?! ))')
_MOST_COLUMNS = 16
# An indented string is a line of what was printed, and keeps its quotes.
_QUOTED_MESSAGE = r'(?:(?<!  )"(?=[^\n]*+(?<=")))?(?P<message>(?<=")[^\n]*(?=")|.*+)'


def learn(afters: list[str], *, seeks_level: bool) -> str | None:
    """A pattern for what follows the time, if these lines go on from it in columns."""
    openings = list(map(_DELIMITER.match, afters))
    marks = {found and (found[1] or found[2]) for found in openings}
    if len(marks) > 1 or not (mark := marks.pop()):
        return None
    delimiter = re.escape(mark)
    cell = rf' *+(?>"(?>(?:[^"\n]++|"")*)"(?={delimiter}|$)|[^{delimiter}\n]*+)'
    cells = regex(f"({cell}){delimiter}").findall
    rows = [cells(found.string[found.end() :] + mark) for found in openings if found]
    columns = [[text.strip(' "[]') for text in column] for column in zip(*rows, strict=False)][:_MOST_COLUMNS]
    level = next((index for index, column in enumerate(columns) if seeks_level and _holds_levels(column)), None)
    if len(columns) < 2 or (mark == ":" and level is None):
        return None
    # The message begins at the first column of sentences. With none, nothing after the level is told apart.
    message = next((index for index, column in enumerate(columns) if _holds_sentences(column)), None)
    if message is None:
        message = level + 1 if level is not None and level + 1 < len(columns) else 0
    named = [index for index in range(message) if index != level and _holds_loggers(columns[index])]
    logger = next((index for index in named if "." in columns[index][0]), named[0] if named else None)

    pattern = rf'[\]"]? *+{delimiter}?'
    if level is not None:
        pattern += rf'(?=(?:(?:{cell}{delimiter}){{{level}}}[ "\[]*+(?P<level>{ANY_CASE})(?!\w))?)'
    header = ""
    for index in range(message):
        name = "logger" if index == logger else f"column{index + 1}"
        text = rf'"?(?P<{name}>(?<=")[^"\n]*+|[^{delimiter}\n]*+)"?'
        header += (cell if index == level else text) + delimiter
    return f"{pattern}(?:{header})? *+{_QUOTED_MESSAGE if mark in ',;' else MESSAGE}"


def _holds_levels(column: list[str]) -> bool:
    words = [text.lower() for text in column]
    is_outcome = set(words) <= {"success", "fail", "failure"}
    return not is_outcome and sum(word in WORDS for word in words) >= 0.6 * len(words)


def _holds_sentences(column: list[str]) -> bool:
    return 3 * sum(" " in text and text[0] != "{" for text in column) >= len(column)


def _holds_loggers(column: list[str]) -> bool:
    return all(map(regex(NAME).fullmatch, column)) and names_loggers(column, is_marked=True)
