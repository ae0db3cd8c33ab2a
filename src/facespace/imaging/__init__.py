"""Points and pixels: alignment, meshes, warps, masks and features."""
