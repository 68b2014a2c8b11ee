"""Memory settings for the processes that failmine owns: the command line and its workers."""

import gc
import os

# Logs pass through memory in large pieces. Allocators that hand each back at once spend a tenth of a run on page
# faults. Arrow reads the first when it is imported, and the workers' C library the others.
_ALLOCATOR_SETTINGS = {
    "MIMALLOC_PURGE_DELAY": "3000",
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
}
# Parsing makes many small objects and hardly a cycle. At Python's default, the search for cycles costs 7% of the time.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def keep_freed_memory() -> None:
    for name, value in _ALLOCATOR_SETTINGS.items():
        os.environ.setdefault(name, value)


def collect_seldom() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
