"""Learn from marked photos to place the same landmarks on new ones."""
