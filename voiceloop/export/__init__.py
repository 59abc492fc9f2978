"""From trained networks to a voice file."""
