"""Pieces of patterns that several families of formats share."""

from loglens.formats.levels import UPPER_CASE, WORD_END
from loglens.formats.text.pairs import QUOTED
from loglens.formats.text.pieces import BRACKETED, NAME, time_group
from loglens.model import WARNING

NOON = "2026-09-01T12:00:00.000Z"  # the time of most samples

ISO = time_group("iso")
# In these three, the first choices are the usual cases of the last. Tomcat has loggers such as `a.b.[Catalina].[/]`.
LEVEL = rf"(?P<level>INFO(?= )|DEBUG(?= )|WARN(?= )|ERROR(?= )|{UPPER_CASE}{WORD_END})"
LOGGER = rf"(?P<logger>[a-z][a-z.A-Z0-9]{{0,200}}+(?= |: )|{NAME}(?:(?<=\.)\[\S{{1,200}}+|))"
THREAD = rf"\[ *+(?P<thread>[ -Z^-~]{{0,200}}+|{BRACKETED})\]"
WORD = r"\S{1,512}+"
EXTRA = r"(?P<extra>.*+)"
HAPROXY_START = (
    r"[\w.:]{3,64}+ \[\d\d/[A-Z][a-z]{2}/[\d:.]{13,24}+\] (?:\S++ \S++ [-+\d/]{5,64}+ [-+]?\d|[^\s/]++/\S++(?<=:) )"
)
NO_ANSWER = {"000": WARNING, "0": WARNING}  # statuses where the connection ended before an answer
RUBY_START = rf"[DIWEFA], \[{ISO} ?#(?P<pid>\d++)\] ++"
LOGRAGE_START = r"method=[A-Z]++ path=\S++ format=\S*+ controller="
AUDIT_START = r"(?:node=\S++ )?type=\S++ msg=audit\("


def columns(names: str) -> str:
    """A pattern for columns that spaces part. A name in quotes is a quoted column, and `_` is not kept."""
    patterns = []
    for name in names.split():
        group = "?:" if name.strip('"') == "_" else "?P<{}>".format(name.strip('"'))
        patterns.append(f'"({group}{QUOTED})"' if name[0] == '"' else rf"({group}\S++)")
    return " ".join(patterns)
