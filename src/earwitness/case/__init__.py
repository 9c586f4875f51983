"""A case: who is known, what is questioned, and what comparing them found."""
