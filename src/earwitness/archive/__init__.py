"""Many recordings at once: their index, and who speaks in which of them."""
