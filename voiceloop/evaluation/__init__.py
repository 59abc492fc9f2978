"""Samples, metrics, plots and the report."""
