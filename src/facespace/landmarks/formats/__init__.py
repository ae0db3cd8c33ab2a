"""Landmark files: one module per format, each keeping its quirks to itself."""
