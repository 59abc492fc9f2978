"""Building training examples: features, phones, rejection, trimming and statistics."""
