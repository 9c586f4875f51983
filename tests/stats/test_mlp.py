import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.neural_network import MLPClassifier

from earwitness.base.stored import deserialise, serialise
from earwitness.stats.mlp import Perceptron


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("classes", [2, 4])
def test_logits_give_the_probabilities_of_scikit_learn(activation, classes):
    inputs = np.random.default_rng(0).normal(size=(200, 5)).astype(np.float32)
    network = MLPClassifier((7, 6), activation=activation, random_state=0)
    network.partial_fit(inputs, np.arange(200) % classes, classes=np.arange(classes))
    logits = deserialise(serialise(Perceptron.from_sklearn(network))).logits(inputs)
    last = expit(logits[:, 0]) if classes == 2 else softmax(logits, axis=1)[:, -1]
    np.testing.assert_allclose(last, network.predict_proba(inputs)[:, -1], atol=1e-5)
