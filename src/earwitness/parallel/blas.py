"""Keeping BLAS to one thread while Earwitness works, and only then."""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_lock, _limit, _holders = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Sums in float32 then agree to the last digit, whatever the number of cores or workers.

    The limit is the whole process's, so the last of any overlapping calls is the one to lift it.
    """
    global _holders
    with _lock:
        if not _holders:
            # threadpoolctl lets only the thread that set a limit lift it, so one thread does both.
            keeper = _limit.enter_context(ThreadPoolExecutor(1))
            limited = keeper.submit(_libraries(len(sys.modules)).limit, limits=1, user_api="blas")
            restore = limited.result().restore_original_limits
            _limit.callback(lambda: keeper.submit(restore).result())
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


@lru_cache(1)
def _libraries(_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can bring another."""
    return ThreadpoolController()
