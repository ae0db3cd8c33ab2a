"""Arrays in, arrays out: subspaces, their solvers and nearest neighbors."""
