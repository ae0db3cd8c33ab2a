"""Held-out accuracy of every method."""
