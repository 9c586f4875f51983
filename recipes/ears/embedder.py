"""The embedder, and the task that trains it: telling thousands of voices apart.

Each speaker counts as several, played at other speeds. Every excerpt gets a channel of its own and
comes from a random session or mood, while most speakers share their words and their microphone
with many others. So only the voice tells the classes apart.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ears.channels import Channels, at_rate, filterbank
from ears.fitting import Batch
from ears.layers import FoldFrequency, Residual, convolution
from ears.material import Tape
from earwitness.base.types import Floats
from earwitness.voices.speech import widen

FILTERS, DIMENSIONS = 64, 192

_SPEEDS = (1.0, 0.92, 1.08, 0.85, 1.16)
_FEW = 800  # frames; a speaker with fewer gets only the first three speeds
_EXCERPT = 360  # frames that go through one channel
_CROPS = (120, 160, 200, 200, 248, 320)  # frames, for each batch in turn
_BATCH, _POOL, _REUSE = 96, 8000, 4
_SCALE, _MARGIN = 30.0, 0.2


class Embedder(nn.Module):
    """Log filterbanks (batch, frames, filters), less their means, to (batch, dimensions).

    A small residual network over time and frequency, three dilated layers over time, and the
    attentive mean and deviation of those (Okabe, Koshinaka and Shinoda, 2018).
    """

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            convolution(1, 32, (5, 5), (2, 2)),
            Residual(convolution(32, 32, relu=False)),
            convolution(32, 64, stride=(2, 2)),
            Residual(convolution(64, 64), convolution(64, 64, relu=False)),
            convolution(64, 64, stride=(2, 1)),
            Residual(convolution(64, 64), convolution(64, 64, relu=False)),
            FoldFrequency(),
            convolution(64 * FILTERS // 8, 256, (1, 1)),
        )
        self.context = nn.ModuleList(
            Residual(convolution(256, 256, (1, 3), dilation=dilation, relu=False))
            for dilation in (1, 2, 3)
        )
        self.gather = convolution(3 * 256, 512, (1, 1))
        self.attention = nn.Sequential(convolution(512, 64, (1, 1)), nn.Conv2d(64, 512, 1))
        self.head = nn.Sequential(
            nn.BatchNorm2d(1024),
            nn.Dropout(0.1),
            nn.Conv2d(1024, DIMENSIONS, 1, bias=False),
            nn.BatchNorm2d(DIMENSIONS, affine=False),
        )

    def forward(self, frames: Tensor) -> Tensor:
        x, levels = self.trunk(frames.transpose(1, 2).unsqueeze(1)), []
        for layer in self.context:
            levels.append(x := layer(x))
        x = self.gather(torch.cat(levels, 1))
        weights = self.attention(x).squeeze(2).transpose(1, 2).float().softmax(1)
        x = x.squeeze(2).transpose(1, 2).float()
        mean = (weighted := weights * x).sum(1)
        deviation = ((weighted * x).sum(1) - mean * mean).clamp(min=1e-4).sqrt()
        return self.head(torch.cat([mean, deviation], 1)[:, :, None, None]).flatten(1)


class Voices:
    """The classes, and batches of their speech."""

    def __init__(self, speech: Tape, channels: Sequence[Channels]) -> None:
        self._speech, self._channels = speech, channels
        kept, speakers = widen(speech.active, 10), defaultdict(list)
        for name, clips in speech.clips.items():
            frames = np.concatenate(
                [first + np.flatnonzero(kept[first:end]) for first, end in clips]
            )
            if len(frames) >= 150:
                speakers[name.rpartition("/")[0]].append(frames)
        self.classes, weights = [], []
        for sessions in speakers.values():
            amount = sum(map(len, sessions))
            speeds = _SPEEDS[: 3 if amount < _FEW else None]
            self.classes += [(sessions, speed) for speed in speeds]
            weights += [amount**0.6 / len(speeds)] * len(speeds)
        self._shares = np.cumsum(weights) / np.sum(weights)

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        """Codecs are slow, so each excerpt stays in a pool for a while and is cropped anew."""
        pool = deque((self._excerpt(rng) for _ in range(_BATCH * 8)), _POOL)
        while True:
            for length in _CROPS:
                pool.extend(self._excerpt(rng) for _ in range(_BATCH // _REUSE))
                chosen = [pool[index] for index in rng.choice(len(pool), _BATCH, replace=False)]
                crops = [_crop(frames, length, rng) for frames, _ in chosen]
                yield np.stack(crops), np.array([label for _, label in chosen])

    def _excerpt(self, rng: np.random.Generator) -> tuple[Floats, int]:
        label = int(np.searchsorted(self._shares, rng.random()))
        sessions, speed = self.classes[label]
        weights = np.sqrt([len(each) for each in sessions])
        frames = sessions[rng.choice(len(sessions), p=weights / weights.sum())]
        places = rng.integers(len(frames)) + np.arange(int(_EXCERPT * speed))
        samples = self._speech.frames[frames.take(places, mode="wrap")].ravel().astype(np.float32)
        channel = self._channels[rng.integers(len(self._channels))]
        samples = channel.spoil(at_rate(samples, channel.rate, speed), rng)
        return filterbank(samples, channel.rate), label


def _crop(frames: Floats, length: int, rng: np.random.Generator) -> Floats:
    """A stretch without its mean. The telephone band's missing filters are zero."""
    stretch = frames[rng.integers(len(frames) - length + 1) :][:length]
    crop = np.zeros((length, FILTERS), np.float32)
    crop[:, : frames.shape[1]] = stretch - stretch.mean(axis=0)
    if rng.random() < 0.4:
        crop[:, rng.integers(FILTERS) :][:, : rng.integers(1, 7)] = 0
    return crop


class Classification(nn.Module):
    """Softmax with an additive angular margin, which grows over the first half of training."""

    grown = False  # whether the margin is whole from the start

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.network = Embedder()
        self.centres = nn.Parameter(0.05 * torch.randn(classes, DIMENSIONS))

    def forward(self, frames: Tensor, labels: Tensor, progress: float) -> Tensor:
        vectors = functional.normalize(self.network(frames).float())
        cosines = (vectors @ functional.normalize(self.centres).T).float()
        angles = cosines.gather(1, labels[:, None]).clamp(-0.999, 0.999).acos()
        margin = _MARGIN * np.clip((progress - 0.08) / 0.4, self.grown, 1)
        cosines = cosines.scatter(1, labels[:, None], (angles + margin).cos())
        return functional.cross_entropy(_SCALE * cosines, labels)
