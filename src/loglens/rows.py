"""An event's content as a result shows it, and shortening content that is already masked."""

from itertools import islice
from typing import Any

from loglens.masking import marks
from loglens.model import Event

ELLIPSIS = "…"
_IN_A_LIST = {"message": 1000, "logger": 200, "fields": 300, "exception": 600}  # characters in any one string
_VALUES_IN_A_LIST = 60


def content_of(event: Event) -> dict[str, Any]:
    content = {"logger": event.logger, "message": event.message, "fields": event.fields, "exception": event.exception}
    return {key: value for key, value in content.items() if value or key == "message"}


def shown_content(event: Event) -> tuple[dict[str, Any], bool, int]:
    """The content for a list, whether it was shortened, and a size that it takes at least."""
    clipper = Clipper(_VALUES_IN_A_LIST)
    content = {key: clipper.clip(value, _IN_A_LIST[key]) for key, value in content_of(event).items()}
    return content, clipper.has_clipped, 80 + clipper.size


class Clipper:
    def __init__(self, members: int) -> None:
        self._members = members  # how many each call of `clip` keeps, at any depth
        self._room = 0
        self.has_clipped = False
        self.size = 0

    def clip(self, value: Any, length: int) -> Any:
        self._room = self._members
        return self._clip(value, length)

    def _clip(self, value: Any, length: int) -> Any:
        if isinstance(value, str):
            if len(value) > length:
                value, self.has_clipped = marks.clip(value, length) + ELLIPSIS, True
            self.size += len(value) + 3
        elif isinstance(value, dict | list):
            count = min(len(value), self._room)
            self._room -= count
            self.has_clipped |= count < len(value)
            if isinstance(value, list):
                return [self._clip(item, length) for item in value[:count]]
            return {
                self._clip(key, max(length, 100)): self._clip(item, length)
                for key, item in islice(value.items(), count)
            }
        return value
