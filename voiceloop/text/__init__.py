"""The text front end: written text to phones."""
