"""What the operator chose to hide."""

from dataclasses import dataclass, field

ADDRESSES = ("email", "ipv4", "ipv6")
CATEGORIES = (
    *ADDRESSES,
    "bearer",
    "jwt",
    "api-key",
    "aws-key",
    "slack-token",
    "gh-pat",
    "openai-key",
    "private-key",
    "connection-string",
    "ssn",
    "credit-card",
    "password",
    "authorization",
    "cookie",
    "signed-url",
    "vendor-token",
    "iban",
    "phone",
    "secret",
)


@dataclass(frozen=True)
class Policy:
    key: bytes = field(repr=False)
    enabled: bool = True
    unmask: frozenset[str] = frozenset()
    extra: tuple[tuple[str, str], ...] = ()
    pseudonyms: bool = True
