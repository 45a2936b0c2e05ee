"""The one way in: which files are served, and the check that every open handle must pass."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase

from loglens.settings import Settings
from loglens.sources import handles

_SECRET_ENDINGS = (".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".gpg")
_SECRET_STARTS = (".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_COPY_ENDING = re.compile(r"(?:\.(?:bak|old|orig|gz|zst|bz2|xz|\d{1,10}+)|~){1,3}+$")


class Reason(Enum):
    """Why a file is not served, as the end of a sentence that begins with a count of files."""

    LINK = "a link or reparse point, which is never followed"
    HARD_LINK = "hard-linked, which needs --allow-hard-links"
    SPECIAL = "not a regular file"
    HIDDEN = "a dot-folder or a dot-file"
    SECRET = "a key or environment file"
    BINARY = "binary"
    EXCLUDED = "ruled out by --include or --exclude"
    UNREADABLE = "unreadable"
    OUTSIDE = "not inside a root once opened"
    GONE = "gone before it could be read"
    TOO_MANY = "past the limit on the number of files"


class NotServed(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


@dataclass(frozen=True)
class Handle:
    """An open file that passed the check. `name` and `status` come from the handle, not from a path."""

    descriptor: int
    path: str
    root: int
    name: str
    status: os.stat_result

    def read(self, offset: int, count: int) -> bytes:
        data = handles.read_at(self.descriptor, offset, count)
        while 0 < len(data) < count and (
            more := handles.read_at(self.descriptor, offset + len(data), count - len(data))
        ):
            data += more
        return data


@dataclass(frozen=True)
class Folder:
    """A folder as a walk found it."""

    path: str
    modified: int
    names: list[str]

    def has_changed(self) -> bool:
        """The time alone is too coarse, and the names alone miss a rotation that reuses them."""
        try:
            return os.lstat(self.path).st_mtime_ns != self.modified or sorted(os.listdir(self.path)) != self.names
        except OSError:
            return True


def is_within(path: str, folder: str) -> bool:
    """Whole names are compared, so that logs-private is not within logs."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


class Roots:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._labels = _labels(settings.roots)

    @contextmanager
    def open(self, path: str) -> Iterator[Handle]:
        """Open first and check after: the handle that is checked is the one that is read."""
        try:
            descriptor = handles.open_for_reading(path)
        except OSError as error:
            raise NotServed(_reason_for_error(error)) from None
        try:
            yield self._check(descriptor)
        except OSError as error:
            raise NotServed(_reason_for_error(error)) from None
        finally:
            os.close(descriptor)

    def _check(self, descriptor: int) -> Handle:
        # Links are counted before the path is taken: a hard link removed to lower the count then has no path.
        status = os.fstat(descriptor)
        if reason := self._reason_by_status(status):
            raise NotServed(reason)
        path = handles.final_path(descriptor)
        refusal = Reason.OUTSIDE
        for index, root in enumerate(self._settings.roots):
            if is_within(path, root):
                if not (reason := self._reason_by_name(index, path)):
                    return Handle(descriptor, path, index, self.name(index, path), status)
                refusal = reason
        raise NotServed(refusal)

    def walk(self, folders: list[Folder]) -> Iterator[tuple[str, os.stat_result | Reason]]:
        """Paths that may be served, and paths that may not. It follows no link, and is only a hint to `open`.

        Each folder that it reads is added to `folders`.
        """
        for index, root in enumerate(self._settings.roots):
            pending = [root]
            while pending:
                path = pending.pop()
                try:
                    status = os.lstat(path)
                    if path == root and not _is_link(status) and handles.resolve(root) != root:
                        yield path, Reason.OUTSIDE  # a folder above it has become a link
                    elif not stat.S_ISDIR(status.st_mode) or _is_link(status):
                        yield path, self._reason_by_name(index, path) or self._reason_by_status(status) or status
                    elif reason := self._reason_for_folder(index, path):
                        yield path, reason
                    else:
                        folders.append(Folder(path, status.st_mtime_ns, names := sorted(os.listdir(path))))
                        pending += [os.path.join(path, name) for name in reversed(names)]
                except OSError as error:
                    yield path, _reason_for_error(error)

    def name(self, root: int, path: str) -> str:
        """The name that a file is shown under."""
        inside = self._inside(root, path)
        name = f"{self._labels[root]}/{inside}" if inside and len(self._labels) > 1 else inside or self._labels[root]
        # Bytes that are not UTF-8 arrive as lone surrogates, which are kept for marks.
        return name if name.isascii() else name.encode(errors="replace").decode()

    def _inside(self, root: int, path: str) -> str:
        return path[len(self._settings.roots[root]) :].replace(os.sep, "/").lstrip("/")

    def _reason_by_status(self, status: os.stat_result) -> Reason | None:
        if _is_link(status):
            return Reason.LINK
        if not stat.S_ISREG(status.st_mode):
            return Reason.SPECIAL
        if status.st_nlink == 0:
            return Reason.GONE
        return Reason.HARD_LINK if status.st_nlink > 1 and not self._settings.allow_hard_links else None

    def _reason_for_folder(self, root: int, path: str) -> Reason | None:
        private = self._settings.private_folder
        inside = self._inside(root, path)
        if (private and is_within(path, private)) or "/." in "/" + inside:
            return Reason.HIDDEN
        return Reason.EXCLUDED if inside and self._matches(self._settings.exclude, root, path) else None

    def _reason_by_name(self, root: int, path: str) -> Reason | None:
        settings = self._settings
        folders, _, base = self._inside(root, path).rpartition("/")
        name = os.path.basename(path).lower()
        if "/." in "/" + folders or (settings.private_folder and is_within(path, settings.private_folder)):
            return Reason.HIDDEN
        if sys.platform == "win32" and ":" in name:  # an alternate data stream
            return Reason.SPECIAL
        if _COPY_ENDING.sub("", name).endswith(_SECRET_ENDINGS) or name.startswith(_SECRET_STARTS):
            return Reason.SECRET
        if base.startswith(".") and ".log" not in name and "-errors" not in name:
            return Reason.HIDDEN
        if self._matches(settings.exclude, root, path) or (
            settings.include and not self._matches(settings.include, root, path)
        ):
            return Reason.EXCLUDED
        return None

    def _matches(self, globs: tuple[str, ...], root: int, path: str) -> bool:
        """A glob may name the file or a folder above it, by its own name or by its path in the root."""
        if not globs:
            return False
        parts = self.name(root, path).split("/")
        starts = (0, 1) if len(self._labels) > 1 else (0,)
        forms = {*parts, *("/".join(parts[start:end]) for start in starts for end in range(start + 1, len(parts) + 1))}
        return any(matches_glob(form, glob) for glob in globs for form in forms)


def matches_glob(name: str, glob: str) -> bool:
    glob = glob.rstrip("/")
    return fnmatchcase(name, glob) or (glob.startswith("**/") and fnmatchcase(name, glob[3:]))


def _reason_for_error(error: OSError) -> Reason:
    return Reason.GONE if isinstance(error, FileNotFoundError | NotADirectoryError) else Reason.UNREADABLE


def _is_link(status: os.stat_result) -> bool:
    attributes = getattr(status, "st_file_attributes", 0)
    return stat.S_ISLNK(status.st_mode) or bool(attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT)


def _labels(roots: tuple[str, ...]) -> list[str]:
    labels: list[str] = []
    for root in roots:
        label = base = os.path.basename(root) or "root"
        for nth in range(2, len(roots) + 2):
            if label not in labels:
                break
            label = f"{base}-{nth}"
        labels.append(label)
    return labels
