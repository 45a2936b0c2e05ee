"""From filters and files to folded results: one scan loop, and the ways that it is driven."""
