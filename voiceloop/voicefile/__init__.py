"""A voice on disk, and the settings that it stores."""
