"""Voiceprints as a store keeps them: under a checksum, and sketched."""

import zlib
from functools import partial
from typing import TypeVar

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from earwitness.base.errors import StoreError
from earwitness.base.stored import deserialise, serialise
from earwitness.base.types import Floats
from earwitness.model.backend import Backend
from earwitness.model.migration import migrate
from earwitness.model.pooled import Pooled
from earwitness.model.voiceprint import Probe, Speaker, Summary, Voiceprint

V = TypeVar("V", bound=Voiceprint)

_SEAL = b"EWV2"


def damaged(name: str | None = None) -> StoreError:
    whose = "a voiceprint" if name is None else f"a voiceprint of {name!r}"
    return StoreError(
        f"{whose} is damaged; restore a backup, or remove that person and enrol them again",
        code="damaged_voiceprint",
    )


def seal(voiceprints: Summary | Pooled) -> bytes:
    data = serialise(voiceprints)
    return _SEAL + zlib.crc32(data).to_bytes(4) + data


def unseal(data: bytes, kind: type[V], name: str) -> tuple[V, ...]:
    """The voiceprints in a blob of the person `name`. Those of format 1 have no checksum."""
    try:
        if data[:4] == _SEAL:
            checksum, data = data[4:8], data[8:]
            if zlib.crc32(data).to_bytes(4) != checksum:
                raise damaged(name)
        elif _holds_nan(data):
            raise damaged(name)
        value = deserialise(data, partial(migrate, pooled=kind is Speaker))
    except (SafetensorError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged(name) from error
    found = value if isinstance(value, tuple) else (value,)
    if not all(isinstance(each, kind) and "telephone" in each.parts for each in found):
        raise damaged(name)
    return found


def _holds_nan(data: bytes) -> bool:
    arrays = safetensors.numpy.load(data)
    return b"NaN" in arrays["json"].tobytes() or any(np.isnan(a).any() for a in arrays.values())


def sketches(backend: Backend, side: Speaker | Probe) -> dict[str, Floats]:
    """Each system's sketch of a speaker or probe, in the band that every voiceprint has."""
    scorers, parts = backend.branches["telephone"].scorers, side.parts["telephone"]
    made = {name: scorers[name].sketch(parts[name]) for name in scorers if name in parts}
    return {name: sketch.astype("<f2") for name, sketch in made.items() if sketch is not None}
