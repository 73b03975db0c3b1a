"""Benchmarks and the peeling simulator. Not part of the wheel."""
