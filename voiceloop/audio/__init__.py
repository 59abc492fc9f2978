"""Decoding, measuring, processing and encoding audio."""
