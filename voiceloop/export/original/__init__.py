"""The files of the original VoiceLoop release."""
