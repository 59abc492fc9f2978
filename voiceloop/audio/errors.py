"""The error for a recording that cannot be used."""


class UnusableAudioError(Exception):
    """The message is the reason for rejection: a category, then optionally a colon and details."""
