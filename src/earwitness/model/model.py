"""A trained model, and opening and saving one."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from earwitness.base.errors import ModelError
from earwitness.base.files import atomic_write
from earwitness.base.outputs import MODEL
from earwitness.base.stored import Stored
from earwitness.base.types import PathLike
from earwitness.model.backend import Backend
from earwitness.model.extractor import Extractor
from earwitness.model.file import pack, unpack
from earwitness.units.segmentation import Segmenter


class Model(Stored, tag="model"):
    """What a model file holds. An `Engine` runs it.

    Attributes:
        segmenters: By kind of unit: `alisp`, `phones` or `syllables`.
        card: What the model was trained and calibrated on, as plain JSON values.
    """

    extractor: Extractor
    backend: Backend
    segmenters: dict[str, Segmenter]
    card: dict[str, Any]

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.backend.branches['telephone'].scorers)}>"

    def save(self, path: PathLike) -> None:
        """Write the model to one file, atomically."""
        with atomic_write(path, MODEL, mode=0o600) as file:  # its cohorts are voiceprints
            file.write(self.to_bytes())

    def to_bytes(self) -> bytes:
        halves = {"extractor": self.extractor.fingerprint, "backend": self.backend.fingerprint}
        return pack(self, {"fingerprint": self.key, **halves, "card": self.card})

    @staticmethod
    def from_bytes(data: bytes, name: str) -> Model:
        return unpack(data, name, Model)


def load(path: PathLike | None = None) -> Model:
    """Open a model file, or the bundled model."""
    if path is None:
        return _bundled()
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: cannot be read ({error.strerror})") from error
    return Model.from_bytes(data, str(path))


@cache
def _bundled() -> Model:
    resource = files("earwitness.model") / "bundled.ewm"
    return Model.from_bytes(resource.read_bytes(), "the bundled model")
