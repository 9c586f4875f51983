"""Sounds that no open corpus has enough of: solo tunes, singing, signalling tones and thumps."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import mido
import numpy as np
import pyworld
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from ears.material import RATE, Tape, read
from earwitness.base.types import Floats

_SCALE = np.add.outer(12 * np.arange(-3, 4), [0, 2, 4, 5, 7, 9, 11]).ravel()  # semitones
_TUNE = 12  # seconds
_PERIOD = 10  # of the vocoder's frames, in milliseconds


def melody(notes: int, rng: np.random.Generator) -> np.ndarray:
    """A random walk on a major scale, in semitones from its key note."""
    degrees = np.cumsum(rng.choice([-3, -2, -1, -1, 0, 0, 1, 1, 2, 3], notes))
    return _SCALE[len(_SCALE) // 2 - 4 + np.abs((degrees + 12) % 16 - 8)]


def tunes(soundfont: Path, rng: np.random.Generator) -> Iterator[tuple[str, Floats]]:
    """Three tunes on each of General MIDI's instruments: alone, with a second, and with drums."""
    events = []
    for index, program in enumerate(np.repeat(np.arange(120), 3)):
        start, beat, key = index * _TUNE, rng.uniform(0.12, 0.45), rng.integers(50, 74)
        parts = [(0, program, key), (1, rng.integers(56), key - 12), (9, 0, 42)]
        for channel, instrument, root in parts[: 1 + index % 3]:
            events.append(
                (start, mido.Message("program_change", channel=channel, program=instrument))
            )
            times = start + beat * np.cumsum(rng.choice([1, 1, 1, 2, 2, 3, 4], 100))
            for on, off, step in zip(times, times[1:], melody(100, rng), strict=False):
                if off < start + _TUNE and rng.random() < 0.9:
                    note = mido.Message("note_on", channel=channel, note=root + step)
                    events.append((on, note.copy(velocity=rng.integers(60, 120))))
                    events.append((on + rng.uniform(0.6, 0.99) * (off - on), note.copy(velocity=0)))
    events.sort(key=lambda event: event[0])
    ticks = np.diff([round(960 * time) for time, _ in events], prepend=0)  # MIDI's default tempo
    track = [each.copy(time=int(tick)) for (_, each), tick in zip(events, ticks, strict=True)]
    with tempfile.TemporaryDirectory() as folder:
        score, sound = Path(folder, "tunes.mid"), Path(folder, "tunes.wav")
        mido.MidiFile(tracks=[mido.MidiTrack(track)]).save(score)
        command = ["fluidsynth", "-niq", "-r", str(RATE), "-F", sound, soundfont, score]
        subprocess.run(command, check=True)
        samples = read(sound)
    for start in range(0, len(samples), _TUNE * RATE):
        yield "tunes", samples[start : start + _TUNE * RATE]


def vocoded(speech: Tape, rng: np.random.Generator, *, sung: bool) -> Iterator[tuple[str, Floats]]:
    """Read speech through the WORLD vocoder, either sung to a melody or left as it was.

    The unsung kind counts as speech, so that the detector cannot go by the vocoder's own sound.
    """
    readers = [clips for name, clips in speech.clips.items() if name.startswith("LibriSpeech")]
    for _ in range(500 if sung else 200):
        clips = readers[rng.integers(len(readers))]
        first, end = clips[rng.integers(len(clips))]
        samples = speech.frames[first:end][:600].ravel() / 32768
        pitch, envelope, noise = pyworld.wav2world(samples, RATE, frame_period=_PERIOD)
        if sung and pitch.any():
            places, pitch = _sing(pitch, envelope, rng)
            envelope, noise = envelope[places], noise[places] ** rng.uniform(1, 2)
        yield "voices", pyworld.synthesize(pitch, envelope, noise, RATE, _PERIOD).astype(np.float32)


def _sing(pitch: Floats, envelope: Floats, rng: np.random.Generator) -> tuple[np.ndarray, Floats]:
    """Hold each syllable's vowel on a note. Gives each new frame's source, and its pitch."""
    loudness = uniform_filter1d(envelope[:, 10:160].sum(axis=1) ** 0.25, 5) * (pitch > 0)
    vowels = find_peaks(loudness, distance=12, prominence=0.08 * loudness.max())[0]
    if len(vowels) < 2:
        vowels = np.array([0, len(pitch) - 1])
    frames = np.arange(len(pitch))
    holds = rng.uniform(3, 14) * rng.choice([0, 1, 1, 1, 2, 2, 3, 7], len(vowels))
    bumps = np.exp(-0.5 * ((frames[:, None] - vowels) / 2) ** 2) / 5
    ends = np.cumsum(1 + bumps @ holds)
    places = np.searchsorted(ends, np.arange(int(ends[-1])))
    notes = melody(len(vowels), rng)[np.searchsorted((vowels[1:] + vowels[:-1]) / 2, places)]
    time = np.arange(len(places)) * _PERIOD / 1000
    spoken = 12 * np.log2(np.interp(frames, frames[pitch > 0], pitch[pitch > 0]))
    semitones = (
        uniform_filter1d(notes.astype(float), rng.integers(3, 12))
        + rng.uniform(0, 0.8) ** 2 * np.sin(2 * np.pi * rng.uniform(4.5, 6.5) * time)
        + uniform_filter1d(rng.normal(0, rng.uniform(0.2, 1.2), len(time)), 12)
        + rng.uniform(0, 0.3) * (spoken - uniform_filter1d(spoken, 30))[places]
        + np.median(spoken)
        + rng.uniform(2, 12)
    )
    return places, 2 ** (semitones / 12) * (pitch[places] > 0)


def tones(length: int, rate: int, rng: np.random.Generator) -> Floats:
    """Ring tones, keypad tones, beeps and sirens."""
    time = np.arange(length) / rate
    period = np.exp(rng.uniform(np.log(0.1), np.log(4)))
    beeps = (time / period).astype(int)
    sound = np.zeros(length)
    for _ in range(rng.integers(1, 3)):
        choices = np.exp(rng.uniform(np.log(150), np.log(2500), rng.choice([1, 4])))
        sweep = rng.choice([0, 0, 0.3]) * np.sin(2 * np.pi * rng.uniform(0.2, 5) * time)
        hertz = rng.choice(choices, beeps[-1] + 1)[beeps] * (1 + sweep)
        sound += np.tanh(rng.choice([0.1, 5]) * np.sin(2 * np.pi * np.cumsum(hertz) / rate))
    return (sound * (time % period < rng.uniform(0.2, 1.2) * period)).astype(np.float32)


def thumps(length: int, rate: int, rng: np.random.Generator) -> Floats:
    """A few knocks, clicks or bumps of a microphone, with peaks near 1."""
    sound, time = np.zeros(length + rate, np.float32), np.arange(rate) / rate
    for start in rng.integers(length, size=rng.choice([1, 1, 2, 8])):
        hertz, fade = np.exp(rng.uniform(np.log([25, 0.002]), np.log([900, 0.15])))
        ring = np.sin(2 * np.pi * hertz * time) + rng.random() ** 4 * rng.standard_normal(rate)
        sound[start : start + rate] += ring * np.exp(-time / fade)
    return sound[:length]
