"""Each system's way to open a file for reading only, and to ask an open handle where it really leads."""

import os
import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID, LPWSTR

    _GENERIC_READ = 0x80000000
    _SHARE_READ_WRITE_DELETE = 7  # so that the application can append, rotate and prune during a scan
    _OPEN_EXISTING = 3
    _OPEN_REPARSE_POINT = 0x00200000
    _LONGEST_PATH = 32768

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.restype = HANDLE
    _kernel.CreateFileW.argtypes = [LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE]
    _kernel.GetFinalPathNameByHandleW.restype = DWORD
    _kernel.GetFinalPathNameByHandleW.argtypes = [HANDLE, LPWSTR, DWORD, DWORD]

    def open_for_reading(path: str) -> int:
        handle = _kernel.CreateFileW(
            path, _GENERIC_READ, _SHARE_READ_WRITE_DELETE, None, _OPEN_EXISTING, _OPEN_REPARSE_POINT, None
        )
        if handle == HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)

    def final_path(descriptor: int) -> str:
        buffer = ctypes.create_unicode_buffer(_LONGEST_PATH)
        if not _kernel.GetFinalPathNameByHandleW(msvcrt.get_osfhandle(descriptor), buffer, _LONGEST_PATH, 0):
            raise ctypes.WinError(ctypes.get_last_error())
        path = buffer.value
        return "\\\\" + path[8:] if path.startswith("\\\\?\\UNC\\") else path.removeprefix("\\\\?\\")

    def read_at(descriptor: int, offset: int, count: int) -> bytes:
        os.lseek(descriptor, offset, os.SEEK_SET)  # a descriptor is never shared between threads
        return os.read(descriptor, count)

else:

    def open_for_reading(path: str) -> int:
        # A FIFO swapped in for a file must not block the call, nor a terminal become ours.
        return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY)

    def read_at(descriptor: int, offset: int, count: int) -> bytes:
        return os.pread(descriptor, count, offset)

    if sys.platform == "darwin":
        import fcntl

        def final_path(descriptor: int) -> str:
            return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")[0])

    else:

        def final_path(descriptor: int) -> str:
            path = os.readlink(f"/proc/self/fd/{descriptor}")
            if path.endswith(" (deleted)"):  # the kernel's mark on a name that is gone, unless it is the name itself
                named = os.lstat(path)
                if named.st_nlink != 1 or not os.path.samestat(named, os.fstat(descriptor)):
                    raise FileNotFoundError
            return path


def resolve(path: str) -> str:
    """A root's path in the form that `final_path` gives for what is under it."""
    real = os.path.realpath(path, strict=True)
    if sys.platform == "darwin":  # the handle also settles case, Unicode form and firmlinks
        descriptor = open_for_reading(real)
        try:
            return final_path(descriptor)
        finally:
            os.close(descriptor)
    return real
