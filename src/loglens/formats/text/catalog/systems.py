"""Logs of operating systems."""

from functools import partial

from loglens.formats.levels import ANY_CASE, FACILITY, SET_OFF, UPPER_CASE, WORD_END, syslog_priority
from loglens.formats.text.catalog.parts import AUDIT_START, HAPROXY_START, ISO, NOON, WORD
from loglens.formats.text.lines import PREFIX_END, LineFormat
from loglens.formats.text.pairs import QUOTED
from loglens.formats.text.pieces import INNER_LEVEL, MESSAGE, time_group
from loglens.formats.time.shapes import MONTH_WORD
from loglens.model import DEBUG, ERROR, FATAL, INFO, WARNING

_SYSLOG_TAG = (
    r'(?!\{")'
    r"(?P<logger>[!-9;-Z^-~]{0,128}+[^\s\[\]:]{0,128}+(?<! )(?>(?! )|(?: [A-Z0-9][^\s\[\]:]{0,40}+){0,3}))"
    r"(?:\[(?P<pid>\d++)\](?: \([^)\n]{1,200}+\)|)|)(?::(?: |$)| (?=<[A-Z][a-z]++>: ))"  # macOS adds <Error>
)
# Many programs begin a line with a time in UTC and two words. With that time, only a process id makes it syslog.
_SYSLOG_TIME = (
    rf"(?:[A-Z][a-z][a-z]|{MONTH_WORD}\.?) [ \d]?\d \d\d:"
    r"|[\d-]{10}T[\d:.]{8,15}+(?:[+-]\d\d:?\d\d [^A-Z]|\S*+ \S++ [^\s\[]++\[\d)"
)
_SYSLOG_TAG_AHEAD = r'\S++(?<=:)(?: |$)|\{ ?"|\w++='  # or a record, which makes the header its envelope
_SINCE_BOOT = r"(?=\[ *+\d++\.\d{6}\])"
_IPV6_HOST = r"(?=[\da-f:]{0,39}?::|(?:[\da-f]{1,4}+:){7})[\da-f:]{3,39}+(?<!:)"
# Most messages open with a plain word, and so with no level.
_SYSLOG_MESSAGE = rf"(?:(?=[A-Z]?[a-z][a-z_]*+[ (])|(?!{HAPROXY_START})(?={SET_OFF}|){INNER_LEVEL}){MESSAGE}"
_CMTRACE_MESSAGE = r"(?P<message>(?>(?:[^\]\n]++|\](?!LOG\]!>))*))"
_CMTRACE_END = (
    rf'\]LOG\]!><time="{time_group("clock in quotes")}" component="(?P<logger>{QUOTED})" '
    rf'context="(?P<context>{QUOTED})" type="(?P<level>\w*+)" thread="(?P<thread>\w*+)"(?: file="(?P<file>{QUOTED})"|)'
)
_prioritized = partial(LineFormat, scale=syslog_priority, is_one_line=True)

FORMATS = (
    LineFormat(
        "logcat",
        rf"{time_group('no year', 'iso')} ++(?:|(?P<uid>\w++) ++)(?P<pid>\d++) ++(?P<tid>\d++) (?P<level>[VDIWEFA]) "
        rf"(?P<logger>[^:\n]{{0,200}}+(?:(?=: |:$)|(?>(?::[^\s:]{{1,64}}+){{1,4}}) *+(?=: )|)): ?{MESSAGE}",
        sign=" [VDIWEFA] ",
        samples={
            "09-01 12:00:00.000   412   430 W Mill    : slow": (NOON, "warning", "Mill", "slow"),
            "09-01 12:00:00.000  1000   412   430 E Mill:Wheel: jammed": (NOON, "error", "Mill:Wheel", "jammed"),
            "09-01 14:00:00.000 +0200   412   430 I Mill    : up": (NOON, "info", "Mill", "up"),
        },
    ),
    LineFormat(
        "logcat-time",
        rf"(?:{time_group('no year', 'iso')} |)(?P<level>[VDIWEFA])/"
        rf"(?P<logger>.{{1,200}}?)\( *+(?:(?P<uid>\w++): *+|)(?P<pid>\d++)\): {MESSAGE}",
        sign=r"\d\): ",
        samples={
            "09-01 12:00:00.000 E/Mill(  412): jammed": (NOON, "error", "Mill", "jammed"),
            "09-01 12:00:00.000 W/Mill(:a)( 1000:  412): slow": (NOON, "warning", "Mill(:a)", "slow"),
        },
    ),
    LineFormat(
        "logcat-long",
        rf"\[ {time_group('no year', 'iso')} ++(?P<pid>\d++): *+(?P<tid>\w++) (?P<level>[VDIWEFA])/"
        r"(?P<logger>[^\]\n]{1,200}+)\](?P<message>)$",
        sign=r" \]",
        samples={"[ 09-01 12:00:00.000   412:  430 E/Mill     ]\njammed\n": (NOON, "error", "Mill", "jammed")},
    ),
    LineFormat(
        "android-studio",
        rf"{time_group('no year', 'iso')} (?P<pid>\d++)-(?P<tid>\d++)/(?P<package>\S++) (?P<level>[VDIWEFA])/"
        rf"(?P<logger>.{{1,200}}?): {MESSAGE}",
        sign=" [VDIWEFA]/",
        samples={"2026-09-01 12:00:00.000 412-430/com.mill E/Mill: jammed": (NOON, "error", "Mill", "jammed")},
    ),
    LineFormat(
        "macos",
        rf"{ISO} (?P<thread>0x[\da-f]++) ++(?P<level>[A-Z][a-z]++) ++0x[\da-f]++ ++(?P<pid>\d++) ++\d++ ++"
        rf"(?P<logger>[^:\n]{{1,200}}+): {MESSAGE}",
        sign=" 0x",
        spellings={"Default": INFO, "Activity": INFO, "Fault": FATAL},
        samples={"2026-09-01 12:00:00.000000+0000 0x1a  Error  0x0  412  0  mill: jam": (NOON, "error", "mill", "jam")},
    ),
    LineFormat(
        "macos",  # with --style compact
        rf"{ISO} (?P<level>D[fb]|[IEFA](?= )) ++(?P<logger>[^\[:\n]{{1,200}}+)\[(?P<pid>\d++):(?P<thread>[\da-f]++)\] "
        + MESSAGE,
        sign=r"\[\d+:[\da-f]+\] ",
        spellings={"Df": INFO, "A": INFO, "Db": DEBUG},
        samples={
            "2026-09-01 12:00:00.000 Df mill[412:1a] [com.mill:a] up": (NOON, "info", "mill", "[com.mill:a] up"),
            "2026-09-01 12:00:00.000 E  Mill Helper[412:1a] jam": (NOON, "error", "Mill Helper", "jam"),
        },
    ),
    _prioritized(
        "syslog-5424",
        rf"(?:\d{{1,6}}+ |)<(?P<rank>\d{{1,3}})>1 (?:{ISO}|-) (?P<host>{WORD}) "  # over TCP, its length leads
        rf"(?:-|(?P<logger>{WORD})) (?P<pid>{WORD}) (?P<msgid>{WORD}) "
        rf'(?:-|(?P<data>(?>(?:\[(?>(?:[^\]"\n]++|"{QUOTED}")*)\])+))) ?\ufeff?{PREFIX_END}{MESSAGE}',
        sign=">1 ",
        samples={
            '<27>1 2026-09-01T12:00:00Z web mill 7 - [at@1 bin="4"] jammed': (NOON, "error", "mill", "jammed"),
            "<27>1 - - - - - - jammed": (None, "error", "", "jammed"),
            "46 <28>1 2026-09-01T12:00:00Z web mill 7 - - slow": (NOON, "warning", "mill", "slow"),
        },
    ),
    LineFormat(
        "busybox",
        rf"{time_group('month first')} (?:(?P<host>{WORD}) |)(?P<facility>{FACILITY})\.(?P<level>{ANY_CASE}) "
        rf"(?:{_SYSLOG_TAG}|){MESSAGE}",
        sign=rf"{FACILITY}\.",
        is_one_line=True,
        samples={
            "Sep  1 12:00:00 web daemon.err mill[7]: jammed": (NOON, "error", "mill", "jammed"),
            "Sep  1 12:00:00 (none) ftp.err mill: jammed": (NOON, "error", "mill", "jammed"),
            "Tue Sep  1 12:00:00 2026 kern.warn kernel: hot": (NOON, "warning", "kernel", "hot"),
        },
    ),
    _prioritized(
        "syslog",
        rf"(?:<(?P<rank>\d{{1,3}})>| (?=\d[^\0-~])|)(?={_SYSLOG_TIME}){time_group('month first', 'iso')} "
        rf"(?!{ANY_CASE}{WORD_END}|[A-Z] )(?P<host>[A-Za-z0-9][A-Za-z0-9_.-]{{0,255}}+|{_IPV6_HOST}) ++"
        rf"(?:(?=[a-z])|(?!{UPPER_CASE}{WORD_END}))"
        rf"{_SYSLOG_TAG}{PREFIX_END}{_SYSLOG_MESSAGE}",
        sign=r"\D [ \d]?\d \d\d:|[+-]\d\d:?\d\d [^A-Z]|\S\[\d",
        samples={
            "Sep  1 12:00:00 web sshd[7]: session opened": (NOON, "unknown", "sshd", "session opened"),
            "Sep  1 12:00:00 mac launchd[1] (mill.7): no path": (NOON, "unknown", "launchd", "no path"),
            "Sep  1 12:00:00 web mill: now at level=error": (NOON, "unknown", "mill", "now at level=error"),
            "sept. 01 12:00:00 web mill[7]: lent": (NOON, "unknown", "mill", "lent"),
            " 9月 01 12:00:00 web mill[7]: slow": (NOON, "unknown", "mill", "slow"),
            "Sep  1 12:00:00 mac mill[7] <Error>: jammed": (NOON, "error", "mill", "<Error>: jammed"),
            "Sep  1 12:00:00 2001:db8::7 mill[7]: slow": (NOON, "unknown", "mill", "slow"),
            "<28>Sep  1 12:00:00 web mill: slow": (NOON, "warning", "mill", "slow"),
            "2026-09-01T12:00:00.000000+00:00 web sshd[7]: error: no key": (NOON, "error", "sshd", "error: no key"),
        },
    ),
    _prioritized(
        "syslog",  # A program's own line has no host yet.
        rf"<(?P<rank>\d{{1,3}})>{time_group('month first')} (?=[^\s:]++: ){_SYSLOG_TAG}{_SYSLOG_MESSAGE}",
        sign=">",
        samples={"<27>Sep  1 12:00:00 mill[7]: jammed": (NOON, "error", "mill", "jammed")},
    ),
    _prioritized(
        "syslog",  # RFC 3164 asks for no colon after the tag, and for no tag at all.
        rf"<(?P<rank>\d{{1,3}})>{time_group('month first')} (?P<host>[\w.-]{{1,255}}+) (?!{_SYSLOG_TAG_AHEAD})"
        rf"(?:(?P<logger>[\w./-]{{1,48}}+)\[(?P<pid>\d++)\] |){MESSAGE}",
        sign=">",
        samples={
            "<27>Sep  1 12:00:00 web mill[7] jammed": (NOON, "error", "mill", "jammed"),
            "<28>Sep  1 12:00:00 web the wheel is slow": (NOON, "warning", "", "the wheel is slow"),
        },
    ),
    LineFormat(
        "cmtrace",  # Configuration Manager and Intune
        rf"<!\[LOG\[{_CMTRACE_MESSAGE}(?:{_CMTRACE_END}|$)",
        sign=r"\[LOG\[",
        detail=LineFormat("cmtrace", rf"(?!<!\[LOG\[){_CMTRACE_MESSAGE}{_CMTRACE_END}", sign=r"\]LOG\]!>"),
        has_header_last=True,
        spellings={"0": INFO, "1": INFO, "2": WARNING, "3": ERROR},
        samples={
            '<![LOG[bin [4] jam]LOG]!><time="12:00:00.000+000" date="09-01-2026" component="Mill" context="" type="3" '
            'thread="7" file="a.cpp:9">': (NOON, "error", "Mill", "bin [4] jam"),
        },
    ),
    LineFormat(
        "erlang",  # The message is on the lines below.
        rf"=(?P<level>[A-Z]{{4,10}}+) REPORT==== {time_group('day first')} ==={MESSAGE}",
        sign=" REPORT====",
        spellings={"CRASH": ERROR, "SUPERVISOR": ERROR, "PROGRESS": INFO},
        samples={"=CRASH REPORT==== 1-Sep-2026::12:00:00.000000 ===": (NOON, "error", "", "")},
    ),
    _prioritized(
        "kernel",  # as dmesg -r, /dev/kmsg and dmesg -x write it
        rf"(?:<?(?P<rank>\d{{1,3}}+)(?:>{_SINCE_BOOT}|,\d++,\d++,[-c+](?:,[^;\s]{{1,100}}+|);)"
        rf"|(?P<facility>{FACILITY}) *+:(?P<level>[a-z]{{3,6}}+) *+: {_SINCE_BOOT}){MESSAGE}",
        samples={
            "<3>[   13.000000] ata1: link down": (None, "error", "", "[   13.000000] ata1: link down"),
            "kern  :err   : [   13.000000] ata1: link down": (None, "error", "", "[   13.000000] ata1: link down"),
            "3,339,13000000,-;ata1: link down": (None, "error", "", "ata1: link down"),
            "<28>[   13.000000] init: slow": (None, "warning", "", "[   13.000000] init: slow"),
        },
    ),
    LineFormat(
        "auditd",
        rf"(?={AUDIT_START}{time_group('epoch', 'numeric')}){MESSAGE}",
        sign=r"msg=audit\(",
        is_one_line=True,
        samples={
            "type=CWD msg=audit(1788264000.000:7): a=1": (
                NOON,
                "unknown",
                "",
                "type=CWD msg=audit(1788264000.000:7): a=1",
            )
        },
    ),
)
