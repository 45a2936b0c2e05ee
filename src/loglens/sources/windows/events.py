"""Windows events in XML, from an export or an .evtx file, turned into one line of JSON each."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import orjson

from loglens import limits
from loglens.regexes import deferred

# A declaration, and the root element that Event Viewer or wevtutil /e adds, may come before the first event.
EXPORT_START = deferred(
    rb"(?:\xef\xbb\xbf)?\s*+(?:<\?xml [^>]{0,200}+>\s*+)?(?:<\w{1,64}+>\s*+)?"
    rb"<Event xmlns=['\"]http://schemas\.microsoft\.com/win/2004/08/events/event"
)
_OPENING, _CLOSING = b"<Event xmlns=", b"</Event>"
_NOT_XML = deferred("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # which Windows writes all the same
_LEVELS = {"0": "info", "1": "fatal", "2": "error", "3": "warning", "4": "info", "5": "debug"}
_STEP = 64 * limits.KIB


def json_of_events(xml: Any) -> Iterator[bytes]:
    """Each event is parsed alone, so that a torn one loses only itself and no DTD is ever seen.

    The loss is reported at the end, as a decompressor reports a wrong checksum.
    """
    rest, is_whole = b"", True
    while data := xml.read1(_STEP):
        *pieces, rest = (rest + data).split(_CLOSING)
        lines = [_line(event) for piece in pieces for event in piece.split(_OPENING)[1:] or [b""]]
        is_whole &= all(lines)
        if any(lines):
            yield b"".join(lines)
        if len(rest) > limits.LINE_BYTES:  # no event is so long, and nothing bounds what may follow
            raise EOFError
    if _OPENING in rest or not is_whole:
        raise EOFError


def _line(xml: bytes) -> bytes:
    """Empty for an event that is not well formed."""
    try:
        event = ElementTree.fromstring(_NOT_XML.sub("\ufffd", (_OPENING + xml + _CLOSING).decode(errors="replace")))
    except ElementTree.ParseError:
        return b""
    parts = {_name(part): part for part in event}
    system = {_name(element): element for element in parts.get("System", ())}

    def value(name: str, attribute: str = "") -> str:
        element = system.get(name)
        return "" if element is None else (element.get(attribute) if attribute else element.text) or ""

    data: defaultdict[str, list[str]] = defaultdict(list)
    for holder in (*([parts["EventData"]] if "EventData" in parts else ()), *parts.get("UserData", ())):
        _gather(holder, "", data)
    # Only the machine that wrote an event has its wording. Without that, its provider and number say what it is.
    rendered = next((part.text for part in parts.get("RenderingInfo", ()) if _name(part) == "Message"), None) or ""
    kind = f"{value('Provider', 'Name')} event {value('EventID')}".lstrip()
    record = {
        "time": value("TimeCreated", "SystemTime"),
        "level": _LEVELS.get(value("Level")),
        "logger": value("Provider", "Name"),
        "message": rendered.strip() or " ".join([kind, *data.pop("Data", ())]),
        "MessageTemplate": not rendered.strip() and kind + " {EventData}",
        **{name: value(name) for name in ("EventID", "EventRecordID", "Computer", "Keywords", "Channel")},
        "ProcessID": value("Execution", "ProcessID"),
        "UserID": value("Security", "UserID"),
        "ActivityID": value("Correlation", "ActivityID"),
        "EventData": {name: texts if texts[1:] else texts[0] for name, texts in data.items()},
    }
    return orjson.dumps({key: said for key, said in record.items() if said}, option=orjson.OPT_APPEND_NEWLINE)


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _gather(holder: ElementTree.Element, path: str, data: defaultdict[str, list[str]]) -> None:
    """Add the texts and attributes in `holder` to `data`, under dotted names."""
    for key, text in holder.items():
        if key != "Name":
            data[path + key.rpartition("}")[2]].append(text)
    for element in holder:
        name = path + (element.get("Name") or _name(element))
        if text := (element.text or "").strip():
            data[name].append(text)
        if len(name) < limits.WINDOWS_NAME_CHARACTERS:
            _gather(element, name + ".", data)
