"""Layers that both networks use. Every tensor is (batch, channels, frequency, time)."""

from torch import Tensor, nn


def convolution(
    inputs: int,
    outputs: int,
    size: tuple[int, int] = (3, 3),
    stride: tuple[int, int] = (1, 1),
    dilation: int = 1,
    *,
    relu: bool = True,
) -> nn.Sequential:
    """A padded convolution with batch normalisation. Only time is dilated."""
    padding = (size[0] // 2, size[1] // 2 * dilation)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding, (1, dilation), bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True) if relu else nn.Identity(),
    )


class Residual(nn.Sequential):
    """Layers whose output is added to their input."""

    def forward(self, x: Tensor) -> Tensor:
        return (super().forward(x) + x).relu_()


class FoldFrequency(nn.Module):
    """Makes channels of the frequencies, so that later layers see the whole spectrum."""

    def forward(self, x: Tensor) -> Tensor:
        return x.permute(0, 3, 2, 1).flatten(2).unsqueeze(1).permute(0, 3, 1, 2)
