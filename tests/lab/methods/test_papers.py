"""Each paper's method, on schedules cut short: it runs, learns and has its paper's shape."""

import contextlib
from dataclasses import replace

import numpy as np
import pytest
import torch

from edgesig.errors import FaultError, InputError
from edgesig.lab import evaluation
from edgesig.lab.datasets import Writer
from edgesig.lab.methods import METHODS, cnn_autoencoder, networks, siamese, small_cnn, vgg16
from edgesig.lab.methods.geometric_centres import centres
from edgesig.lab.methods.method import Enrolment, open_method
from edgesig.lab.methods.pictures import binary, by_pressure
from edgesig.lab.summary import summarise
from edgesig.signature import Motion, Scan, Signature
from tests.lab.synthetic_sets import signature


@pytest.fixture(autouse=True)
def short_schedules(monkeypatch):
    monkeypatch.setenv("PYTHON_CPU_COUNT", "1")
    monkeypatch.setattr(cnn_autoencoder, "CNN_STEPS", 20)
    monkeypatch.setattr(cnn_autoencoder, "AUTOENCODER_STEPS", 80)
    monkeypatch.setattr(small_cnn, "STEPS", 12)
    monkeypatch.setattr(siamese.Siamese, "most_steps", 4)
    monkeypatch.setattr(siamese.SigScatNet, "most_steps", 30)


def measure(name, writers=2, forged=4, change=lambda sample: sample, paper=False):
    method = open_method(name)
    prepared = [
        Writer(
            "synthetic",
            str(seed),
            [signature(seed, n) for n in range(7)],
            [signature(seed, n, "forged") for n in range(forged)],
        ).map(lambda sample: (method.prepare(change(sample)), 0.0))
        for seed in range(writers)
    ]
    protocol = replace(method.paper if paper else method.protocol, draws=int(paper))
    return summarise(evaluation.evaluate(method, prepared, protocol), name, "synthetic")


@pytest.mark.parametrize("name", ["geometric-centres", "small-cnn-128"])
def test_a_network_for_each_writer_learns_from_other_writers_if_nobody_forged(name):
    figures = measure(name, forged=0)
    assert figures.random_eer == 0
    assert next(iter(figures.first.accepted.values())).random == 0


def test_signet_names_the_writer():
    assert measure("signet-ext").random_eer == 0


def test_the_autoencoder_compares_its_inputs():
    figures = measure("cnn-autoencoder")
    assert list(figures.first.branches) == ["no CNN", "CNN_A", "CNN_C"]
    assert figures.random_eer == 0


def test_the_autoencoder_works_on_motion_alone():
    def motion_only(pen):
        motion = Motion(pen.t, np.column_stack([pen.x, pen.y, pen.pressure]))
        return Signature(pen.t, 0 * pen.t, 0 * pen.t, pen.stroke, motion=motion)

    figures = measure("cnn-autoencoder", writers=4, forged=0, change=motion_only)
    assert list(figures.first.branches) == ["no CNN", "CNN_C"]
    assert figures.random_eer < 35  # Chance is 50.


@pytest.mark.parametrize(
    ("name", "parameters"), [("sigscatnet", 257_192), ("siamese-raw", 3_326_768)]
)
def test_siamese_networks_score_only_writers_held_out(name, parameters):
    figures = measure(name, writers=10, forged=1, paper=True)
    assert (figures.writers, figures.references, figures.parameters) == (3, 1, parameters)
    assert figures.random_eer < 35  # Chance is 50.


def test_folds_never_train_on_a_writer_that_they_score(monkeypatch):
    method, trained = siamese.Siamese(), []
    monkeypatch.setattr(method, "_train", trained.append)
    scored = list(method.folds(list("abcde"), method.protocol))
    assert (trained, scored) == ([list("bd"), list("ace")], [list("ace"), list("bd")])
    assert [len(group) for group in method.folds(list(range(55)), method.paper)] == [15]


def test_triplet_loss_never_pulls_forgeries_together():
    embeddings, writers = torch.tensor([[0.0], [0.1], [0.25], [9.0]]), torch.tensor([0, 0, -1, -1])
    assert float(siamese.triplet_loss(embeddings, writers)) == pytest.approx((0.05 + 0.15) / 2)


def test_a_closed_set_refuses_a_claim_unless_it_is_the_likeliest():
    def inputs(samples):
        return torch.tensor(samples)

    torch.manual_seed(0)
    everyone = [Enrolment([row], []) for row in torch.eye(3).tolist()]
    enrol = networks.closed_set(
        torch.nn.Linear(3, 3),
        inputs,
        everyone,
        np.random.default_rng(0),
        training_inputs=inputs,
        epochs=100,
        batch_size=3,
        rate=0.5,
    )
    scores = [enrol(claimed).match([1.0, 0.7, 0.0]).score for claimed in range(3)]
    assert scores[0] > scores[1] == scores[2] == networks.REFUSED


def test_centres_split_the_ink_in_turn():
    ink = (np.argwhere(np.ones((16, 16))) + 0.5) / 16
    points = np.array(list(centres(ink, np.array([[0.0, 0], [1, 1]]), axis=1)))
    assert len(points) == 30
    assert points[:3].tolist() == [[0.5, 0.25], [0.25, 0.25], [0.25, 0.125]]


def test_binarising_hides_the_paper_and_its_size():
    pages = np.full((50, 80), 250, np.uint8), np.full((90, 60), 180, np.uint8)
    for page, shade in zip(pages, (10, 90), strict=True):
        page[10:20, 10:40] = np.where(np.eye(10, 30), shade, page[0, 0])
    assert [binary(Scan(page)).tolist() for page in pages] == [(255 * np.eye(10)).tolist()] * 2
    with pytest.raises(InputError, match="no ink"):
        binary(Scan(np.full((9, 9), 255, np.uint8)))


@pytest.mark.parametrize("full_scale", [1, 1023])
def test_ink_is_as_heavy_as_the_pressure(full_scale):
    t = np.arange(4.0)
    pen = Signature(t, t, 0 * t, [0, 0, 1, 1], full_scale * np.array([0.25, 0.25, 0.5, 0.5]))
    assert np.unique(by_pressure(pen)).tolist() == [0, 63, 127]


def test_vgg16_says_when_its_weights_cannot_be_had(monkeypatch):
    def offline(*_):
        raise OSError("no network")

    monkeypatch.setattr(vgg16, "hf_hub_download", offline)
    with pytest.raises(FaultError, match=r"timm/vgg16\.tv_in1k.*no network"):
        open_method("vgg16")


def test_vgg16_learns_from_its_frozen_layers(monkeypatch):
    """With a narrow stand-in for the 550 MB of weights."""
    torch.manual_seed(0)
    shapes = {f"features.{n}": (8, 8 if n else 3, 3, 3) for b in vgg16.CONVOLUTIONS for n in b}
    shapes |= {"pre_logits.fc1": (64, 8, 7, 7), "pre_logits.fc2": (64, 64, 1, 1)}
    weights = {
        f"{n}.weight": torch.nn.init.kaiming_normal_(torch.empty(s)) for n, s in shapes.items()
    }
    weights |= {f"{n}.bias": torch.zeros(s[0]) for n, s in shapes.items()}
    monkeypatch.setattr(vgg16, "download", lambda: weights)
    monkeypatch.setattr(vgg16, "FEATURES", 64)
    figures = measure("vgg16", forged=0)
    assert figures.random_eer == 0
    assert figures.parameters == sum(w.numel() for w in weights.values()) + 65 * 2


@pytest.mark.parametrize("name", [name for name in METHODS if name != "vgg16"])
def test_every_method_takes_a_dot_or_refuses_it(name):
    dot = Signature([0.0], [5.0], [5.0], [0], [0.5])
    with contextlib.suppress(InputError):
        assert open_method(name).prepare(dot) is not None
