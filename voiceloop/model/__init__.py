"""The acoustic models and the vocoder's network, in PyTorch."""
