"""Keeping a daemon at rest small: allocators hold on to what a backfill freed, in case it is wanted again."""

import ctypes
import platform
import sys

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Make all threads share one heap, since only that can be shrunk. Call it before any thread starts."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_unused() -> None:
    """Return freed memory to the operating system."""
    # Another thread may be in the middle of importing pyarrow, and a daemon that never needed it has nothing there.
    if pool := getattr(sys.modules.get("pyarrow"), "default_memory_pool", None):
        pool().release_unused()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
