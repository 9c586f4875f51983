"""The networks that Earwitness knows by name: what they are, where they are, and getting them."""
