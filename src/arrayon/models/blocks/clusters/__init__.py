"""Models that put each entity in one group, so that the array becomes a grid of blocks."""
