"""The networks that are known by name."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Published:
    """A network on Hugging Face.

    Attributes:
        dimensions: The length of a speaker embedder's vectors; 0 for any other kind of network.
        size: In bytes. With `sha256`, it is known only where `revision` is pinned.
        marks: What `features.network.marks` gives for any export of these weights.
    """

    name: str
    title: str
    repository: str
    file: str
    dimensions: int = 0
    licence: str = "see its page"
    revision: str = "main"
    size: int | None = None
    sha256: str | None = None
    marks: frozenset[str] = frozenset()

    def is_in(self, path: Path) -> bool:
        """Whether a file is the pinned one, byte for byte."""
        return path.stat().st_size == self.size and sha256(path) == self.sha256


def sha256(path: Path) -> str:
    """A file's hash, which is computed again only once the file has changed."""
    return _sha256(path, path.stat().st_mtime_ns)


@cache
def _sha256(path: Path, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _wespeaker(name: str, title: str, repository: str, file: str, dimensions: int) -> Published:
    title, repository = f"WeSpeaker's {title}", f"Wespeaker/wespeaker-{repository}-LM"
    return Published(name, title, repository, f"voxceleb_{file}_LM.onnx", dimensions)


KNOWN = {
    each.name: each
    for each in (
        Published(
            "campplus",
            "3D-Speaker's CAM++, a network that tells voices apart",
            "csukuangfj/speaker-embedding-models",
            "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
            dimensions=192,
            licence="Apache-2.0",
            revision="0743f301363dec56491a490f6d6cbc9d67f9a3bf",
            size=28_281_164,
            sha256="aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
            # For the fixed signal, and for its first 2 s.
            marks=frozenset(
                {"9769cabf3a7251950e0d94940500ac57", "83ad62fdf1473231593427f35a62878c"}
            ),
        ),
        Published(
            "segmentation",
            "pyannote's segmentation-3.0, a network that finds who speaks when",
            "onnx-community/pyannote-segmentation-3.0",
            "onnx/model.onnx",
            licence="MIT",
            revision="733a93b6473d019a773298e08cefa686894b1854",
            size=5_986_908,
            sha256="057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
        ),
        _wespeaker("ecapa512", "ECAPA-TDNN", "ecapa-tdnn512", "ECAPA512", 192),
        _wespeaker("resnet34", "ResNet34", "voxceleb-resnet34", "resnet34", 256),
        _wespeaker("resnet293", "ResNet293", "voxceleb-resnet293", "resnet293", 256),
    )
}

EMBEDDERS = {name: each for name, each in KNOWN.items() if each.dimensions}

DEFAULT = "campplus"
"""The speaker embedder that training takes, and the only one that is downloaded unasked."""

SEGMENTATION = "segmentation"
"""The network that `diarize` downloads unasked."""

NONE = "none"
"""What `neural` is, to use no network from outside the model."""
