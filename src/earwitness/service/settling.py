"""Making a process fit to run for months: quick from its first request, and steady in memory."""

import ctypes
import gc
import platform
from contextlib import suppress

from earwitness.audio.excerpt import excerpt
from earwitness.base.errors import EarwitnessError
from earwitness.engine import Engine
from earwitness.parallel.workers import cores
from earwitness.service.site import examples

_M_ARENA_MAX = -8  # from glibc's malloc.h


def settle(*engines: Engine) -> None:
    """Call this once, in a process of the service's own, before it takes requests."""
    if platform.libc_ver()[0] == "glibc":
        # It would keep up to eight heaps for each core, each as large as it has ever had to be.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, cores())
    clips = [excerpt(path, times="0-4") for path in examples().values()]
    for engine in engines:
        with suppress(EarwitnessError):  # a model of the user's own may want more speech
            engine.verify(*clips[:2])
    # A command collects cycles seldom, but here a failed request's would hold on to its upload.
    gc.collect()
    gc.freeze()
    gc.set_threshold(2000)
