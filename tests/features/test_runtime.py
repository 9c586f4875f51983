from pathlib import Path

import numpy as np
import pytest

from earwitness.base.errors import ModelError
from earwitness.features.runtime import open_session

NETWORK = Path(__file__).parents[1] / "formats/network.onnx"


def test_a_file_and_its_content_give_the_same_network():
    inputs = {"feats": np.random.default_rng(0).normal(size=(1, 50, 80)).astype("f4")}
    ours, theirs = (open_session(each, "net") for each in (NETWORK, NETWORK.read_bytes()))
    np.testing.assert_array_equal(ours.run(None, inputs), theirs.run(None, inputs))


def test_damaged_content_is_refused_by_name():
    with pytest.raises(ModelError, match="net: is not a usable ONNX network"):
        open_session(NETWORK.read_bytes()[:-9], "net")
