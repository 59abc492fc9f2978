"""Frames to audio."""
