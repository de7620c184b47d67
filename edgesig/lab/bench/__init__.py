"""Benchmarks, one module a part. Each yields tables of measured figures."""
