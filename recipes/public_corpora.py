"""The public corpora behind the bundled model, read as their publishers lay them out.

Some speakers, and three whole corpora, are held out from every trained part of the model, so
that its calibration can be fitted on people whom it never heard.
"""

import csv
import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from earwitness import Corpus, Recording, Source, read_corpus
from earwitness.base.types import Sex

LIBRISPEECH_TRAINING = ("dev-clean", "dev-other", "train-clean-100", "train-other-500")
"""test-clean is for measuring only."""

_SEXES: dict[str, Sex] = {"f": "f", "m": "m"}


def librispeech(root: Path, subsets: Iterable[str] = LIBRISPEECH_TRAINING) -> Corpus:
    """Whichever of the subsets are there."""
    folders = [root / subset for subset in subsets if (root / subset).is_dir()]
    recordings = (each for folder in folders for each in read_corpus(folder).recordings)
    return Corpus("LibriSpeech", tuple(recordings))


def speechocean(root: Path) -> Corpus:
    """The adults of speechocean762, each recorded in one sitting."""
    recordings = []
    for part in (root / "train", root / "test"):
        files, owners, ages, sexes = (
            dict(line.split() for line in (part / name).read_text().splitlines())
            for name in ("wav.scp", "utt2spk", "spk2age", "spk2gender")
        )
        recordings += [
            Recording(id, Source(root / files[id]), speaker, _SEXES[sexes[speaker]], "sitting")
            for id, speaker in owners.items()
            if int(ages[speaker]) >= 18
        ]
    return Corpus("speechocean762", tuple(recordings))


def crema(root: Path) -> Corpus:
    """CREMA-D. Each emotion counts as a session, so target trials span moods."""
    with (root / "VideoDemographics.csv").open(newline="") as file:
        sexes = {row["ActorID"]: _SEXES[row["Sex"][0].lower()] for row in csv.DictReader(file)}
    recordings = []
    for path in sorted(root.glob("*/*.wav"), key=lambda path: path.name):
        actor, _, emotion, _ = path.stem.split("_")
        recordings.append(Recording(path.stem, Source(path), actor, sexes[actor], emotion))
    return Corpus("CREMA-D", tuple(recordings))


def an4(root: Path) -> Corpus:
    """AN4, whose speakers' names start with their sex."""
    recordings = [
        Recording(path.stem, Source(path), path.parent.name, _SEXES[path.parent.name[0]], "sitting")
        for path in sorted(root.glob("wav/*/*/*"))
    ]
    return Corpus("AN4", tuple(recordings))


def speech_commands(root: Path) -> Corpus:
    """Speech Commands: one-second words, from the people who said at least four."""
    files = sorted(root.glob("*/*_nohash_*.wav"))
    said = Counter(path.name[:8] for path in files)
    recordings = [
        Recording(f"{path.parent.name}/{path.stem}", Source(path), path.name[:8], None, "sitting")
        for path in files
        if said[path.name[:8]] >= 4
    ]
    return Corpus("Speech Commands", tuple(recordings))


def arabic_commands(root: Path) -> Corpus:
    """Arabic Speech Commands: forty words, which each speaker said in ten rounds."""
    recordings = [
        Recording(f"{path.parent.name}/{path.stem}", Source(path), path.name[:8], None, "sitting")
        for path in sorted(root.glob("dataset/*/*.wav"), key=lambda path: (path.name, path))
    ]
    return Corpus("Arabic Speech Commands", tuple(recordings))


def asvspoof(root: Path) -> Corpus:
    """The genuine speech of ASVspoof 2019 PA. Each simulated room counts as a session."""
    recordings = []
    for part, kind in (("train", "trn"), ("dev", "trl")):
        listing = root / f"PA/ASVspoof2019_PA_cm_protocols/ASVspoof2019.PA.cm.{part}.{kind}.txt"
        for speaker, name, room, _, label in map(str.split, listing.read_text().splitlines()):
            path = root / f"PA/ASVspoof2019_PA_{part}/flac/{name}.flac"
            if label == "bonafide" and path.exists():
                recordings.append(Recording(name, Source(path), speaker, None, room))
    return Corpus("ASVspoof 2019", tuple(recordings))


_FOLDERS: dict[str, tuple[Callable[[Path], Corpus], float]] = {
    "LibriSpeech": (librispeech, 0.1),
    "speechocean762": (speechocean, 0.25),
    "CREMA-D": (crema, 0.3),
    "speech_commands": (speech_commands, 0.15),
    "an4": (an4, 1.0),
    "arabic-speech-commands": (arabic_commands, 1.0),
    "ASVspoof2019": (asvspoof, 1.0),
}
"""Each corpus's folder, its reader, and the share of its speakers that is held out."""

_DEV_SHARE = 0.36  # of LibriSpeech's dev sets, where most readers have several chapters


def corpora(data: Path, *, held_out: bool) -> list[Corpus]:
    """The part of each corpus in `data` that training may hear, or the part that it may not."""
    parts = []
    for folder, (read, share) in _FOLDERS.items():
        corpus = read(data / folder)
        kept = tuple(each for each in corpus.recordings if _is_held_out(each, share) == held_out)
        parts += [Corpus(corpus.name, kept)] if kept else []
    return parts


def at_most(corpus: Corpus, count: int) -> Corpus:
    """The first few recordings of each session."""
    seen: Counter[tuple[str | None, str | None]] = Counter()
    kept = []
    for recording in corpus.recordings:
        seen[recording.speaker, recording.session] += 1
        if seen[recording.speaker, recording.session] <= count:
            kept.append(recording)
    return Corpus(corpus.name, tuple(kept))


def _is_held_out(recording: Recording, share: float) -> bool:
    """A lot drawn from the speaker's name, so that it does not depend on who else is there."""
    if {"dev-clean", "dev-other"} & set(Path(recording.source.path).parts):
        share = _DEV_SHARE
    return hashlib.sha256(str(recording.speaker).encode()).digest()[0] < 256 * share
