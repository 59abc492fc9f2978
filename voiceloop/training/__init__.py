"""Training the acoustic model, the vocoder and the denoiser."""
