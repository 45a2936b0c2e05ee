"""Rewrite every lock with the newest wheels that pyproject.toml allows. Run by `tox -e locks`."""

import os
import subprocess
import sys
import tomllib
from urllib.parse import unquote, urlsplit

from packaging import tags
from packaging.utils import parse_wheel_filename

from bundling.lock import BUILD_TOOLS, Wheel, declared_dependencies, write_lock
from bundling.targets import OLDEST_GLIBC, OLDEST_MACOS, PYTHONS, TARGETS, Target

# The build and the launcher call shiv's functions, which are no public interface: upgrade by hand.
SHIV = "shiv==1.0.8"


def main() -> None:
    write_lock(BUILD_TOOLS, _resolve([SHIV], TARGETS["linux-x86_64"], PYTHONS[0], "--no-deps"))
    for target in TARGETS.values():
        wheels = {wheel for python in target.pythons for wheel in _resolve(declared_dependencies(), target, python)}
        if len({(wheel.project, wheel.version) for wheel in wheels}) > len({w.project for w in wheels}):
            sys.exit(f"The Pythons of {target.name} need different versions of a package; cap that package.")
        write_lock(target.name, wheels)
        print(f"{target.name}: {len(wheels)} wheels")


def _resolve(requirements: list[str], target: Target, python: str, *options: str) -> list[Wheel]:
    """Resolve with uv, which unlike pip evaluates markers for the target, not for this machine."""
    triple, platform_tags = _platform(target)
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--format=pylock.toml"]
    command += ["--only-binary=:all:", f"--python-platform={triple}", f"--python-version={python}", *options]
    resolution = subprocess.check_output(
        command,
        input="\n".join(requirements),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "{}.{}".format(*OLDEST_MACOS)},
        encoding="utf-8",
    )
    version = tuple(map(int, python.split(".")))
    abi = "cp" + python.replace(".", "")
    best_first = [
        *tags.cpython_tags(version, [abi], platform_tags),
        *tags.compatible_tags(version, abi, platform_tags),
    ]
    chosen = []
    for package in tomllib.loads(resolution)["packages"]:
        by_tag = {}
        for offer in package["wheels"]:
            file_name = unquote(urlsplit(offer["url"]).path.rpartition("/")[2])
            for tag in parse_wheel_filename(file_name)[3]:
                by_tag[tag] = Wheel(file_name, offer["hashes"]["sha256"])
        chosen.append(next(by_tag[tag] for tag in best_first if tag in by_tag))
    return chosen


def _platform(target: Target) -> tuple[str, list[str]]:
    """uv's name for the target, and the wheel platform tags that run there, best first."""
    processor = target.processor
    if target.system == "windows":
        return f"{processor}-pc-windows-msvc", ["win_amd64"]
    if target.system == "macos":
        return f"{processor}-apple-darwin", list(tags.mac_platforms(OLDEST_MACOS, target.machine))
    major, newest = OLDEST_GLIBC
    policies = [*(f"manylinux_{major}_{minor}" for minor in range(newest, 4, -1)), "manylinux2014"]
    return f"{processor}-{policies[0]}", [f"{policy}_{processor}" for policy in policies]


if __name__ == "__main__":
    main()
