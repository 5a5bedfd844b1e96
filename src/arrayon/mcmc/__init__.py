"""Markov chain steps that know nothing of models."""
