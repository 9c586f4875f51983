"""Ways to compare summaries, which systems of any kind share."""
