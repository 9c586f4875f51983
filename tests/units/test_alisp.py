import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score
from voices import analyse, speak, telephone

from earwitness.base.errors import CorpusError
from earwitness.parallel.dataset import Dataset
from earwitness.stats.decomposition import decompose
from earwitness.stats.quantiser import cell_moments, label_segments, nearest, train_codebook
from earwitness.units.alisp import AlispSettings


@pytest.mark.parametrize("seed", range(3))
def test_temporal_decomposition_recovers_known_events(seed):
    rng = np.random.default_rng(seed)
    centres = np.cumsum(rng.integers(7, 11, 30)) - 7
    targets, time = rng.normal(size=(30, 15)), np.arange(centres[-1] + 1)
    functions = np.array([np.interp(time, centres, row) for row in np.eye(30)])
    functions = np.sin(np.pi / 2 * functions) ** 2  # overlapping bells that add up to 1
    events = decompose(functions.T @ targets + rng.normal(0, 0.02, (len(time), 15)))

    assert 28 <= len(events.centres) <= 30  # the first and last are cut in half
    for k in range(2, 28):
        found = np.abs(events.centres - centres[k]).argmin()
        assert events.centres[found] == pytest.approx(centres[k], abs=1.6)
        assert np.corrcoef(events.targets[found], targets[k])[0, 1] > 0.97
        true = np.interp(events.origins[found] + np.arange(21), time, functions[k], 0, 0)
        assert np.corrcoef(events.functions[found], true)[0, 1] > 0.97
    crossings = (centres[2:-1] + centres[1:-2]) / 2
    assert np.abs(events.boundaries(len(time))[:, None] - crossings).min(axis=0).max() <= 1.5


def test_the_codebook_finds_clusters_and_labels_by_cumulated_distance():
    rng = np.random.default_rng(0)
    centres = np.array([[0, 0], [20, 2], [3, 21], [24, 25]])
    frames = np.repeat(centres, 50, axis=0) + rng.normal(size=(200, 2))
    codebook = train_codebook(lambda entries: cell_moments(frames, entries), dimensions=2, size=4)
    assert normalized_mutual_info_score(np.arange(200) // 50, nearest(frames, codebook)) == 1
    cuts = np.array([0, 30, 80, 170, 200])
    distances = np.add.reduceat(((frames[:, None] - codebook) ** 2).sum(axis=2), cuts[:-1])
    assert list(label_segments(frames, cuts, codebook)) == list(distances.argmin(axis=1))


def test_units_are_learnt_without_transcripts_and_tile_the_speech():
    calls = [analyse(telephone(speak(speaker, 0)[0]), 8000) for speaker in range(0, 18, 2)]
    recogniser = AlispSettings(units=8, gaussians=2).train(Dataset.of(calls[1:]))
    units = calls[0][recogniser]
    assert len(recogniser.names) == 8
    assert len(set(units.labels)) >= 6
    assert units.state_durations.min() >= 1
    assert np.all(units.starts[1:] >= units.ends[:-1])
    assert 100 * len(units.labels) / calls[0].frame_count == pytest.approx(14, abs=3)


def test_too_little_speech_is_an_error():
    with pytest.raises(CorpusError, match="too little speech"):
        AlispSettings().train(Dataset.of([analyse(np.zeros(8000), 8000)]))
