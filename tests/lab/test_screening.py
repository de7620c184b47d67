from edgesig.lab import screening
from tests.formats.inks import signed


def test_the_report_counts_a_repeated_sample_and_the_copies(monkeypatch, capsys):
    monkeypatch.setattr(screening, "COPIED", 1)
    screening.report([[screening.screen(signed(attempt=n)) for n in (0, 1, 0)]])
    report = capsys.readouterr().out
    assert "genuine refused: 0 of 3" in report
    assert "genuine taken for replays: 1 of 2" in report
    assert "copies caught, 60 Hz screen: 3 of 3" in report
