"""Switching off the usage reports that libraries send by default."""

import os

SHAPES_RESULTS = False


def disable_telemetry() -> None:
    """Set the switches, for this process and its children. Libraries read them as they load."""
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", DVC_NO_ANALYTICS="1")
