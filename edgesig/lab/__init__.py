"""Data sets, training, evaluation, the papers' methods and benchmarks."""
