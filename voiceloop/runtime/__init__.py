"""Infrastructure that every package uses: files, processes, settings, progress and errors."""
