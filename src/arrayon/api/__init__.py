"""The public functions, and the table of models."""
