"""The fit file."""
