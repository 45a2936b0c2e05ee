"""Credentials that announce themselves by their shape."""

import re

from loglens.masking.rules import values
from loglens.masking.rules.rule import WORD_START, Rule
from loglens.masking.rules.vendors import VENDORS
from loglens.raw_lines import Span

_BODIES = {
    prefix: (characters, least) for prefixes, characters, least in VENDORS.values() for prefix in prefixes.split()
}
# A token may go on in dotted parts, and end in padding.
_TAIL = r"(?:\.[\w-]{8,}+|\.\d\d\b)*+(?:={1,2}+\w{8,}+|={0,2})"


def _unless_words(data: bytes, start: int, end: int) -> Span | None:
    return None if data[start:end].islower() and values.is_name(data[start:end]) else (start, end)


def _with_body(data: bytes, start: int, end: int) -> Span | None:
    """RE2 would take milliseconds to read a match out of one pattern for all vendors, so it finds only the prefix."""
    characters, least = _BODIES[data[start:end].decode()]
    body = re.compile(f"{characters}{{{least},}}+{_TAIL}".encode()).match(data, end)
    return body and _unless_words(data, start, body.end())


def _hint(prefix: str) -> str:
    """The shortest prefixes also occur in ordinary names."""
    opening = re.escape(prefix) + f"{_BODIES[prefix][0]}{{10}}" * (len(prefix) <= 4)
    return opening.replace("/-]", r"/\\-]").replace("//", r"\\*/\\*/")


RULES = (
    Rule(
        category="vendor-token",
        pattern=rf"(?:\b|_)({'|'.join(map(re.escape, _BODIES))})",
        hints=tuple(map(_hint, _BODIES)),
        is_local=True,
        confirm=_with_body,
        hides=("got «sk_live_…24», retrying", "«SG.…22.…43».", "«glpat-…27.01.…9»", "«dapi" + "0f" * 16 + "»"),
        keeps=("npm_config_registry", "pscale_connection_pool_maximum_idle_size", "hf_xet"),
    ),
    Rule(
        category="vendor-token",
        # These have their sign inside or at the end: Entra ID, Telegram, Airtable, Mailchimp, Terraform and 1Password.
        pattern=r"([\w~.-]{3}\dQ~[\w~.-]{30,})|\d{6,12}:(AA[\w-]{30,})|\b(pat\w{14}\.[0-9a-f]{64})"
        r"|\b([0-9a-f]{32}-us\d\d?)\b|(\w{14}\.atlasv1\.[\w=-]{60,})|\b(A3(?:-[A-Z0-9]{5,11}){5,6})",
        hints=(r"\dQ~", r"\d\d\d:AA", r"pat\w+\.[0-9a-f]{8}", r"[0-9a-f]{4}-us\d", r"\.atlasv1\.", r"A3-[A-Z0-9]{5}"),
        is_local=True,
        hides=("client «abc8Q~…34»", "/bot1234567890:«AA…33»/getMe", "«" + "0f" * 16 + "-us14»"),
        keeps=("FAQ~1.TXT", "1234567890:AAB"),
    ),
    Rule(
        category="jwt",
        # Two more parts make it an encrypted token; a clipped one may have lost its signature.
        pattern=r"eyJ[\w-]{5,}={0,2}\.[\w-]*={0,2}\.[\w-]*(?:\.[\w-]{8,}\.[\w-]{8,})?|eyJ[\w-]{5,}\.eyJ[\w-]*",
        hints=(r"eyJ[\w=-]*\.",),
        is_local=True,
        hides=("id «eyJ…20.eyJ…40.…43».", "«eyJ…20.eyJ…40.» unsigned", "«eyJ…20..…16.…60.…22»"),
        keeps=("eyJ…30", "surveyJob.run"),
    ),
    Rule(
        category="aws-key",
        pattern=r"A(?:KIA|SIA|ROA|IDA|BIA|CCA|3T[A-Z0-9])[A-Z0-9]{16,}",
        hints=("A(?:KIA|SIA|ROA|IDA|BIA|CCA|3T)[A-Z0-9]{8}",),
        is_local=True,
        hides=("scope «AKIA" + "Q7" * 8 + "»/20260901",),
        keeps=("ASIA_PACIFIC_SOUTHEAST_1",),
    ),
    Rule(
        category="slack-token",
        pattern=r"(?:xox[a-z]|xoxe\.xox[a-z]|xapp)-[A-Za-z0-9-]{8,}"
        r"|hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{16,})",
        hints=("xox[a-z]-", "xapp-", r"hooks\.slack"),
        is_local=True,
        hides=("«xoxb-12-34-…24»", "https://hooks.slack.com/services/«T…8/B…8/…24»"),
        keeps=("xoxo-bye",),
    ),
    Rule(
        category="gh-pat",
        pattern=r"gh[oprsu]_[A-Za-z0-9]{16,}|github_pat_\w{16,}",
        hints=("gh[oprsu]_", "github_pat_"),
        is_local=True,
        hides=("«ghp_…36»", "«github_pat_…22_…59»"),
        keeps=("highs_and_lows", "github_pat_name"),
    ),
    Rule(
        category="openai-key",
        pattern=r"(?:\b|_)(sk-[\w-]{16,})",
        hints=(rf"{WORD_START}sk-",),
        is_local=True,
        confirm=_unless_words,
        hides=("«sk-…48»", "«sk-proj-…20_…20-…20»"),
        keeps=("disk-pressure-eviction-threshold", "sk-learn-model-registry"),
    ),
    Rule(
        category="private-key",
        # A whole PEM file in base64, as Kubernetes stores it.
        pattern=r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{40,}={0,2}",
        hints=("LS0tLS1C",),
        hides=("tls: «LS0tLS1CRUdJTi…90==»",),
        keeps=("LS0tLS1CRUdJTi",),
    ),
    Rule(
        category="password",
        pattern=r"\B(\$(?:2[abxy]|argon2(?:id|i|d)|scrypt|pbkdf2[\w-]*|apr1|[156y])\$[\w./+=,$-]{20,}[\w./+=])"
        r"|pbkdf2_sha\d+\$[\w./+=$]{20,}",
        hints=(r"\$2[abxy]\$", r"\$[156y]\$", r"\$argon2", r"\$scrypt", r"\$pbkdf2", "pbkdf2_sha", r"\$apr1"),
        is_local=True,
        hides=("hash «$2b$12$…53»", "«$argon2id$v=19$m=65536,t=3,p=4$…22$…43»"),
        keeps=("Outer$1$InnerClassWithALongName.run",),
    ),
)
