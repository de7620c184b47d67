from edgesig.lab.datasets import Writer
from edgesig.lab.protocol import RANDOM_FORGERIES, trials


def writers(count, forged=8):
    return [
        Writer("set", str(w), [(w, n) for n in range(12)], [(w, -1 - n) for n in range(forged)])
        for w in range(count)
    ]


def test_the_first_five_come_first_and_then_five_different_draws():
    everyone = writers(3)
    planned = trials(everyone[0], everyone)
    assert planned[0].references == everyone[0].genuine[:5]
    assert len({tuple(trial.references) for trial in planned}) == 6
    assert [t.references for t in planned] == [t.references for t in trials(everyone[0], [])]


def test_nothing_that_is_learned_from_is_scored():
    everyone = writers(4)
    for draw in zip(*(trials(w, everyone, forgeries=3) for w in everyone), strict=True):
        learned = {s for trial in draw for s in trial.references + trial.known_forgeries}
        assert not learned & {s for t in draw for s in t.genuine + t.skilled + t.random}
        for writer, trial in zip(everyone, draw, strict=True):
            assert sorted(trial.references + trial.genuine) == writer.genuine
            assert (len(trial.known_forgeries), len(trial.skilled)) == (3, 5)
            assert not set(trial.random) & set(writer.genuine)


def test_a_writer_with_few_forgeries_keeps_half_for_scoring():
    everyone = writers(2, forged=4)
    trial = trials(everyone[0], everyone, forgeries=5)[0]
    assert (len(trial.known_forgeries), len(trial.skilled)) == (2, 2)


def test_random_forgeries_are_spread_over_other_writers():
    many, few = writers(50), writers(5)
    assert len({writer for writer, _ in trials(many[0], many)[0].random}) == RANDOM_FORGERIES
    assert len(set(trials(few[0], few)[0].random)) == RANDOM_FORGERIES
