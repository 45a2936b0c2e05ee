"""The default layouts of logging libraries and frameworks."""

from loglens.formats.levels import RANK, by_word
from loglens.formats.text.catalog.parts import (
    ISO,
    LEVEL,
    LOGGER,
    LOGRAGE_START,
    NOON,
    RUBY_START,
    THREAD,
    WORD,
)
from loglens.formats.text.lines import HEAD_END, LineFormat
from loglens.formats.text.pieces import MESSAGE, time_group
from loglens.formats.time.shapes import MONTH_WORD
from loglens.model import DEBUG, ERROR, FATAL, INFO, TRACE, WARNING
from loglens.spelling import RAILS_TAGS

# java.util.logging writes its levels in the machine's language.
_JAVA_WORDS = {
    TRACE: "FEINER",
    DEBUG: "FEIN",
    INFO: "KONFIGURATION INFOS INFORMAZIONI INFORMACIÓN INFORMAÇÕES 信息 情報 정보",
    WARNING: "WARNUNG AVERTISSEMENT ADVERTENCIA AVVERTENZA ADVERTÊNCIA VARNING 警告 경고",
    ERROR: "SCHWERWIEGEND GRAVE ALLVARLIG 严重 重大 심각",
}
_RAILS_COMPLETED = rf"(?={RAILS_TAGS}Completed (?P<status>\d\d\d) [A-Za-z -]{{1,40}}+(?P<duration_ms>[\d.]++)ms|)"
# Spring Boot writes a trace's and a span's id after the thread, or as many spaces.
_CORRELATION = r"\[[ \da-f-]{33,65}+\] "
_BEFORE_THREAD = rf"(?=\[)(?!{_CORRELATION})"

FORMATS = (
    LineFormat(
        "herald-text",
        rf"\[{ISO} (?P<level>[A-Za-z]{{1,16}}+):(?P<rank>\d++)\] (?:(?P<logger>[^\s:]{{0,200}}+): ?|){MESSAGE}",
        sign=r" [A-Za-z]+:\d+\] ",
        scale=RANK,
        samples={
            "[2026-09-01T14:00:00.000+02:00 ERR:4] Mill.Db: link lost Tries=3":
                (NOON, "error", "Mill.Db", "link lost Tries=3"),
            "[2026-09-01T12:00:00.000+00:00 AUD:3] Mill: door opened": (NOON, "warning", "Mill", "door opened"),
        },
    ),
    LineFormat(
        "celery",
        rf"\[{ISO}: (?P<level>[A-Z]++)/(?P<process>[^\]\n]{{1,100}}+)\] ?{MESSAGE}",
        sign=": [A-Z]+/",
        samples={"[2026-09-01 12:00:00,000: WARNING/MainProcess] slow": (NOON, "warning", "", "slow")},
    ),
    LineFormat(
        "java-util-logging",
        rf"(?={MONTH_WORD}\.? \d\d?, \d{{4}} )(?>{time_group('month first')}) "
        r"(?P<logger>[\w.$-]++)(?: (?P<method>\S++)|) *+$",
        sign=", 20",
        spellings=by_word(_JAVA_WORDS),
        has_level_below=True,
        samples={
            "Sep 01, 2026 12:00:00 PM mill.Wheel turn\nSEVERE: jammed": (NOON, "error", "mill.Wheel", "jammed"),
            "sept. 01, 2026 12:00:00 PM mill.Wheel turn\nAVERTISSEMENT: lent": (NOON, "warning", "mill.Wheel", "lent"),
            "Sep 01, 2026 12:00:00 AM mill-wheel\nFEIN: a": ("2026-09-01T00:00:00.000Z", "debug", "mill-wheel", "a"),
        },
    ),
    LineFormat(
        "tomcat",
        rf"(?=\d\d-\w\w\w-\d{{4}} ){time_group('day first')} (?P<level>[^ -@a-z\[\n]{{2,13}}+) {THREAD} "
        rf"(?P<logger>[\w$<>]++\.[\w.$<>]++) {MESSAGE}",
        sign=r"-\d{4} ",
        spellings=by_word(_JAVA_WORDS),
        samples={
            "01-Sep-2026 12:00:00.000 SEVERE [main] mill.Wheel.turn jam": (NOON, "error", "mill.Wheel.turn", "jam"),
            "01-Sep-2026 12:00:00.000 警告 [main] mill.Wheel.turn slow": (NOON, "warning", "mill.Wheel.turn", "slow"),
        },
    ),
    LineFormat(
        "rails",
        rf"{RUBY_START}(?P<level>[A-Z]++) -- (?P<logger>[^:\n]{{0,200}}+(?>(?:::\w++){{0,8}})): ?+"
        rf"(?!(?<=INFO -- : ){RAILS_TAGS}{LOGRAGE_START}){_RAILS_COMPLETED}{MESSAGE}",
        sign=" -- ",
        samples={
            "E, [2026-09-01T12:00:00.000000 #52] ERROR -- mill: jammed": (NOON, "error", "mill", "jammed"),
            "W, [2026-09-01T12:00:00.000000#52]  WARN -- Mill::Job: slow": (NOON, "warning", "Mill::Job", "slow"),
        },
    ),
    LineFormat(
        "rails-development",
        rf'(?P<message>{RAILS_TAGS}Started (?P<method>[A-Z]++) "(?P<path>[^"?\n]*+)[^"\n]*+" for {WORD}) at {ISO}',
        sign="Started ",
        has_outcome_below=True,
        samples={
            'Started GET "/" for web at 2026-09-01 12:00:00 +0000': (NOON, "unknown", "", 'Started GET "/" for web'),
            '[9] Started GET "/" for a at 2026-09-01 12:00:00 UTC': (NOON, "unknown", "", '[9] Started GET "/" for a'),
        },
    ),
    LineFormat(
        "laravel",
        rf"\[{ISO}\] (?P<logger>[\w./\\ -]{{0,100}}?)\.{LEVEL}: {MESSAGE}",
        sign=r"\.[A-Z]+: ",
        samples={
            "[2026-09-01 12:00:00] production.ERROR: jammed": (NOON, "error", "production", "jammed"),
            "[2026-09-01T12:00:00.000000+00:00] mill.db.ALERT: down [] []": (NOON, "fatal", "mill.db", "down [] []"),
            "[2026-09-01 12:00:00] My Mill\\Db.WARNING: slow": (NOON, "warning", "My Mill\\Db", "slow"),
        },
    ),
    LineFormat(
        "glog",
        # Until its logging is set up, Abseil writes an epoch in place of the seconds.
        rf"(?P<level>[IWEF])(?:0000 00:00:|){time_group('compact', 'no year', 'epoch')} ++(?P<thread>\d++) "
        rf"(?P<logger>[^ :\n]++):(?P<line>\d++)\] ?{MESSAGE}",
        sign=r" [^ :\n]+:\d+\]",
        samples={
            "W0901 12:00:00.000000    17 mill.go:88] slow": (NOON, "warning", "mill.go", "slow"),
            "E20260901 12:00:00.000000 17 mill.cc:9] jammed": (NOON, "error", "mill.cc", "jammed"),
            "E0000 00:00:1788264000.000000  17 mill.cc:9] jammed": (NOON, "error", "mill.cc", "jammed"),
        },
    ),
    LineFormat(
        "tensorflow",
        rf"{ISO}: (?P<level>[IWEF]) (?P<logger>[^ :\n]++):(?P<line>\d++)\] ?{MESSAGE}",
        sign=": [IWEF] ",
        samples={"2026-09-01 12:00:00.000000: W core/mill.cc:9] slow": (NOON, "warning", "core/mill.cc", "slow")},
    ),
    LineFormat(
        "chromium",
        r"\[(?:(?P<pid>\d++):(?:(?P<tid>\d++):|)|)(?P<time>\d{4}/\d{6}(?:\.\d++|)):(?P<level>[A-Z]++\d?):"
        rf"(?P<logger>[^(:\n]++)[(:](?P<line>\d++)\)?\] ?{MESSAGE}",
        sign=r"/\d{6}",
        samples={
            "[412:430:0901/120000.000000:ERROR:mill.cc(12)] jammed": (NOON, "error", "mill.cc", "jammed"),
            "[412:0901/120000.000:FATAL:mill.cc:12] jammed": (NOON, "fatal", "mill.cc", "jammed"),
        },
    ),
    LineFormat(
        "logrus",
        r"(?P<level>TRAC|DEBU|INFO|WARN|ERRO|FATA|PANI)(?:ING|[EGRLC](?:  |)|   |)"
        rf"\[(?:(?P<uptime>\d{{4,9}}+)|{time_group('iso', 'month first')})\](?:(?P<caller>[^\s:]++:\d++)|) {MESSAGE}",
        sign=r"\]",
        spellings={"TRAC": TRACE, "PANI": FATAL},
        samples={
            "ERRO[0003] jammed      bin=4": (None, "error", "", "jammed      bin=4"),
            "WARNING[Sep  1 12:00:00.000] slow": (NOON, "warning", "", "slow"),
            "PANIC  [2026-09-01T12:00:00Z]/src/mill.go:9 main.turn() jam": (NOON, "fatal", "", "main.turn() jam"),
        },
    ),
    LineFormat(
        "spring-boot",
        rf"{ISO} ++{LEVEL}{HEAD_END} (?:\[(?P<trace>[^\]\n]{{0,200}}+)\] |)(?P<pid>\d++) --- "
        rf"(?:\[(?P<application>[^\]\n]{{0,200}}+)\] {_BEFORE_THREAD}"
        rf"(?:\[(?P<group>[^\]\n]{{0,200}}+)\] {_BEFORE_THREAD}|)|)"
        rf"{THREAD} (?:(?P<correlation>{_CORRELATION})|)(?P<logger>{WORD}) ++: ?{MESSAGE}",
        sign=" --- ",
        samples={
            "2026-09-01T12:00:00.000Z  WARN 7 --- [mill] [   main] c.m.Wheel    : slow":
                (NOON, "warning", "c.m.Wheel", "slow"),
        },
    ),
    LineFormat(
        "log4j",
        rf"{ISO} ++{LEVEL}{HEAD_END} ++{THREAD} {LOGGER} *+[:-] {MESSAGE}",
        sign=r" [A-Z]+ +\[",
        samples={
            "2026-09-01 12:00:00,000 WARN  [pool 1] mill.Wheel - slow": (NOON, "warning", "mill.Wheel", "slow"),
            "2026-09-01 12:00:00,000 ERROR [main] o.a.C.[.[/] - jammed": (NOON, "error", "o.a.C.[.[/]", "jammed"),
        },
    ),
    LineFormat(
        "logback",
        rf"{time_group('iso', 'no date')} {THREAD} {LEVEL}{HEAD_END} ++{LOGGER} ++"
        rf"""(?:--? |-(?=[\w.]++=")){MESSAGE}""",
        sign=r"\] [A-Z]+ ",
        samples={
            "2026-09-01 12:00:00.000 [main] INFO  mill.Wheel - ERROR is a word":
                (NOON, "info", "mill.Wheel", "ERROR is a word"),
            '2026-09-01 12:00:00.000 [main] WARN mill.Wheel -bin="4"- slow':
                (NOON, "warning", "mill.Wheel", 'bin="4"- slow'),
        },
    ),
    LineFormat(
        "python",
        rf"{ISO} - (?P<logger>{WORD}) - {LEVEL} - {MESSAGE}",
        sign=" - [A-Z]+ - ",
        samples={"2026-09-01 12:00:00,000 - mill.wheel - CRITICAL - jammed": (NOON, "fatal", "mill.wheel", "jammed")},
    ),
    LineFormat(
        "python-basic",
        rf"(?P<level>DEBUG|INFO|WARNING|ERROR|CRITICAL):(?P<logger>[\w.-]{{1,200}}+):{MESSAGE}",
        samples={"WARNING:root:slow": (None, "warning", "root", "slow")},
    ),
    LineFormat(
        "loguru",
        rf"{ISO} \| (?P<level>[A-Z]++) *+\|{HEAD_END} "
        rf"(?P<logger>[^ :\n]++):(?P<function>[^ :\n]++):(?P<line>\d++) - {MESSAGE}",
        sign=r" \| [A-Z]+ *\|",
        samples={"2026-09-01 12:00:00.000 | SUCCESS  | mill:grind:7 - done": (NOON, "info", "mill", "done")},
    ),
    LineFormat(
        "serilog",
        rf"\[?{time_group('iso', 'no date')} \[?(?P<level>VRB|DBG|INF|WRN|ERR|FTL)\] {MESSAGE}",
        sign=r"(?:VRB|DBG|INF|WRN|ERR|FTL)\] ",
        samples={
            "2026-09-01 14:00:00.000 +02:00 [WRN] slow": (NOON, "warning", "", "slow"),
            "[12:00:00 FTL] jammed": ("2026-12-31T12:00:00.000Z", "fatal", "", "jammed"),
        },
    ),
    LineFormat(
        "dotnet-console",
        rf"(?:\[?{time_group('iso', 'no date')}\]? ?|)(?P<level>trce|dbug|info|warn|fail|crit): "
        rf"(?P<logger>[^\s\[]++)\[(?P<event_id>-?\d++)\] ?{MESSAGE}",
        sign="(?:trce|dbug|info|warn|fail|crit): ",
        samples={
            "fail: Mill.Wheel[13]\n      jammed": (None, "error", "Mill.Wheel", "jammed"),
            "[2026-09-01 12:00:00] warn: Mill.Wheel[0] slow": (NOON, "warning", "Mill.Wheel", "slow"),
        },
    ),
    LineFormat(
        "dotnet-systemd",
        rf"<(?P<rank>[2-7])>(?:\[?{time_group('iso', 'no date')}\]? ?|)"
        rf"(?P<logger>[A-Za-z][\w.+<>`]*+)\[(?P<event_id>-?\d++)\] {MESSAGE}",
        sign=">",
        samples={
            "<4>Mill.Wheel[13] slow": (None, "warning", "Mill.Wheel", "slow"),
            "<3>2026-09-01 12:00:00 mill.Wheel[13] jammed": (NOON, "error", "mill.Wheel", "jammed"),
        },
    ),
)  # fmt: skip
