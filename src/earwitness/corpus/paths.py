"""Where the relative paths of a list start."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

_SAMPLED = 200  # paths


def base_folder(folder: Path, paths: Iterable[Path]) -> Path:
    """The list's own `folder`, or the working directory if the files are only there.

    Kaldi, NeMo and SpeechBrain all start at the working directory. The choice holds for the whole
    list, so that a missing file is not replaced by another of the same name.
    """
    relative = list(islice((path for path in paths if not path.is_absolute()), _SAMPLED))
    for base in (folder, Path()):
        # Unlike Path.exists, this is False for a name that the system refuses.
        if any(os.path.exists(base / path) for path in relative):  # noqa: PTH110
            return base.absolute()
    return folder
