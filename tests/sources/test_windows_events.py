"""Windows event logs: .evtx files, and their export in XML."""

import gzip
import random

import pytest
from harness import messages, run_command
from sources import evtx_writer

NAMESPACE = "xmlns='http://schemas.microsoft.com/win/2004/08/events/event'"
SECRET = "Vb7" + "kQ2mZp9x"


def event(number, level, data="", message=None):
    rendering = f"<RenderingInfo Culture='de-DE'><Message>{message}</Message><Level>Fehler</Level></RenderingInfo>"
    return (
        f"<Event {NAMESPACE}><System><Provider Name='Mill Service'/><EventID Qualifiers='49152'>{7000 + number}"
        f"</EventID><Version>0</Version><Level>{level}</Level><Task>0</Task><Keywords>0x8080000000000000</Keywords>"
        f"<TimeCreated SystemTime='2026-04-06T08:00:0{number}.1234567Z'/><EventRecordID>{number}</EventRecordID>"
        "<Correlation/><Execution ProcessID='640' ThreadID='12'/><Channel>System</Channel><Computer>mill-1</Computer>"
        f"<Security/></System>{data}{rendering if message else ''}</Event>\r\n"
    )


EVENTS = [
    event(0, 2, "<EventData><Data Name='Part'>wheel</Data></EventData>", "M\xfchle &lt;1&gt; stopped.\r\n\r\nCode:\t5"),
    event(1, 3, "<EventData><Data>belt</Data><Data>loose\x01</Data></EventData>"),
    event(2, 0, f"<EventData><Data Name='Password'>{SECRET}</Data></EventData>", "Signed in"),
    event(3, 1, "<UserData><Halt xmlns='urn:mill'><Part>axle</Part></Halt></UserData>", "Halted"),
]
EXPORT = "".join(EVENTS)


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (EXPORT.encode("utf-16"), "utf-8"),
        (EXPORT.encode("utf-16-le"), "utf-8"),
        (EXPORT.encode("cp1252"), "cp1252"),
        (
            f'<?xml version="1.0" encoding="utf-8"?>\r\n<Events>{"".join(map(str.strip, EVENTS))}</Events>'.encode(),
            "utf-8",
        ),
    ],
    ids=["unicode", "unicode with no mark", "code page", "event viewer"],
)
def test_the_export_is_read(root, dispatch, data, encoding):
    (root / "System.xml").write_bytes(data)
    client = dispatch(root, encoding=encoding)
    events = client.events()
    assert [(one["time"][11:], one["level"]) for one in events] == [
        (f"08:00:0{n}.123Z", level) for n, level in enumerate(["error", "warning", "info", "fatal"])
    ]
    assert messages(events) == [
        "M\xfchle <1> stopped.\n\nCode:\t5",
        "Mill Service event 7001 belt loose\ufffd",
        "Signed in",
        "Halted",
    ]
    assert messages(client.events(where=["EventID=7003", "EventData.Part=axle", "logger=Mill Service"])) == ["Halted"]
    assert SECRET not in str(events) + client.text("get_context", event_id=events[2]["id"])


def test_a_torn_event_loses_only_itself(root, dispatch):
    (root / "System.xml").write_bytes((EVENTS[0] + EVENTS[1][:200] + EVENTS[2] + EVENTS[3]).encode())
    result = dispatch(root).call("aggregate_logs")
    assert result["total"] == 3
    assert "damaged" in str(result["notices"])


def test_attributes_and_nested_data_are_fields(root, dispatch):
    data = "<UserData><Check step='2'><Result code='5B'/><Bin><Id>4</Id><Id>7</Id></Bin></Check></UserData>"
    (root / "System.xml").write_text(event(0, 2, data))
    (found,) = dispatch(root).events(where=["EventData.Result.code=5B"])
    assert found["content"]["fields"]["EventData"] == {"step": "2", "Result.code": "5B", "Bin.Id": ["4", "7"]}


def turns(count):
    data = "<EventData><Data Name='Turn'>{}</Data><Data Name='Password'>" + SECRET + "</Data></EventData>"
    return [event(number % 3, 2 + number % 3, data.format(number)) for number in range(count)]


CHUNKS = evtx_writer.chunks_of(turns(450))
EVTX = evtx_writer.evtx_file(CHUNKS)


def totals(root, dispatch, data):
    (root / "System.evtx").write_bytes(data)
    result = dispatch(root).call("aggregate_logs")
    return result["total"], "damaged" in str(result.get("notices"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_evtx_file_is_read_like_its_export(root, dispatch, pack):
    (root / "System.evtx").write_bytes(pack(EVTX + bytes(evtx_writer.CHUNK_BYTES)))
    client = dispatch(root)
    result = client.call("find_patterns")
    assert (result["total"], result["pattern_count"], result.get("notices")) == (450, 3, None)
    (found,) = client.events(where=["EventData.Turn=301"])
    assert (found["time"], found["level"]) == ("2026-04-06T08:00:01.123Z", "warning")
    assert found["content"]["message"] == "Mill Service event 7001"
    assert SECRET not in str(found) + client.text("get_context", event_id=found["id"])


def test_a_log_that_has_wrapped_is_read_from_its_oldest_chunk(root, dispatch):
    (root / "System.evtx").write_bytes(evtx_writer.evtx_file(CHUNKS[-1:] + CHUNKS[:-1], oldest=1))
    events = dispatch(root).events(where=["EventID=7000"])
    assert [int(one["content"]["fields"]["EventData"]["Turn"]) for one in events] == list(range(0, 450, 3))


def test_redact_copies_a_large_log_that_has_wrapped(root):
    wrapped = evtx_writer.evtx_file([CHUNKS[-1], *[bytes(1 << 16)] * 80, *CHUNKS[:-1]], oldest=81)
    (root / "wrapped.evtx").write_bytes(wrapped)
    expected = run_command("redact", "--no-pseudonyms", input=evtx_writer.evtx_file(CHUNKS)).stdout
    assert expected.count(b"\n") == 450
    for arguments, piped in [([root / "wrapped.evtx"], b""), ([], wrapped)]:
        copied = run_command("redact", "--no-pseudonyms", *arguments, input=piped)
        assert (copied.returncode, copied.stdout) == (0, expected)


@pytest.mark.parametrize("size", [100, 4096, 4200, 30_000, 4096 + 65536, 100_000])
def test_a_cut_evtx_file_gives_its_whole_records(root, dispatch, size):
    whole_records = EVTX[: max(size - 12, 0)].count(SECRET.encode("utf-16-le"))
    assert totals(root, dispatch, EVTX[:size]) == (whole_records, True)


def test_a_chunk_that_expands_without_bound_loses_only_itself(root, dispatch):
    bomb = evtx_writer.Chunk()
    assert bomb.add(f"<Event><EventData><Data>{'a' * 15_000}</Data></EventData></Event>", copies=8000)
    assert totals(root, dispatch, evtx_writer.evtx_file([bytes(bomb), *CHUNKS])) == (450, True)


@pytest.mark.parametrize("seed", range(5))
def test_damage_to_a_chunk_is_told_and_spares_the_others(root, dispatch, seed):
    dice, damaged = random.Random(seed), bytearray(CHUNKS[0])
    for _ in range(8):
        start = dice.randrange(512, 4000)
        damaged[start : start + 4] = b"\xff" * 4
    total, is_told = totals(root, dispatch, evtx_writer.evtx_file([bytes(damaged), *CHUNKS[1:]]))
    assert is_told
    assert total >= 450 - CHUNKS[0].count(SECRET.encode("utf-16-le"))
