"""Readers and the fit file."""
