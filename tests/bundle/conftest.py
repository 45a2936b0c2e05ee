import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

# Stands in for loglens' command line, so that a test can look around inside a launched bundle.
RUN_ARGUMENT = "import sys\ndef run(argv):\n    exec(sys.argv[1], {})\n"


@pytest.fixture(scope="session")
def built_bundle():
    path = os.environ.get("LOGLENS_TEST_BUNDLE")
    if not path:
        pytest.skip("LOGLENS_TEST_BUNDLE does not name a built bundle; tox sets it")
    return Path(path)


@pytest.fixture(scope="session")
def altered_bundle(built_bundle, tmp_path_factory):
    """Makes a copy of the bundle with one entry replaced."""

    def alter(name, content):
        copy = shutil.copyfile(built_bundle, tmp_path_factory.mktemp("altered") / "loglens.pyz")
        with ZipFile(copy, "a") as archive:
            archive.filelist.remove(archive.NameToInfo.pop(name))
            archive.writestr(name, content)
            archive.getinfo(name).external_attr = 0o100644 << 16
        return copy

    return alter


@pytest.fixture
def cache_root(tmp_path):
    yield tmp_path / "cache"
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)  # an unpacked bundle is about 100 MB


@pytest.fixture(scope="session")
def start():
    """Starts a Python with a given cache, and none of the PYTHON* variables of the test run."""

    def start_python(cache_root, *arguments, python=sys.executable, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        return subprocess.Popen(
            [python, *arguments],
            env=inherited | {"SHIV_ROOT": str(cache_root), "PYTHONUTF8": "1"} | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    return start_python


@pytest.fixture(scope="session")
def launch(start):
    """Like `start`, and waits for the result."""

    def run_python(*arguments, **options):
        process = start(*arguments, **options)
        try:
            stdout, stderr = process.communicate(timeout=120)
        finally:
            process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    return run_python


@pytest.fixture(scope="session")
def inside(altered_bundle, launch, tmp_path_factory):
    """Runs code where loglens would run, after the real launcher, and returns what it printed."""
    probe = altered_bundle("site-packages/loglens/cli/main.py", RUN_ARGUMENT)
    root = tmp_path_factory.mktemp("probe-cache")

    def run_code(code, *flags, **options):
        result = launch(root, *flags, probe, code, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.strip()

    yield run_code
    shutil.rmtree(root, ignore_errors=True)
