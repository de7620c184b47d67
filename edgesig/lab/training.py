"""The one PyTorch training loop, and the export that turns its result into an ONNX file."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from edgesig.errors import FaultError
from edgesig.matching.onnx_model import load_model

EXPORT_TOLERANCE = 1e-4
_ADAMW = partial(torch.optim.AdamW, fused=True)


def seeded(seed: int) -> np.random.Generator:
    """Seed PyTorch and return a generator for the data. Call it before building a network."""
    torch.set_num_threads(1)  # The order of sums, and so the result, depends on the count.
    torch.manual_seed(seed)
    return np.random.default_rng(seed)


def progress_bar(*, hidden: bool = False) -> Progress:
    """Bars on standard error, which leaves standard output to `--json`."""
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[note]}"),
        console=Console(stderr=True),
        refresh_per_second=2,
        disable=hidden,
    )


def fit(
    network: nn.Module,
    batch_loss: Callable[[], Tensor],
    *,
    steps: int,
    title: str | None,
    rate: float = 1e-3,
    weight_decay: float = 0.01,
    optimiser: Callable[..., torch.optim.Optimizer] = _ADAMW,
) -> None:
    """Train on a one-cycle schedule, and leave the averaged weights in `network`.

    `batch_loss` draws a batch and returns its loss. The average spans about a tenth of the steps.
    Without a title there is no progress bar.
    """
    stepper = optimiser(network.parameters(), lr=rate, weight_decay=weight_decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(stepper, rate, total_steps=steps)
    decay = get_ema_multi_avg_fn(max(0, 1 - 10 / steps))  # type: ignore[no-untyped-call]
    average = AveragedModel(network, multi_avg_fn=decay, use_buffers=True)
    network.train()
    with progress_bar(hidden=title is None) as bar:
        task, recent = bar.add_task(title or "", total=steps, note=""), 0.0
        for step in range(steps):
            loss = batch_loss()
            stepper.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            stepper.step()
            schedule.step()
            average.update_parameters(network)
            recent += (loss.item() - recent) / min(step + 1, 100)
            bar.update(task, advance=1, note=f"loss {recent:.3f}")
    network.load_state_dict(average.module.state_dict())
    network.eval()


def export_onnx(
    network: nn.Module,
    example: Tensor,
    path: Path,
    *,
    outputs: Sequence[str] = ("output",),
    free_axes: Mapping[str, Mapping[int, str]] | None = None,
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Write `network`, whose one input is named "input", and check the file against PyTorch.

    `free_axes` names the axes of any length, such as `{"input": {2: "time"}}`. `metadata` comes
    back from `load_model(path).get_modelmeta().custom_metadata_map`.
    """
    network.eval()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            torch.onnx.export(
                network,
                (example,),
                draft,
                input_names=["input"],
                output_names=list(outputs),
                dynamic_axes=free_axes,
                opset_version=17,
                dynamo=False,  # The newer exporter needs onnxscript and records source paths.
            )
        model = onnx.load(draft, format="protobuf")
        onnx.helper.set_model_props(model, dict(metadata or {}))
        draft.write_bytes(model.SerializeToString())
        _check_export(network, example, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _check_export(network: nn.Module, example: Tensor, path: Path) -> None:
    with torch.no_grad():
        expected = network(example)
    expected = expected if isinstance(expected, tuple) else (expected,)
    exported = load_model(path).run(None, {"input": example.numpy()})
    for ours, theirs in zip(exported, expected, strict=True):
        if not np.allclose(ours, theirs.numpy(), rtol=EXPORT_TOLERANCE, atol=EXPORT_TOLERANCE):
            raise FaultError(f"the ONNX export of {path.stem} does not agree with PyTorch")
