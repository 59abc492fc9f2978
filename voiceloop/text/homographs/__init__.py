"""Disambiguation of English homographs by their context."""
