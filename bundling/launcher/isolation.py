"""Undo what PYTHONPATH, site-packages and their .pth files did to the import system."""

import encodings
import os
import sys


def keep_only_standard_library() -> None:
    # `encodings` is always loaded, and never frozen, so it tells where the standard library is.
    library = os.path.dirname(encodings.__path__[0])
    # Windows' embeddable Python keeps its native modules beside the interpreter.
    folders = (library, sys.base_exec_prefix) if sys.platform == "win32" else (library,)
    sys.path[:] = [
        entry for entry in sys.path if entry in folders or os.path.basename(entry) in ("lib-dynload", "DLLs")
    ]
    sys.meta_path[:] = [
        finder for finder in sys.meta_path if getattr(finder, "__module__", "").startswith("_frozen_importlib")
    ]
    kept = sys.stdlib_module_names | {"__main__", __package__}
    for name in list(sys.modules):
        if name.partition(".")[0] not in kept:
            del sys.modules[name]
