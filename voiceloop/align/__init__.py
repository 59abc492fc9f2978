"""When each phone of a recording starts and ends."""
