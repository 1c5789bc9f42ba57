"""Scorelet's `ndt`, `node` and `tbcnn` in PyTorch, for two classes."""

import torch
from entmax import entmax15
from torch import Tensor, nn

DROPOUT = 0.1


def fold(leaves: Tensor, gates: list[Tensor]) -> Tensor:
    """Trees' values from their leaves, which lie along axis 1, and each level's gates."""
    for gate in gates:
        leaves = torch.lerp(*leaves.chunk(2, 1), gate)
    return leaves[:, 0]


class NeuralTree(nn.Module):
    def __init__(self, inputs: int, hidden: int, depth: int) -> None:
        super().__init__()
        self.levels = [2**level for level in reversed(range(depth))]
        layers = [nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(DROPOUT)]
        self.gates = nn.Sequential(*layers, nn.Linear(hidden, 2**depth - 1), nn.Sigmoid())
        self.leaves = nn.Parameter(torch.rand(1, 2**depth) - 0.5)

    def forward(self, rows: Tensor) -> Tensor:
        return fold(self.leaves, self.gates(rows).split(self.levels, 1))[:, None]


class ObliviousTrees(nn.Module):
    def __init__(self, rows: Tensor, trees: int, depth: int) -> None:
        super().__init__()
        self.shape = (-1, depth, trees)
        self.logits = nn.Parameter(4 * torch.rand(trees * depth, rows.shape[1]))
        means = rows.detach() @ entmax15(self.logits.detach()).T
        thresholds = means.gather(0, torch.randint(len(rows), (1, trees * depth)))[0]
        self.thresholds = nn.Parameter(thresholds)
        self.temperatures = nn.Parameter((means - thresholds).abs().amax(0).clamp(min=0.05).log())
        self.leaves = nn.Parameter(2 * torch.rand(1, 2**depth, trees) - 1)
        self.dropout = nn.Dropout(DROPOUT)
        self.scoring: tuple[Tensor, Tensor] | None = None

    def affine(self) -> tuple[Tensor, Tensor]:
        sharpness = (-self.temperatures).exp()
        return entmax15(self.logits) * sharpness[:, None], -self.thresholds * sharpness

    def train(self, mode: bool = True) -> "ObliviousTrees":
        """Scoring works out the entmax once."""
        with torch.no_grad():
            self.scoring = None if mode else self.affine()
        super().train(mode)
        return self

    def forward(self, rows: Tensor) -> Tensor:
        margins = nn.functional.linear(rows, *(self.scoring or self.affine())).clamp(-1, 1)
        gates = (0.5 + 0.5 * margins * (2 - margins * margins).sqrt()).view(self.shape)
        return torch.cat([rows, self.dropout(fold(self.leaves, gates.split(1, 1)))], 1)


class Node(nn.Module):
    def __init__(self, rows: Tensor, layers: int, trees: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for _ in range(layers):
            self.layers.append(ObliviousTrees(self.layers(rows), trees, depth))
        self.head = nn.Linear(layers * trees, 1)

    def forward(self, rows: Tensor) -> Tensor:
        return self.head(self.layers(rows)[:, -self.head.in_features :])


def tbcnn(inputs: int, channels: int, hidden: int) -> nn.Module:
    return nn.Sequential(
        nn.Unflatten(1, (1, inputs)),
        *[nn.Conv1d(1, channels, 3), nn.ReLU(), nn.Conv1d(channels, channels, 3), nn.ReLU()],
        nn.Flatten(),
        *[nn.Linear((inputs - 4) * channels, hidden), nn.ReLU(), nn.Dropout(DROPOUT)],
        nn.Linear(hidden, 1),
    )
