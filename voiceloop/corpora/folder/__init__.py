"""Reading a directory of a user's own recordings, whatever its layout."""
