"""The one orchestrator: a function for each stage, their config, and their DVC project."""
