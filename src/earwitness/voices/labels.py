"""Writing who spoke when, in the forms that `--turns` and other tools read."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, cast

from earwitness.audio.textgrid import Tier, textgrid_text
from earwitness.base.errors import FormatError
from earwitness.base.files import write_text
from earwitness.base.outputs import TURNS, check_output
from earwitness.base.types import PathLike
from earwitness.voices.diarization import Diarization

type Form = Literal["rttm", "textgrid", "json"]


def write_turns(diarizations: Diarization | Sequence[Diarization], path: PathLike) -> None:
    """Write an RTTM, a TextGrid or JSON, as the file's extension says."""
    listed = [diarizations] if isinstance(diarizations, Diarization) else diarizations
    write_text(path, as_text(listed, form_of(path, [each.recording for each in listed])), TURNS)


def form_of(path: PathLike, recordings: Sequence[str]) -> Form:
    """The form that a file's name asks for, if it can be written and can hold these recordings."""
    check_output(path, TURNS)
    form = cast(Form, Path(path).suffix.lower()[1:] or "rttm")
    _check(recordings, form)
    return form


def as_text(diarizations: Sequence[Diarization], form: Form) -> str:
    """JSON is an object for one recording, and a list of them for several."""
    _check([each.recording for each in diarizations], form)
    if form == "json":
        values = [each.to_json() for each in diarizations]
        return json.dumps(values[0] if len(values) == 1 else values) + "\n"
    if form == "textgrid":
        (only,) = diarizations
        tiers = [Tier(v.name, [(*span, v.name) for span in v.turns]) for v in only.voices]
        return textgrid_text(tiers or [Tier("nobody", [])], only.duration)
    return "".join(
        f"SPEAKER {_word(each.recording)} {channel or 1} {start:.3f} {end - start:.3f} "
        f"<NA> <NA> {_word(name)} <NA> <NA>\n"
        for each in diarizations
        for start, end, name, channel in each.turns
    )


def _check(recordings: Sequence[str], form: Form) -> None:
    if form == "textgrid" and len(recordings) != 1:
        raise FormatError("a TextGrid holds one recording; for several, write RTTM or JSON")
    for name, count in Counter(map(_word, recordings)).items():
        if count > 1:
            raise FormatError(f"{count} recordings are called {name!r}; diarize them separately")


def _word(name: str) -> str:
    """Spaces part an RTTM's fields."""
    return "_".join(name.split()) or "<NA>"
