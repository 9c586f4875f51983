"""What people may be called in a store."""

import unicodedata

from earwitness.base.errors import StoreError

_LONGEST_NAME = 200


def clean(name: str) -> str:
    """A name in one Unicode spelling, with single spaces."""
    tidy = " ".join(unicodedata.normalize("NFC", name).split())
    unusable = any(unicodedata.category(letter) in ("Cc", "Cs") for letter in tidy)
    if unusable or not 0 < len(tidy) <= _LONGEST_NAME:
        raise StoreError(
            f"{name[:40]!r} is no name: use 1 to {_LONGEST_NAME} printable characters",
            code="bad_name",
        )
    return tidy


def check_spelling(where: object, name: str, known: str) -> None:
    """Names that differ by case alone are never merged by guess."""
    if name != known:
        raise StoreError(
            f"{where}: already has {known!r}; use that spelling if {name!r} is the same person, "
            "or else another name",
            code="bad_name",
        )
