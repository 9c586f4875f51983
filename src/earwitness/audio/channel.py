"""A simulated recording channel: a room, noise, a microphone or handset, and a codec."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
import scipy.fft
import soxr

from earwitness.audio.codecs import TELEPHONE, WIDEBAND, transcode
from earwitness.base.types import Floats, Seconds

_RESPONSE: Seconds = 0.5  # length of every impulse response


def change_speed(samples: Floats, factor: float) -> Floats:
    """Play faster or slower. Pitch and formants move too, which makes a new speaker."""
    changed: Floats = samples if factor == 1 else soxr.resample(samples, factor, 1.0, "MQ")
    return changed


def simulate_channel(
    samples: Floats, *, rate: int, rng: np.random.Generator, voices: Sequence[Floats] = ()
) -> Floats:
    """The signal as a random channel would deliver it. `voices` are other people, for babble."""
    if rng.random() < 0.7:
        samples = convolve(samples, room(rate=rate, rng=rng))
    if rng.random() < 0.9:
        noise = _babble(voices, len(samples), rng) if voices else hiss(len(samples), rate, rng)
        samples = add_noise(samples, noise, snr=rng.uniform(8, 30))
    return transmit(convolve(samples, microphone(rate=rate, rng=rng)), rate=rate, rng=rng)


def transmit(samples: Floats, *, rate: int, rng: np.random.Generator) -> Floats:
    """The signal after a random amount of clipping, and any codecs."""
    samples = samples / (np.abs(samples).max() + np.float32(1e-9))
    if rng.random() < 0.2:
        samples = np.tanh(np.float32(rng.uniform(1, 3)) * samples)
    for codec in TELEPHONE if rate <= 8000 else WIDEBAND:  # some calls pass through several
        if rng.random() < codec.share:
            samples = 0.7 * samples / (np.abs(samples).max() + np.float32(1e-9))
            bit_rate = int(rng.choice(codec.bit_rates))
            samples = transcode(samples, rate=rate, codec=codec, bit_rate=bit_rate)
    return samples


def room(*, rate: int, rng: np.random.Generator) -> Floats:
    """An impulse response: the direct sound, then noise that dies away, its treble soonest."""
    time = np.arange(round(_RESPONSE * rate)) / rate
    noise, decay = rng.standard_normal(len(time)), -3 * time / rng.uniform(0.1, 0.8)
    gains = 1 / (1 + (np.fft.rfftfreq(len(time), 1 / rate) / rng.uniform(500, 2500)) ** 2)
    bass = np.fft.irfft(np.fft.rfft(noise) * gains)
    tail = bass * 10**decay + (noise - bass) * 10 ** (decay / rng.uniform(0.5, 1))
    tail[time < rng.uniform(0.001, 0.008)] = 0
    response: Floats = tail / np.linalg.norm(tail) * 10 ** (-rng.uniform(-2, 18) / 20)
    response[0] = 1
    return response


def microphone(*, rate: int, rng: np.random.Generator) -> Floats:
    """A minimum-phase impulse response with random band edges, tilt and ripple."""
    size = round(_RESPONSE * rate)
    hertz = np.maximum(np.fft.rfftfreq(size, 1 / rate), 1)
    position = np.log1p(hertz / 700) / np.log1p(rate / 1400)
    orders = np.arange(1, 9)
    decibels = np.cos(np.pi * np.outer(position, orders)) @ rng.normal(0, 3.5 / orders**0.7)
    telephone = rate <= 8000 and rng.random() < 0.7
    low = rng.uniform(120, 380) if telephone else rng.uniform(20, 200)
    high = rng.uniform(3100, 3800) if telephone else rng.uniform(0.42, 0.6) * rate
    decibels -= 10 * np.log10((1 + (low / hertz) ** 6) * (1 + (hertz / high) ** 20))
    cepstrum = np.fft.irfft(np.maximum(decibels, -70) * np.log(10) / 20)
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))[: size // 8]


def add_noise(samples: Floats, noise: Floats, *, snr: float) -> Floats:
    """Add noise of the same length, `snr` dB below the signal."""
    gain = np.linalg.norm(samples) / (np.linalg.norm(noise) + 1e-9) * 10 ** (-snr / 20)
    return samples + np.float32(gain) * noise


def hiss(length: int, rate: int, rng: np.random.Generator) -> Floats:
    """Noise of a random colour, from white to brown. Its length changes no later draw."""
    hertz = np.fft.rfftfreq(256, 1 / rate)
    gains = (hertz + 100) ** -rng.uniform(0, 1)
    response = np.fft.fftshift(np.fft.irfft(gains)) * np.hanning(256)
    return convolve(rng.spawn(1)[0].standard_normal(length, np.float32), response)


def _babble(voices: Sequence[Floats], length: int, rng: np.random.Generator) -> Floats:
    babble = np.zeros(length, np.float32)
    for voice in islice(cycle(voices), int(rng.integers(2, 8))):
        looped = np.resize(np.roll(voice, rng.integers(len(voice))), length)
        babble += looped / (looped.std() + np.float32(1e-9))
    return babble


def convolve(samples: Floats, response: Floats) -> Floats:
    """Overlap-add convolution, cut to the signal's length."""
    size = 1 << (4 * len(response)).bit_length()
    step = size - len(response)
    blocks = np.pad(samples, (0, -len(samples) % step)).reshape(-1, step)
    spectra = scipy.fft.rfft(blocks, size) * scipy.fft.rfft(response.astype(np.float32), size)
    pieces = scipy.fft.irfft(spectra, size)
    pieces[1:, : len(response)] += pieces[:-1, step:]
    return pieces[:, :step].ravel()[: len(samples)]
