"""Secrets given to a command by flag, position or pipe, or sent in a line-based protocol.

A flag that names its secret, such as `--password`, needs no rule here: see assignments.py.
"""

import re

from loglens.masking.rules import names, values
from loglens.masking.rules.extents import Reading, read_whole
from loglens.masking.rules.rule import Rule, last_group
from loglens.raw_lines import Span

# Between two arguments, on a command line, in a printed list or in an audit record.
_GAP = r"""(?:[ \t]* \\\r?\n[ \t]*|[ \t]+|["'](?:, ?| )["']|" a\d+=")"""
_ESCAPED_GAP = r"""(?:[ \t\r\n"',\\]|\\[nrt]|a\d+=)+"""
# An argument ends at a space, or at a quote that closes a string.
_BARE = r"""(?:[^\s"'\\]|["'\\]+[^\s"'\\,;:)\]}n])"""
_QUOTED = r"""(?:"([^"\n,][^"\n]*)"|'([^'\n,][^'\n]*)')"""
_SECRET = rf"""(?:{_QUOTED}|([^\s"'\\]{_BARE}*))"""
_OPERAND = rf"""(?:{_QUOTED}|([^\s"'\\|<>&;/-]{_BARE}*))"""
_SKIPPED = rf"""(?:"[^"\n,][^"\n]*"|'[^'\n,][^'\n]*'|[^\s"'\\|<>&;-]{_BARE}*){_GAP}"""
_OPTIONS = rf"(?:-[\w=-]+{_GAP})*"
_SAME_COMMAND = r"(?:[^\n|;&]| \\\r?\n)*?"
_THEN = rf"""{_SAME_COMMAND}(?:[ \t"']|\\t)"""
_PRINTER = r"""\b(?:echo(?: -[ne]+)*|printf(?: ["']?%s(?:\\n)?["']?)?|yes) +"""
# Commands that read a secret from their standard input.
READS_A_SECRET = (
    r"--(?:password-stdin|with-token|passphrase-fd|stdin-?pass)"
    r"|passw(?:or)?d[\w-]*[ =](?:--stdin|-s\b|/dev/stdin)|--password[\w-]*[ =]-(?:[^\w-]|$)"
    r"|chpasswd|sudo -\w*S\b|\bkinit\b|cryptsetup (?:luks|open)|secrets? (?:create|set|put|versions add) |vault login -"
)
_SENT = r"(?:>|Command:|\*cmd\*|\*put\*|C:|send:)"
SMTP_PROMPT = "UGFzc3dvcmQ6"
_PORTS = re.compile(rb"[\d.:\x80-]++(?:/[a-z]{3})?")
_MECHANISM = re.compile(rb"[A-Z-]{3,20}+\d{1,3}+")
_SENTENCE_GOES_ON = re.compile(
    rb"(?i:fail|error|succe|requir|denied|reject|expir)[a-z]{0,8}+(?![^\s:.,\"])|[a-z]{1,16}+ [a-z]{2}|[a-z_]{1,16}+=\w"
)


def _not_a_sentence(data: bytes, start: int, end: int) -> Span | None:
    """A command's name also turns up in messages about it."""
    is_bare = data[start - 1] not in b"\"'"
    return None if is_bare and _SENTENCE_GOES_ON.match(data, start) else (start, end)


def _odd_or_quoted(data: bytes, start: int, end: int) -> Span | None:
    value = data[start:end]
    is_secret = data[start - 1] in b"\"'`\n" or (values.is_out_of_place(value) and not _MECHANISM.fullmatch(value))
    return (start, end) if is_secret else None


def _neither_port_nor_word(data: bytes, start: int, end: int) -> Span | None:
    is_secret = values.is_out_of_place(data[start:end]) or data.count(b"-", start, end) > 2
    return (start, end) if is_secret and not _PORTS.fullmatch(data, start, end) else None


def _after_user(data: bytes, start: int, end: int) -> Span | None:
    """chpasswd reads user:password."""
    if b"chpasswd" in data[max(0, start - 64) : end + 64]:
        start = data.find(b":", start, end) + 1 or start
    return (start, end)


def _setting(data: bytes, spans: list[Span]) -> Reading:
    """The same verbs stand in sentences: "set API_KEY first", or "add secret shop-db-7"."""
    name, (start, end) = data[slice(*spans[1])], last_group(spans)
    kind, value = names.kind_of(name, assigned=False), data[start:end]
    if kind is None:
        is_secret = False
    elif name.isalpha() and name.islower() and kind.category != "password":
        is_secret = values.looks_generated(value)
    else:
        is_certain = data[start - 1] in b"\"'" or data.startswith((b"setx", b"setenv", b"ENV"), spans[0][0])
        is_secret = is_certain or (not values.is_word(value) and not values.ASSIGNMENT.match(value))
    return read_whole(kind, data, start, end) if kind and is_secret else ([], spans[1][1])


def _flag(programs: str, flag: str, example: str, *, gap: str = _GAP) -> Rule:
    """The argument of `flag` is secret for these programs, and is something else for others."""
    return Rule(
        category="password",
        pattern=rf"\b(?:{programs.replace(' ', _GAP)})\b{_THEN}{flag}{gap}{_SECRET}",
        hints=(rf"(?:{programs.replace(' ', _ESCAPED_GAP)})\b{_THEN}{flag}",),
        confirm=lambda data, start, end: None if data.startswith(b"--", start) else (start, end),
        hides=(example,),
        keeps=("docker run -p 80:80 web", "mysql -P3306 -p shop", "redis-cli -p 6379"),
    )


def _user_and_password(programs: str, flag: str, separator: str, *examples: str) -> Rule:
    user = rf"""[^\s{separator}"']*{separator}"""
    return Rule(
        category="password",
        pattern=rf"""\b(?:{programs})\b{_THEN}(?:{flag})(?:["'], ?|[ \t]+|=)?"""
        rf"""(?:"{user}([^"\n]+)"|'{user}([^'\n]+)'|{user}({_BARE}+))""",
        hints=(rf"(?:{programs})\b{_THEN}(?:{flag})",),
        confirm=lambda data, start, end: None if data.startswith(b"//", start) else (start, end),
        hides=examples,
        keeps=("curl -u ci https://example.com", "docker run -u 1000:1000"),
    )


def _operand(command: str, position: int, example: str) -> Rule:
    """The secret is the operand at `position`, counted from 1, after `command` and its options."""
    return Rule(
        category="password",
        pattern=rf"\b(?:{command.replace(' ', _GAP)}){_GAP}{_OPTIONS}"
        rf"{(_SKIPPED + _OPTIONS) * (position - 1)}{_OPERAND}",
        hints=(rf"""(?:{command.replace(" ", _ESCAPED_GAP)})[ \t"'\\]""",),
        confirm=_not_a_sentence,
        hides=(example,),
        keeps=(example.partition("«")[0] + "failed",),
    )


RULES = (
    _flag(r"mysql\w*|mariadb[\w-]*|7z[az]?|(?:un)?rar", "-p", "mysqldump -u root \\\n  -p«…9» shop", gap=""),
    _flag(
        r"sshpass|mongo(?:sh|dump|restore|export|import)?|cqlsh|beeline|twine|useradd|usermod|[a-z]+-keychain"
        r"|(?:docker|podman|buildah|skopeo|crane|oras|nerdctl|az|oc|cf|argocd|fly|registry) login",
        "-p",
        "docker login -u ci -p «…9» registry",
        gap=f"{_GAP}?",
    ),
    _flag(
        r"[io]sql|sqlcmd|bcp|tsql|ipmitool|(?:un)?zip|mosquitto_[ps]ub|ssh-keygen|security import", "-P", "bcp -P «…9»"
    ),
    _flag("(?:redis|valkey|keydb)-(?:cli|benchmark)", "-a", "redis-cli -h db -a «…9» ping"),
    _flag(r"ldap[a-z]+|smbpasswd|add-[a-z]+-password", "-w", "ldapsearch -D cn=admin -w «…9»"),
    _flag("ldappasswd|slappasswd", "-s", "slappasswd -s «…9»"),
    _flag("ssh-keygen", "-N", "ssh-keygen -t rsa -N '«two words»'"),
    _flag("openssl|nuget push", "-[kK]", "openssl enc -aes256 -k «…9»"),
    _flag("snmp[a-z]+", "-[cA]", "snmpwalk -v2c -c «…9» router"),
    _flag("snmp[a-z]+", "-X", "snmpget -v3 -X «…9» router"),
    _flag("(?i:signtool|schtasks|psexec|certutil)", r"(?:\\*/|-)(?i:r?p)", "signtool sign /f a.pfx /p «…9» a.exe"),
    _flag(
        "secrets? (?:set|create|put|update)|put-parameter|set-secret",
        "(?:--(?:value|body|string-value|data)|-b)",
        "put-parameter --name db --value «…9»",
        gap=f"(?:=|{_GAP})",
    ),
    Rule(
        category="password",
        # Whatever the program, -p after a user is a password unless it is a port.
        pattern=rf"""[ \t"']-u{_GAP}{_SKIPPED}-p{_GAP}{_OPERAND}""",
        hints=(rf"-u{_ESCAPED_GAP}[^\n]*-p{_ESCAPED_GAP}",),
        confirm=_neither_port_nor_word,
        hides=("upload -u bo -p «…9»",),
        keeps=("run -u 1000 -p 8080:80", "mysql -u root -p shop_prod"),
    ),
    _user_and_password(
        "curl|etcdctl",
        "-[a-zA-Z]*[uU]|--(?:proxy-)?user",
        ":",
        "curl -su ci:«…9» https://x",
        "curl --user 'ci:«two words»'",
        '["curl","-u","ci:«a b»"]',
    ),
    _user_and_password("smbclient|rpcclient|smbget|samba-tool", "-U|--user", "%", "smbclient //a/b -U bo%«…9»"),
    _user_and_password("lftp", "-u", ",", "lftp -u bo,«…9» files"),
    _operand("htpasswd -[a-mo-zA-Z0-9]*b[a-mo-zA-Z0-9]*|mosquitto_passwd (?:-c )?-b", 3, "htpasswd -bc users bo «…9»"),
    _operand(r"htpasswd -(?:\w*n\w*b|\w*b\w*n)\w*|wpa_passphrase|cf auth|net user", 2, "htpasswd -nbB bo «…9»"),
    _operand("rabbitmqctl (?:add_user|change_password|authenticate_user)", 2, "rabbitmqctl add_user bo «…9»"),
    _operand(r"net use \S+ (?:\S+ )?/(?i:user):\S+", 1, "net use Z: //nas/a /user:bo «…9»"),
    _operand(
        r"snmp-server community|(?:tacacs|radius)-server key(?: \d)?|enable (?:secret|password)(?: \d)?"
        r"|username \S+ (?:privilege \d+ )?(?:secret|password) \d|pre-shared-key|wpa-psk",
        1,
        "snmp-server community «…9» RW",
    ),
    _operand("mc (?:alias set|config host add|admin user add)", 4, "mc alias set s3 http://s3 shop «…9»"),
    _operand(
        r"vault (?:login|unwrap|operator unseal)|encrypt_string|ConvertTo-SecureString|openssl passwd|mkpasswd"
        r"|requirepass|masterauth|add-authtoken|mysqladmin (?:-\S+ (?:\w+ )?)*password",
        1,
        "vault operator unseal «…44»",
    ),
    Rule(
        category="password",
        pattern=rf"\b(?i:set|setx|setenv|config|put|env|add|export){_GAP}{_OPTIONS}"
        rf"""["']?(?:[\w./:@-]*[/:])?([\w.-]*(?i:{names.STEM_TO_END}))["']?"""
        rf"""{_GAP}(?:{_QUOTED}|([^\s"'\\=:-]{_BARE}*))""",
        hints=(
            rf"""(?i)(?:set|setx|setenv|config|put|env|add|export)[ \t"',\\]+(?:-[\w=-]+[ \t"',\\]+)*"""
            rf"""[\w./:@\\-]*{names.STEM}[\w.-]*\\*["']?(?:[ \t]|\\t|, ?\\*["'])""",
        ),
        needs_name=True,
        read=_setting,
        hides=("config set db.password «…9»", "setx DB_PASSWORD «hunter»", 'secrets set "Db:Password" "«a b»"'),
        keeps=("cannot set password for bo", "config set token_ttl 300", "set API_KEY first", "add secret shop-db-7"),
    ),
    Rule(
        category="password",
        pattern=rf"""-pass(?:in|out|word)?{_GAP}["']?pass:({_BARE}+)|--from-literal[= ]["']?[\w.-]+={_SECRET}""",
        hints=(r"""-pass(?:in|out|word)?[ \t"',\\]+pass:""", "--from-literal"),
        confirm=lambda data, start, end: (
            None if b"configmap" in data[max(0, start - 200) : start].rpartition(b"\n")[2] else (start, end)
        ),
        hides=("openssl rsa -passin pass:«…9»", "create secret generic db --from-literal=url=«…9»"),
        keeps=("openssl rsa -passin env:KEY", "create configmap db --from-literal=mode=fast"),
    ),
    Rule(
        category="password",
        # A shell's trace prints the commands of a pipeline on lines of their own.
        pattern=rf"{_PRINTER}{_OPERAND}(?: *\|[^\n|;&]*?|\r?\n\++ [^\n|;&]*?)(?:{READS_A_SECRET})",
        hints=(READS_A_SECRET,),
        confirm=_after_user,
        hides=("echo «…9» | podman login --password-stdin", "+ echo 'bo:«a b»'\n+ chpasswd"),
        keeps=("echo done | tee log", 'echo "$TOKEN" | gh auth login --with-token'),
    ),
    Rule(
        category="password",
        pattern=rf"(?:{READS_A_SECRET})[^\n|;&]*?(?:<<< ?|\r?\n\++ {_PRINTER}){_OPERAND}",
        hints=(READS_A_SECRET,),
        confirm=_after_user,
        hides=("sudo -S id <<< '«a b»'", "+ crane auth --password-stdin\n+ echo «…9»"),
        keeps=("sudo -S id < file",),
    ),
    Rule(
        category="password",
        # Redis as its monitor, its clients and its wire protocol write it, with or without a user; also SMTP.
        pattern=r"""(?i:"auth")(?: "[^"\n]*")? "([^"\n]+)\""""
        r"""|(?i:\$4\r?\nauth)\r?\n(?:\$\d+\r?\n[^\r\n]*\r?\n)?\$\d+\r?\n([^\r\n]+)"""
        r"""|(?i:["'`]auth["'`],? (?:args: ?\[|with args beginning with:)) ?(?:["'][^"'\n]*["'],? )?["'`]([^"'`\n]+)"""
        r"""|\bAUTH["']?,? (?:(?:default|PLAIN|LOGIN|XOAUTH2|[a-z_-]+) )??"""
        rf"""(?:{_QUOTED}|([^\s"'\\]*[\d!@#$%+=]{_BARE}*))""",
        hints=(
            r"""(?i)["'`]auth\\*["'`](?: \\*"|,? args|,? with args)|\$4(?:\s|\\+[rnt])+auth""",
            r"""AUTH\\*["']?,? (?:[\w-]+ )?[^\s]*[\d!@#$%+="']""",
        ),
        confirm=_odd_or_quoted,
        hides=('"auth" "bo" "«a b»"', "AUTH default «…9»", "$4\r\nAUTH\r\n$6\r\n«hunter»\r\n", "AUTH PLAIN «…20»"),
        keeps=("NOAUTH Authentication required", "AUTH failed", "250-AUTH LOGIN PLAIN XOAUTH2", "AUTH CRAM-MD5"),
    ),
    Rule(
        category="password",
        # An SMTP server asks for "Password:" in base64, and the client's next line ends in the answer.
        pattern=rf"""(?:{SMTP_PROMPT}[^\n]*\n[^\n]*?)+[ '"]([A-Za-z0-9+/]{{6,}}={{0,2}})(?:\\r\\n)?['"]?\r?(?m:$)""",
        hints=(SMTP_PROMPT,),
        confirm=lambda data, start, end: None if (end - start) % 4 or values.is_word(data[start:end]) else (start, end),
        hides=(f"< 334 {SMTP_PROMPT}\n> «…11=»\n< 235 accepted",),
        keeps=(f"< 334 {SMTP_PROMPT}\nconnection timedout",),
    ),
    Rule(
        category="password",
        # FTP and POP, IMAP, a Redis ACL, .netrc and .pgpass.
        pattern=rf"""(?:{_SENT} b?["']?PASS |\b[A-Za-z]+\d+ LOGIN \S+ |(?i:acl setuser) [^\n>]*>"""
        rf"""|\bmachine \S+ login \S+ password |:(?:5432|6432):[\w*-]+:[\w*-]+:){_SECRET}""",
        hints=(
            rf"""{_SENT} b?\\*["']?PASS |[A-Za-z]\d+ LOGIN |(?i:acl setuser) |machine \S+ login """
            r"|:[56]432:[\w*-]+:[\w*-]+:",
        ),
        confirm=_not_a_sentence,
        hides=(
            "> PASS «hunter»",
            'KILN1 LOGIN bo "«a b»"',
            "machine a login bo password «hunter»",
            "db:5432:shop:bo:«…9»",
        ),
        keeps=("PASS src/cart.test.js", "login with password failed", "Invalid username or password provided"),
    ),
)
