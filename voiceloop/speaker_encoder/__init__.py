"""The speaker encoder, which maps speech to a unit vector. It needs only NumPy."""
