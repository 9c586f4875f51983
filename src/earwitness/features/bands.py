"""The two bands in which recordings are analysed and compared."""

from typing import Literal

import soxr

from earwitness.base.types import Floats

type Band = Literal["telephone", "full"]

RATES: dict[Band, int] = {"telephone": 8000, "full": 16000}


def resample(samples: Floats, source: int, target: int) -> Floats:
    resampled: Floats = samples if source == target else soxr.resample(samples, source, target)
    return resampled
