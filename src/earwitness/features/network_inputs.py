"""The features that each toolkit's speaker embedders were trained with."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from earwitness.audio.reader import RATE
from earwitness.base.errors import ModelError
from earwitness.base.types import Floats, Seconds
from earwitness.features.spectrum import Filterbank, Framing, frame_view, log_filterbank

type Inputs = Callable[[Floats], list[NDArray[Any]]]
"""From (N,) samples to a network's inputs, in their order."""

# Exports without sherpa-onnx's metadata are known by what their toolkit calls the input.
_FRAMEWORK_OF_INPUT = {"feats": "wespeaker", "feature": "3d-speaker"}


def inputs_of(session: Any, name: str) -> Inputs:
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
