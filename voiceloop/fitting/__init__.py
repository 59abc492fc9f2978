"""Adding a speaker to a trained voice, by running the pipeline's stages without DVC."""
