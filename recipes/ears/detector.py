"""The speech detector, and the task that trains it on scenes mixed from speech and other sounds.

Its labels come from the speech before it is mixed: the frames that stand clear of that clean
recording's own noise.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import binary_closing, uniform_filter1d
from torch import Tensor, nn
from torch.nn import functional

from ears.channels import Channels, at_rate, filterbank
from ears.composing import thumps, tones
from ears.fitting import Batch
from ears.layers import FoldFrequency, Residual, convolution
from ears.material import HOP, Tape
from earwitness.audio.channel import transmit
from earwitness.base.types import Floats, Mask

FILTERS, STRIDE = 48, 4

_SCENE, _CROPS = 640, (400, 400, 560, 400, 120)  # frames
_BATCH, _POOL, _REUSE = 40, 4000, 5
_LEVEL = 3000  # of every tape


class Detector(nn.Module):
    """Log filterbanks (batch, frames, filters) to log odds (batch, frames, 2).

    The two are the odds of speech, and of music or another sound that is more than steady noise.
    It reads the telephone band's filters alone, and a multiple of `STRIDE` frames. It sees them
    only as differences, from the nearby frames and from the other filters, so the level is lost.
    """

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            convolution(2, 16, (5, 5), (2, 2)),
            convolution(16, 32, stride=(2, 1)),
            convolution(32, 32, stride=(2, 2)),
            FoldFrequency(),
            convolution(32 * FILTERS // 8, 96, (1, 1)),
            *(
                Residual(convolution(96, 96, (1, 3), dilation=dilation, relu=False))
                for dilation in (1, 2, 4, 8, 16, 3, 1)
            ),
            nn.Conv2d(96, 2 * STRIDE, 1),
        )

    def forward(self, frames: Tensor) -> Tensor:
        x = frames.transpose(1, 2)
        coarse = functional.avg_pool1d(x, STRIDE)
        nearby = functional.avg_pool1d(coarse, 41, 1, 20, count_include_pad=False)
        change = x - functional.interpolate(nearby, scale_factor=float(STRIDE))
        odds = self.layers(torch.stack([change, x - x.mean(1, keepdim=True)], 1))
        return odds.permute(0, 3, 2, 1).reshape(frames.shape[0], -1, 2)


@dataclass
class Scenes:
    """Attributes:
    vocoded: Speech through the vocoder that made `singing`.
    songs: Real songs.
    """

    channels: Sequence[Channels]
    vocoded: Tape
    singing: Tape
    songs: Tape
    tunes: Tape

    def __post_init__(self) -> None:
        speech = self.channels[0].speech
        corpora: dict[str, dict[str, list[tuple[int, int]]]] = {}
        for name, clips in speech.clips.items():
            corpora.setdefault(name.partition("/")[0], {})[name] = clips
        self._talkers = [(speech, list(each.values())) for each in corpora.values()]
        self._talkers += [self._talkers[0]] * 3 + [
            (self.vocoded, list(self.vocoded.clips.values()))
        ]

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        pool = deque((self.scene(rng) for _ in range(_BATCH * 8)), _POOL)
        while True:
            for length in _CROPS:
                pool.extend(self.scene(rng) for _ in range(_BATCH // _REUSE))
                chosen = [pool[index] for index in rng.choice(len(pool), _BATCH, replace=False)]
                crops = np.stack(
                    [each[rng.integers(_SCENE - length) :][:length] for each in chosen]
                )
                yield crops[..., :FILTERS], crops[..., FILTERS:]

    def scene(self, rng: np.random.Generator) -> Floats:
        """Each frame's filters, then its two labels."""
        channel = self.channels[int(rng.random() < 0.3)]
        length = _SCENE * channel.rate // 100
        first, end = np.sort(rng.integers(-_SCENE // 2, _SCENE * 3 // 2, 2)).clip(0, _SCENE)
        first, end = (0, _SCENE) if rng.random() < 0.35 else (first, end)
        voice, spoken = self._talk(first, end, channel.rate, rng)
        if rng.random() < 0.07:
            second, overlap = self._talk(first, end, channel.rate, rng)
            voice, spoken = voice + second * _decibels(-8, 0, rng), spoken | overlap

        other = np.zeros(length, np.float32)
        if rng.random() < 0.55 or not spoken.any():
            gains = np.full(_SCENE, _decibels(-15, 8, rng), np.float32)
            gains[first:end] = _decibels(-25, -3, rng) if rng.random() < 0.55 else 0
            other = self._other(channel, length, rng) * np.repeat(gains, length // _SCENE)
        mix = voice + other
        if rng.random() < 0.45:
            mix = channel.reverberate(mix, rng)
        noise = _LEVEL * (
            _decibels(-35, -1, rng) if rng.random() < 0.5 else _decibels(-80, -35, rng)
        )
        mix += noise * _unit(
            channel.murmur(length, rng) if noise < _LEVEL / 3 else _white(length, rng)
        )
        if rng.random() < 0.12:
            mix += _LEVEL * _decibels(0, 40, rng) * thumps(length, channel.rate, rng)
        if rng.random() < 0.7:
            mix = channel.pick_up(mix, rng)
        if rng.random() < 0.5:
            mix = transmit(mix, rate=channel.rate, rng=rng)

        power = uniform_filter1d(np.mean(other.reshape(_SCENE, -1) ** 2, axis=1), 21)
        sounding = power > max(noise, _LEVEL / 30) ** 2
        frames = filterbank(mix, channel.rate)[:, :FILTERS]
        return np.column_stack([frames, spoken, sounding]).astype(np.float32)

    def _talk(
        self, first: int, end: int, rate: int, rng: np.random.Generator
    ) -> tuple[Floats, Mask]:
        """One person's recordings between two frames of the scene, at a random speed."""
        speed = rng.uniform(0.82, 1.25)
        count = int(_SCENE * speed) + 2
        frames, spoken = np.zeros((count, HOP), np.float32), np.zeros(count, bool)
        tape, sessions = self._talkers[rng.integers(len(self._talkers))]
        clips = sessions[rng.integers(len(sessions))]
        at, last = int(first * speed), int(end * speed)
        while at < last - 20:
            start, stop = clips[rng.integers(len(clips))]
            start += rng.integers(max(stop - start - 400, 1))
            size = min(stop - start, last - at)
            if tape.active[start:stop].any():
                frames[at : at + size] = tape.frames[start : start + size] * _decibels(-5, 3, rng)
                spoken[at : at + size] = tape.active[start : start + size]
            at += size + rng.choice([0, 0, 20, 120])
        spoken |= binary_closing(spoken, np.ones(7))
        samples = at_rate(frames.ravel(), rate, speed)[: _SCENE * rate // 100]
        return samples, spoken[((np.arange(_SCENE) + 0.5) * speed).astype(int)]

    def _other(self, channel: Channels, length: int, rng: np.random.Generator) -> Floats:
        kind = rng.choice(6, p=[0.22, 0.26, 0.14, 0.06, 0.26, 0.06])
        if kind == 5:
            return _LEVEL * _unit(tones(length, channel.rate, rng))
        tape = (channel.music, channel.sounds, self.tunes, self.songs, self.singing)[kind]
        sound = channel.excerpt(tape, length, rng)
        if tape is self.singing and rng.random() < 0.8:
            band = channel.music if rng.random() < 0.7 else self.tunes
            sound = sound + _decibels(-14, 3, rng) * channel.excerpt(band, length, rng)
        return sound


def _decibels(low: float, high: float, rng: np.random.Generator) -> float:
    return 10 ** (rng.uniform(low, high) / 20)


def _white(length: int, rng: np.random.Generator) -> Floats:
    return rng.standard_normal(length, np.float32)


def _unit(samples: Floats) -> Floats:
    return samples / (samples.std() + np.float32(1e-9))


class Detection(nn.Module):
    """Cross-entropy of both outputs, of which speech matters more."""

    def __init__(self) -> None:
        super().__init__()
        self.network = Detector()

    def forward(self, frames: Tensor, labels: Tensor, progress: float) -> Tensor:
        odds = self.network(frames).float()
        losses = functional.binary_cross_entropy_with_logits(odds, labels, reduction="none")
        return losses[..., 0].mean() + 0.3 * losses[..., 1].mean()
