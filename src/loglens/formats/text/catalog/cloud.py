"""Logs that cloud services write as text. Those with a `#Fields:` line, such as CloudFront's, are read by `w3c`."""

from loglens.formats.levels import SET_OFF, UPPER_CASE
from loglens.formats.text.catalog.access import access_log
from loglens.formats.text.catalog.parts import EXTRA, ISO, NO_ANSWER, NOON, columns
from loglens.formats.text.lines import PREFIX_END, LineFormat
from loglens.formats.text.pairs import QUOTED
from loglens.formats.text.pieces import INNER_LEVEL, MESSAGE, METHOD_AND_PATH, REQUEST, time_group
from loglens.model import ERROR, INFO, WARNING

_TIMER = r"(?:\d++\.\d++|-1)"
# The three timers follow each other, so their sum is the request's time.
_BALANCED = (
    rf"{columns('elb client target')} (?P<timers>(?P<request_processing_time>{_TIMER}) "
    rf"(?P<target_processing_time>{_TIMER}) (?P<response_processing_time>{_TIMER})) (?P<status>\d\d\d|-) "
    rf"{columns('target_status received_bytes bytes')} {REQUEST}"
    + "(?: " + columns('"user_agent" ssl_cipher ssl_protocol') + "|)"
)  # fmt: skip
_BALANCED_SIGN = r"[-0-9] [-0-9]+ [0-9]+ [0-9]+ \\*\x22"  # two statuses and two sizes
_ALB_TAIL = 'target_group "trace_id" "domain" "_" _ _ "actions" "redirect_url" "error_reason"'
_ALB_CLASSIFICATION = columns('"_" "_" "classification" "classification_reason"')
# S3 does not escape a quote in a request.
_S3_REQUEST = r'(?>(?:[^"\n]++|"(?! (?:\d\d\d|-) ))*)'
_REQUEST_ID = r"(?P<request_id>[\da-f-]{36})"
_SAMPLE_ID = "8f5c1d2e-0000-4000-8000-00000000000a"
_ROUTED = r"(?:sock=\w++ |)at="
# A drain gets syslog that lacks the structured data, and whose priority says nothing of the line.
_DRAIN_START, _DRAIN_HOST = r"(?:\d{1,6}+ |)<\d{1,3}+>1 ", r"(?:host|d\.[\da-f-]{36})"
_DYNO = r"(?P<dyno>[a-z][\w.-]*+)"
_DYNO_MESSAGE = rf"{PREFIX_END}(?=(?P<rank>Error [HRL])\d\d|)(?={SET_OFF}|){INNER_LEVEL}{MESSAGE}"

FORMATS = (
    access_log(
        "aws-alb",
        rf"(?P<type>https?|h2|grpcs?|wss?) {ISO} {_BALANCED}(?: {columns(_ALB_TAIL)}|)"
        rf"(?= {_ALB_CLASSIFICATION}(?: (?P<conn_trace_id>TID_\w++)|)|){EXTRA}",
        sign=" app/",
        duration=("timers", 1000),
        duration_sign=_BALANCED_SIGN,
        spellings={"-": WARNING, **NO_ANSWER},
        samples={
            'h2 2026-09-01T12:00:00.000000Z app/mill/1a 192.0.2.7:5000 192.0.2.8:80 0.001 0.249 0.000 502 - 34 12 '
            '"GET https://mill.example:443/a?b=1 HTTP/2.0" "curl/8" - - - "Root=1-a" "-" "-" 0 '
            '2026-09-01T11:59:59.750000Z "forward" "-" "-" "-" "-"':
                (NOON, "error", "", "GET https://mill.example:443/a?b=1 HTTP/2.0"),
            'h2 2026-09-01T12:00:00.000000Z app/mill/1a ::1:5000 - -1 -1 -1 000 - 34 0 "GET /a HTTP/2.0" "-" - -':
                (NOON, "warning", "", "GET /a HTTP/2.0"),
        },
    ),
    access_log(
        "aws-elb",
        rf"{ISO} {_BALANCED}{EXTRA}",
        sign=r" (?:\d+\.\d+|-1) (?:\d+\.\d+|-1) ",
        duration=("timers", 1000),
        duration_sign=_BALANCED_SIGN,
        spellings={"-": INFO, **NO_ANSWER},  # a TCP listener has no status
        samples={
            '2026-09-01T12:00:00.000000Z mill 192.0.2.7:5000 192.0.2.8:80 0.000050 0.249900 0.000050 500 500 0 12 '
            '"GET http://mill.example:80/a HTTP/1.1" "curl/8" - -':
                (NOON, "error", "", "GET http://mill.example:80/a HTTP/1.1"),
            '2026-09-01T12:00:00.000000Z mill 192.0.2.7:5000 - -1 -1 -1 - - 0 0 "- - - " "-" - -':
                (NOON, "info", "", "- - - "),
        },
    ),
    LineFormat(
        "aws-nlb",
        rf"tls \d\.\d {ISO} (?P<message>(?P<elb>net/\S++) (?P<listener>\S++)) "
        rf"{columns('client destination duration_ms')} (?=(?P<level>-|\d))"
        rf"{columns('tls_handshake_ms received_bytes bytes tls_alert _ _ tls_cipher tls_protocol _ domain')}{EXTRA}",
        sign=" net/",
        spellings={"-": WARNING, **dict.fromkeys("0123456789", INFO)},  # "-": the handshake failed
        is_one_line=True,
        is_in_utc=True,
        samples={
            "tls 2.0 2026-09-01T12:00:00 net/mill/1a 2b 192.0.2.7:5000 192.0.2.8:443 250 2 98 12 - - - AES128-SHA "
            "tlsv12 - mill.example - - -": (NOON, "info", "", "net/mill/1a 2b"),
            "tls 2.0 2026-09-01T12:00:00 net/mill/1a 2b 192.0.2.7:5000 192.0.2.8:443 9 - 0 0 48 - - - - - -":
                (NOON, "warning", "", "net/mill/1a 2b"),
        },
    ),
    access_log(
        "aws-s3",
        rf"{columns('bucket_owner bucket')} \[{time_group('day first')}\] "
        rf"{columns('client requester request_id')} "
        # Where there was no request, the operation and its object are the message.
        rf'(?=(?:\S++ \S++ "(?!-")|)(?P<message>(?<="){_S3_REQUEST}|\S++ \S++))'
        rf'(?P<operation>[A-Z\d]++\.\S++) (?P<object>\S++) (?:"{METHOD_AND_PATH}{_S3_REQUEST}"|-) '
        rf"(?P<status>\d\d\d|-) {columns('error_code bytes object_size duration_ms turn_around_ms')} "
        rf'"?(?P<referer>(?<="){QUOTED}|-)"? "?(?P<user_agent>(?<="){QUOTED}|-)"?{EXTRA}',
        sign=r" \+0000\] ",
        spellings={"-": INFO},  # S3's own work, such as an expiry
        samples={
            "79a5 mill [01/Sep/2026:12:00:00 +0000] 192.0.2.7 - 3E57 REST.GET.OBJECT a.png "
            '"GET /mill/a.png HTTP/1.1" 503 SlowDown 12 - 250 - "-" "curl/8" - aG9zdA== SigV4':
                (NOON, "error", "", "GET /mill/a.png HTTP/1.1"),
            '79a5 mill [01/Sep/2026:12:00:00 +0000] ::1 - 3E57 REST.GET.OBJECT a%22b "GET /a"b HTTP/1.1" 403 '
            'AccessDenied 12 - 5 - "-" "-" -': (NOON, "warning", "", 'GET /a"b HTTP/1.1'),
            '79a5 mill [01/Sep/2026:12:00:00 +0000] - AmazonS3 3E57 S3.EXPIRE.OBJECT a.png "-" - - - 12 - - "-" "-" -':
                (NOON, "info", "", "S3.EXPIRE.OBJECT a.png"),
            "79a5 mill [01/Sep/2026:12:00:00 +0000] ::1 - 3E57 BATCH.DELETE.OBJECT a.png - 204 - - - - - - - -":
                (NOON, "info", "", "BATCH.DELETE.OBJECT a.png"),
        },
    ),
    LineFormat(
        "aws-vpc-flow",
        rf"2 (?P<account>\d{{12}}|unknown) (?P<interface>eni-\w++) "
        rf"{columns('srcaddr dstaddr srcport dstport protocol packets bytes')} (?P<time>\d{{10}}) (?P<end>\d{{10}}) "
        r"(?P<message>(?P<action>\S++) \S++) *+$",
        sign=" eni-",
        is_one_line=True,
        samples={
            "2 000000000000 eni-1a 192.0.2.7 192.0.2.8 5000 22 6 20 4249 1788264000 1788264060 REJECT OK":
                (NOON, "unknown", "", "REJECT OK"),
        },
    ),
    LineFormat(
        "aws-lambda",
        rf"(?P<message>(?:(?:START |END |REPORT |(?=\S++ \S++ Error: ))RequestId: {_REQUEST_ID}"
        r"|(?:INIT|RESTORE)_(?:START|REPORT)(?= ))"
        r"(?:[ \t]Duration: (?P<duration>[\d.]++) ms|)"
        r"(?=(?: |.{0,400}?[ \t]Status: )(?P<level>Error(?=: )|error|timeout)|).*+)",
        sign="RequestId: |_START |_REPORT ",
        duration=("duration", 1),
        spellings={"timeout": ERROR},
        is_one_line=True,
        samples={
            f"END RequestId: {_SAMPLE_ID}": (None, "unknown", "", f"END RequestId: {_SAMPLE_ID}"),
            "INIT_REPORT Phase: init Status: timeout": (None, "error", "", "INIT_REPORT Phase: init Status: timeout"),
        },
    ),
    LineFormat(
        "aws-lambda",  # what Python's runtime writes, Node's, and a timeout
        rf"(?:\[(?P<level>[A-Z]++)\]\t|){ISO}(?<=Z)[\t ]{_REQUEST_ID}"
        rf"(?:\t(?:(?P<stray_level>{UPPER_CASE})\t|)| (?=(?P<rank>Task) timed out after )){MESSAGE}",
        sign=r"Z[\t ][\da-f-]{36}",
        spellings={"Task": ERROR},
        is_one_line=True,
        samples={
            f"[WARNING]\t{NOON}\t{_SAMPLE_ID}\tslow": (NOON, "warning", "", "slow"),
            f"{NOON}\t{_SAMPLE_ID}\tERROR\tjammed": (NOON, "error", "", "jammed"),
            f"{NOON} {_SAMPLE_ID} Task timed out after 3.00 seconds":
                (NOON, "error", "", "Task timed out after 3.00 seconds"),
        },
    ),
    access_log(
        "azure-storage",
        rf"[12]\.0;{ISO};(?P<message>(?P<operation>\w++);(?P<outcome>\w++));(?P<status>\w++);(?P<duration_ms>\d++);"
        r'(?P<server_latency_ms>\d++);(?:[^;\n]*+;){2}(?P<account>[^;\n]*+);(?P<service>\w++);"(?P<url>[^"\n]*+)";'
        rf'(?:"(?P<path>[^"\n]*+)"|[^;\n]*+);(?P<request_id>[^;\n]*+);\d++;(?P<client>[^;\n]*+);{EXTRA}',
        sign=r"\.0;",
        spellings={"Unknown": WARNING},  # the request was interrupted
        samples={
            '1.0;2026-09-01T12:00:00.0000000Z;GetBlob;ServerBusy;503;250;9;anonymous;;mill;blob;'
            '"https://mill.example/a";"/mill/a";9f;0;192.0.2.7:5000;2021-08-06;':
                (NOON, "error", "", "GetBlob;ServerBusy"),
        },
    ),
    access_log(
        "heroku-router",
        rf"(?:(?:{_DRAIN_START}|){ISO} (?:heroku(?:\[router\]:|/router:?)|{_DRAIN_HOST} heroku router -) |)"
        rf"(?={_ROUTED}(?:(?P<level>error|warning)|info) )"
        rf"(?={EXTRA}).{{0,200}}?"
        r'(?P<message>method=(?P<method>\S*+) path="?(?P<path>[^\s?"]*+)\S*+)'
        r".{0,2000}? service=(?:(?P<duration_ms>\d++)ms|) status=(?P<status>\d*+)",
        sign=" service=",
        samples={
            '2026-09-01T12:00:00.000000+00:00 heroku[router]: at=error code=H12 desc="Request timeout" method=GET '
            'path="/a" host=mill.example dyno=web.1 connect=1ms service=250ms status=503 bytes=0':
                (NOON, "error", "", 'method=GET path="/a"'),
            "99 <158>1 2026-09-01T12:00:00+00:00 host heroku router - at=error code=H26 method= path= dyno= connect= "
            "service= status=400 bytes=": (NOON, "error", "", "method= path="),
        },
    ),
    LineFormat(
        "heroku",
        rf"{ISO} (?P<logger>app|heroku)\[{_DYNO}\]: ?+(?!(?<=router\]: ){_ROUTED}){_DYNO_MESSAGE}",
        sign=r" (?:app|heroku)\[",
        is_one_line=True,
        samples={
            "2026-09-01T12:00:00.000000+00:00 heroku[web.1]: Error R14 (Memory quota exceeded)":
                (NOON, "error", "heroku", "Error R14 (Memory quota exceeded)"),
            "2026-09-01T12:00:00.000000+00:00 app[web.1]: WARN slow": (NOON, "warning", "app", "WARN slow"),
        },
    ),
    LineFormat(
        "heroku",
        rf"{_DRAIN_START}{ISO} {_DRAIN_HOST} (?P<logger>app|heroku) {_DYNO} - (?!- |(?<=router - ){_ROUTED})"
        + _DYNO_MESSAGE,
        sign=">1 ",
        is_one_line=True,
        samples={
            "63 <190>1 2026-09-01T12:00:00+00:00 host app web.1 - ERROR jammed": (NOON, "error", "app", "ERROR jammed"),
        },
    ),
)  # fmt: skip
