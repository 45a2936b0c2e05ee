"""A folder of locked wheels. Filling it is the only step of a build that uses the network."""

import hashlib
import importlib.util
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from bundling import BUILD, BuildError
from bundling.lock import Wheel
from bundling.targets import PYTHONS


def fill(wheelhouse: Path, wheels: Sequence[Wheel]) -> None:
    """Download the wheels that are missing, through pip, so that its index and proxy settings apply."""
    wheelhouse.mkdir(parents=True, exist_ok=True)
    # pip takes one wheel of a project in a run, so each Python gets a run.
    for python in PYTHONS:
        missing = [w for w in wheels if w.suits(python) and not (wheelhouse / w.file_name).exists()]
        if missing:
            print(f"Downloading {len(missing)} wheel(s) for Python {python}", flush=True)
            _download(wheelhouse, missing, python)


def verify(wheelhouse: Path, wheels: Sequence[Wheel]) -> None:
    for wheel in wheels:
        path = wheelhouse / wheel.file_name
        if not path.is_file():
            raise BuildError(f"{path} is missing; fetch it on a connected machine with --fill-wheelhouse.")
        if hashlib.sha256(path.read_bytes()).hexdigest() != wheel.sha256:
            raise BuildError(f"{path} does not match its locked hash; delete it and fetch it again.")


def _download(wheelhouse: Path, wheels: Sequence[Wheel], python: str) -> None:
    # Through a scratch folder, so that an interrupted download leaves no half wheel under its real name.
    with TemporaryDirectory(dir=wheelhouse) as scratch:
        requirements = Path(scratch, "requirements.txt")
        requirements.write_text("".join(f"{w.project}=={w.version} --hash=sha256:{w.sha256}\n" for w in wheels))
        command = [_python_with_pip(), "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
        command += ["--no-deps", "--require-hashes", "--only-binary=:all:", "--implementation=cp"]
        command += [f"--python-version={python}", f"--abi=cp{python.replace('.', '')}"]
        command += sorted({f"--platform={tag}" for wheel in wheels for tag in wheel.platform_tags})
        if subprocess.call([*command, "--dest", scratch, "--requirement", requirements]):
            raise BuildError("pip could not fetch the locked wheels; check the network, or use --wheelhouse.")
        for path in Path(scratch).glob("*.whl"):
            path.replace(wheelhouse / path.name)


def _python_with_pip() -> str:
    if importlib.util.find_spec("pip"):
        return sys.executable
    environment = BUILD / "pip"
    scripts = environment / ("Scripts" if sys.platform == "win32" else "bin")
    if not any(scripts.glob("pip*")) and subprocess.call([sys.executable, "-m", "venv", environment]):
        raise BuildError("This Python has neither pip nor venv; install one of them, or use --wheelhouse.")
    return str(scripts / "python")
