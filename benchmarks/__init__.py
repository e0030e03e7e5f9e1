"""Timings. `python -m benchmarks [NAME...]` runs them; docs/performance.md has the method and the figures."""
