"""Languages whose numbers are spelled out here: one set of rules, and a table for each."""
