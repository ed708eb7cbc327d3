"""What was said: the index of all transcripts, and the search over it."""
