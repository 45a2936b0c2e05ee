"""The one kind of failure that is shown to a caller."""

from collections.abc import Iterable


class Refusal(Exception):
    """A problem and its remedy, in the server's own words: neither may quote log text."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)

    def __str__(self) -> str:
        problem, remedy = self.args
        return f"{problem}; {remedy}."


OUT_OF_MEMORY = Refusal(
    "Memory ran out", "allow the process more, lower --cache-size, or name a file in place of stdin"
)


def nearest(word: str, known: Iterable[str], most: int = 3) -> list[str]:
    """The known names that `word` may be a slip for, best first."""
    from difflib import get_close_matches

    by_lowercase = {name.lower(): name for name in known}
    return [by_lowercase[name] for name in get_close_matches(word.lower(), by_lowercase, most, 0.5)]
