"""Access logs of web servers and web frameworks."""

from functools import partial

from loglens.formats.text.catalog.parts import (
    EXTRA,
    ISO,
    LOGRAGE_START,
    NO_ANSWER,
    NOON,
    RUBY_START,
    WORD,
    columns,
)
from loglens.formats.text.lines import LineFormat
from loglens.formats.text.pairs import QUOTED
from loglens.formats.text.pieces import METHOD, REQUEST, time_group
from loglens.model import WARNING
from loglens.spelling import RAILS_TAGS

access_log = partial(LineFormat, is_access_log=True, is_one_line=True)

# A quote later in the line keeps `[^"]`, the quickest way through a long user agent, within the line.
_USER_AGENT = rf'(?>(?=.*")[^"]*+(?<!\\)|{QUOTED})'
_CLIENTS = rf"{WORD}(?:(?<!,)|(?>(?:(?<=,) {WORD}){{0,8}}))"  # a proxy may list those that it forwards for
_USER = rf"{WORD}(?:(?= \[)|(?>(?: [^\s\[]{{1,64}}+){{1,3}}))"
_VIRTUAL_HOST = r"[^\s:]{1,255}+:\d++|[A-Za-z][\w.-]{0,255}+(?= [\d.:a-f]{3,45}+ - )"
COMMON_LOG = (
    rf"(?:(?=[\d.]++ - )|(?P<vhost>{_VIRTUAL_HOST}) |[A-Z]++:werkzeug:|)"
    rf"(?P<client>{_CLIENTS}|) {WORD} (?P<user>{_USER}) "  # Gunicorn has no client on a Unix socket
    rf"\[{time_group('day first', 'iso')}\] {REQUEST} (?P<status>\d\d\d|[0-]) (?P<bytes>\d++|-)"
    rf'(?: "(?P<referer>{QUOTED})" "(?P<user_agent>{_USER_AGENT})"|)'
)
# nginx and Tomcat write a request's seconds with three decimals, which nothing else after the usual columns has.
_REQUEST_TIME = (
    r'(?=$|(?: "[^"\n]*+"| -){0,4}? (?:rt=|request_time=|)"?(?P<request_time>\d{1,5}+\.\d{3})(?![\w.]| ms)|)'
)
_TARGET = rf"(?P<message>(?P<method>{METHOD}) ++(?P<path>[^\s?]++)\S*+(?: HTTP/[\d.]++|))"

FORMATS = (
    access_log(
        "access",
        COMMON_LOG + _REQUEST_TIME + EXTRA,
        duration=("request_time", 1000),
        duration_sign=r'" [0-9]{3} [0-9-][^\n]*[ ="][0-9]+\.[0-9]{3}',
        sign=r'\] "',
        spellings=NO_ANSWER,
        samples={
            '192.0.2.7 - ann [01/Sep/2026:07:00:00 -0500] "GET /a?b=1 HTTP/1.1" 503 12 "-" "curl/8"':
                (NOON, "error", "", "GET /a?b=1 HTTP/1.1"),
            '::1 - - [01/Sep/2026:12:00:00 +0000] "GET /a HTTP/2.0" 000 0': (NOON, "warning", "", "GET /a HTTP/2.0"),
            '::1 - - [01/Sep/2026:12:00:00 +0000] "GET /a" 200 12 0.250': (NOON, "info", "", "GET /a"),
            '::1 - - [01/Sep/2026:12:00:00 +0000] "GET /a" 0 0 NONE_NONE:HIER_NONE': (NOON, "warning", "", "GET /a"),
            'mill.example:443 ::1 - - [01/Sep/2026:12:00:00 +0000] "-" 408 -': (NOON, "warning", "", "-"),
            'mill.example 192.0.2.7 - Ann Lee [01/Sep/2026:12:00:00 +0000] "GET /a\\"b HTTP/1.1" 200 1 "-" "\\"c\\""':
                (NOON, "info", "", 'GET /a\\"b HTTP/1.1'),
        },
    ),
    access_log(
        "iis",
        rf"(?P<client>[\w.:%]++), (?P<user>[^,\n]++), {time_group('numeric', 'iso')}, (?P<service>W3SVC\d++), "
        r"(?P<server>[^,\n]++), (?P<server_address>[^,\n]++), (?P<duration_ms>\d++), (?P<received_bytes>\d++), "
        r"(?P<bytes>\d++), (?P<status>\d\d\d), (?P<win32_status>\d++), "
        r"(?P<message>(?P<method>[^,\n]++), (?P<path>[^,\n]++)), (?P<query>.*+)",
        sign=", W3SVC",
        samples={
            "::1, -, 9/1/2026, 12:00:00, W3SVC1, MILL, ::1, 250, 163, 12, 500, 64, GET, /a, -,":
                (NOON, "error", "", "GET, /a"),
        },
    ),
    access_log(
        "django-server",
        rf"\[{time_group('day first')}\] {REQUEST} (?P<status>\d\d\d) (?P<bytes>\d++|-) *+$",
        sign=r'\] "',
        samples={'[01/Sep/2026 12:00:00] "GET /a HTTP/1.1" 500 12': (NOON, "error", "", "GET /a HTTP/1.1")},
    ),
    access_log(
        "uvicorn",
        rf"INFO: ++(?:(?P<client>[\w.:\[\]]++) |)- {REQUEST} (?P<status>\d\d\d)\b",
        sign=' - "',
        samples={
            'INFO:     ::1:5000 - "GET /a HTTP/1.1" 502 Bad Gateway': (None, "error", "", "GET /a HTTP/1.1"),
            'INFO:      - "GET /a HTTP/1.1" 404 Not Found': (None, "warning", "", "GET /a HTTP/1.1"),
        },
    ),
    access_log(
        "uwsgi",
        r"(?:\{address space [^}\n]{1,80}+\} \{rss [^}\n]{1,80}+\} |)"
        rf"\[pid: (?P<pid>\d++)\|[^\]\n]{{1,64}}+\] (?P<client>\S*+) \((?P<user>[^)\n]{{0,200}}+)\) "
        rf"\{{[\w ]{{1,64}}+\}} \[{time_group('month first')}\] {_TARGET} => generated (?P<bytes>\d++) bytes "
        r"in (?:(?P<duration_ms>\d++) msecs|(?P<micros>\d++) micros) "
        rf"(?:via \S++ |)\(\S++ (?P<status>\d++)\){EXTRA}",
        sign="=> generated",
        duration=("micros", 0.001),
        duration_sign=" micros ",
        samples={
            "[pid: 7|app: 0|req: 1/1] 192.0.2.7 () {34 vars in 600 bytes} [Tue Sep  1 12:00:00 2026] GET /a => "
            "generated 12 bytes in 250 msecs (HTTP/1.1 500) 2 headers in 80 bytes": (NOON, "error", "", "GET /a"),
            "{address space usage: 9 bytes/0MB} {rss usage: 9 bytes/0MB} [pid: 7|app: 0|req: 1/1] ::1 () {34 vars in "
            "600 bytes} [Tue Sep  1 12:00:00 2026] GET /a => generated 12 bytes in 250000 micros (HTTP/1.1 200)":
                (NOON, "info", "", "GET /a"),
        },
    ),
    access_log(
        "morgan",
        rf"(?:{columns('client user')} |){_TARGET} (?P<status>\d\d\d|-) (?:(?P<bytes>\d++|-) - |)"
        r"(?P<response_time>[\d.]++|-) ms(?: - (?P<content_length>\d++|-)|) *+$",
        sign=" ms",
        duration=("response_time", 1),
        spellings={"-": WARNING},  # the client left before an answer
        samples={
            "GET /a?b=1 500 250.000 ms - 12": (None, "error", "", "GET /a?b=1"),
            "GET /a 404 12 - 1.250 ms": (None, "warning", "", "GET /a"),
            "::1 - GET /a HTTP/1.1 200 12 - 1.250 ms": (None, "info", "", "GET /a HTTP/1.1"),
        },
    ),
    LineFormat(
        "gin",
        rf"\[GIN\] {ISO} \| ++(?P<status>\d\d\d) ++\| ++(?P<latency>\S++) ++\| *+(?P<client>[^\s|]*+) ?\| ++"
        rf'(?P<message>(?P<method>[A-Z]++) ++"?(?P<path>[^\s?"]*+).*+)',
        sign=r"\[GIN\]",
        duration=("latency", 1),
        duration_sign=r"\[GIN\]",
        is_access_log=True,  # a request's errors follow on lines of their own
        samples={
            '[GIN] 2026/09/01 - 12:00:00 | 500 |        0.25s |       192.0.2.7 | GET      "/a?b=1"':
                (NOON, "error", "", 'GET      "/a?b=1"'),
            '[GIN] 2026/09/01 - 12:00:00 | 200 |        0.25s |                 | GET      "/a"':
                (NOON, "info", "", 'GET      "/a"'),
        },
    ),
    access_log(
        "lograge",
        rf"(?:{RUBY_START}INFO -- : |){RAILS_TAGS}(?={LOGRAGE_START})"
        r"(?=(?P<message>method=(?P<method>[A-Z]++) path=(?P<path>\S++)))\S++ \S++"
        r"(?=.{0,400}? status=(?P<status>\d++)|)(?=.{0,2000}? duration=(?P<duration>[\d.]++)|)" + EXTRA,
        sign=" controller=",
        duration=("duration", 1),
        samples={
            "method=GET path=/a format=html controller=Bins action=show status=500 duration=250.00 db=1.20":
                (None, "error", "", "method=GET path=/a"),
            "I, [2026-09-01T12:00:00.000000 #52]  INFO -- : [9f] method=GET path=/a format=html controller=Bins "
            "action=show status=500 duration=250.00": (NOON, "error", "", "method=GET path=/a"),
        },
    ),
)  # fmt: skip
