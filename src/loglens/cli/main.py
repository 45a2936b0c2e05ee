"""The command line."""

import argparse
from collections.abc import Sequence

from loglens import __version__


def run(argv: Sequence[str] | None) -> int:
    parser = argparse.ArgumentParser(prog="loglens")
    parser.add_argument("--version", action="version", version=f"loglens {__version__}")
    parser.parse_args(argv)
    return 0
