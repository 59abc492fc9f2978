"""English text normalization: numbers, dates, abbreviations and symbols to words."""
