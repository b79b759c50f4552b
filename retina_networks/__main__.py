"""`python -m retina_networks`, and the `retina` script: the command, in a process that is set up for speed."""

import ctypes
import gc
import io
import os
import platform
import sys

from retina_networks.cli import main


def keep_freed_memory() -> None:
    """By default glibc hands each large array back to the system, and the next image pays for every page again."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, arena_max = -1, -3, -8
        for option, value in ((trim_threshold, 1 << 29), (mmap_threshold, 1 << 25), (arena_max, 1)):
            ctypes.CDLL(None).mallopt(option, value)


def command() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A file's name may not fit the terminal's encoding.
    # Each worker already has a core of its own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    keep_freed_memory()
    status = main()
    gc.freeze()  # Spares a search for garbage on the way out.
    sys.exit(status)


if __name__ == "__main__":
    command()
