"""Enroll people, and name the faces in photos or say "unknown"."""
