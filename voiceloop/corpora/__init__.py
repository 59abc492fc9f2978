"""Corpus readers: downloading, listing and ingesting recordings with their transcripts."""
