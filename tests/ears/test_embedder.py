from pathlib import Path

import numpy as np
import pytest

import earwitness
from earwitness.audio.reader import read
from earwitness.systems.default.embedder import Embedder
from earwitness.systems.scorers.cosine import unit
from earwitness.voices.ears import Mel, packaged
from earwitness.voices.front_end import FRONT_END

EXAMPLES = Path(__file__).parents[2] / "examples"


def analysis(name, band):
    return FRONT_END.analyse(read(earwitness.Source(EXAMPLES / f"voice-{name}.flac")), band)


@pytest.mark.parametrize("band", ["telephone", "full"])
def test_windows_of_two_seconds_lie_nearest_to_their_own_speaker(band):
    own, other = (unit(analysis(name, band)[Embedder()].vector) for name in ("a-2", "b"))
    heard = analysis("a-1", band)
    frames = np.flatnonzero(heard.speech)
    vectors = Embedder().windows(heard, np.array_split(frames, len(frames) // 200))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert np.all(vectors @ own > vectors @ other + 0.1)


def test_the_two_bands_share_one_space():
    full, narrow = (
        unit(analysis("a-1", band)[Embedder()].vector) for band in ("full", "telephone")
    )
    assert full @ narrow > 0.8


def test_the_telephone_bands_filters_are_the_lowest_of_the_full_bands():
    full, narrow = (Mel().of(analysis("b", band))[:, :46] for band in ("full", "telephone"))
    assert min(np.corrcoef(a, b)[0, 1] for a, b in zip(full.T, narrow.T, strict=True)) > 0.98


def test_a_window_of_one_frame_has_a_vector():
    assert np.isfinite(Embedder().windows(analysis("b", "full"), [np.array([300])])).all()


def test_the_bundled_model_has_the_packaged_networks_and_they_are_small():
    extractor = earwitness.load().extractor
    assert extractor.front_end.key == FRONT_END.key
    assert extractor.systems["full"]["embedder"].key == Embedder().key
    names = "detector", "embedder"
    assert sum(packaged(name).onnx.nbytes for name in names) < 8_000_000


def test_the_bundled_model_holds_nothing_that_campplus_computed():
    model = earwitness.load()
    assert not model.extractor.networks["neural"].signature.any()
    for branch in model.backend.branches.values():
        assert not vars(branch.scorers["neural"]).keys() - {"key"}
