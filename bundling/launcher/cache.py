"""The folder that a bundle unpacks into, since native modules cannot be loaded from a zip file."""

import os
import stat
import sys

_REMEDY = "set SHIV_ROOT to a folder of your own that can be written"


class CannotUnpack(Exception):
    """The problem and its remedy, as one sentence."""


def unpacked(archive: str, build_id: str) -> str:
    """This build's folder in the cache, unpacking it if this is its first launch."""
    root = os.path.expanduser(os.environ.get("SHIV_ROOT") or os.path.join("~", ".shiv"))
    if root.startswith("~"):
        raise CannotUnpack(f"loglens found no home folder to unpack itself into; {_REMEDY}.")
    cache = os.path.abspath(os.path.join(root, "loglens"))
    folder = os.path.join(cache, build_id)
    try:
        os.makedirs(cache, mode=0o700, exist_ok=True)
        _require_private(cache)
        if sys.platform == "linux" and os.statvfs(cache).f_flag & os.ST_NOEXEC:
            raise CannotUnpack(f"{cache} is mounted noexec; set SHIV_ROOT to a folder that can hold programs.")
        if not os.path.isdir(folder):
            _unpack(archive, folder)
    except OSError as error:
        raise CannotUnpack(f"loglens cannot unpack into {cache} ({error.strerror}); {_REMEDY}.") from None
    return folder


def _require_private(cache: str) -> None:
    """Whoever can write to the cache can run code as this user."""
    if sys.platform == "win32":
        return  # Modes mean nothing there; a profile folder is private by its access list.
    status = os.lstat(cache)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise CannotUnpack(f"The loglens cache {cache} is not private to you; delete it, or {_REMEDY}.")


def _unpack(archive: str, folder: str) -> None:
    """shiv unpacks under a file lock and then renames, so a folder that exists is complete."""
    import zlib
    from pathlib import Path
    from zipfile import BadZipFile, ZipFile

    sys.path.append(archive)
    from _bootstrap import extract_site_packages

    sys.path.remove(archive)
    if sys.platform == "win32":
        # There, shiv waits for ever for a lock file that it cannot create.
        os.close(os.open(f"{folder}.{os.getpid()}", os.O_CREAT | os.O_WRONLY | os.O_TEMPORARY))
    try:
        with ZipFile(archive) as source:
            extract_site_packages(source, Path(folder))
    except (BadZipFile, zlib.error):
        raise CannotUnpack(f"{archive} is damaged; copy it again and verify its signature.") from None
