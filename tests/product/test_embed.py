import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import earwitness

EXAMPLES, FORMATS = Path(__file__).parents[2] / "examples", Path(__file__).parents[1] / "formats"
CLIP = EXAMPLES / "voice-b.flac"


def test_a_folder_gives_vectors_whose_cosines_tell_voices_apart(run, tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "voices")
    (folder / "broken.wav").write_bytes(b"RIFF")
    status, _, errors = run("embed", folder, "-o", tmp_path / "x.npz", "--jobs", 1)
    assert (status, "broken.wav" in errors) == (0, True)
    with np.load(tmp_path / "x.npz") as file:
        ids, vectors = file["ids"].tolist(), file["vectors"]
    assert ids == ["voice-a-1", "voice-a-2", "voice-b"]
    cosines = vectors @ vectors.T
    assert cosines.diagonal() == pytest.approx(1, abs=1e-5)
    assert cosines[0, 1] > cosines[:2, 2].max() + 0.2

    assert np.array_equal(earwitness.embed(CLIP).vectors, vectors[2:])
    held = earwitness.embed({"mine": soundfile.read(CLIP)}, telephone=True)
    assert held.ids == ("mine",)
    assert cosines[:2, 2].max() < held.vectors[0] @ vectors[2] < 0.999
    with pytest.raises(earwitness.AudioError):
        earwitness.embed(folder / "broken.wav")


def test_a_chosen_talker_is_not_blended_with_the_other():
    clips = {name: soundfile.read(EXAMPLES / f"voice-{name}.flac") for name in ("a-1", "b")}
    call = np.concatenate([samples for samples, _ in clips.values()]), clips["b"][1]
    second = earwitness.excerpt(call, voices=2, talker="2")
    a, b, chosen = earwitness.embed({**clips, "second": second}, jobs=1).vectors
    assert chosen @ b > 0.9 > 0.5 > chosen @ a


def test_an_outside_network_is_preferred_and_a_model_without_one_says_so():
    model, network = FORMATS / "model-1-network.ewm", FORMATS / "network.onnx"
    assert earwitness.embed(CLIP, model=model, neural=network).network == "tiny.onnx"
    with pytest.raises(earwitness.EarwitnessError, match="no speaker network"):
        earwitness.embed(CLIP, model=model, neural="none")
