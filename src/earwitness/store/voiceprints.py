"""Voiceprints as a store keeps them: under a checksum, and with their long arrays rounded.

Nine tenths of a voiceprint is one array of some 20,000 numbers for each band, of which only a dot
product is ever taken. Rounding errors cancel in that, so five bits a number are enough.
"""

import math
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import safetensors.numpy

from earwitness.base.errors import StoreError
from earwitness.base.stored import Stored, deserialise, serialise
from earwitness.base.types import Floats, Ints
from earwitness.model.file import DAMAGE
from earwitness.model.migration import migrate
from earwitness.model.voiceprint import Speaker, Summary, Voiceprint
from earwitness.stats.adaptation import Moments
from earwitness.systems.scorers.cosine import Point
from earwitness.verdict import Verdict

_EXACT, _ROUNDED = b"EWV2", b"EWZ2"
_LONG = 8192  # numbers, from which an array is rounded
_STEPS = 8  # to the root mean square, which costs at most log2(8 √(2πe)) = 5.05 bits a number


class _Rounded(Stored, tag="rounded-array"):
    """Whole multiples of one step, in units that the owner of the array sets."""

    levels: Ints
    step: float

    @staticmethod
    def of(values: Floats) -> _Rounded:
        spread, most = float(np.sqrt(np.mean(values**2))), float(np.abs(values).max())
        step = max(spread / _STEPS, most / 127, 1e-30)
        return _Rounded(np.rint(values / step).astype(np.int8), step)


def damaged(name: str) -> StoreError:
    return StoreError(
        f"a voiceprint of {name!r} is damaged; restore a backup, or remove that person and enrol "
        "them again",
        code="damaged_voiceprint",
    )


def require_sound(name: str, verdicts: Iterable[Verdict]) -> None:
    """Format 1 has no checksums, so damage to its voiceprints may show only in a score."""
    if not all(math.isfinite(x) for each in verdicts for x in (each.llr, *each.systems.values())):
        raise damaged(name)


def seal(voiceprints: Summary | tuple[Voiceprint, ...], *, exact: bool = False) -> bytes:
    if exact:
        return _EXACT + checked(serialise(voiceprints))
    own = voiceprints if isinstance(voiceprints, tuple) else (voiceprints,)
    data = serialise([_mapped(each, _round) for each in own], compact=True)
    deflate = zlib.compressobj(strategy=zlib.Z_RLE)  # the stream has a checksum of its own
    return _ROUNDED + deflate.compress(data) + deflate.flush()


def is_exact(data: bytes) -> bool:
    return data[:4] != _ROUNDED


def unseal[V: Voiceprint](data: bytes, kind: type[V], name: str) -> tuple[V, ...]:
    """The voiceprints in a blob of the person `name`. Those of format 1 have no checksum."""
    try:
        if data[:4] == _ROUNDED:
            value = tuple(
                _mapped(each, _restore) for each in deserialise(zlib.decompress(data[4:]))
            )
        elif data[:4] == _EXACT:
            value = deserialise(unchecked(data[4:]))
        elif _holds_nan(data):
            raise damaged(name)
        else:
            value = deserialise(data, partial(migrate, pooled=kind is Speaker))
    except DAMAGE as error:
        raise damaged(name) from error
    found = value if isinstance(value, tuple) else (value,)
    if not found or not all(isinstance(one, kind) and "telephone" in one.parts for one in found):
        raise damaged(name)
    return found


def checked(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4) + data


def unchecked(data: bytes) -> bytes:
    """What `checked` was given, or else a `ValueError`."""
    if zlib.crc32(body := data[4:]).to_bytes(4) != data[:4]:
        raise ValueError("the checksum differs")
    return body


def _holds_nan(data: bytes) -> bool:
    arrays = safetensors.numpy.load(data)
    return b"NaN" in arrays["json"].tobytes() or any(np.isnan(a).any() for a in arrays.values())


def _mapped[V: Voiceprint](voiceprint: V, change: Callable[[Any], Any]) -> V:
    bands = voiceprint.parts.items()
    parts = {band: {name: change(part) for name, part in own.items()} for band, own in bands}
    return replace(voiceprint, parts=parts)


def _round(part: Any) -> Any:
    changed: dict[str, Any] = {}
    if isinstance(part, Moments) and part.sums.size >= _LONG:
        changed["sums"] = _Rounded.of(part.sums / _units(part))
    elif isinstance(part, Point) and part.vector.size >= _LONG:
        changed["vector"] = _Rounded.of(part.vector)
    return replace(part, **changed) if changed else part


def _restore(part: Any) -> Any:
    match part:
        case Moments(sums=_Rounded(levels, step)):
            return replace(part, sums=levels * (_units(part) * np.float32(step)))
        case Point(vector=_Rounded(levels, step)):
            return replace(part, vector=levels * np.float32(step))
    return part


def _units(moments: Moments) -> Floats:
    """A sum's own noise grows as the root of its count, and so may its step."""
    units: Floats = np.sqrt(moments.counts[:, None] + np.float32(4))
    return units
