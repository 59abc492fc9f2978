"""Benchmarks of speed, quality, scaling and text normalization."""
