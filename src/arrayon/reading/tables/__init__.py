"""What a table means: where it starts, whether it is long or a matrix, and what its columns hold."""
