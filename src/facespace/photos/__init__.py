"""Photos as they are stored: listed, named, labeled and marked, but not decoded."""
