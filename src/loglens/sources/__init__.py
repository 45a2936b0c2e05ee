"""The only code that opens a served file: walk, open, verify, read."""
