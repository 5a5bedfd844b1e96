"""Models whose blocks are the boxes of a random partition."""
