"""The three models and their file."""
