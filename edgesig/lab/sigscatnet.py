"""SigScatNet in PyTorch: four convolution blocks and two dense layers, 257,192 parameters."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgesig.matching.patches import INK_ROWS
from edgesig.matching.scattering import PATHS

OUTPUTS = ("embedding", "map1", "map2", "map3", "map4")


class SigScatNet(nn.Module):
    """(batch, 81, 45, 75) scattering coefficients to unit embeddings and each block's map."""

    def __init__(self, channels: int = PATHS) -> None:
        super().__init__()
        widths = [channels, 16, 16, 32, 32]
        self.convolutions = nn.ModuleList(
            nn.Conv2d(widths[i], widths[i + 1], 3, padding=1) for i in range(4)
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(width) for width in widths[1:])
        self.dense = nn.Sequential(
            nn.Flatten(), nn.Dropout(0.2), nn.Linear(480, 376), nn.ReLU(), nn.Linear(376, 128)
        )

    def forward(self, coefficients: Tensor) -> tuple[Tensor, ...]:
        return self.from_band(ink_band(coefficients))

    def from_band(self, x: Tensor) -> tuple[Tensor, ...]:
        maps = []
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            maps.append(norm(convolution(x)))
            x = functional.max_pool2d(maps[-1], 2, ceil_mode=True).relu()
        x = torch.cat([x, 0 * x[:, :, :1]], dim=2)  # The blank margin that `ink_band` left out.
        return functional.normalize(self.dense(x)), *maps

    def widened(self, basis: Tensor) -> "SigScatNet":
        """The equal network on all 81 paths, of one that learned on `basis @ paths`."""
        weights = self.state_dict()
        first = "convolutions.0.weight"
        weights[first] = torch.einsum("ocyx,cp->opyx", weights[first], basis)
        network = SigScatNet()
        network.load_state_dict(weights)
        return network.eval()


def ink_band(coefficients: Tensor) -> Tensor:
    """The rows that can hold ink. The root keeps the faint second order from being drowned."""
    return (coefficients[..., INK_ROWS, :].clamp(min=0) + 1e-4).sqrt() - 1e-2
