"""Adding a speaker to a voice from a few seconds of speech, with no transcript or training."""
