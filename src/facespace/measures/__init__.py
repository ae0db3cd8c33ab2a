"""Numbers that describe each face: its shape, its skin color and its brightness."""
