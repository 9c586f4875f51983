"""The model file: a ZIP archive of JSON and arrays, with a format version and checksums."""

import io
import json
import logging
import zipfile
import zlib
from functools import cache
from importlib.resources import files
from pathlib import Path

from safetensors import SafetensorError

import earwitness.systems.catalogue  # noqa: F401  (makes every system's classes known to `deserialise`)
from earwitness.base.errors import ModelError
from earwitness.base.files import atomic_write
from earwitness.base.outputs import MODEL
from earwitness.base.stored import deserialise, serialise
from earwitness.base.types import PathLike
from earwitness.model.model import Model

_log = logging.getLogger(__name__)

FORMAT, VERSION = "earwitness-model", 1
_HEADER, _BODY = "model.json", "model.safetensors"


def load(path: PathLike | None = None) -> Model:
    """Open a model file, or the bundled model."""
    if path is None:
        return _bundled()
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: cannot be read ({error.strerror})") from error
    return from_bytes(data, str(path))


def resolve(model: Model | PathLike | None) -> Model:
    """The model that a caller means: one in memory, one in a file, or the bundled one."""
    return model if isinstance(model, Model) else load(model)


def ready(model: Model | PathLike | None, network: PathLike | None) -> Model:
    """That model, set to run on its network or without one."""
    found = resolve(model)
    if model is not None and network is None and "neural" in found.branches["telephone"].systems:
        _log.info("The model's neural system is not used, since no network was given")
    return found.using(network)


def save(model: Model, path: PathLike) -> None:
    with atomic_write(path, MODEL, mode=0o600) as file:  # its cohorts are voiceprints
        file.write(to_bytes(model))


def to_bytes(model: Model) -> bytes:
    header = {"format": FORMAT, "version": VERSION, "fingerprint": model.key, "card": model.card}
    entries = {
        _HEADER: json.dumps(header, indent=2).encode(),
        _BODY: serialise(model, compact=True),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in entries.items():  # undated, so that equal models give equal bytes
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def from_bytes(data: bytes, name: str) -> Model:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            header = json.loads(archive.read(_HEADER))
            if header["format"] == FORMAT and header["version"] > VERSION:
                raise ModelError(
                    f"{name}: has model format {header['version']}, and this Earwitness reads up "
                    f"to {VERSION}; upgrade Earwitness"
                )
            model = deserialise(archive.read(_BODY))
    except (
        zipfile.BadZipFile,
        zlib.error,
        SafetensorError,
        EOFError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelError(f"{name}: is damaged, or is not an Earwitness model") from error
    if not isinstance(model, Model):
        raise ModelError(f"{name}: is not an Earwitness model")
    return model


@cache
def _bundled() -> Model:
    resource = files("earwitness.model") / "bundled.ewm"
    return from_bytes(resource.read_bytes(), "the bundled model")
