import json
import math

import pytest

from edgesig.cli.main import run
from tests.long_run import IS_LONG


@pytest.mark.parametrize(
    ("part", "rows"),
    [
        ("library", {"scatter", "Verifier.verify", "clean and render"}),
        ("peers", {"scattering of a signature: kymatio", "DTW, 3 s against 5: dtaidistance"}),
        ("process", {"start to ready, ms", "socket", "CLI, no daemon"}),
        ("live", {"socket", "HTTP", "serial", "page"}),
        ("scaling", {"SQLite"}),
    ],
)
@pytest.mark.endurance
def test_each_part_fills_every_cell_of_its_tables(capsys, part, rows):
    if part in ("process", "scaling") and not IS_LONG:
        pytest.skip("slow: `make endure` runs it")
    assert run(["bench", part, "--quick", "--json"]) == 0
    tables = json.loads(capsys.readouterr().out)["tables"]
    assert rows <= {row for table in tables for row in table["rows"]}
    for table in tables:
        for figures in table["rows"].values():
            assert len(figures) == len(table["columns"]) and all(map(math.isfinite, figures))
