"""The cycle collector's pace in processes that Earwitness owns."""

import gc


def collect_seldom() -> None:
    """Importing Numba makes so many objects that collecting at the usual pace outlasts a verdict.

    The price is that arrays in a reference cycle stay in memory, so loops must leave none.
    """
    gc.set_threshold(200_000)
