"""Languages whose digits espeak reads: the generic rules, and each language's words for symbols."""
