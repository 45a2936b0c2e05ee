"""Checksums and signatures. They are detached, so that a stock tool checks them before any code runs."""

import hashlib
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bundling import BuildError

NAMESPACE = "loglens-release"


def check_can_sign(key: Path) -> None:
    if not key.is_file():
        raise BuildError(f"There is no key at {key}; give --key the path of an SSH private key.")
    if not shutil.which("ssh-keygen"):
        raise BuildError("Signing needs ssh-keygen; install the OpenSSH client, 8.1 or later.")


def seal(bundles: Sequence[Path], key: Path | None) -> None:
    """Write SHA256SUMS beside the bundles and, given a key, sign it and each of them."""
    checksums = bundles[0].with_name("SHA256SUMS")
    lines = [f"{hashlib.sha256(bundle.read_bytes()).hexdigest()}  {bundle.name}\n" for bundle in bundles]
    checksums.write_text("".join(lines), encoding="utf-8", newline="\n")
    files = [*bundles, checksums]
    for file in files:
        # An earlier build's signature must not outlive it, and ssh-keygen would ask before replacing one.
        Path(f"{file}.sig").unlink(missing_ok=True)
    if key and subprocess.call(["ssh-keygen", "-q", "-Y", "sign", "-f", key, "-n", NAMESPACE, *files]):
        raise BuildError(f"ssh-keygen could not sign with {key}; check the key and its permissions.")
