"""The one way that loops are compiled.

Numba has no public way to survive a bad cache, so this file alone reaches into it, and
`pyproject.toml` bounds its version.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile with Numba: cached on disk where that is possible, with the GIL released.

    Sums may be reordered so that they vectorise. Infinities and NaN keep their meaning.
    """
    flags = {"reassoc", "contract", "nsz", "arcp"}
    compiled = numba.njit(nogil=True, fastmath=flags, error_model="numpy")(function)
    try:
        compiled._cache = _OptionalCache(function)
    except RuntimeError:  # no folder that Numba would use can be written
        _explain_delay()
    return cast(F, compiled)


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """A cache whose failures cost only the time to compile again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # Numba would first import all that it can compile, which compiled code does not need.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # an empty index, which the next save fills
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # a full disk, or damage that could not be cleared
            super().save_overload(sig, data)


@cache
def _explain_delay() -> None:
    logging.getLogger(__name__).info(
        "Compiled code cannot be kept, so each start is slow; set NUMBA_CACHE_DIR to a writable "
        "folder"
    )
