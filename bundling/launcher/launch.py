"""Start loglens from the bundle.

This replaces shiv's own start-up, which lets environment variables choose the code that runs and
leaves the user's packages importable. It is compiled on every launch, so it stays small.
"""

import json
import os
import site
import sys
from typing import NoReturn
from zipimport import zipimporter

from .cache import CannotUnpack, unpacked
from .fit import misfit

ARCHIVE = os.path.abspath(os.path.dirname(os.path.dirname(__file__)))


def main() -> None:
    read = zipimporter(ARCHIVE).get_data
    if problem := misfit(**json.loads(read(os.path.join(__package__, "requirements.json")))):
        _refuse(problem)
    try:
        folder = unpacked(ARCHIVE, json.loads(read("environment.json"))["build_id"])
    except CannotUnpack as error:
        _refuse(str(error))

    if sys.dont_write_bytecode:
        # Compiling the dependencies costs seconds a launch. Keep bytecode, but only inside the cache.
        sys.pycache_prefix = os.path.join(folder, "bytecode")
        sys.dont_write_bytecode = False
    site.addsitedir(os.path.join(folder, "site-packages"))  # pywin32 needs its .pth file read

    import loglens

    sys.exit(loglens.main())


def _refuse(sentence: str) -> NoReturn:
    print(sentence, file=sys.stderr)
    sys.exit(2)
