"""The first code that a bundle runs, stored in it as `_loglens_launcher`.

Every Python back to 2.7 must be able to parse this file, to be told that it is too old.
"""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.stderr.write(
        "loglens needs CPython 3.11 or later, and this is Python "
        + sys.version.split()[0]
        + "; run it with a newer one.\n"
    )
    sys.exit(2)

from .isolation import keep_only_standard_library

# Before any other import, so that not even the launcher's come from the user's packages.
keep_only_standard_library()

from .launch import ARCHIVE, main  # noqa: E402

__all__ = ["ARCHIVE", "main"]
