"""Type aliases shared by the whole package."""

import os
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]

type Seconds = float
type Hertz = float
type Sex = Literal["f", "m"]
type PathLike = str | os.PathLike[str]
