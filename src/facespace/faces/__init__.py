"""Sets of photos and of prepared faces."""
