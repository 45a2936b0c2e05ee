"""Email and IP addresses, and the look-alikes that are spared."""

import re
from socket import AF_INET6, inet_pton

from loglens.masking.policy import RANDOM_TOKEN
from loglens.masking.rules.rule import Rule
from loglens.masking.views import CASED_LETTER, UNCASED_LETTER
from loglens.raw_lines import Span

_NOT_A_MAILBOX = re.compile(
    rb"@(?:[\w.-]{1,200}\.(?:service|socket|timer|mount|slice|scope|target|device|png|jpe?g|gif|svg|webp|avif)"
    rb"|v?\d{1,9}\.\d{1,9}\.\d{1,9}[.-][\w.-]{1,64})\Z"
)
_SSH_ALGORITHM = re.compile(
    rb"(?:aes|chacha|hmac|umac|curve|ssh-|sk-|rsa-|ecdsa|sntrup|mlkem|zlib|kex-|rijndael|hostkeys|keepalive"
    rb"|no-more-|publickey-)[\w.-]{0,64}+@(?:openssh\.com|libssh\.org|lysator\.liu\.se)\Z"
)
_PRODUCT = re.compile(rb"(?<![\w/.-])(?:[A-Z][A-Za-z]{1,24}+/|[Vv]ersion[=: ] ?)\Z")
_BROWSER = re.compile(rb"(?:Chrome|Chromium|CriOS|Edg[eA]?|OPR|Opera|Firefox|Safari|Browser|Vivaldi)/\Z")
# Without one of these, no rule here looks beyond the spaces or quotes on each side of an address.
WORD_OF_CONTEXT = r"(?i)version|\bver\b|release|build|firmware|revision|grad|bump|:: port|[a-z]\d?  +\d\."
# What says that four numbers are a version, right before them or before the first of two.
_VERSION_WORD = re.compile(
    rb"""(?i)(?:(?:version|\bver\.?|\brelease|\bbuild|\bfirmware|\brevision)"""
    rb"""(?: is| was| (?:updated|changed)(?: from| to))?["']?[ :=>]{1,3}+["'(]?"""
    rb"""(?:[\d.]{1,24}+["']? (?:to|->|=>) ["']?)?"""
    rb"""|(?:[a-z\]]|[a-z]\d\d)(?<!ip)(?<!addr)(?<!src)(?<!dst)(?<!host)[=~<>]="""
    rb"""|(?:upgrad|downgrad|\bbump)[a-z]{0,3}+ (?!conn|req|sess|client)(?:[\w./-]{1,40}+ )?"""
    rb"""(?:from (?:[\d.]{1,24}+ to )?|to ))\Z"""
)
_VERSION_HINT = re.compile(rb"version|ver\b|release|build|firmware|revision|grad|bump|[=~<>]=")
_VERSION_CONTROL_USERS = (b"git", b"hg")
_WILDCARD = re.compile(rb"(?<=(?<![\w\])])\[)::\]|(?<![\w:]):::\d{1,5}+(?![\w:])|(?<= ):: port \d")
_PORT = re.compile(rb":\d")
_RELEASE_SUFFIX = re.compile(rb"-[A-Za-z]|\.(?:RELEASE|Final|jar|pom|nupkg|whl|zip|t?gz|tar|gem|el\d|x86)")
_SMALL_NUMBERS = re.compile(rb"(?!(\d)\.\1\.(\d)\.\2\Z)\d(?:\.[0-4]?\d){3}")
_PACKAGE = re.compile(rb"(?:[A-Za-z][a-z]|~|(?:[a-z]|[a-z]\d)(?:[_-]| {2,80}+))\Z")
_REVISION = re.compile(rb"-\d{1,2}+(?!\d|(?:\.\d{1,3}+){3})|[+~][a-z]")
_NETWORK_WORD = re.compile(rb"(?i)(?:ip|addr|address|host|server|node|peer|dns|client|from|eth\d)(?:[_-]| *+)\Z")
_HOST_PREFIXES = (b"ip-", b"ec2-", b"host-")
_DOMAIN = re.compile(rb"(?:\.[a-z][a-z0-9-]{0,62}+){2}(?<!\.gz)")
_MORE_NUMBERS = re.compile(rb"\w|[.-]\d")
_MAPPED_PREFIX = bytes(10) + b"\xff\xff"
_LONGEST_IPV6_RUN = 64


def canonical(category: str, address: str) -> str:
    """One spelling for each address, so that it has one pseudonym."""
    if category == RANDOM_TOKEN:
        return address
    if category == "email":
        return address.lower()
    if category == "ipv4":
        address = address.replace("-", ".")
        padded = address[0] == "0" or ".0" in address
        return ".".join(str(int(part)) for part in address.split(".")) if padded else address
    packed = inet_pton(AF_INET6, address)
    return ".".join(map(str, packed[12:])) if packed.startswith(_MAPPED_PREFIX) else packed.hex()


def _email(data: bytes, start: int, end: int) -> Span | None:
    if data[end : end + 1].isalnum():
        return None
    at = data.index(b"@", start)
    if (
        data[start:at] in _VERSION_CONTROL_USERS
        or _NOT_A_MAILBOX.match(data, at, end)
        or _SSH_ALGORITHM.match(data, start, end)
    ):
        return None
    return start, end


def _ipv4(data: bytes, start: int, end: int) -> Span | None:
    parts = data[start:end].split(b".", 5)
    if len(parts) == 5:
        # Packet tools write the port as a fifth part; an OID starts with a single digit.
        if not (2 <= len(parts[0]) <= 3 and 2 <= len(parts[4]) <= 5):
            return None
        end -= len(parts.pop()) + 1
    if len(parts) != 4 or max(map(len, parts)) > 3 or max(map(int, parts)) > 255:
        return None
    before = data[max(0, start - 2) : start]
    if before[-1:] in (b"v", b"V") and not before[:-1].isalpha():
        return None
    if len(parts[0]) == 1 and (_RELEASE_SUFFIX.match(data, end) or _is_package_version(data, start, end)):
        return None
    if before[-1:] in b"/=: \"'(>" and not _PORT.match(data, end):
        window = max(0, start - 28)
        if not data.startswith(b"192.168.", start) and _follows_version_word(data, start):
            return None
        if before[-1:] == b"/" and _BROWSER.search(data, window, start):
            return None
        if parts[3] == b"0" and _PRODUCT.search(data, window, start):
            return None
    return start, end


def _is_package_version(data: bytes, start: int, end: int) -> bool:
    """Small numbers with a package's name or revision. Only one address in 3,000 has numbers so small."""
    if not _SMALL_NUMBERS.fullmatch(data, start, end) or _PORT.match(data, end):
        return False
    before = data[max(0, start - 96) : start]
    return bool(_REVISION.match(data, end) or _PACKAGE.search(before)) and not _NETWORK_WORD.search(before)


def _in_host_name(data: bytes, start: int, end: int) -> Span | None:
    is_whole = not _MORE_NUMBERS.match(data, end) and max(map(int, data[start:end].split(b"-"))) <= 255
    is_host = data.endswith(_HOST_PREFIXES, 0, start) or _DOMAIN.match(data, end)
    return (start, end) if is_whole and is_host else None


def _follows_version_word(data: bytes, start: int) -> bool:
    before = data[max(0, start - 96) : start].lower()
    # The search is slow, and most addresses follow none of its words.
    return bool(_VERSION_HINT.search(before) and _VERSION_WORD.search(before))


def _ipv6(data: bytes, start: int, end: int) -> Span | None:
    if end - start > _LONGEST_IPV6_RUN:
        return None
    if _WILDCARD.match(data, start):
        return start, start + 2
    if data[start - 1 : start].isalnum():
        # The run began inside a label, as in "node:2001:db8::1".
        start = data.index(b":", start) + 1
    elif data[start : start + 1] == b":" and data[start + 1 : start + 2] != b":":
        start += 1
    run = data[start:end]
    # What follows an address may be a port, punctuation, or a word that starts with hex letters.
    shorter = (run.rpartition(b":")[0], run.rpartition(b".")[0])
    for candidate in shorter if data[end : end + 1].isalnum() else (run, *shorter):
        if _is_ipv6(candidate):
            return start, start + len(candidate)
    return None


def _is_ipv6(candidate: bytes) -> bool:
    try:
        inet_pton(AF_INET6, candidate.decode())
    except OSError:
        return False
    # "db::add" is a code path, and "1::2" a slice.
    is_code = not candidate.translate(None, b":abcdefABCDEF") or (len(candidate) <= 4 and candidate != b"::1")
    is_hardware_id = len(candidate) == 23 and candidate[2::3] == b":" * 7
    return not (is_code and b"::" in candidate) and not is_hardware_id


_LETTER = f"A-Za-z{CASED_LETTER}"
_LABEL = f"[{_LETTER}0-9-]+|{UNCASED_LETTER}+"

RULES = (
    Rule(
        category="email",
        # Scripts without case also have no spaces, so their letters do not join a Latin address.
        pattern=rf"(?:[{_LETTER}0-9_][{_LETTER}0-9._%+-]*|{UNCASED_LETTER}+)"
        rf"@(?:(?:{_LABEL})\.)+[{_LETTER}]{{2,24}}",
        hints=("@",),
        confirm=_email,
        hides=("to <«ada.l+x@mail.example.org»>.", "«zoë@bücher.example»", "发给«bo@example.com»失败"),
        keeps=(
            "user@1000.service",
            "icon@3x.webp",
            "aes256-gcm@openssh.com",
            "left-pad@1.3.0-beta.next",
            "Session@4f3a2b",
            "git@forge.example:shop/cart.git",
        ),
    ),
    Rule(
        category="ipv4",
        pattern=r"\d+(?:\.\d+){3,}",
        hints=(r"\d\.\d+\.\d+\.\d",),
        confirm=_ipv4,
        hides=(
            "from «192.0.2.7»:5022.",
            "db/«198.51.100.4»",
            "Gateway/«203.0.113.9»",
            "«192.0.2.7».443 > «192.0.2.8».51234",
            "«192.0.2.1»-«192.0.2.9»",
            "node-«5.6.7.8», nameserver  «1.2.3.4», via  «8.8.4.4»",
        ),
        keeps=(
            "Firefox/115.0.2.1",
            "Version=4.0.0.0",
            "v1.2.3.4",
            "driver version 10.2.0.4 to 11.2.0.3",
            "bump left-pad from 1.2.3.4 to 1.2.3.5",
            "opencv==4.9.0.80",
            "1.3.6.1.2.1",
            "6.6.87.2-generic",
            "300.1.1.1",
            "xz-5.8.1.1 (8.3-0ubuntu0.24.04.8)",
            "alsa-lib    1.2.15.3",
            "socat (1.7.4.4-2) libkiln (2.0.2.3+git7)",
        ),
    ),
    Rule(
        category="ipv4",
        pattern=r"(?:^|[^\w.-]|[A-Za-z]2?-)(\d{1,3}(?:-\d{1,3}){3})",
        hints=(r"\d-\d+-\d+-\d",),
        confirm=_in_host_name,
        hides=("on ip-«192-0-2-7» sshd", "ec2-«192-0-2-7».compute.example", "«192-0-2-7».shop.pod.cluster.local"),
        keeps=("run-26-03-02-09.log", "26-03-02-09.tar.gz", "ip-300-0-2-7"),
    ),
    Rule(
        category="ipv6",
        pattern=r"(?i)[0-9a-f]*(?::[0-9a-f]*){2,}(?:\.\d*)*",
        hints=("::", "(?i):[0-9a-f]+:[0-9a-f]+:[0-9a-f]+:[0-9a-f]+:[0-9a-f]+:"),
        confirm=_ipv6,
        hides=(
            "[«2001:db8::7»]:443",
            "node:«2001:DB8:0:0:0:0:0:7»:2181",
            "«0:0:0:0:0:ffff:192.0.2.1»",
            "«fe80::1»%eth0",
            "on [«::»]:80, «::»:8080 and «::» port 22",
            "peer «::ffff:192.0.2.1»:80 left",
            "lost «2001:db8::7».",
            "«2001:db8::7»: refused",
        ),
        keeps=("cafe::add", "std::f32::MAX", "10:42:07", "00:1b:44:11:3a:b7:02:fe", "x[1::2]", "x[::]", ":: Boot ::"),
    ),
)
