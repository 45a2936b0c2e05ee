"""From lines of bytes to masked events. Nothing here opens a file."""
