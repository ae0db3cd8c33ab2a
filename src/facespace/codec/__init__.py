"""Faces in a few bytes."""
