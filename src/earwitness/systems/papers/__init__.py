"""The two papers' systems, as their authors describe them."""
