"""Pretrained speaker embedders in ONNX form, each fed by the features it was trained with."""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from earwitness.audio.reader import RATE
from earwitness.base.errors import EarwitnessError, ModelError
from earwitness.base.files import atomic_write
from earwitness.base.stored import digest
from earwitness.base.types import Floats, PathLike
from earwitness.features.network_inputs import Inputs, inputs_of
from earwitness.features.runtime import one_line, open_session
from earwitness.hub.catalogue import DEFAULT, EMBEDDERS, Published, sha256
from earwitness.hub.fetch import fetch
from earwitness.hub.places import assets

# Strided layers leave too few frames of anything shorter to pool a deviation over.
_FEWEST_SAMPLES = RATE // 2
# CAM++ pools over stretches of 2 s, so only a signal that ends within one notices how a runtime
# treats the remainder. Models made by Earwitness 0.1.0 hold the embedding of the first 2 s.
_FIXED_SAMPLES, _FIRST_SAMPLES = 5 * RATE // 2, 2 * RATE
_SAME_NETWORK = 0.999  # cosine between two embeddings of the fixed signal
_SAME_IN_BYTES = 0.97  # likewise, if one is from a copy in eight bits
_COPY = 1  # the version of that copy, which any change to its making must raise
_MARKED = (8, 9)  # elements of a signature
_OPENING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Network:
    """A speaker embedder. Get one from `open_network`.

    Attributes:
        name: What opens it again: a known name, or the file's full path.
        known: The published network that it was recognised as, whatever it was opened by.
        rebuilt: Whether this is the quicker copy that is made of CAM++, and not the file itself.
    """

    name: str
    _session: Any
    _inputs: Inputs
    _output: str
    known: Published | None = None
    rebuilt: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens it for itself."""
        return _open, (self.name, True, self.rebuilt)

    def as_exported(self) -> Network:
        """The network that computes just what its file says."""
        return _open(self.name, asked=True, quick=False) if self.rebuilt else self

    def embed(self, samples: Floats) -> Floats:
        """The (D,) float32 embedding, not length-normalised, of 16 kHz samples scaled to ±1.

        It runs on the calling thread without the GIL, and many threads may call it at once.
        Memory grows with the input, so long audio should come in windows. Audio under half a
        second is repeated to that length.
        """
        if len(samples) < _FEWEST_SAMPLES:
            samples = np.resize(samples, _FEWEST_SAMPLES)
        names = [port.name for port in self._session.get_inputs()]
        inputs = dict(zip(names, self._inputs(samples), strict=True))
        try:
            (output,) = self._session.run([self._output], inputs)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ModelError(f"{self.name}: the network failed ({one_line(error)})") from error
        if np.ndim(output) != 2 or len(output) != 1 or not np.isfinite(output).all():
            raise ModelError(f"{self.name}: is no speaker embedder: it gives no finite vector")
        return np.asarray(output[0], dtype=np.float32)

    def signature(self) -> Floats:
        """The (D,) embedding of a fixed signal, which identifies the weights across exports."""
        return self.embed(_fixed_signal())

    def gives(self, signature: Floats) -> bool:
        """Whether a model's signature came from this network, computing as it does now."""
        ours = (self.embed(_fixed_signal()[:end]) for end in (_FIXED_SAMPLES, _FIRST_SAMPLES))
        return any(_agree(each, signature, _SAME_NETWORK) for each in ours)


def open_network(name_or_path: PathLike, *, asked: bool = True) -> Network:
    """Load an ONNX file or a known network, once per process.

    `asked` is false for a network that the user did not name, whose download must not delay them.
    """
    return _open(os.fspath(name_or_path), asked, quick=True)


def _open(name: str, asked: bool, quick: bool) -> Network:
    if name in EMBEDDERS:
        path = fetch(EMBEDDERS[name], asked=asked)
    else:
        path = Path(name).expanduser().resolve()
        if not path.is_file():
            raise ModelError(
                f"{name}: no such file, and not a known speaker network ({', '.join(EMBEDDERS)})"
            )
        name = str(path)
    with _OPENING:
        return (_quickest if quick else _exported)(name, path, path.stat().st_mtime_ns)


def marks(signature: Floats) -> set[str]:
    """One-way digests of which few elements of a signature are highest.

    They recognise weights without holding a vector of theirs. The catalogue keeps those whose count
    falls at a wide gap between the elements' sizes, which no difference of exports closes.
    """
    order = (np.argsort(-signature) + 1).tolist()
    return {digest([len(order), sorted(order[:count])]) for count in _MARKED}


def recognise(signature: Floats) -> Published | None:
    """The published network that gives this signature."""
    found = marks(signature)
    return next((each for each in EMBEDDERS.values() if each.marks & found), None)


@cache
def _exported(name: str, path: Path, _modified: int) -> Network:
    network = _read(name, path)
    pinned = (each for each in EMBEDDERS.values() if each.is_in(path))
    return replace(network, known=recognise(network.signature()) or next(pinned, None))


@cache
def _quickest(name: str, path: Path, modified: int) -> Network:
    """CAM++'s copy, which is kept on disk where that is possible, or any other network as it is."""
    campplus = EMBEDDERS[DEFAULT]
    with suppress(OSError, ModelError):
        return replace(_read(name, _copy_of(path)), known=campplus, rebuilt=True)
    exported = _exported(name, path, modified)
    if exported.known != campplus:
        return exported
    from earwitness.features.campplus import rebuild  # only its making needs the `onnx` package

    signature = exported.signature()
    if content := rebuild(path, exported._inputs(_fixed_signal())[0]):
        copy = replace(_read(name, content), known=campplus, rebuilt=True)
        if _agree(copy.signature().clip(0), signature.clip(0), _SAME_IN_BYTES):
            with suppress(EarwitnessError), atomic_write(_copy_of(path)) as file:
                file.write(content)
            return copy
    # Rectified vectors are all more alike than those that a calibration for CAM++ expects.
    return exported if signature.min() < 0 else replace(exported, known=None)


def _copy_of(path: Path) -> Path:
    return assets() / DEFAULT / sha256(path) / f"{_COPY}.onnx"


def _read(name: str, content: Path | bytes) -> Network:
    session = open_session(content, name)
    # The embedding comes last where an export also gives its training speakers' logits.
    return Network(name, session, inputs_of(session, name), session.get_outputs()[-1].name)


def _agree(ours: Floats, theirs: Floats, cosine: float) -> bool:
    least = cosine * np.linalg.norm(ours) * np.linalg.norm(theirs)
    return ours.shape == theirs.shape and bool(ours @ theirs > least)


@cache
def _fixed_signal() -> Floats:
    """A vowel-like sound with gliding pitch and formants, over faint noise.

    Model files hold its embedding, so it must never change. That is also why the noise comes from
    integer arithmetic and not from NumPy's generators, whose streams may.
    """
    index = np.arange(_FIXED_SAMPLES, dtype=np.int64)
    time = index / RATE
    pitch = 140 + 30 * np.sin(2 * np.pi * 0.8 * time)
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    glide = np.sin(2 * np.pi * 1.7 * time)
    formants = np.array([500 + 200 * glide, 1500 - 500 * glide, 2600 + 200 * glide])
    voice = np.zeros(len(time))
    for harmonic in range(1, 25):
        gain = (1 / (1 + ((harmonic * pitch - formants) / 120) ** 2)).sum(axis=0)
        voice += gain * np.sin(harmonic * phase) / np.sqrt(harmonic)
    noise = (index**3 % 65_537) ** 2 % 65_521 / 65_521 - 0.5
    syllables = np.sin(2 * np.pi * 2 * time) ** 2
    return np.asarray(0.1 * voice * syllables + 0.005 * noise, np.float32)
