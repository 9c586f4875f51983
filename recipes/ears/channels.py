"""Random rooms, noise, microphones and codecs, and the filterbank that the networks read."""

from pathlib import Path

import numpy as np
import soxr

from ears.material import RATE, Tape, responses
from earwitness.audio.channel import add_noise, convolve, hiss, microphone, room, transmit
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.voices.ears import Mel
from earwitness.voices.front_end import PAPER_FRONT_END

_MADE_UP = 600  # simulated rooms and microphones in each band


def filterbank(samples: Floats, rate: int) -> Floats:
    """What the networks read: (frames, filters)."""
    return Mel().of(Analysis(samples, rate, PAPER_FRONT_END))


def at_rate(samples: Floats, rate: int, speed: float = 1.0) -> Floats:
    """A tape's samples at another rate and speed."""
    return samples if RATE * speed == rate else soxr.resample(samples, RATE * speed, rate, "LQ")


class Channels:
    """Draws what lies between a mouth and a file, at one sample rate."""

    def __init__(self, rate: int, library: Path, speech: Tape, music: Tape, sounds: Tape) -> None:
        rng = np.random.default_rng(rate)
        self.rate, self.speech, self.music, self.sounds = rate, speech, music, sounds
        self._real_rooms = [at_rate(each, rate) for each in responses(library / "Rooms")]
        self._loudspeakers = [
            at_rate(each, rate)[: rate // 100]
            for each in responses(library / "Speakers/Amplifiers")
        ]
        self._rooms = [room(rate=rate, rng=rng) for _ in range(_MADE_UP)]
        self._microphones = [microphone(rate=rate, rng=rng) for _ in range(8 * _MADE_UP)]

    def reverberate(self, samples: Floats, rng: np.random.Generator) -> Floats:
        """A simulated room, or a real one heard from a random distance."""
        if rng.random() < 0.5:
            return convolve(samples, _one_of(self._rooms, rng))
        response = _one_of(self._real_rooms, rng)
        response = response / np.linalg.norm(response) * 10 ** (-rng.uniform(-2, 15) / 20)
        response[0] += 1
        return convolve(samples, response)

    def excerpt(self, tape: Tape, length: int, rng: np.random.Generator) -> Floats:
        """Some of a tape, at a random speed."""
        speed = rng.uniform(0.75, 1.3)
        samples = tape.excerpt(int(length * speed * RATE / self.rate) + 64, rng)
        return at_rate(samples, self.rate, speed)[:length]

    def murmur(self, length: int, rng: np.random.Generator) -> Floats:
        """Steady noise, or other people talking."""
        if rng.random() < 0.5:
            return hiss(length, self.rate, rng)
        size = length * RATE // self.rate
        voices = (self.speech.excerpt(size, rng) for _ in range(rng.integers(3, 7)))
        return at_rate(sum(voices), self.rate)

    def pick_up(self, samples: Floats, rng: np.random.Generator) -> Floats:
        """A microphone or handset, now and then behind a loudspeaker."""
        if rng.random() < 0.05:
            samples = convolve(samples, _one_of(self._loudspeakers, rng))
        return convolve(samples, _one_of(self._microphones, rng))

    def spoil(self, samples: Floats, rng: np.random.Generator) -> Floats:
        """Speech as some channel delivers it, from a nearly clean one to a bad one."""
        if rng.random() < (0.25 if self.rate > 8000 else 0.08):
            return self.pick_up(samples, rng) if rng.random() < 0.6 else samples
        if rng.random() < 0.65:
            samples = self.reverberate(samples, rng)
        lot = rng.random()
        if lot < 0.6:
            samples = add_noise(samples, self.murmur(len(samples), rng), snr=rng.uniform(6, 30))
        elif lot < 0.88:
            noise = self.excerpt(self.music if lot < 0.72 else self.sounds, len(samples), rng)
            samples = add_noise(samples, noise, snr=rng.uniform(4, 25))
        return transmit(self.pick_up(samples, rng), rate=self.rate, rng=rng)


def _one_of(choices: list[Floats], rng: np.random.Generator) -> Floats:
    return choices[rng.integers(len(choices))]
