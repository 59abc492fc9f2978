"""The terms of the acoustic model's loss, and their sum."""
