"""The kinds of value, one family to a file. Nothing outside asks which one it has."""
