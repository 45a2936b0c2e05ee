"""The parts of build_zipapp.py. docs/releasing.md describes the build."""

from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
BUILD = PROJECT / "build"


class BuildError(Exception):
    """Why the build stopped, and the remedy, as one sentence."""
