"""Errors that are the user's to fix. Each message is one line naming the file and the cause."""

import errno
from typing import Any


class EarwitnessError(Exception):
    """Base of every error that bad input, rather than a bug, can cause.

    Attributes:
        code: A name for the cause that stays the same from release to release. Each class has
            a general one, and the causes that a program may want to tell apart have their own.
        option: The Python parameter that would put it right, if there is one. Messages name no
            command-line flag: the command line adds the flag that stands for this parameter.
    """

    code = "invalid_request"

    def __init__(self, message: str, *, code: str | None = None, option: str | None = None) -> None:
        super().__init__(message)
        self.code, self.option = code or self.code, option

    def to_json(self) -> dict[str, Any]:
        """Whatever was found out all the same, to go beside the error in a JSON answer."""
        return {}


class AudioError(EarwitnessError):
    """One recording cannot be used. Jobs over a corpus set it aside and go on."""

    code = "bad_audio"


class FormatError(EarwitnessError):
    """A list, manifest or label file is missing, malformed or ambiguous."""

    code = "bad_format"


class CorpusError(EarwitnessError):
    """A corpus reads well but cannot do the job: too small, unlabelled, or lacking an id."""

    code = "bad_corpus"


class ModelError(EarwitnessError):
    """A model file or a network is damaged, too new, or not the one expected."""

    code = "bad_model"


class StoreError(EarwitnessError):
    """A speaker store cannot be opened, or cannot do what was asked."""

    code = "bad_store"


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)
