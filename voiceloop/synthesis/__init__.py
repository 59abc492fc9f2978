"""Text to frames to audio."""
