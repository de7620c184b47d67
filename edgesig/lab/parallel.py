"""Spread independent jobs over the machine's cores."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any, TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track
from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

_work: tuple[Callable[[Any], Any], list[Any]]  # Set in each worker process.


def cores() -> int:
    """The cores that this process may use. PYTHON_CPU_COUNT overrides it, as in Python 3.13."""
    if (count := os.environ.get("PYTHON_CPU_COUNT", "")).isdecimal():
        return max(1, int(count))
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def progress(items: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on standard error, if a person is watching it."""
    console = Console(stderr=True)
    hidden = not console.is_terminal or multiprocessing.parent_process() is not None
    return track(items, escape(title), total, console=console, transient=True, disable=hidden)


def parallel_map(function: Callable[[T], R], items: Iterable[T], title: str) -> list[R]:
    """Apply `function` to each item, in order. Only the results have to be picklable."""
    jobs = list(items)
    workers = min(cores(), len(jobs))
    with threadpool_limits(1):
        if workers <= 1 or multiprocessing.parent_process() is not None:
            return list(progress(map(function, jobs), title, len(jobs)))
        pool: ProcessPoolExecutor | ThreadPoolExecutor
        results: Iterator[R]
        if sys.platform == "linux":
            # Forked workers inherit the models and features, so nothing large is sent to them.
            fork = multiprocessing.get_context("fork")
            pool = ProcessPoolExecutor(workers, fork, _adopt, (function, jobs))
            results = pool.map(_run, range(len(jobs)))
        else:
            pool = ThreadPoolExecutor(workers)
            results = pool.map(function, jobs)
        try:
            return list(progress(results, title, len(jobs)))
        finally:
            pool.shutdown(cancel_futures=True)


def _adopt(function: Callable[[Any], Any], jobs: list[Any]) -> None:
    global _work
    _work = function, jobs


def _run(index: int) -> Any:
    function, jobs = _work
    return function(jobs[index])
