"""One document that explains a set of faces."""
