"""Secrets known by the fixed text around them: URLs, authentication schemes, commands and SQL."""

import re
from binascii import a2b_base64

from loglens.masking.rules import names, values
from loglens.masking.rules.extents import Reading
from loglens.masking.rules.rule import Rule, only
from loglens.raw_lines import Span

_PORT_AND_PATH = re.compile(rb"\d{1,5}+[/?#,]")
_WEB_SCHEME = re.compile(rb"(?i)(?:http|ws)s?://[^/]*+\Z")
_AT_HOST = re.compile(rb"@(?:[\w-]{1,63}+(?:\.[\w-]{1,63}+){1,8}+|[\w-]{1,63}+(?=:\d))(?::\d{1,5}+)?[/?,]")
_SEGMENT = re.compile(rb"[^/]++")
_SOURCE_FILE = re.compile(rb"\.[a-z]{1,4}\Z")
_LOOKED_UP = re.compile(rb"(?i)cache|snapshot")
_LONG_WORD_ENDINGS = (b"ion", b"ed", b"ing", b"ent", b"nce", b"al", b"ly", b"ity", b"ble", b"ate", b"er")
_BASIC_CREDENTIALS = re.compile(rb"(?:[A-Za-z0-9+/]{4}){1,4096}+(?:[A-Za-z0-9+/]{2,3}+={0,2})?")


def _url_password(data: bytes, start: int, end: int) -> Span | None:
    """A password may hold any punctuation unescaped, and a path or a query may hold an @ too."""
    if _PORT_AND_PATH.match(data, start, end) and (
        _WEB_SCHEME.search(data[max(0, start - 256) : start]) or data[end - 1] == ord("/") or b"=" in data[start:end]
    ):
        return None
    host = _AT_HOST.search(data, start, end + 256)
    return (start, min(end, host.start()) if host else end)


def _link_tokens(data: bytes, spans: list[Span]) -> Reading:
    """A UUID names a resource in the middle of a webhook's path, and is the secret anywhere else."""
    (start, end), (path, _) = spans
    is_hook = b"hook" in data[start:path].lower()
    return [
        (*segment.span(), "signed-url")
        for segment in _SEGMENT.finditer(data, path, end)
        if (
            not is_hook or segment.end() == end
            if values.UUID.fullmatch(segment[0])
            else values.is_token_shaped(segment[0]) and not _SOURCE_FILE.search(segment[0])
        )
    ], end


def _handle(data: bytes, start: int, end: int) -> Span | None:
    value, before = data[start:end], data[max(0, start - 48) : start]
    # Most things have a key, so its value must be hex or in both cases, and no cache's.
    is_key = before.lower().rstrip(b"\"'=>: ").endswith(b"key")
    is_lookup = is_key and (_LOOKED_UP.search(before) or (value.islower() and value.strip(b"0123456789abcdef")))
    return (start, end) if values.is_token_shaped(value) and not is_lookup else None


def _is_no_english(token: bytes) -> bool:
    is_english = b"_" in token or token.lower().rstrip(b"s").endswith(_LONG_WORD_ENDINGS)
    return not (is_english and values.is_word(token))


def _is_login(value: bytes) -> bool:
    decoded = a2b_base64(value + b"==") if _BASIC_CREDENTIALS.fullmatch(value) else b""
    return b":" in decoded and min(decoded) >= ord(" ") and not values.is_word(value)


_CONNECT = "(?:(?:PDO|mysqli)(?:->__construct)?|mysqli?_(?:real_)?connect|getConnection)"
_URL_START = r":\\*/\\*/"
_LINK_PURPOSE = (
    r"(?:password|reset|recover|forgot|invit|join|verif|confirm|activat|magic|unlock|unsubscribe"
    r"|(?:web)?hook|token|share)"
)

RULES = (
    Rule(
        category="connection-string",
        # The user and host stay: they say which connection failed.
        pattern=r"""://[^\s:/?#"'\[]*:((?:[^\s":]|:+[^\s":/]|:+/[^\s"/])*:*)@""",
        hints=(rf"""{_URL_START}[^\s:/?#"'\[]*:[^\s"]*@""",),
        is_local=True,
        confirm=_url_password,
        hides=(
            "mysql://shop:«…9»@db.example.com/a",
            "rediss://:«p@s#s»@cache:6380",
            "ftp://u:«a/b+c»@files",
            "amqp://u:«12/a@b?c»@mq",
            "https://u:«a»@npm.example/@shop/a@1",
        ),
        keeps=("https://example.com:8443/@me", "ssh://git@forge:22/repo", "amqp://app:***@mq"),
    ),
    Rule(
        category="connection-string",
        # A token may stand in the place of the user, and in the complaint about a header that ends in a line end.
        pattern=r"://([\w.~+=-]{16,})(?::|:x-oauth-basic)?@|(?:Basic with user|header value:?) b?'([\w.~+/=-]+)",
        hints=(rf"{_URL_START}[\w.~+=-]+(?::|:x-oauth-basic)?@", r"(?:Basic with user|header value:?) b?\\*'"),
        is_local=True,
        confirm=only(values.looks_generated),
        hides=("https://«…32»@errors.example.com/7",),
        keeps=("ssh://continuous-integration@forge/repo",),
    ),
    Rule(
        category="connection-string",
        pattern=r"""\w:([^\s"]+)@(?:tcp[46]?|unix)\(""",
        hints=(r"@tcp[46]?\(", r"@unix\("),
        is_local=True,
        hides=("shop:«…9»@tcp(db:3306)/shop",),
        keeps=("shop@tcp(db:3306)/shop",),
    ),
    Rule(
        category="connection-string",
        pattern=r"""(?i)(?:jdbc:oracle:\w+:|\b(?:sqlplus|expdp|impdp)(?: -\w+)* )"""
        r"""\w+/(?:"([^"\n]+)"|([^\s"]+))@""",
        hints=(r"(?i)jdbc:oracle:\w+:\w+\\*/", r"(?i)(?:sqlplus|expdp|impdp) [^\n]*@"),
        hides=("jdbc:oracle:thin:shop/«…9»@//db:1521/x", "sqlplus -s shop/«…9»@orcl"),
        keeps=("jdbc:oracle:thin:@db:1521/x",),
    ),
    Rule(
        category="connection-string",
        # A stack trace or a line of code shows a driver's arguments: address, user and password.
        pattern=rf"""{_CONNECT}\((?:(?:'[^'\n]*'|"[^"\n]*"|[$\w]+), ?){{2}}(?:'([^'\n]+)'|"([^"\n]+)")""",
        hints=(rf"{_CONNECT}\([^\n]*,[^\n]*,",),
        hides=("PDO->__construct('mysql:host=db', 'shop', '«a b»')",),
        keeps=("PDO->__construct('mysql:host=db', 'shop', Object(SensitiveParameterValue))",),
    ),
    Rule(
        category="bearer",
        pattern=r"""(?i)bearer(?:[ \t+]+|: ?)["']?([\w.~+/|:-]{11,}[\w~+/-]=*)""",
        hints=(r"""(?i)bearer(?:[ \t+:]|\\+t)+\\*["']?[\w.~+/|:\\-]{12}""",),
        is_local=True,
        confirm=only(_is_no_english),
        hides=("sent bearer «…12».", "Bearer «…20/…20==»"),
        keeps=("Bearer authorization is missing", "Bearer TOKEN_NOT_FOUND", "Bearer realm=api"),
    ),
    Rule(
        category="authorization",
        pattern=r"\b(?:Basic|basic|BASIC)[ +]([A-Za-z0-9+/]{8,}={0,2})",
        hints=(r"(?:Basic|basic|BASIC)[ +][A-Za-z0-9+/\\]{8}",),
        is_local=True,
        confirm=only(_is_login),
        hides=("sent Basic «" + "YTpi" * 3 + "»",),
        keeps=("Basic configuration loaded",),
    ),
    Rule(
        category="signed-url",
        pattern=r"(?i)[?&;](?:[\w-]*signature|sig|hmac)=([\w%+/=.~-]{8,})",
        hints=(r"(?i)[?&;](?:[\w-]*signature|sig|hmac)=[\w%+/=.~\\-]{8}",),
        hides=("/a?se=2026&sig=«…40%3D»&sp=r", "/a?X-Goog-Signature=«…64»"),
        keeps=("/kill?sig=TERM",),
    ),
    Rule(
        category="signed-url",
        pattern=r"(?i)[?&#](?:code|key|ticket|code_verifier|SAMLResponse|assertion)=([\w%+/=.~-]{16,})",
        hints=(r"(?i)[?&#](?:code|key|ticket|code_verifier|SAMLResponse|assertion)=[\w%+/=.~\\-]{16}",),
        is_local=True,
        confirm=only(lambda value: not values.is_prose(value)),
        hides=("/callback?code=«…30»&state=1", "/maps?q=x&key=«…24»"),
        keeps=("/errors?code=CONNECTION_WAS_REFUSED", "/a?code=404"),
    ),
    Rule(
        category="signed-url",
        # Whoever has the link can use it.
        pattern=rf"""(?i)[/._-]{_LINK_PURPOSE}[\w.-]*((?:/[\w.~=%@+:-]+)+)""",
        hints=(
            rf"""(?i)[/._-]{_LINK_PURPOSE}[\w.-]*\\*/(?:[\w.~=%@+:\\/-]*/)?[\w.~=%+:@-]*"""
            rf"""(?:[a-z0-9]{{16}}|[0-9a-f]{{4}}-[0-9a-f]{{12}}|(?-i:{values.JUMBLE}))""",
        ),
        is_local=True,
        read=_link_tokens,
        hides=("GET /account/reset-password/MQ/«c3x7k2-…32»/", "/invitations/«…24»/accept", "/hooks/catch/12/«…20»"),
        keeps=("/password/reset/confirmation-was-sent", "/webhooks/7f3a9c2e-1b4d-4e8f-a6c0-5d2b8e9f1a37/deliveries"),
    ),
    Rule(
        category="cookie",
        pattern=rf"""(?i)(?:^|[^\w.-]|-D)(?:{names.HANDLE_NAMES})["']?(?:=|: ?| =>? )["']?([\w+/=.%~-]{{16,}})""",
        hints=(
            rf"""(?i)(?:sess(?:ion)?|sid|login|(?:\b|\\[nrt])key)\\*["']? ?(?:[=:] ?|=> )\\*["']?"""
            rf"""(?:[\w+/=.%~\\-]*(?:[a-z0-9]{{16}}|(?-i:{values.JUMBLE}))|\[)""",
        ),
        confirm=_handle,
        hides=("session=«…26» ok", '{"sid": "«…20»"}', "key=«…32»"),
        keeps=(
            "key=shop/web-7d9f8b6c5d-x2x7q",
            "sid=42",
            "key=2ea0ena1qnhhht3tpv0wsktfb",
            "session=7f3a9c2e-1b4d-4e8f-a6c0-5d2b8e9f1a37",
        ),
    ),
    Rule(
        category="cookie",
        # A line of a cookie jar, and what clients say when they keep a cookie.
        pattern=r"""(?:\t|#011)(?:TRUE|FALSE)(?:\t|#011)\d+(?:\t|#011)[^\s#]+(?:\t|#011)([^\s"]+)"""
        r"""|[Cc]ookie [\w.-]+="?([^\s";]{8,})|\[expiry [^\]\n]+\] \S+ (\S+)""",
        hints=(r"(?:TRUE|FALSE)(?:\t|\\+t|#011)\d+(?:\t|\\+t|#011)", r"[Cc]ookie [\w.-]+=", r"\[expiry "),
        confirm=only(values.is_out_of_place),
        hides=("shop.example\tFALSE\t/\tTRUE\t0\tvisit\t«…9»", 'Added cookie visit="«…9»" for shop.example'),
        keeps=("7\tTRUE\t12\tcart\tclosed", "dropped cookie domain=shop.example"),
    ),
    Rule(
        category="password",
        pattern=r"""(?i)(?:identified (?:with \w+ )?by (?:password )?|set password for \S+ ?= ?)"""
        r"""(?:'((?:[^'\n]|'')+)'|"([^"\n]+)"|(?-i:([^\s"'\\;a-z][^\s"'\\;]*|[a-z]+[A-Z0-9][^\s"'\\;]*)))""",
        hints=(r"(?i)identified (?:with \w+ )?by ", "(?i)set password for"),
        hides=("CREATE USER shop IDENTIFIED BY '«it''s»';", "alter user shop identified by «tiger7»;"),
        keeps=("host identified by name",),
    ),
)
