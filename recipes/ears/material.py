"""What the networks learn from, decoded once into arrays that are mapped from disk."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from earwitness import Corpus
from earwitness.base.types import Floats, Mask
from earwitness.features.analysis import Analysis
from earwitness.voices.front_end import PAPER_FRONT_END

RATE = 16000
HOP = RATE // 100


@dataclass(frozen=True)
class Tape:
    """Clips laid end to end, in frames of 10 ms.

    Attributes:
        frames: Samples at a standard level: (frames, HOP).
        active: The frames that stand clear of the clip's own noise. On clean speech, these are
            the speech.
        clips: For each name, the first frame and the end of each of its clips.
    """

    frames: np.ndarray
    active: Mask
    clips: dict[str, list[tuple[int, int]]]

    @staticmethod
    def of(folder: Path, clips: Iterable[tuple[str, Floats]]) -> Tape:
        """Open the tape in a folder. `clips` is only read if the tape is not whole yet."""
        if not (folder / "clips.json").exists():
            _write(folder, clips)
        return Tape(
            np.asarray(np.memmap(folder / "frames", np.int16, "r")).reshape(-1, HOP),
            np.fromfile(folder / "active", bool),
            json.loads((folder / "clips.json").read_text()),
        )

    def excerpt(self, length: int, rng: np.random.Generator) -> Floats:
        """`length` samples from a random clip of a random name, looped if the clip is short."""
        clips = list(self.clips.values())[rng.integers(len(self.clips))]
        first, end = clips[rng.integers(len(clips))]
        samples = self.frames[first:end].ravel()
        start = rng.integers(max(len(samples) - length, len(samples) // 2))
        return np.resize(samples[start : start + length], length).astype(np.float32)


def sessions(corpora: Sequence[Corpus]) -> Iterator[tuple[str, Floats]]:
    """Every recording, named by its corpus, speaker and session."""
    for corpus in corpora:
        for each in corpus.recordings:
            yield f"{corpus.name}/{each.speaker}/{each.session}", read(Path(each.source.path))


def tracks(folder: Path, seconds: int = 75) -> Iterator[tuple[str, Floats]]:
    """The start of every audio file below a folder, named by the folder that it is in."""
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".wav", ".flac", ".ogg", ".opus", ".mp3"):
            yield str(path.parent.relative_to(folder)), read(path, seconds)


def responses(folder: Path) -> list[Floats]:
    """The first half second of each impulse response below a folder, from its direct sound on."""
    whole = (read(path, 5) for path in sorted(folder.rglob("*.wav")))
    starts = ((each, np.argmax(np.abs(each) > 0.3 * np.abs(each).max())) for each in whole)
    return [each[max(start - 16, 0) :][: RATE // 2] for each, start in starts]


def read(path: Path, seconds: int | None = None) -> Floats:
    with soundfile.SoundFile(path) as file:
        samples = file.read(seconds * file.samplerate if seconds else -1, "float32", True)
        return soxr.resample(np.ascontiguousarray(samples[:, 0]), file.samplerate, RATE)


def _write(folder: Path, clips: Iterable[tuple[str, Floats]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    places, position = defaultdict(list), 0
    with (folder / "frames").open("wb") as frames, (folder / "active").open("wb") as active:
        for name, samples in clips:
            analysis = Analysis(samples, RATE, PAPER_FRONT_END)
            count = analysis.frame_count
            if count < 20 or not analysis.samples.any():
                continue
            frames.write(analysis.samples[: count * HOP].clip(-32767, 32767).astype(np.int16))
            active.write(analysis.speech.tobytes())
            places[name].append((position, position + count))
            position += count
    (folder / "clips.json").write_text(json.dumps(places))
