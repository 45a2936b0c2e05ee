"""Build dist/loglens.pyz. Needs only Python: the pinned build tools are fetched into build/."""

import sys

if sys.version_info < (3, 11):  # noqa: UP036 (a fresh machine's python3 may be older)
    sys.exit("Building loglens needs Python 3.11 or later; run build_zipapp.py with a newer Python.")

from bundling.command import main

if __name__ == "__main__":
    sys.exit(main())
