"""The model file: a ZIP archive of JSON and arrays, with a format version and checksums."""

import io
import json
import zipfile
import zlib
from typing import Any

from safetensors import SafetensorError

# Importing these makes the tags of every part of a model known.
import earwitness.systems.catalogue
import earwitness.voices.front_end  # noqa: F401
from earwitness.base.errors import ModelError
from earwitness.base.stored import deserialise, serialise
from earwitness.model.migration import migrate

FORMAT, VERSION = "earwitness-model", 2
_HEADER, _BODY = "model.json", "model.safetensors"

DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    SafetensorError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)
"""All that reading a damaged ZIP archive, or the JSON and arrays in one, can raise."""


def pack(body: object, header: dict[str, Any]) -> bytes:
    entries = {
        _HEADER: json.dumps({"format": FORMAT, "version": VERSION, **header}, indent=2).encode(),
        _BODY: serialise(body, compact=True),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        # Undated, so that equal models give equal bytes. Compression would save a quarter of the
        # size, and cost every command a tenth of a second.
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def unpack[T](data: bytes, name: str, kind: type[T]) -> T:
    """The body of a file in this or any earlier format."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            header = json.loads(archive.read(_HEADER))
            if header["format"] == FORMAT and header["version"] > VERSION:
                raise ModelError(
                    f"{name}: has model format {header['version']}, and this Earwitness reads up "
                    f"to {VERSION}; upgrade Earwitness"
                )
            body = deserialise(archive.read(_BODY), migrate)
    except DAMAGE as error:
        raise ModelError(f"{name}: is damaged, or is not an Earwitness model") from error
    if not isinstance(body, kind):
        raise ModelError(f"{name}: is not an Earwitness model")
    return body
