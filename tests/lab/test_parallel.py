import multiprocessing
import os
import sys

import pytest

from edgesig.lab.parallel import parallel_map


@pytest.mark.skipif(sys.platform != "linux", reason="other systems use threads")
def test_jobs_run_side_by_side_and_come_back_in_order(monkeypatch):
    monkeypatch.setenv("PYTHON_CPU_COUNT", "2")
    both = multiprocessing.get_context("fork").Barrier(2)

    def job(number):
        both.wait(60)
        return number, os.getpid()

    numbers, processes = zip(*parallel_map(job, range(6), "Jobs"), strict=True)
    assert numbers == tuple(range(6))
    assert len(set(processes)) == 2
