"""What counts as a secret. Rules read narrowed text (see views.narrow) and know nothing of encodings."""
