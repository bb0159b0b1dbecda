"""Keeping a daemon at rest small: allocators hold on to what a backfill freed, in case it is wanted again."""

import ctypes
import platform
import sys

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Must come before any thread starts, or glibc gives each a heap of its own, which `give_back` cannot shrink."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    # Another thread may be in the middle of importing pyarrow, and a daemon that never needed it has nothing there.
    if pool := getattr(sys.modules.get("pyarrow"), "default_memory_pool", None):
        pool().release_unused()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
