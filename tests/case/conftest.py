import html
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

import earwitness

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="package")
def engine():
    return earwitness.Engine(neural="none", jobs=1)


@pytest.fixture(scope="package")
def clips(tmp_path_factory):
    """Ann and Bob alone and in two calls. `late` and `later` begin with the same 4 s of Bob."""
    folder = tmp_path_factory.mktemp("private folder")
    a1, a2, b = (soundfile.read(EXAMPLES / f"voice-{n}.flac")[0] for n in ("a-1", "a-2", "b"))

    def part(samples, start, end):
        return samples[16000 * start : 16000 * end]

    for name, parts in {
        "ann1": [part(a1, 0, 4)],
        "ann2": [part(a1, 4, 8)],
        "ann3": [part(a2, 0, 4)],
        "bob": [part(b, 0, 4)],
        "call": [part(a2, 4, 10), part(b, 6, 12)],
        "interview": [part(b, 0, 6), part(a1, 8, 14)],
        "late": [part(b, 0, 4), part(a1, 14, 19)],
        "later": [part(b, 0, 4), part(a2, 12, 17)],
    }.items():
        soundfile.write(folder / f"{name}.wav", np.concatenate(parts), 16000)
    (folder / "call.rttm").write_text(
        "SPEAKER call 1 0 6 <NA> <NA> ann <NA> <NA>\nSPEAKER call 1 6 6 <NA> <NA> bob <NA> <NA>\n"
    )
    return folder


@pytest.fixture(scope="package")
def words():
    """A page as a reader sees it."""

    def words(page):
        body = re.sub(r"</(td|th|dt|dd|small)>|<br>", " ", page.split("<body>")[1])
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body)).split())

    return words
