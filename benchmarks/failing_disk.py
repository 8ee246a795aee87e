"""A layer under SQLite that lets its writes, truncations and syncs fail, as SQLite's own tests do."""

import _sqlite3
import ctypes
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_int, c_int64, c_void_p
from typing import Any

_FULL, _IOERR = 13, 10
_OPEN = CFUNCTYPE(c_int, c_void_p, c_void_p, POINTER(c_void_p), c_int, c_void_p)
_CALLS = {
    "write": CFUNCTYPE(c_int, c_void_p, c_void_p, c_int, c_int64),
    "truncate": CFUNCTYPE(c_int, c_void_p, c_int64),
    "sync": CFUNCTYPE(c_int, c_void_p, c_int),
}
_kept: list[Any] = []


class _Vfs(ctypes.Structure):
    """The start of sqlite3_vfs."""

    _fields_ = (("sizes", c_int * 3), ("links", c_void_p * 3), ("open", c_void_p))


class _Methods(ctypes.Structure):
    """sqlite3_io_methods, version 3."""

    _fields_ = (("version", c_int), *((name, c_void_p) for name in ("close", "read", *_CALLS)), ("rest", c_void_p * 13))


def install(fails: Callable[[], bool]) -> None:
    """For the rest of this process, `fails` is asked at each such call. A write is half done by then."""
    find = ctypes.CDLL(getattr(_sqlite3, "__file__", None)).sqlite3_vfs_find
    find.restype = POINTER(_Vfs)
    vfs, wrapped = find(None).contents, dict[int, _Methods]()
    real_open = _OPEN(vfs.open)

    def opened(owner: int, name: int, file: Any, flags: int, out: int) -> int:
        if (result := real_open(owner, name, file, flags, out)) == 0:
            if file[0] not in wrapped:
                wrapped[file[0]] = _failing(_Methods.from_buffer_copy(_Methods.from_address(file[0])), fails)
            file[0] = ctypes.addressof(wrapped[file[0]])
        return result

    vfs.open = _address(_OPEN(opened))


def _failing(methods: _Methods, fails: Callable[[], bool]) -> _Methods:
    real = {name: kind(getattr(methods, name)) for name, kind in _CALLS.items()}

    def write(file: int, data: int, size: int, offset: int) -> int:
        real["write"](file, data, size // 2, offset)
        return _FULL if fails() else real["write"](file, data, size, offset)

    def other(name: str) -> Callable[[int, int], int]:
        return lambda file, argument: _IOERR if fails() else real[name](file, argument)

    for name, kind in _CALLS.items():
        setattr(methods, name, _address(kind(write if name == "write" else other(name))))
    return methods


def _address(callback: Any) -> int | None:
    _kept.append(callback)
    return ctypes.cast(callback, c_void_p).value
