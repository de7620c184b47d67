from edgesig.formats.write import write_signature
from edgesig.lab.bench import policy
from tests.store.tills import ByPosition, ink


def test_enrolments_rejections_and_forgeries_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "Verifier", ByPosition)
    monkeypatch.setattr(policy, "SITTING", 5)
    data = {
        "1/genuine": ["ada", "ada", "ben", "ada", "ada", "ada", "ben"],
        "1/forged": ["forger", "forger", "forger", "ada"],
        "2/genuine": ["ada", "ada", "ben", "cleo", "forger"],
    }
    numbers = iter(range(20))
    for folder, hands in data.items():
        (tmp_path / "svc" / folder).mkdir(parents=True)
        for place, hand in enumerate(hands):
            sample = write_signature(ink(hand, next(numbers)), "json")
            (tmp_path / "svc" / folder / f"{place}.json").write_bytes(sample)
    enrolment, adaptation = policy.measure([tmp_path / "svc"])
    assert enrolment.rows == {"svc": [2, 1, 1]}
    assert adaptation.rows == {"svc, off": [50, 25, 25], "svc, on": [50, 25, 25]}
