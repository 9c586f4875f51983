"""Multilayer perceptrons: trained by scikit-learn, kept and run as plain arrays."""

from typing import Any, Literal, Self

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats


class Perceptron(Stored, tag="perceptron"):
    """Affine layers, with the activation after all but the last.

    Attributes:
        weights: One (inputs, outputs) matrix a layer.
        biases: One (outputs,) vector a layer.
    """

    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    activation: Literal["relu", "tanh"] = "relu"

    @classmethod
    def from_sklearn(cls, network: Any) -> Self:
        """Copy a fitted `MLPClassifier` or `MLPRegressor` whose activation is relu or tanh."""
        if network.activation not in ("relu", "tanh"):
            raise ValueError(f"the activation must be relu or tanh, not {network.activation}")
        return cls(
            tuple(np.array(matrix, np.float32, order="C") for matrix in network.coefs_),
            tuple(np.array(vector, np.float32) for vector in network.intercepts_),
            network.activation,
        )

    def logits(self, inputs: Floats) -> Floats:
        """The last layer before any softmax: (rows, inputs) to (rows, outputs), in float32.

        A classifier of two classes has one output, the log odds of the second.
        """
        values: Floats = np.asarray(inputs, np.float32)
        for layer, (matrix, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer and self.activation == "relu":
                np.maximum(values, 0, out=values)
            elif layer:
                np.tanh(values, out=values)
            values = values @ matrix
            values += bias
        return values
