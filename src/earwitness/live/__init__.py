"""Verdicts on a call while it goes on."""
