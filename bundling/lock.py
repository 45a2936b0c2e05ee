"""Lock files: the exact wheels of a target, in the format that `sha256sum -c` reads.

A lock names files, not versions, so a build resolves nothing and evaluates no marker: the result
cannot depend on the machine, the installer or the index that it was built with.
"""

import hashlib
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bundling import PROJECT, BuildError

BUILD_TOOLS = "build-tools"


@dataclass(frozen=True, order=True)
class Wheel:
    file_name: str
    sha256: str

    @property
    def project(self) -> str:
        return self.file_name.split("-")[0].lower().replace("_", "-").replace(".", "-")

    @property
    def version(self) -> str:
        return self.file_name.split("-")[1]

    @property
    def platform_tags(self) -> list[str]:
        return self.file_name.removesuffix(".whl").split("-")[-1].split(".")

    def suits(self, python: str) -> bool:
        abi = self.file_name.split("-")[-2]
        return abi in ("none", "abi3", "cp" + python.replace(".", ""))


def read_lock(name: str) -> list[Wheel]:
    header, *lines = _path(name).read_text(encoding="utf-8").splitlines()
    if header != _header():
        raise BuildError("The dependencies in pyproject.toml have changed; refresh with `tox -e locks`.")
    return [Wheel(file_name, sha256) for sha256, file_name in map(str.split, lines)]


def write_lock(name: str, wheels: Iterable[Wheel]) -> None:
    lines = [_header(), *(f"{wheel.sha256}  {wheel.file_name}" for wheel in sorted(wheels))]
    _path(name).write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def declared_dependencies() -> list[str]:
    pyproject = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))
    return sorted(pyproject["project"]["dependencies"])


def _path(name: str) -> Path:
    return PROJECT / "bundling" / "locks" / f"{name}.lock"


def _header() -> str:
    digest = hashlib.sha256("\n".join(declared_dependencies()).encode()).hexdigest()
    return f"# Written by `tox -e locks` for dependency list {digest[:12]}."
