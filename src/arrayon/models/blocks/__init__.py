"""Models in which the cells of a block share one distribution."""
