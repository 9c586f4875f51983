"""Pretrained speaker embedders in ONNX form, each fed by the features it was trained with."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from earwitness.audio.reader import RATE
from earwitness.base.errors import ModelError
from earwitness.base.stored import digest
from earwitness.base.types import Floats, PathLike, Seconds
from earwitness.features.runtime import one_line, open_session
from earwitness.features.spectrum import Filterbank, Framing, frame_view, log_filterbank
from earwitness.hub.catalogue import EMBEDDERS, Published
from earwitness.hub.fetch import fetch

type Inputs = Callable[[Floats], list[NDArray[Any]]]
"""From (N,) samples to a network's inputs, in their order."""

# Exports without sherpa-onnx's metadata are known by what their toolkit calls the input.
_FRAMEWORK_OF_INPUT = {"feats": "wespeaker", "feature": "3d-speaker"}
# Strided layers leave too few frames of anything shorter to pool a deviation over.
_FEWEST_SAMPLES = RATE // 2
# CAM++ pools over stretches of 2 s, so only a signal that ends within one notices how a runtime
# treats the remainder. Models made by Earwitness 0.1.0 hold the embedding of the first 2 s.
_FIXED_SAMPLES, _FIRST_SAMPLES = 5 * RATE // 2, 2 * RATE
_SAME_NETWORK = 0.999  # cosine between two embeddings of the fixed signal
_MARKED = (8, 9)  # elements of a signature
_OPENING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Network:
    """A speaker embedder. Get one from `open_network`.

    Attributes:
        name: What opens it again: a known name, or the file's full path.
        known: The published network that it was recognised as, whatever it was opened by.
    """

    name: str
    _session: Any
    _inputs: Inputs
    _output: str
    known: Published | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens it for itself."""
        return open_network, (self.name,)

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
        for length in (_FIXED_SAMPLES, _FIRST_SAMPLES):
            ours = self.embed(_fixed_signal()[:length])
            least = _SAME_NETWORK * np.linalg.norm(ours) * np.linalg.norm(signature)
            if ours.shape == signature.shape and ours @ signature > least:
                return True
        return False


def open_network(name_or_path: PathLike, *, asked: bool = True) -> Network:
    """Load an ONNX file or a known network, once per process.

    `asked` is false for a network that the user did not name, whose download must not delay them.
    """
    name = os.fspath(name_or_path)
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
        return _load(name, path, path.stat().st_mtime_ns)


def marks(signature: Floats) -> set[str]:
    """One-way digests of which few elements of a signature are largest, and of their signs.

    They recognise weights without holding a vector of theirs. The catalogue keeps those whose count
    falls at a wide gap between the elements' sizes, which no difference of exports closes.
    """
    order = np.argsort(-np.abs(signature))
    signed = np.where(signature[order] > 0, order + 1, -order - 1).tolist()
    return {digest([len(signed), sorted(signed[:count])]) for count in _MARKED}


def recognise(signature: Floats) -> Published | None:
    """The published network that gives this signature."""
    found = marks(signature)
    return next((each for each in EMBEDDERS.values() if each.marks & found), None)


@cache
def _load(name: str, path: Path, _modified: int) -> Network:
    session = open_session(path, name)
    # The embedding comes last where an export also gives its training speakers' logits.
    network = Network(name, session, _inputs(session, name), session.get_outputs()[-1].name)
    pinned = (each for each in EMBEDDERS.values() if each.is_in(path))
    return replace(network, known=recognise(network.signature()) or next(pinned, None))


def _inputs(session: Any, name: str) -> Inputs:
    """Work out from a network's metadata and inputs which features it expects."""
    metadata, inputs = session.get_modelmeta().custom_metadata_map, session.get_inputs()
    unsupported = ModelError(
        f"{name}: is not a speaker embedder exported by WeSpeaker, 3D-Speaker or sherpa-onnx, "
        "so the features that it expects are unknown"
    )
    if not inputs or len(inputs[0].shape) != 3:
        raise unsupported
    if (rate := metadata.get("sample_rate", str(RATE))) != str(RATE):
        raise ModelError(f"{name}: expects audio at {rate} Hz; only {RATE} Hz networks work")
    framework = metadata.get("framework") or _FRAMEWORK_OF_INPUT.get(inputs[0].name)
    normalisation = metadata.get("feature_normalize_type", "")
    _, rows, columns = inputs[0].shape

    if framework == "nemo" and len(inputs) == 2 and isinstance(rows, int):
        window = metadata.get("window_size_ms")
        rest = metadata.get("window_stride_ms"), metadata.get("window_type"), normalisation
        if window in ("20", "25") and rest == ("10", "hann", "per_feature"):
            return partial(_nemo_inputs, window=int(window) / 1000, weights=_slaney_weights(rows))
    elif framework in ("wespeaker", "3d-speaker") and len(inputs) == 1:
        if isinstance(rows, int):
            raise ModelError(f"{name}: takes exactly {rows} frames; export it for any length")
        # Both toolkits train on mean-subtracted features, though sherpa-onnx's metadata says so
        # only for 3D-Speaker.
        if isinstance(columns, int) and normalisation in ("", "global-mean"):
            wespeaker = framework == "wespeaker"
            whole_numbers = metadata.get("normalize_samples", "0" if wespeaker else "1") == "0"
            bank = _kaldi_bank(columns, "hamming" if wespeaker else "povey")
            return partial(_kaldi_inputs, bank=bank, scale=32768 if whole_numbers else 1)
    raise unsupported


def _kaldi_bank(filters: int, taper: Literal["hamming", "povey"]) -> Filterbank:
    return Filterbank(
        framing=Framing(window=0.025, taper=taper, remove_dc=True),
        filters=filters,
        low=20.0,
        high=RATE / 2,
        power=True,
        floor=float(np.finfo(np.float32).eps),
        trim_edges=False,
    )


def _kaldi_inputs(samples: Floats, *, bank: Filterbank, scale: int) -> list[NDArray[Any]]:
    """Kaldi's log filterbank without dither, less each filter's mean: (1, frames, filters)."""
    features = log_filterbank(samples * np.float32(scale), rate=RATE, bank=bank)
    return [(features - features.mean(axis=0))[None]]


def _nemo_inputs(samples: Floats, *, window: Seconds, weights: Floats) -> list[NDArray[Any]]:
    """NeMo's standardised log mel spectrum, (1, filters, frames), and the count of frames."""
    emphasised = np.append(samples[0], samples[1:] - 0.97 * samples[:-1]).astype(np.float32)
    frames = frame_view(emphasised, rate=RATE, window=window)
    spectrum = scipy.fft.rfft(frames * np.hanning(frames.shape[1]).astype(np.float32), 512)
    features = np.log(weights @ np.abs(spectrum.T) ** 2 + 2.0**-24)
    features -= features.mean(axis=1, keepdims=True)
    features /= features.std(axis=1, keepdims=True) + 1e-5
    return [features[None], np.array([len(frames)], np.int64)]


def _slaney_weights(filters: int) -> Floats:
    """(filters, 257) triangles of unit area on Slaney's mel scale, linear below 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, filters + 2)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    hertz = np.linspace(0, RATE / 2, 257)
    triangles = np.lib.stride_tricks.sliding_window_view(corners, 3)
    weights = [np.interp(hertz, each, [0, 2 / (each[2] - each[0]), 0]) for each in triangles]
    return np.array(weights, np.float32)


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
