"""The records, tables, array stores and caches that stages exchange."""
