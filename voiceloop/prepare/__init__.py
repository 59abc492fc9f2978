"""Turning long or untranscribed recordings into clips with transcripts."""
