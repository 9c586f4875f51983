import numpy as np
import pytest
from voices import analyse, speak

from earwitness.features.cepstra import LogFilterbank, cepstra
from earwitness.features.spectrum import Filterbank
from earwitness.parallel.dataset import Dataset
from earwitness.stats.em import MixtureSettings
from earwitness.systems.default.aligned import Alignment
from earwitness.systems.default.trajectories import MaskedFilterbank, Trajectories
from earwitness.systems.streams import Background

FILTERS = MaskedFilterbank(Filterbank(), 0.15)
STREAM = Trajectories(FILTERS, 4, ((2, 2, 1),), pitch=True)


@pytest.fixture(scope="module")
def analysis():
    return analyse(speak(0, 0, 4)[0], 16000)


def test_the_mask_is_a_share_of_each_filters_mean_in_speech(analysis):
    outputs = np.exp(analysis[LogFilterbank(FILTERS.bank)])
    expected = np.log(outputs + 0.15 * outputs[analysis.speech].mean(axis=0))
    np.testing.assert_allclose(analysis[FILTERS], expected, atol=1e-4)


def test_columns_are_in_order_of_cepstrum_with_the_pitch_last(analysis):
    c, t = cepstra(analysis[FILTERS], count=4), np.flatnonzero(analysis.audible)
    before, after = (c[np.clip(t + k, 0, len(c) - 1)] for k in (-2, 2))
    static, slope, bend = c[t] - c[t].mean(axis=0), after - before, after + before - 2 * c[t]
    expected = np.c_[
        static[:, 0], slope[:, 0], bend[:, 0], static[:, 1], slope[:, 1], static[:, 2:]
    ]
    values, hertz = analysis[STREAM].values, analysis.pitch[t]
    np.testing.assert_allclose(values[:, :-3], expected, atol=1e-4)
    np.testing.assert_array_equal(values[:, -1], hertz > 0)
    assert np.ptp(values[hertz > 0, -3] - np.log2(hertz[hertz > 0])) < 1e-5


def test_a_whisper_or_silence_gives_finite_vectors():
    bursts = np.random.default_rng(0).normal(size=32000) * (np.arange(32000) // 4000 % 2 + 0.01)
    assert np.isfinite(analyse(bursts, 16000)[STREAM].values).all()
    assert analyse(np.zeros(16000), 16000)[STREAM].values.shape == (0, 11)


def test_whitening_keeps_the_first_columns_to_themselves(analysis):
    guide = Background(Trajectories(FILTERS, 2, ()), MixtureSettings(2))
    whitening = Alignment(guide, STREAM).train(Dataset.of([analysis])).whitening
    np.testing.assert_allclose(np.tril(whitening, -1), 0, atol=1e-6)
