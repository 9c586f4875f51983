"""The two questions that reading a corpus asks of the audio itself, and only where it must."""

from pathlib import Path

from earwitness.audio.source import Source
from earwitness.base.errors import AudioError


def sample_rate(path: Path) -> float:
    """The file's own sample rate. Raises an `AudioError` if it cannot be read."""
    from earwitness.audio.decoder import decode  # slow to import, and seldom needed

    for block in decode(Source(path)):
        return block.rate
    raise AudioError(f"{path}: holds no samples")


def is_audio(path: Path) -> bool:
    """Whether a file can be decoded, whatever it is called."""
    try:
        return path.is_file() and bool(sample_rate(path))
    except AudioError:
        return False
