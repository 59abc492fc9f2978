"""Users' files and streams as text to speak."""
