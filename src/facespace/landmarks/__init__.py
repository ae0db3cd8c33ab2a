"""Landmarks: what they mean, their files, and finding them in photos."""
