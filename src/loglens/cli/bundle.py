"""The .pyz that this process runs from, if any, and the state of its unpacked copy."""

import sys
from pathlib import Path

Verdict = tuple[bool, str]

_NAMES_SHOWN = 5


def archive() -> Path | None:
    """The running .pyz."""
    launcher = sys.modules.get("_loglens_launcher")
    return Path(launcher.ARCHIVE) if launcher else None


def cache_folder() -> Path | None:
    """The folder that holds every unpacked build, with links resolved."""
    return _site_packages().parents[1].resolve() if archive() else None


def health() -> list[Verdict]:
    """Whether each check passed, and a sentence about it."""
    import sysconfig

    python = f"Python {sys.version.split()[0]} on {sysconfig.get_platform()}"
    bundle = archive()
    if bundle is None:
        return [(True, f"{python} runs loglens from {_site_packages()}; there is no bundle to check.")]
    # The launcher refuses any Python or platform that does not fit, so being here is the proof.
    return [(True, f"{python} fits {bundle}."), *_compare(bundle, _site_packages())]


def _site_packages() -> Path:
    return Path(__file__).parents[2]


def _compare(bundle: Path, unpacked: Path) -> list[Verdict]:
    from zipfile import BadZipFile, ZipFile
    from zlib import error as DeflateError

    try:
        with ZipFile(bundle) as source:
            packed = {
                name.removeprefix("site-packages/"): name
                for name in source.namelist()
                if name.startswith("site-packages/")
            }
            found = _files_under(unpacked)
            changed = {
                name for name in packed.keys() & found if not _is_intact(unpacked / name, source.read(packed[name]))
            }
    except (OSError, BadZipFile, DeflateError):
        return [(False, f"{bundle} cannot be read to check the cache; copy it again and verify it.")]
    faults = {"changed": changed, "missing": packed.keys() - found, "added": found - packed.keys()}
    return [
        (False, f"The unpacked cache has {_describe(fault, names)}; delete {unpacked.parent} to renew it.")
        for fault, names in faults.items()
        if names
    ] or [(True, f"The {len(packed)} files unpacked in {unpacked.parent} match the archive.")]


def _files_under(folder: Path) -> set[str]:
    """Everything that can be imported on its own. Bytecode in __pycache__ is checked with its source."""
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if (path.is_symlink() or not path.is_dir()) and path.parent.name != "__pycache__"
    }


def _is_intact(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content and (path.suffix != ".py" or _bytecode_is_intact(path, content))
    except OSError:
        return False


def _bytecode_is_intact(path: Path, source: bytes) -> bool:
    """Python runs cached bytecode in place of the source, so it must be what the source compiles to."""
    import marshal
    import warnings
    from importlib.util import MAGIC_NUMBER, cache_from_source

    try:
        bytecode = Path(cache_from_source(str(path))).read_bytes()
    except FileNotFoundError:
        return True
    if not bytecode.startswith(MAGIC_NUMBER):
        return True  # Python will not load it
    try:
        with warnings.catch_warnings(action="ignore"):
            header_size = 16
            return bool(marshal.loads(bytecode[header_size:]) == compile(source, path, "exec", dont_inherit=True))
    except (EOFError, SyntaxError, TypeError, ValueError):
        return False


def _describe(fault: str, names: set[str]) -> str:
    # Escaped, since the name of an added file can hold anything.
    shown = [ascii(name) for name in sorted(names)[:_NAMES_SHOWN]]
    if len(names) > _NAMES_SHOWN:
        shown.append("...")
    return f"{len(names)} {fault} file{'s' if len(names) > 1 else ''} ({', '.join(shown)})"
