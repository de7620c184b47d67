"""The dynamics network, and how it learns to keep forgeries apart under DTW."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from edgesig.lab import pen_variation
from edgesig.lab.datasets import Writer
from edgesig.lab.training import export_onnx, fit, seeded
from edgesig.matching import dtw
from edgesig.matching.kinematics import CHANNELS, CLOCKWISE, FORWARDS, VECTORS, Kinematics
from edgesig.matching.trace import ORIENTATIONS, resample
from edgesig.signature import Signature

STEPS = 6000
WIDTH, OUTPUTS, DILATIONS = 48, 32, (1, 2)
REFERENCES, GENUINE, FORGED = 3, 3, 4  # In one step, with one stranger.
VARIANTS = 4  # Of each signature, with and without pressure. Each is computed once.
LONGEST = 250  # Frames. Longer signatures are cut to a matching part, which bounds a step's time.


class DynamicsNetwork(nn.Module):
    """(1, CHANNELS, time) time functions to (time / 2, OUTPUTS) features."""

    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv1d(CHANNELS, WIDTH, 5, padding=2)
        self.blocks = nn.ModuleList(
            nn.Conv1d(WIDTH, WIDTH, 3, padding=d, dilation=d) for d in DILATIONS
        )
        self.head = nn.Conv1d(WIDTH, OUTPUTS, 1, bias=False)
        self.register_buffer("scale", torch.ones(()))

    def forward(self, functions: Tensor, mask: Tensor | None = None) -> Tensor:
        """`mask` is 0 in the gaps, when several signatures are joined into one sequence."""
        inside = 1.0 if mask is None else mask
        hidden = nn.functional.max_pool1d(self.stem(functions), 2, ceil_mode=True).relu() * inside
        for block in self.blocks:
            hidden = hidden + 0.5 * block(hidden).tanh() * inside
        return self.head(nn.functional.dropout1d(hidden, 0.1, self.training))[0].T * self.scale


class Batches:
    """Draws one writer's signatures at a time. Several networks can share its store."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._made: dict[tuple[str, str, int, bool, int], dtw.Frames] = {}

    def draw(
        self, writers: Sequence[Writer[Signature]], rng: np.random.Generator
    ) -> tuple[list[dtw.Frames], int]:
        """References, genuine signatures, then forgeries; and where the forgeries start."""
        # Skilled forgeries teach the most, and so do many genuine samples.
        odds = np.array([min(len(w.genuine), 20) * (1 if w.forged else 0.25) for w in writers])
        chosen = int(rng.choice(len(writers), p=odds / odds.sum()))
        writer, stranger = writers[chosen], writers[chosen - int(rng.integers(1, len(writers)))]
        pressure = writer.genuine[0].pressure is not None and rng.random() < 0.7

        def pick(source: Writer[Signature], index: int, mock: bool = False) -> dtw.Frames:
            variant = int(rng.integers(VARIANTS)) + VARIANTS * mock
            key = source.dataset, source.name, index, pressure, variant
            if key not in self._made:
                signature = [*source.genuine, *source.forged][index]
                self._made[key] = self._vary(signature, index, pressure, variant)
            return self._made[key]

        count = len(writer.genuine)
        order = rng.permutation(count)
        if count >= 4 * REFERENCES and rng.random() < 0.7:
            # Enrol from one half and sign from the other, which is often another sitting.
            first = (order < count // 2) == rng.integers(2)
            order = np.concatenate([order[first][:REFERENCES], order[~first]])
        batch = [pick(writer, index) for index in order[: REFERENCES + GENUINE].tolist()]
        genuine = len(batch)
        slowest = 3 * len(writer.genuine[0].t)  # Slower forgeries are easy, and costly to align.
        skilled = [count + i for i, forgery in enumerate(writer.forged) if len(forgery.t) < slowest]
        batch += [pick(writer, index) for index in rng.permutation(skilled)[:FORGED].tolist()]
        mocks = int(rng.integers(2)) if skilled else 3
        batch += [pick(writer, index, True) for index in rng.integers(count, size=mocks).tolist()]
        batch.append(pick(stranger, int(rng.integers(len(stranger.genuine)))))
        share = min(1, LONGEST / len(batch[0]))
        start = rng.uniform(0, 1 - share)
        parts = [f[int(start * len(f)) :][: int(share * len(f)) + 1] for f in batch]
        return _as_new_writer(parts, rng), genuine

    def _vary(self, signature: Signature, index: int, pressure: bool, variant: int) -> dtw.Frames:
        rng = np.random.default_rng([self._seed, len(signature.t), index, variant])
        if variant >= VARIANTS:
            signature = pen_variation.mock_forgery(signature, rng)
        elif variant:
            signature = pen_variation.another_day(signature, rng)
        if not pressure and variant % VARIANTS == VARIANTS - 1:
            signature = pen_variation.on_screen(signature, rng)
        return Kinematics(resample(signature)).time_functions(pressure)


def train_dynamics(
    writers: Sequence[Writer[Signature]], batches: Batches, path: Path, seed: int, steps: int
) -> DynamicsNetwork:
    """Train on writers with more than REFERENCES genuine signatures, and write the ONNX file."""
    rng = seeded(seed)
    network = DynamicsNetwork()
    # oneDNN plans anew for every length of input, which costs more than it saves here.
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None, fp32_precision=None):
        fit(
            network,
            lambda: _triplet_loss(network, *batches.draw(writers, rng)),
            steps=steps,
            title=path.stem,
            rate=3e-3,
            weight_decay=0.05,
        )
        # One scale for every network, so that a fusion fitted on some fits the others.
        with torch.no_grad():
            drawn = [batches.draw(writers, rng)[0][0] for _ in range(min(steps, 500))]
            features = _embed(network, drawn)[0]
            network.scale /= features.var(dim=0).sum().sqrt()
    free_axes = {"input": {2: "time"}, "output": {0: "frames"}}
    export_onnx(network, torch.from_numpy(drawn[0].T[None].copy()), path, free_axes=free_axes)
    return network


def _as_new_writer(batch: list[dtw.Frames], rng: np.random.Generator) -> list[dtw.Frames]:
    """Mirror, turn or reverse a whole batch, which makes sixteen writers of each."""
    axes = ORIENTATIONS[rng.integers(len(ORIENTATIONS))]
    change = np.eye(CHANNELS, dtype=np.float32)
    change[VECTORS, VECTORS] = np.kron(np.eye(VECTORS.stop // 2), axes)
    change[CLOCKWISE] *= np.linalg.det(axes)
    direction = int(rng.choice([1, -1]))
    change[:, FORWARDS] *= direction
    return [(frames @ change)[::direction] for frames in batch]


def _embed(network: DynamicsNetwork, batch: list[dtw.Frames]) -> tuple[Tensor, list[slice]]:
    """Run the batch as one long sequence. Returns the features, and each signature's part."""
    lengths = [-(-len(frames) // 2) for frames in batch]
    starts = np.cumsum([0, *(length + max(DILATIONS) for length in lengths)])
    parts = [slice(start, start + length) for start, length in zip(starts, lengths, strict=False)]
    joined = np.zeros((1, CHANNELS, 2 * starts[-1]), np.float32)
    mask = np.zeros(starts[-1], np.float32)
    for frames, part in zip(batch, parts, strict=True):
        joined[0, :, 2 * part.start :][:, : len(frames)] = frames.T
        mask[part] = 1
    return network(torch.from_numpy(joined), torch.from_numpy(mask)).contiguous(), parts


def _triplet_loss(network: DynamicsNetwork, batch: list[dtw.Frames], genuine: int) -> Tensor:
    """DsDTW's margin loss, along the exact alignments that the verifier will use."""
    features, parts = _embed(network, batch)
    frames = [features.detach().numpy()[part] for part in parts]
    matched, sizes = [], []
    for reference, part in zip(frames[:REFERENCES], parts, strict=False):
        found = dtw.alignments(reference, frames[REFERENCES:], dtw.squared)
        for alignment, other in zip(found, parts[REFERENCES:], strict=True):
            matched.append(alignment + [[part.start], [other.start]])  # noqa: RUF005
            sizes.append(len(reference) + other.stop - other.start)
    ours, theirs = torch.from_numpy(np.concatenate(matched, axis=1))
    costs = (features.index_select(0, ours) - features.index_select(0, theirs)).square().sum(dim=1)
    pair = torch.from_numpy(np.repeat(np.arange(len(sizes)), [m.shape[1] for m in matched]))
    distances = torch.zeros(len(sizes)).index_add(0, pair, costs) / torch.tensor(sizes)
    near, far = distances.view(REFERENCES, -1).tensor_split([genuine - REFERENCES], dim=1)
    violations = (near[:, :, None] - far[:, None, :] + 1).relu()
    return violations.sum() / (violations.count_nonzero() + 1) + 0.01 * near.mean()
